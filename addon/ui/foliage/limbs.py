"""Draws a plant's trunk, branches and leaves with their pivots, and has the artist correct them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, cast

import bpy
import gpu
import numpy as np
from bpy.props import BoolProperty, EnumProperty
from mathutils import Matrix, Vector

from ...blender import lookup, mesh_arrays
from ...core.errors import TussockError
from ...foliage import handle, modifier, parts
from ...foliage.species import marks, table
from ...scene import species_table
from .. import drawing
from ..operator_base import run
from ..registering import MenuEntries, PropertiesOn, UiFeature
from ..sidebar import Sidebar, paragraph
from .operators import OnFoliage
from .species_panel import active_species

# Trunk, branches and leaves.
_COLORS = (1.0, 0.25, 0.2), (0.2, 0.6, 1.0), (0.9, 1.0, 0.2)
_LEGEND = "Red is trunk, blue is branch and yellow is leaf. Dots are pivots."


class TUSSOCK_OT_mark_limbs(bpy.types.Operator):
    """Say what the selected islands of a plant are, or where they pivot"""

    bl_idname = "tussock.mark_limbs"
    bl_label = "Mark Limbs"
    bl_options = {"REGISTER", "UNDO"}

    mark: EnumProperty(
        name="Mark",
        description="What the selection is",
        items=(
            ("TRUNK", "Trunk", "The islands stand on the ground, and bend from there"),
            ("BRANCH", "Branch", "The islands swing on the nearest trunk or branch"),
            ("LEAF", "Leaf", "The islands flutter on the nearest trunk or branch"),
            ("PIVOT", "Pivot", "Each island turns about its selected vertex, on what is nearest"),
            ("AUTO", "Automatic", "Take back the marks of the islands"),
        ),
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a part of the plant in Edit Mode")
        return bool(context.mode == "EDIT_MESH" and context.object.data.total_vert_sel)

    def execute(self, context: Any) -> set[Any]:
        operators: Any = bpy.ops.object
        objects, level = context.objects_in_mode_unique_data, self.mark.lower()

        def mark_all() -> None:
            for obj in objects:
                chosen = np.flatnonzero(mesh_arrays.read(obj.data.vertices, "select", 1, bool))
                if len(chosen):
                    marks.mark(obj, chosen, None if level == "pivot" else level)

        # The species are read from the mesh, which is current only outside Edit Mode.
        operators.mode_set(mode="OBJECT")
        try:
            return run(self, mark_all)
        finally:
            operators.mode_set(mode="EDIT")
            context.window_manager.tussock_show_limbs = True


class TUSSOCK_OT_view_species(OnFoliage):
    """Frame the plant on which Show Limbs draws this species"""

    bl_idname = "tussock.view_species"
    bl_label = "View Species"
    bl_options = {"INTERNAL"}

    def act(self, context: Any) -> object:
        storage, row, matrix = next(_shown(context.object), (None, 0, Matrix()))
        if storage is None or not context.region_data:
            raise TussockError("Choose a species in a 3D viewport first.")
        up = matrix.to_3x3() @ Vector(table.value(storage.data, row, "up"))
        up *= table.value(storage.data, row, "tall")
        view = context.region_data
        view.view_location, view.view_distance = matrix.translation + up / 2, 2.2 * up.length
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"
        return True


class TUSSOCK_PT_limbs(Sidebar):
    bl_label = "Plant Limbs"
    bl_context = "mesh_edit"
    job = "FOLIAGE"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and modifier.is_in_use()

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(context.window_manager, "tussock_show_limbs", toggle=True)
        paragraph(layout, context, _LEGEND)
        layout.column(align=True).operator_enum("tussock.mark_limbs", "mark")


def _shown(obj: Any) -> Iterator[tuple[Any, int, Matrix]]:
    """Yields the table, the row and the matrix of each rig to draw for the active object."""
    if (foliage := handle.find(obj)) and foliage.species:
        rows, name = species_table.rows_of(obj), active_species(obj).name
        if "parts" in rows[1]:
            row = next(index for index, each in enumerate(rows) if index and each["name"] == name)
            yield (
                species_table.of_object(obj),
                row,
                obj.matrix_world @ _matrix(rows[row]["transform"]),
            )
        else:
            others = filter(species_table.of_object, parts.of(obj))
            yield from ((species_table.of_object(each), 1, each.matrix_world) for each in others)
    elif obj.type == "MESH":
        for scatter, row in marks.shown_by(obj):
            stored = species_table.rows_of(scatter)[row].get("parts", ())
            if own := next((each for each in stored if each.get("source") == obj), None):
                undo = _matrix(own["matrix"]).inverted_safe()
                yield species_table.of_object(scatter), row, obj.matrix_world @ undo
                return


def _matrix(values: Any) -> Matrix:
    return Matrix(np.reshape(values, (4, 4)).tolist())


@lru_cache(maxsize=8)
def _batches(uid: int, row: int) -> list[tuple[drawing.OverlayBatch, drawing.OverlayBatch]]:
    """Returns each level's edges and pivots. A table's rig never changes."""
    storage: Any = lookup.objects.one(uid)
    points, edges, rig = table.read_rig(storage.data, row)
    firsts = np.unique(rig.limb, return_index=True)[1]
    return [
        (
            drawing.OverlayBatch(points[edges[rig.level[edges[:, 0]] == level]]),
            drawing.OverlayBatch(rig.pivot[firsts[rig.level[firsts] == level], None]),
        )
        for level in range(len(_COLORS))
    ]


def _draw() -> None:
    context: Any = bpy.context
    is_on = context.window_manager.tussock_show_limbs and context.space_data.overlay.show_overlays
    if not (is_on and context.object):
        return
    stack: Any = gpu.matrix
    for storage, row, matrix in _shown(context.object):
        with drawing.blended(), stack.push_pop():
            stack.multiply_matrix(matrix)
            levels = list(
                zip(_batches(storage.session_uid, row), _COLORS, (1, 1, 0.45), strict=True)
            )
            for (edges, _), color, alpha in levels[::-1]:
                edges.draw((*color, 0.8 * alpha), 1.2)
            for (_, pivots), color, alpha in levels[::-1]:
                pivots.draw((0, 0, 0, 1), 11 * alpha + 2)
                pivots.draw((*color, 1), 11 * alpha - 1)


class _Drawing:
    _overlay = drawing.Overlay(_draw)

    def register(self) -> None:
        self._overlay.add()

    def unregister(self) -> None:
        self._overlay.remove()
        _batches.cache_clear()


def _add_entry(menu: Any, _context: Any) -> None:
    menu.layout.operator_menu_enum("tussock.mark_limbs", "mark", text="Tussock Mark Limbs")


_SHOW = cast(Any, BoolProperty)(
    name="Show Limbs", description=f"Draw the plant at rest. {_LEGEND[:-1]}"
)
FEATURE = UiFeature(
    (TUSSOCK_OT_mark_limbs, TUSSOCK_OT_view_species, TUSSOCK_PT_limbs),
    (
        PropertiesOn(bpy.types.WindowManager, tussock_show_limbs=_SHOW),
        MenuEntries(VIEW3D_MT_edit_mesh=_add_entry),
        _Drawing(),
    ),
)
