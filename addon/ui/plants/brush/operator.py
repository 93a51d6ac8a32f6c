"""One stroke of the Plant Brush, by the mouse or from a script.

As with a transform, the stroke is drawn over the finished picture, and stored when it ends.
"""

import math
import secrets
from typing import Any

import bpy
import numpy as np
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
)

from ....editing import sources
from ....editing.ground import unit
from ....editing.strokes import DAB_SPACING, Dabs
from ... import drawing
from ...dragged import Dragged
from ...operator_base import InObjectMode, amount, run
from . import actions, cursor, settings

# A click may slip by this many pixels and still place only one plant.
_SLIP = 6
_MAX_DABS_IN_A_MOVE = 24
_HINTS = "Release: Confirm      Esc: Cancel"


class TussockDab(bpy.types.PropertyGroup):
    location: FloatVectorProperty(name="Location", description="A point of the world, on a surface")
    normal: FloatVectorProperty(
        name="Normal", description="The side of the surface to paint on", default=(0, 0, 1)
    )
    pressure: FloatProperty(name="Pressure", description="Of the pen", default=1, min=0, max=1)


class TUSSOCK_OT_brush_stroke(Dragged, InObjectMode):
    """Paint, erase or scale plants with the Plant Brush's settings"""

    bl_idname = "tussock.brush_stroke"
    bl_label = "Plant Brush Stroke"
    bl_options = {"UNDO", "BLOCKING"}

    mode: EnumProperty(
        name="Mode",
        description="What the stroke does",
        items=(("BRUSH", "As Set", "The brush's own mode"), *settings.MODES),
        options={"SKIP_SAVE"},
    )
    shrinks: BoolProperty(
        name="Shrink", description="Scale the plants down, and not up", options={"SKIP_SAVE"}
    )
    seed: IntProperty(
        name="Seed", description="Chooses the random places and looks", min=0, options={"SKIP_SAVE"}
    )
    stroke: CollectionProperty(
        name="Stroke",
        description="The places of the brush. A single one paints one plant",
        type=TussockDab,
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def act(self, context: Any) -> object:
        self._begin(context)
        for dab in self.stroke:
            normals = unit(np.array([dab.normal]))
            self._action.add(Dabs(np.array([dab.location]), normals, np.array([dab.pressure])))
        return self._store(context)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        def start() -> None:
            if not self.properties.is_property_set("seed"):
                self.seed = secrets.randbelow(2**31)
            self._begin(context)
            self._tint: Any = None
            self._last: Any = None
            self._follow(context, event)

        if "FINISHED" not in run(self, start):
            return {"CANCELLED"}
        self._region, self._to_clip = context.region, context.region_data.perspective_matrix.copy()
        self._cursor = context.window_manager.draw_cursor_add(self._draw, (), "VIEW_3D", "WINDOW")
        context.workspace.status_text_set(_HINTS)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def is_release(self, event: Any) -> bool:
        return (event.type, event.value) == ("LEFTMOUSE", "RELEASE")

    def on_event(self, context: Any, event: Any) -> None:
        if event.type == "MOUSEMOVE":
            self._follow(context, event)

    def on_release(self, context: Any, event: Any) -> object:
        return self._store(context)

    def cancel(self, context: Any) -> None:
        context.window_manager.draw_cursor_remove(self._cursor)
        context.area.header_text_set(None)
        context.workspace.status_text_set(None)

    def _begin(self, context: Any) -> None:
        self._surfaces = surfaces = cursor.Surfaces(context)
        self._mode = settings.of(context.scene).mode if self.mode == "BRUSH" else self.mode
        self._action: actions.Action
        if self._mode == "PAINT":
            self._action = actions.Paint(context, surfaces, self.seed)
        elif self._mode == "ERASE":
            self._action = actions.Erase(context, surfaces)
        else:
            self._action = actions.Scale(context, surfaces, self.shrinks)

    def _follow(self, context: Any, event: Any) -> None:
        """Adds the dabs from the last one to the mouse, so that a fast stroke leaves no gaps."""
        mouse = np.array([event.mouse_region_x, event.mouse_region_y], float)
        pressure, projection = max(event.pressure, 0.05), self._surfaces.view.projection
        here = self._surfaces.dabs(mouse[None], np.array([pressure]))
        cursor.show(context, here, self._mode)
        if not len(here.points):
            return
        dabs = here
        if self._last is not None:
            step = DAB_SPACING * settings.of(context.scene).radius
            step = max(step / projection.pixel_size(projection.depths(here.points.T)[0]), 1)
            last_mouse, last_point = self._last
            pixels, length = math.dist(mouse, last_mouse), math.dist(here.points[0], last_point)
            steps = max(pixels / step, length / (DAB_SPACING * settings.of(context.scene).radius))
            if steps < 1 or pixels < (_SLIP if len(self.stroke) == 1 else 1):
                return
            count = min(int(steps), _MAX_DABS_IN_A_MOVE)
            between = np.linspace(last_mouse, mouse, count + 1)[1:]
            dabs = self._surfaces.dabs(between, np.full(count, pressure))
        self._last = mouse, here.points[0]
        self._action.add(dabs)
        for values in zip(*dabs, strict=True):
            dab = self.stroke.add()
            dab.location, dab.normal, dab.pressure = values
        self._tint, count = self._action.preview()
        context.area.header_text_set(f"{self._mode.title()}: {amount(count, 'plant')}")

    def _store(self, context: Any) -> bool:
        done = self._action.store(context)
        if not done and self._mode == "PAINT" and len(self.stroke) > 1:
            self.report({"WARNING"}, "No room there. Lower the Spacing, or raise Max Slope")
        elif done:
            self.report({"INFO"}, done)
        if done and isinstance(self._action, actions.Paint):
            for warning in filter(None, map(sources.why_off_centre, self._action.sources)):
                self.report({"WARNING"}, warning)
        return bool(done)

    def _draw(self, *_: Any) -> None:
        if self._tint:
            with drawing.over_region(self._region, self._to_clip):
                self._tint.draw((*cursor.COLORS[self._mode], 0.6))


CLASSES = (TussockDab, TUSSOCK_OT_brush_stroke)
