"""Draws the colliders in the viewport. A timer reads the scene, since drawing code must not."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import bpy
import gpu

from ...blender.handlers import Handlers, is_scene_locked
from ...collision.gather.level import read_level
from ...collision.model.groups import Color, Group, GroupMatrix
from ...collision.model.level import Level
from ...collision.settings.group_refs import Directory
from ...collision.settings.properties import FORMAT_VERSION
from ...core.errors import TussockError
from .. import drawing, index_timer
from ..preferences import collision_settings
from . import overlay_geometry

_AGGREGATES, _REGIONS = (1.0, 1.0, 1.0, 0.9), (0.9, 0.85, 0.65, 0.7)
_FILL = 0.35
# A level that takes more seconds than this to read is read only when the artist pauses.
_QUICK = 0.02
# A depth offset towards the viewer, so that a shape shows on the surface it was fitted to.
_NEARER = 0.002


@dataclass
class _Drawn:
    listed: tuple[Group, ...]
    groups: list[tuple[Color, drawing.OverlayBatch, drawing.OverlayBatch]]
    aggregates: drawing.OverlayBatch
    regions: drawing.OverlayBatch
    note: str
    seconds: float
    is_stale: bool = False


# By scene and view layer.
_drawn: dict[tuple[int, str], _Drawn] = {}
_changed_at = 0.0


def register() -> None:
    _OVERLAY.add()


def unregister() -> None:
    _OVERLAY.remove()
    _forget()


def note() -> str:
    drawn = _drawn.get(_key(bpy.context))
    return drawn.note if drawn else ""


def _key(source: Any) -> tuple[int, str]:
    """Returns the key in `_drawn` for a context or a window."""
    return source.scene.session_uid, source.view_layer.name


def _drop_pictures(*_: Any) -> None:
    _drawn.clear()


def _forget() -> None:
    _drop_pictures()
    _HANDLERS.remove()
    if bpy.app.timers.is_registered(_read):
        bpy.app.timers.unregister(_read)


def mark_stale(*_: Any) -> None:
    global _changed_at
    _changed_at = time.monotonic()
    for drawn in _drawn.values():
        drawn.is_stale = True


def _draw() -> None:
    context: Any = bpy.context
    shown = collision_settings(context)
    if not shown.show_overlay or context.scene.tussock_collision.version > FORMAT_VERSION:
        if _drawn:
            _forget()
        return
    if not context.space_data.overlay.show_overlays:
        return
    drawn = _drawn.get(_key(context))
    if drawn and drawn.listed != Directory(context.scene).table.groups:
        drawn.is_stale = True
    if (drawn is None or drawn.is_stale) and not bpy.app.timers.is_registered(_read):
        bpy.app.timers.register(_read)
    if drawn is None:
        return
    stack: Any = gpu.matrix
    with stack.push_pop_projection():
        stack.load_projection_matrix(_nearer(stack.get_projection_matrix(), context.region_data))
        with drawing.blended("LESS_EQUAL"):
            for color, _, faces in drawn.groups:
                faces.draw((*color, _FILL))
        with drawing.blended("NONE" if shown.show_through else "LESS_EQUAL"):
            for color, lines, _ in drawn.groups:
                lines.draw((*color, 1.0), 2.0)
            drawn.aggregates.draw(_AGGREGATES, 2.5)
            drawn.regions.draw(_REGIONS, 1.5)


def _nearer(projection: Any, view: Any) -> Any:
    if view.is_perspective:
        projection[2][3] *= 1 + _NEARER
    else:
        projection[2][3] += projection[2][2] * view.view_distance * _NEARER
    return projection


def _read() -> float | None:
    context: Any = bpy.context
    if is_scene_locked():
        return 0.5
    _HANDLERS.add()
    for window in context.window_manager.windows:
        old = _drawn.get(_key(window))
        if old and not old.is_stale:
            continue
        is_settling = old and time.monotonic() < _changed_at + min(2 * old.seconds, 1.0)
        if old and old.seconds > _QUICK and (is_settling or index_timer.is_busy(window)):
            return 0.1
        with context.temp_override(window=window):
            _drawn[_key(window)] = _prepared(window.scene)
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
    return None


def _prepared(scene: Any) -> _Drawn:
    start = time.monotonic()
    try:
        picture = overlay_geometry.picture_of(read_level(scene, visible_only=True))
    except TussockError as error:
        picture = overlay_geometry.picture_of(Level(GroupMatrix()))._replace(note=str(error))
    groups = [
        (color, drawing.OverlayBatch(lines), drawing.OverlayBatch(triangles))
        for color, (lines, triangles) in picture.groups
    ]
    others = drawing.OverlayBatch(picture.aggregates), drawing.OverlayBatch(picture.regions)
    known = Directory(scene).table.groups
    return _Drawn(known, groups, *others, picture.note, time.monotonic() - start)


# These handlers are installed only while the overlay is on.
_HANDLERS = Handlers(
    depsgraph_update_post=mark_stale,
    frame_change_post=mark_stale,
    undo_post=mark_stale,
    redo_post=mark_stale,
    load_pre=_drop_pictures,
)
_OVERLAY = drawing.Overlay(_draw)
