"""What the last check, pair report, preview, import and export found, for the panels to show."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..blender.handlers import Handlers
from ..collision.model.level import Problem
from ..collision.model.pairs import PairReport


@dataclass
class LastResults:
    problems: list[Problem] | None = None
    pairs: PairReport | None = None
    # The uid of the object that was fitted last, and the highlight that chose it, if any.
    fitted: int = 0
    fitted_highlight: int = 0
    preview_notes: list[str] = field(default_factory=list)
    export_notes: list[str] = field(default_factory=list)
    import_notes: list[str] = field(default_factory=list)


_by_scene: dict[int, LastResults] = {}


def of(scene: Any) -> LastResults:
    return _by_scene.setdefault(scene.session_uid, LastResults())


def _forget(*_: Any) -> None:
    _by_scene.clear()


_HANDLERS = Handlers(load_pre=_forget)


def register() -> None:
    _HANDLERS.add()


def unregister() -> None:
    _HANDLERS.remove()
    _forget()
