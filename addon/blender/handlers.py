"""Adds and removes a module's application handlers, and tells its timers when to wait."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy


class Handlers:
    """A set of handlers that stay installed when a file is loaded.

    Each keyword argument names a list in `bpy.app.handlers`.
    """

    def __init__(self, **by_event: Callable[..., None]) -> None:
        persistent: Any = bpy.app.handlers.persistent
        self._pairs = [(getattr(bpy.app.handlers, e), persistent(f)) for e, f in by_event.items()]

    def add(self) -> None:
        for handlers, handler in self._pairs:
            if handler not in handlers:
                handlers.append(handler)

    def remove(self) -> None:
        for handlers, handler in self._pairs:
            if handler in handlers:
                handlers.remove(handler)


_holders: list[Callable[[], None]] = []


@contextmanager
def holding_the_scene(let_go: Callable[[], None]) -> Iterator[None]:
    """For a modal operator that has temporary edits in the scene. Timers wait meanwhile.

    If a script saves, undoes or loads, `let_go` is called first, and must end the block.
    """
    _holders.append(let_go)
    _INTERRUPTIONS.add()
    try:
        yield
    finally:
        _holders.remove(let_go)


def is_scene_held() -> bool:
    return bool(_holders)


def interrupt(*_: Any) -> None:
    for let_go in _holders[::-1]:
        let_go()


def register() -> None:
    """The handlers are added only when they are first needed."""


def unregister() -> None:
    interrupt()
    _INTERRUPTIONS.remove()


def is_scene_locked() -> bool:
    """Returns whether a render or other long work has the scene, so that timers must wait."""
    blender: Any = bpy
    is_locked = (
        blender.app.is_job_running("RENDER") or blender.context.window_manager.is_interface_locked
    )
    return bool(_holders or is_locked)


_INTERRUPTIONS = Handlers(
    **dict.fromkeys(("save_pre", "undo_pre", "redo_pre", "load_pre"), interrupt)
)
