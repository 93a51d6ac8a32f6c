"""Finds the species again in a window, once the artist has stopped changing the plants."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import bpy

from ...blender import lookup
from ...blender.handlers import is_scene_locked
from ...core.errors import TussockError
from ..modifier import scene_of
from . import staleness, sync

_PAUSE = 0.4

_changed: set[int] = set()
_is_refreshing = False


def note(uids: set[int]) -> None:
    """Takes the objects whose plants may have changed."""
    if uids and not _is_refreshing and not bpy.app.background:
        _changed.update(uids)
        stop_waiting()
        bpy.app.timers.register(_refresh, first_interval=_PAUSE)


def stop_waiting() -> None:
    if bpy.app.timers.is_registered(_refresh):
        bpy.app.timers.unregister(_refresh)


def _refresh() -> float | None:
    global _is_refreshing
    context: Any = bpy.context
    windows = context.window_manager.windows
    # A tool that is still running may hold the table, or be cancelled.
    running = (each.bl_idname for window in windows for each in window.modal_operators if each)
    is_busy = any(each.startswith(("TRANSFORM", "TUSSOCK")) for each in running)
    if is_busy or is_scene_locked() or context.mode != "OBJECT":
        return _PAUSE
    objects = [obj for obj in lookup.objects.many(_changed).values() if sync.arches(obj)]
    _changed.clear()
    _is_refreshing = True
    try:
        stale = [obj for obj in objects if not obj.library and staleness.is_stale(obj)]
        for scene in set(map(scene_of, stale)):
            # The panel reports a group that was taken apart.
            with suppress(TussockError):
                sync.refresh([obj for obj in stale if scene_of(obj) == scene], scene)
    finally:
        _is_refreshing = False
    return None
