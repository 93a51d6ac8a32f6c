"""Brings the index up to date from a timer, for drawing code, which must not read the scene."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..scene import registry

# Long enough for the window to draw a notice first.
_DELAY = 0.05

_waiting: dict[Callable[[Any], None], tuple[int, int]] = {}


def later(context: Any, action: Callable[[Any], None]) -> None:
    """Index the scene, then call `action` in the context of this region."""
    _waiting[action] = context.window.as_pointer(), context.region.as_pointer()
    if not bpy.app.timers.is_registered(_run):
        bpy.app.timers.register(_run, first_interval=_DELAY)


def register() -> None:
    bpy.app.handlers.load_pre.append(_forget)


def unregister() -> None:
    _forget()
    if _forget in bpy.app.handlers.load_pre:
        bpy.app.handlers.load_pre.remove(_forget)


@persistent
def _forget(*_: Any) -> None:
    _waiting.clear()
    if bpy.app.timers.is_registered(_run):
        bpy.app.timers.unregister(_run)


def _run() -> None:
    context: Any = bpy.context
    places = {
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
        action, place = _waiting.popitem()
        if place in places:
            with context.temp_override(**places[place]):
                registry.current()
                action(context)
                context.area.tag_redraw()
