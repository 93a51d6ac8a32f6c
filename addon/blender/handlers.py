"""Adds and removes a module's application handlers, and tells its timers when to wait."""

from __future__ import annotations

from collections.abc import Callable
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


def is_scene_locked() -> bool:
    """Returns whether a job such as a render is reading the scene, so that timers must wait."""
    blender: Any = bpy
    return bool(
        blender.app.is_job_running("RENDER") or blender.context.window_manager.is_interface_locked
    )
