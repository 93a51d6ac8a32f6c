"""Highlights what is under the mouse.

The highlight is drawn as the tool's cursor, over the finished picture, so moving the mouse never
makes Blender draw a million plants again.
"""

import textwrap
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...blender import lookup
from ...core.arrays import Floats
from ...core.errors import TussockError, message_of
from ...editing.targets import is_scatter
from ...picking import highlight_geometry, warming
from ...picking.under_pixel import IndexedHit
from ...picking.view import View
from ...scene.index import registry
from ...spatial import boxes
from .. import drawing, index_timer
from ..preferences import pick_settings
from . import last_hit, targets

_COLOR = drawing.HOVERED
# With no depth test, a highlight that spans more of the view than this would hide what is in front.
_MAX_SHARE = 0.75
_FEW_LINES = 100


@dataclass
class _Highlight:
    key: tuple[Any, ...]
    fill: drawing.OverlayBatch
    lines: drawing.OverlayBatch
    bounds: Floats


@dataclass
class Hovered:
    """What is under the mouse.

    `region` is an address. `shape` highlights the object or instance, and is None when only the
    face is highlighted.
    """

    title: str
    region: int
    revision: int = -1
    owner: int = 0
    view: Any = None
    outlines_selection: bool = False
    shape: _Highlight | None = None
    face: _Highlight | None = None


_hovered: Hovered | None = None
_mouse = (0, 0)


class TUSSOCK_OT_hover(bpy.types.Operator):
    """Highlight what is under the mouse"""

    bl_idname = "tussock.hover"
    bl_label = "Highlight"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        global _mouse
        _mouse = event.mouse_region_x, event.mouse_region_y
        index = registry.existing(context.view_layer)
        if pick_settings(context).highlight == "NONE" or context.screen.is_animation_playing:
            forget()
        elif (
            index is None
            or (index.watch.pending and index.watch.pending.everything)
            or not index_timer.is_ready()
        ):
            _wait(context)
        else:
            _look(context)
        return {"PASS_THROUGH"}


def current() -> Hovered | None:
    return _hovered


def show(context: Any, found: IndexedHit) -> None:
    global _hovered
    mode, index = pick_settings(context).highlight, registry.current()
    if mode == "NONE" or context.region is None:
        return
    hit, row = found

    def kept(old: _Highlight | None, make: Any, *arguments: int) -> _Highlight:
        key = index.revision, make, row, *arguments
        if old and old.key == key:
            return old
        triangles, lines, bounds = make(index, row, *arguments)
        return _Highlight(key, drawing.OverlayBatch(triangles), drawing.OverlayBatch(lines), bounds)

    old = _hovered or Hovered("", 0)
    _hovered = Hovered(targets.title(hit), context.region.as_pointer(), index.revision)
    _hovered.owner, _hovered.view = hit.object.session_uid, last_hit.view_of(context)
    _hovered.outlines_selection = not targets.is_scattered(hit)
    if hit.face >= 0:
        _hovered.face = kept(old.face, highlight_geometry.of_face, hit.face)
    if mode != "FACE" or hit.face < 0:
        shows_object = mode == "OBJECT" or not is_scatter(hit.object)
        _hovered.shape = kept(
            old.shape,
            highlight_geometry.of_object if shows_object else highlight_geometry.of_instance,
        )
    else:
        _hovered.title += f", face {hit.face}"


def forget() -> None:
    global _hovered
    _hovered = None


def draw(context: Any, _tool: Any, mouse: tuple[int, int]) -> None:
    hovered, region = _hovered, context.region
    if hovered is None or region is None or region.as_pointer() != hovered.region:
        return
    if drawing.is_tool_cursor_hidden():
        return
    if hovered.revision >= 0:
        if not _is_current(context, hovered):
            return
        _draw_highlight(context, hovered)
    drawing.label(hovered.title, *mouse)


def _is_current(context: Any, hovered: Hovered) -> bool:
    """Returns False if the scene or the view has changed while the mouse was still."""
    index = registry.existing(context.view_layer)
    if not index or index.revision != hovered.revision or last_hit.view_of(context) != hovered.view:
        return False
    if not index.watch.pending:
        return True
    obj = lookup.objects.one(hovered.owner)
    return bool(not index.watch.pending.objects and obj and not obj.hide_get())


def _wait(context: Any) -> None:
    global _hovered
    _hovered = Hovered("Indexing the scene…", context.region.as_pointer())
    index_timer.later(context, _look)


def _look(context: Any) -> None:
    global _hovered
    x, y = _mouse
    # After a click that went deeper, keep showing the picked target.
    picked = last_hit.key_at(context, x, y)
    try:
        if warming.step(registry.current(), View.from_context(context).projection.ray(x, y)):
            _wait(context)
            return
        found = targets.find(context, x, y, deep=picked is not None)
    except (TussockError, MemoryError) as error:
        # A click reports the full message.
        _hovered = Hovered(
            textwrap.shorten(message_of(error), 60, placeholder="…"), context.region.as_pointer()
        )
        return
    if found:
        show(context, next((f for f in found if targets.key(f.hit) == picked), found[0]))
    else:
        forget()


def _draw_highlight(context: Any, hovered: Hovered) -> None:
    shape, face, to_clip = hovered.shape, hovered.face, context.region_data.perspective_matrix
    with drawing.over_region(context.region, to_clip):
        if shape and (face is None or _share_of_view(shape.bounds, to_clip) < _MAX_SHARE):
            shape.fill.draw((*_COLOR, 0.12))
            # Bright edges would hide a dense mesh, or a selected object's outline.
            is_faint = len(shape.lines) > _FEW_LINES or (
                hovered.outlines_selection and lookup.objects.one(hovered.owner).select_get()
            )
            shape.lines.draw((*_COLOR, 0.25 if is_faint else 0.9), 1.5)
        else:
            if shape:
                drawing.OverlayBatch(boxes.edges(shape.bounds)).draw((*_COLOR, 0.5))
            if face:
                is_large = _share_of_view(face.bounds, to_clip) >= _MAX_SHARE
                face.fill.draw((*_COLOR, 0.0 if is_large else 0.3))
                face.lines.draw((*_COLOR, 1.0), 2.0)


def _share_of_view(bounds: Floats, to_clip: Matrix) -> float:
    """Returns the fraction of the view's width or height, whichever is less, that a box spans."""
    clip = np.c_[boxes.corners(bounds), np.ones(8)] @ np.array(to_clip).T
    if not (clip[:, 3] > 0).all():
        return np.inf
    return float(np.ptp(clip[:, :2] / clip[:, 3:], axis=0).min() / 2)


CLASSES = (TUSSOCK_OT_hover,)
