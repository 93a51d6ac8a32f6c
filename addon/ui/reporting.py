"""An operator's reports: of a `TussockError`, and of what it did."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core.errors import TussockError, message_of


def run(operator: Any, action: Callable[[], object]) -> set[Any]:
    """The operator's result. An action that returns False had nothing to do."""
    try:
        return {"CANCELLED"} if action() is False else {"FINISHED"}
    except (TussockError, MemoryError) as error:
        operator.report({"ERROR"}, message_of(error))
        return {"CANCELLED"}


def tell(operator: Any, summary: str, notes: list[str]) -> None:
    """The status bar shows only the last report, so that one has the first note too."""
    for note in notes:
        operator.report({"WARNING"}, note)
    if notes:
        summary += f". {notes[0]}" + (" See the Info editor for more." if notes[1:] else "")
    operator.report({"WARNING"} if notes else {"INFO"}, summary)


def amount(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
