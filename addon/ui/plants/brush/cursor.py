"""The brush's ring on the surface under the mouse, and the key that resizes it."""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ....core.arrays import Floats
from ....core.errors import TussockError
from ....editing import moves
from ....editing.ground import UP, Ground
from ....editing.strokes import Dabs
from ....picking.query import Query
from ....picking.view import View
from ....scene.index import registry
from ... import drawing, index_timer
from ...preferences import surface_options
from . import settings

COLORS = {"PAINT": (0.45, 1.0, 0.35), "ERASE": (1.0, 0.25, 0.2), "SCALE": drawing.HOVERED}
# Moving the mouse by this many pixels doubles the radius.
_DOUBLING = 150


class Surfaces:
    """What the brush can touch in the context's viewport. Valid until the scene changes."""

    def __init__(self, context: Any) -> None:
        self.view = View.from_context(context, selectable_only=False)
        self.query = Query(surface_options(context, self.view), self.view)
        self.ground = Ground(settings.of(context.scene).on_instances, self.query)

    def dabs(self, pixels: Floats, pressures: Floats) -> Dabs:
        """Returns a dab for each of the (n, 2) pixels that is on a surface."""
        x, y = pixels.T
        rays = self.view.projection.rays_through(x, y, self.view.projection.far, None)
        found = self.ground.cast(rays.origins.T, rays.directions.T)
        facing = -np.sign((found.normals * rays.directions.T).sum(axis=1, keepdims=True))
        return Dabs(
            *(each[found.is_hit] for each in (found.points, found.normals * facing, pressures))
        )


class _Ring:
    """Where the ring lies. `region` is an address, and `view` the matrix that it was found in."""

    dabs: Dabs | None = None
    region, mode, mouse = 0, "", (0, 0)
    view: Any = None


def show(context: Any, dabs: Dabs, mode: str = "") -> None:
    _Ring.dabs, _Ring.mode = dabs if len(dabs.points) else None, mode
    _Ring.region, _Ring.view = (
        context.region.as_pointer(),
        context.region_data.perspective_matrix.copy(),
    )


def draw(context: Any, _tool: Any, _mouse: Any) -> None:
    region, brush = context.region, settings.of(context.scene)
    if not _Ring.dabs or region.as_pointer() != _Ring.region or drawing.is_tool_cursor_hidden():
        return
    if context.region_data.perspective_matrix != _Ring.view:
        return
    point, normal = _Ring.dabs.points[-1], _Ring.dabs.normals[-1]
    angles = np.linspace(0, 2 * np.pi, 65)
    circle = np.c_[np.cos(angles), np.sin(angles), np.zeros(65)] * brush.radius
    loop = point + circle @ moves.leaning(UP[None], normal[None])[0].T
    stem = [[point, point + normal * (brush.radius / 4)]]
    lines = drawing.OverlayBatch(np.concatenate([np.stack([loop[:-1], loop[1:]], axis=1), stem]))
    with drawing.over_region(region, _Ring.view):
        lines.draw((0, 0, 0, 0.5), 4)
        lines.draw((*COLORS[_Ring.mode or brush.mode], 1), 2)


def _look(context: Any) -> None:
    # A stroke reports the error of a scene that cannot be read.
    with suppress(TussockError):
        show(
            context, Surfaces(context).dabs(np.array([_Ring.mouse], float), np.ones(1)), _Ring.mode
        )


class TUSSOCK_OT_brush_hover(bpy.types.Operator):
    """Show the brush on the surface under the mouse"""

    bl_idname = "tussock.brush_hover"
    bl_label = "Show Brush"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        _Ring.mouse = event.mouse_region_x, event.mouse_region_y
        _Ring.mode = "ERASE" if event.ctrl else ""
        index = registry.existing(context.view_layer)
        if context.screen.is_animation_playing:
            _Ring.dabs = None
        elif index is None or index.watch.pending:
            index_timer.later(context, _look)
        else:
            _look(context)
        return {"PASS_THROUGH"}


class TUSSOCK_OT_brush_radius(bpy.types.Operator):
    """Set the Plant Brush's radius by moving the mouse sideways"""

    bl_idname = "tussock.brush_radius"
    bl_label = "Brush Radius"
    bl_options = {"INTERNAL", "BLOCKING"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._start, self._before = event.mouse_x, settings.of(context.scene).radius
        context.workspace.status_text_set("Click, Enter: Confirm      Esc: Cancel")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        brush, is_press = settings.of(context.scene), event.value == "PRESS"
        if is_press and event.type in {"ESC", "RIGHTMOUSE"}:
            self.cancel(context)
            return {"CANCELLED"}
        if is_press and event.type in {"LEFTMOUSE", "RET", "NUMPAD_ENTER", "SPACE"}:
            self._end(context)
            return {"FINISHED"}
        if event.type == "MOUSEMOVE":
            brush.radius = self._before * 2 ** ((event.mouse_x - self._start) / _DOUBLING)
            context.area.header_text_set(f"Radius: {brush.radius:.2f}")
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        settings.of(context.scene).radius = self._before
        self._end(context)

    def _end(self, context: Any) -> None:
        context.area.header_text_set(None)
        context.workspace.status_text_set(None)


CLASSES = (TUSSOCK_OT_brush_hover, TUSSOCK_OT_brush_radius)
