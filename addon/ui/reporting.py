"""Shows a `TussockError` as an operator's report."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..spatial.errors import TussockError


def run(operator: Any, action: Callable[[], object]) -> set[Any]:
    """The operator's result. An action that returns False had nothing to do."""
    try:
        return {"CANCELLED"} if action() is False else {"FINISHED"}
    except TussockError as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}


def amount(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
