"""Brings the index up to date from a timer, for drawing code, which must not read the scene."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import bpy

from ..blender.handlers import Handlers, is_scene_locked
from ..core.errors import TussockError
from ..scene.index import registry

# Long enough for the window to draw a notice first.
_DELAY = 0.05
# Seconds of work on the index, and then of attention to the artist.
_SLICE, _PAUSE = 0.02, 0.005

_DRAGS = (
    "TRANSFORM",
    "TUSSOCK_OT_brush",
    *(f"TUSSOCK_OT_{each}" for each in ("move", "rotate", "scale", "duplicate")),
)

_waiting: dict[Callable[[Any], None], tuple[int, int]] = {}


def later(context: Any, action: Callable[[Any], None]) -> None:
    """Calls `action` from a timer, in this region's context, once the index is up to date."""
    _waiting[action] = context.window.as_pointer(), context.region.as_pointer()
    if not bpy.app.timers.is_registered(_run):
        bpy.app.timers.register(_run, first_interval=_DELAY)


def is_busy(window: Any) -> bool:
    """Returns whether playback or a transform is running, which reading the scene would slow."""
    # Other add-ons may keep a modal operator running all the time.
    is_dragging = any(each.bl_idname.startswith(_DRAGS) for each in window.modal_operators)
    return bool(window.screen.is_animation_playing or is_dragging)


def register() -> None:
    _HANDLERS.add()


def unregister() -> None:
    _forget()
    _HANDLERS.remove()


def _forget(*_: Any) -> None:
    _waiting.clear()
    if bpy.app.timers.is_registered(_run):
        bpy.app.timers.unregister(_run)


def is_ready() -> bool:
    """Works on the context's index for a moment, and returns whether it is up to date."""
    try:
        return registry.advance(_SLICE)
    except TussockError:
        # Whoever uses the index meets the same error.
        return True


def _run() -> float | None:
    context: Any = bpy.context
    if is_scene_locked():
        return _DELAY
    overrides = {
        (window.as_pointer(), region.as_pointer()): {
            "window": window,
            "area": area,
            "region": region,
        }
        for window in context.window_manager.windows
        for area in window.screen.areas
        for region in area.regions
        if area.type == "VIEW_3D"
    }
    for action, addresses in list(_waiting.items()):
        del _waiting[action]
        if addresses in overrides:
            with context.temp_override(**overrides[addresses]):
                _try(context, action)
    return _PAUSE if _waiting else None


def _try(context: Any, action: Callable[[Any], None]) -> None:
    if not is_ready():
        if not is_busy(context.window):
            later(context, action)
        return
    # The tools meet the same error for a scene past the limits, and report it.
    with suppress(TussockError, MemoryError):
        action(context)
    if action not in _waiting:
        context.area.tag_redraw()


_HANDLERS = Handlers(load_pre=_forget)
