"""Fit Collider, Adopt, and physics materials."""

from collections.abc import Generator
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.props import EnumProperty, FloatProperty, IntProperty

from ...blender import files, lookup, units
from ...collision.generate import decomposition, fit
from ...collision.generate.fit import ColliderFit, FitTarget
from ...collision.model.fitting import MAX_HULL_POINTS
from ...collision.settings import physics
from ...collision.settings.children import ColliderChildren
from ...collision.settings.instance_rules import has_surface
from ...collision.settings.properties import editable
from ...collision.world import CollisionWorld
from ...core.errors import TussockError
from ...editing import species
from ...scene.index import registry
from ...scene.meshes import SURFACE_TYPES, CopiedMesh
from .. import last_results
from ..in_steps import InSteps
from ..instances import highlight
from ..operator_base import InObjectMode, amount, redraw, tell
from ..preferences import collision_settings
from . import fit_gaps, overlay
from .base import OnWorld, chosen_group

SHAPES = (
    ("AUTO", "Automatic", "The cheapest shape that fits within the tolerance"),
    ("BOX", "Box", "The smallest box, at any angle"),
    ("SPHERE", "Sphere", "The smallest sphere"),
    ("CAPSULE", "Capsule", "The smallest capsule, at any angle"),
    ("CYLINDER", "Cylinder", "A hull of up to 16 sides, as PhysX has no cylinder"),
    ("CONVEX", "Convex", "One hull"),
    ("DECOMPOSED", "Decomposed", "Several hulls, for an arch or a chair. It takes some seconds"),
    ("TRUNK", "Trunk", "Capsules along the solid stem, without the branches and leaves"),
    ("MESH", "Simplified Mesh", "Fewer triangles, for terrain and cliffs"),
)
NAMES = {key.lower(): name for key, name, _ in SHAPES} | {"adopted": "Adopted"}


def centimetres(scene: Any, length: float) -> str:
    value = 100 * length * units.metres_per_unit(scene)
    return f"{value:,.{0 if value >= 10 else 1}f} cm"


class TUSSOCK_OT_fit_collider(InSteps, bpy.types.Operator):
    """Fit collision shapes to the selected objects or faces, or to the picked plant's species"""

    bl_idname = "tussock.fit_collider"
    bl_label = "Fit Collider"
    bl_options = {"REGISTER", "UNDO"}
    doing = "Fitting"

    shape: EnumProperty(
        name="Shape", description="What to fit", items=SHAPES, options={"SKIP_SAVE"}
    )
    tolerance: FloatProperty(
        name="Tolerance",
        description="The gap to aim for. With 0, it is 10 cm, or 4% of a small prop's size",
        min=0,
        subtype="DISTANCE",
    )
    max_parts: IntProperty(
        name="Max Parts",
        description="The most shapes for one object",
        default=16,
        min=1,
        max=fit.MAX_PARTS,
    )
    max_points: IntProperty(
        name="Max Points",
        description="The most points for one hull",
        default=32,
        min=fit.MIN_POINTS,
        max=MAX_HULL_POINTS,
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        if properties.shape == "DECOMPOSED" and (reason := decomposition.why_unavailable()):
            return reason.rstrip(".")
        text = next(each for key, _, each in SHAPES if key == properties.shape)
        return f"{cls.__doc__}.\n{text}"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.mode == "EDIT_MESH":
            cls.poll_message_set("Select some faces first")
            return any(obj.data.total_face_sel for obj in context.objects_in_mode)
        is_ready = context.mode == "OBJECT"
        cls.poll_message_set(
            "Select an object, or pick a plant" if is_ready else "Switch to Object Mode"
        )
        first = next(iter(context.view_layer.objects.selected), None)
        return bool(is_ready and (first or highlight.count(context.scene)))

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        self.is_interactive = True
        return self.execute(context)

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "shape")
        for name, shapes in (
            ("tolerance", {"DECOMPOSED", "MESH"}),
            ("max_parts", {"DECOMPOSED", "TRUNK"}),
            ("max_points", {"DECOMPOSED", "CONVEX", "CYLINDER"}),
        ):
            if self.shape in {"AUTO", *shapes}:
                layout.prop(self, name)

    def steps(self, context: Any) -> Generator[float, None, list[ColliderFit]]:
        limits = self.max_parts, self.max_points, self.tolerance or None
        options = fit.FitOptions(self.shape.lower(), *limits, chosen_group(context))
        return fit.steps(context.scene, _targets(context), options)

    def finish(self, context: Any, result: list[ColliderFit]) -> None:
        first, notes = result[0], [note for each in result for note in each.notes]
        last = last_results.of(context.scene)
        last.fitted, last.fitted_highlight = first.owner.session_uid, highlight.token(context.scene)
        if not first.owner.visible_get():
            # The parts are hidden with their kit, so only the overlay shows them, on the plants.
            collision_settings(context).show_overlay = True
        overlay.mark_stale()
        fit_gaps.refresh(context)
        redraw(context)
        shapes = ", ".join(sorted({NAMES[each.shape] for each in result}))
        gap = max(max(each.sticking_out, each.standing_off) for each in result)
        count = amount(sum(len(each.objects) for each in result), "part")
        whose = f'"{first.owner.name}"' if len(result) == 1 else amount(len(result), "object")
        tell(
            self, f"{shapes} for {whose}: {count}, within {centimetres(context.scene, gap)}", notes
        )


def _targets(context: Any) -> list[FitTarget]:
    children = ColliderChildren()
    if context.mode == "EDIT_MESH":
        edited = (obj for obj in context.objects_in_mode if obj.data.total_face_sel)
        return [fit.target_of(obj, children, _selected_faces(obj)) for obj in edited]
    if fit_gaps.is_about_plants(context):
        return _of_plants(context)
    selected = set(context.selected_objects)
    # An imported model comes selected whole, and its root stands for it.
    roots = {obj for obj in selected if obj.type == "EMPTY" and not obj.instance_collection}
    inside = {
        each
        for root in roots
        for each in children.below(root)
        if each.type != "MESH" or not children.parts(each)
    }
    having = (
        obj
        for obj in context.selected_objects
        if has_surface(obj)
        or obj.instance_collection
        or (obj.type not in SURFACE_TYPES and children.members(obj))
    )
    if chosen := [obj for obj in having if obj not in inside] or context.selected_objects[:1]:
        return [fit.target_of(obj, children) for obj in chosen]
    raise TussockError("Select a mesh, or pick a plant.")


def _selected_faces(obj: Any) -> list[int]:
    return [index for index, face in enumerate(bmesh.from_edit_mesh(obj.data).faces) if face.select]


def _of_plants(context: Any) -> list[FitTarget]:
    rows, index, found = highlight.shown(context), registry.current(), []
    for uid, scatter in lookup.objects.many(rows).items():
        for name, row, objects in species.objects_shown(scatter, rows[uid]):
            row += index.placements.spans[uid].start
            # A source may lie on its side, and stand only in the scatter.
            upward = index.placements.matrices[row, 2, :3]
            up = np.eye(3)[np.abs(upward).argmax()] * np.sign(upward)
            is_known = len(objects) == 1 and not isinstance(
                index.prototype_at(row).shape, CopiedMesh
            )
            found.append((objects, name, up if is_known else None))
    return [fit.target_of_several(objects, name)._replace(up=up) for objects, name, up in found]


class TUSSOCK_OT_remove_fit(OnWorld, InObjectMode):
    """Delete the fitted parts, so that the object's own shape counts again"""

    bl_idname = "tussock.remove_fit"
    bl_label = "Remove Fitted Parts"

    def act_on(self, context: Any, world: CollisionWorld) -> bool:
        chosen = [fit_gaps.subject(context), *context.selected_objects]
        count = world.remove_fit(list(filter(None, chosen)))
        fit_gaps.refresh(context)
        self.report({"INFO"}, f"Removed the parts of {amount(count, 'object')}")
        return bool(count)


class TUSSOCK_OT_adopt_colliders(OnWorld, InObjectMode):
    """Make colliders of UCX_ meshes, -col names and rigid bodies, in the selection or scene"""

    bl_idname = "tussock.adopt_colliders"
    bl_label = "Adopt Existing Collision"

    def act_on(self, context: Any, world: CollisionWorld) -> bool:
        result = world.adopt(context.selected_objects or None, chosen_group(context))
        summary = f"Adopted {amount(len(result.objects), 'object')}"
        if not result.objects:
            where = "the selection" if context.selected_objects else "the scene"
            summary = (
                f"Found no new UCX_, UBX_, USP_ or UCP_ mesh, -col name or rigid body in {where}"
            )
        tell(self, summary, result.notes)
        return bool(result.objects)


class TUSSOCK_OT_new_physics_material(OnWorld):
    """Give the active object a new physics material"""

    bl_idname = "tussock.new_physics_material"
    bl_label = "New Physics Material"
    bl_options = {"UNDO"}

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        if (obj := fit_gaps.subject(context, is_part_allowed=True)) is None:
            raise TussockError("There is no active object. Select a collider first.")
        settings = editable(obj)
        name = next(each for each in files.numbered("Surface") if each not in bpy.data.materials)
        settings.material = physics.set_material(name, 0.5, 0)


CLASSES = (
    TUSSOCK_OT_fit_collider,
    TUSSOCK_OT_remove_fit,
    TUSSOCK_OT_adopt_colliders,
    TUSSOCK_OT_new_physics_material,
)
