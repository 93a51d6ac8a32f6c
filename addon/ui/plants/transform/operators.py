"""Move, Duplicate, Rotate and Scale."""

import math
from typing import Any

import numpy as np
from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty

from ....blender import units
from ....core.arrays import Floats
from ....editing import copies, moves
from ....editing.ground import UP
from ....editing.plants import Plants
from ...instances import highlight
from .modal import PlantDrag, PlantTransform

# A plane that the view meets at less than this sine gives no usable point.
_EDGE_ON = 0.05
_PIVOTS = {"INDIVIDUAL_ORIGINS": "EACH", "CURSOR": "CURSOR"}


class _Moving(PlantTransform):
    has_tether = False

    value: FloatVectorProperty(
        name="Move",
        description="How far the plants go",
        subtype="TRANSLATION",
        options={"SKIP_SAVE"},
    )
    rise: FloatProperty(
        name="Rise",
        description="About how much higher the new ground is, where there are several surfaces",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def transformed(self, matrices: Floats, pivot: Floats) -> Floats:
        value = np.array(self.value)
        return moves.moved(matrices, moves.frames(matrices) @ value if self.is_local else value)

    def follow(self, context: Any, drag: PlantDrag) -> str:
        controls, value, self.rise = drag.controls, np.zeros(3), 0
        axes, meter = list(controls.axes or range(3)), 1 / units.metres_per_unit(context.scene)
        if typed := controls.typed(0):
            value[axes[: len(typed)]] = np.multiply(typed[: len(axes)], meter)
        elif (controls.mouse != controls.start).any():
            value[axes] = (self._dragged(drag) @ drag.frame)[axes]
            value = controls.snapped(value, meter, meter / 10)
        self.value = value
        return "  ".join(f"{value[axis] / meter:z.3f}" for axis in axes)

    def _dragged(self, drag: PlantDrag) -> Floats:
        controls, axes = drag.controls, drag.controls.axes
        pixel = drag.anchor + controls.mouse - controls.start
        origin, direction = map(np.array, drag.view.ray(*pixel))
        to_pivot, facing = drag.pivot - origin, drag.view.projection.to_world[:3, 2]
        is_level = axes is None or (axes == (0, 1) and not controls.is_local)
        if is_level and self.follow_ground:
            under = drag.ground.under(drag.plants[0].scatter, drag.pivot[None])
            height = UP * (drag.pivot - under.points[0])[2]
            found = drag.surfaces.cast((origin - height)[None], direction)
            if found.is_hit[0] and under.is_hit[0]:
                self.rise = (found.points - under.points)[0, 2]
                return np.asarray((found.points - under.points)[0] * (1, 1, 0))
            axes = 0, 1
        normal = facing
        if axes and len(axes) == 1:
            # Of the planes through the axis, this one faces the view best.
            along = drag.frame[:, axes[0]]
            normal = direction - along * (direction @ along)
        elif axes:
            normal = np.cross(drag.frame[:, axes[0]], drag.frame[:, axes[1]])
        slope, distance = direction @ normal, to_pivot @ normal
        if abs(slope) < _EDGE_ON**2 or (
            slope * distance < 0 and drag.view.projection.is_perspective
        ):
            slope, distance = direction @ facing, to_pivot @ facing
        offset = direction * (distance / slope) - to_pivot
        return np.asarray(offset * (1, 1, 0) if is_level and self.follow_ground else offset)


class TUSSOCK_OT_move_instances(_Moving):
    """Move the highlighted plants over the ground"""

    bl_idname = "tussock.move_instances"
    bl_label = "Move Plants"
    switches = "R", "S"


class TUSSOCK_OT_duplicate_instances(_Moving):
    """Place copies of the highlighted plants"""

    bl_idname = "tussock.duplicate_instances"
    bl_label = "Duplicate Plants"

    def store(self, context: Any, every: list[Plants], matrices: list[Floats]) -> object:
        highlight.put_codes(context, copies.duplicate(every, matrices))
        return True


class _AboutPivot(PlantTransform):
    pivot: EnumProperty(
        name="Pivot",
        description="The point that stays. A drag uses the viewport's Transform Pivot Point",
        items=(
            ("EACH", "Each Plant", "Each plant's own root"),
            ("MIDDLE", "Their Middle", "The middle of the plants' roots"),
            ("CURSOR", "3D Cursor", "The 3D cursor"),
        ),
        options={"SKIP_SAVE"},
    )

    def begin(self, context: Any) -> None:
        if not self.properties.is_property_set("pivot"):
            self.pivot = _PIVOTS.get(context.tool_settings.transform_pivot_point, "MIDDLE")

    def pivot_of(self, context: Any, every: list[Plants]) -> Floats:
        if self.pivot == "CURSOR":
            return np.array(context.scene.cursor.location)
        return super().pivot_of(context, every)

    def transformed(self, matrices: Floats, pivot: Floats) -> Floats:
        linear = self.linear()
        if self.is_local:
            frames = moves.frames(matrices)
            linear = frames @ linear @ frames.transpose(0, 2, 1)
        return moves.about(matrices, linear, None if self.pivot == "EACH" else pivot)

    def linear(self) -> Floats:
        raise NotImplementedError


class TUSSOCK_OT_rotate_instances(_AboutPivot):
    """Turn the highlighted plants, about the upright axis. R again takes the view's axis"""

    bl_idname = "tussock.rotate_instances"
    bl_label = "Rotate Plants"
    switches = "G", "S"

    angle: FloatProperty(
        name="Angle", description="How far the plants turn", subtype="ANGLE", options={"SKIP_SAVE"}
    )
    axis: FloatVectorProperty(
        name="Axis",
        description="The direction to turn about",
        default=(0, 0, 1),
        subtype="XYZ",
        options={"SKIP_SAVE"},
    )
    _is_about_view = False

    def linear(self) -> Floats:
        return np.asarray(moves.turns(np.array([self.axis]), self.angle)[0])

    def press(self, key: str) -> None:
        self._is_about_view ^= key == "R"

    def follow(self, context: Any, drag: PlantDrag) -> str:
        controls, facing = drag.controls, drag.view.projection.to_world[:3, 2]
        axis = facing if self._is_about_view else UP
        if axes := controls.axes:
            axis = np.eye(3)[axes[0] if len(axes) == 1 else 3 - sum(axes)]
        start, now = (
            math.atan2(*(each - drag.anchor)[::-1]) for each in (controls.start, controls.mouse)
        )
        # Counted on from the last angle, so that a drag can go round more than once.
        drag.angle += (now - start - drag.angle + math.pi) % math.tau - math.pi
        angle = drag.angle if drag.frame @ axis @ facing > -1e-6 else -drag.angle
        typed = controls.typed(0)
        degrees = typed[0] if typed else controls.snapped(math.degrees(angle), 5, 1)
        self.axis, self.angle = axis, math.radians(degrees)
        return f"{degrees:z.1f}°"


class TUSSOCK_OT_scale_instances(_AboutPivot):
    """Scale the highlighted plants"""

    bl_idname = "tussock.scale_instances"
    bl_label = "Scale Plants"
    switches = "G", "R"

    value: FloatVectorProperty(
        name="Scale",
        description="The factor along each axis",
        default=(1, 1, 1),
        subtype="XYZ",
        options={"SKIP_SAVE"},
    )

    def linear(self) -> Floats:
        return np.diag(self.value)

    def follow(self, context: Any, drag: PlantDrag) -> str:
        controls, value = drag.controls, np.ones(3)
        axes = list(controls.axes or range(3))
        start, now = (math.dist(each, drag.anchor) for each in (controls.start, controls.mouse))
        # From right on the pivot, the least move would be a huge factor.
        factor = max(1 + (now - start) / max(start, 40), 0.01)
        typed = controls.typed(1) or [max(controls.snapped(factor, 0.1, 0.01), 0.01)]
        value[axes] = typed[0] if len(typed) == 1 else [*typed, 1][: len(axes)]
        self.value = value
        return "  ".join(f"{value[axis]:.3f}" for axis in axes)


CLASSES = (
    TUSSOCK_OT_move_instances,
    TUSSOCK_OT_duplicate_instances,
    TUSSOCK_OT_rotate_instances,
    TUSSOCK_OT_scale_instances,
)
