"""Brings the index up to date from a timer, for drawing code, which must not read the scene."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import bpy

from ..blender.handlers import Handlers
from ..core.errors import TussockError

# Long enough for the window to draw a notice first.
_DELAY = 0.05

_DRAGS = (
    "TRANSFORM",
    "TUSSOCK_OT_brush",
    *(f"TUSSOCK_OT_{each}" for each in ("move", "rotate", "scale", "duplicate")),
)

_waiting: dict[Callable[[Any], None], tuple[int, int]] = {}


def later(context: Any, action: Callable[[Any], None]) -> None:
    """Calls `action` from a timer, in this region's context. The action may read the scene."""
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


def _run() -> None:
    context: Any = bpy.context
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
    while _waiting:
        action, addresses = _waiting.popitem()
        if addresses in overrides:
            with context.temp_override(**overrides[addresses]):
                # The tools meet the same error for a scene past the limits, and report it.
                with suppress(TussockError, MemoryError):
                    action(context)
                context.area.tag_redraw()


_HANDLERS = Handlers(load_pre=_forget)
