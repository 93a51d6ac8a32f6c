"""Handles at the highlighted plants, in the Pick and marquee tools."""

import math
from typing import Any

import bpy
from mathutils import Matrix, Vector

from ... import toolbar
from ...instances import overlay
from ...preferences import pick_settings
from ..chosen import OnPlants

_TOOLS = frozenset(f"tussock.{name}_tool" for name in ("pick", "box", "lasso", "circle"))
_TURNS = (
    Matrix.Rotation(math.pi / 2, 4, "Y"),
    Matrix.Rotation(-math.pi / 2, 4, "X"),
    Matrix.Identity(4),
)
_WHITE = (0.9, 0.9, 0.9)


class TUSSOCK_GGT_plants(bpy.types.GizmoGroup):
    bl_label = "Tussock Plants"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(
            overlay.middle(context) is not None
            and context.mode == "OBJECT"
            and pick_settings(context).show_gizmo
            and toolbar.active(context.workspace) in _TOOLS
            and not OnPlants.why_unavailable(context)
        )

    def setup(self, context: Any) -> None:
        theme = context.preferences.themes[0].user_interface
        self._arrows = []
        for axis, color in enumerate((theme.axis_x, theme.axis_y, theme.axis_z)):
            self._arrows.append(self._handle("arrow", "move", color, axis))
            # Starting away from the root leaves the plant itself free for a click.
            self._arrows[-1].matrix_offset, self._arrows[-1].length = (
                Matrix.Translation((0, 0, 0.3)),
                0.8,
            )
        self._ring = self._handle("dial", "rotate", theme.axis_z, 2)
        self._ring.scale_basis, self._ring.line_width = 0.75, 3
        self._box = self._handle("arrow", "scale", _WHITE, None)
        self._box.draw_style, self._box.length = "BOX", 0.25
        self._box.matrix_offset = Matrix.Translation((0, 0, 0.85))

    def draw_prepare(self, context: Any) -> None:
        middle = overlay.middle(context)
        if middle is None:
            return
        place = Matrix.Translation(middle.tolist())
        for arrow, turn in zip(self._arrows, _TURNS, strict=True):
            arrow.matrix_basis = place @ turn
        self._ring.matrix_basis = place
        up_left = context.region_data.view_rotation @ Vector((-1, 1, 0))
        self._box.matrix_basis = place @ up_left.to_track_quat("Z", "Y").to_matrix().to_4x4()

    def _handle(self, shape: str, action: str, color: Any, axis: int | None) -> Any:
        handle: Any = self.gizmos.new(f"GIZMO_GT_{shape}_3d")
        handle.color, handle.alpha = color, 0.85
        handle.color_highlight, handle.alpha_highlight = (1, 1, 1), 1
        handle.line_width, handle.use_draw_modal = 2, False
        properties = handle.target_set_operator(f"tussock.{action}_instances")
        properties.release_confirm = True
        properties.constraint_axis = [each == axis for each in range(3)]
        return handle


CLASSES = (TUSSOCK_GGT_plants,)
