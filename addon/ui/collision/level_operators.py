"""The operators that work on the whole level: regions, checks, reports and the preview."""

from itertools import islice
from typing import Any

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty
from mathutils import Vector

from ...collision import reports
from ...collision.model.level import MAX_REGIONS
from ...collision.settings.group_refs import unpacked
from ...collision.world import CollisionWorld
from ...core.errors import TussockError
from .. import last_results
from ..in_steps import InSteps
from ..operator_base import InObjectMode, amount, redraw, tell
from ..preferences import collision_settings
from .base import OnWorld
from .collider_operators import select


def selected_pair(context: Any) -> list[Any] | None:
    objects = list(islice(context.view_layer.objects.selected, 3))
    return objects if len(objects) == 2 else None


class TUSSOCK_OT_add_region(OnWorld, InObjectMode):
    """Add a broad-phase region at the 3D cursor, to move and scale"""

    bl_idname = "tussock.add_region"
    bl_label = "Add Region"

    size: FloatProperty(
        name="Size", description="The length of a side", default=50, min=0.01, unit="LENGTH"
    )

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        centre, half = context.scene.cursor.location, Vector([self.size / 2] * 3)
        region = world.add_region(centre - half, centre + half)
        context.view_layer.update()
        select(context, [region])


class TUSSOCK_OT_make_region_grid(OnWorld, InObjectMode):
    """Cover the level's colliders with a grid of regions, replacing the previous grid"""

    bl_idname = "tussock.make_region_grid"
    bl_label = "Make Region Grid"

    columns: IntProperty(
        name="Columns",
        description="The number of regions along X",
        default=4,
        min=1,
        max=MAX_REGIONS,
        soft_max=16,
    )
    rows: IntProperty(
        name="Rows",
        description="The number of regions along Y",
        default=4,
        min=1,
        max=MAX_REGIONS,
        soft_max=16,
    )

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        world.make_region_grid(self.columns, self.rows)


class TUSSOCK_OT_explain_collision(OnWorld):
    """Say whether the two selected objects collide, notify or trigger, and why"""

    bl_idname = "tussock.explain_collision"
    bl_label = "Explain Collision"
    bl_options = set()

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select exactly two objects")
        return selected_pair(context) is not None

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        a, b = context.selected_objects
        layout = collision_settings(context).word_layout.lower()
        self.report({"INFO"}, world.explain(a, b, layout).sentence)


class _Report(InSteps, bpy.types.Operator):
    patience = 0.5

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        self.is_interactive = True
        return self.execute(context)


class TUSSOCK_OT_check_collision(_Report):
    """List what would go wrong in the engine"""

    bl_idname = "tussock.check_collision"
    bl_label = "Check Collision"
    doing = "Checking collision"

    def steps(self, context: Any) -> Any:
        return reports.checking(context.scene)

    def finish(self, context: Any, result: Any) -> None:
        last_results.of(context.scene).problems = result
        self.report({"WARNING"} if result else {"INFO"}, problem_counts(result))
        redraw(context)


class TUSSOCK_OT_report_pairs(_Report):
    """Count the colliders whose bounds overlap, and the pairs that filtering removes"""

    bl_idname = "tussock.report_pairs"
    bl_label = "Count Collision Pairs"
    doing = "Counting pairs"

    def steps(self, context: Any) -> Any:
        return reports.counting_pairs(context.scene)

    def finish(self, context: Any, result: Any) -> None:
        last_results.of(context.scene).pairs = result
        self.report(
            {"INFO"}, f"{result.remaining:,} of {amount(result.overlapping, 'pair')} remain"
        )
        redraw(context)


class TUSSOCK_OT_select_culprits(OnWorld, InObjectMode):
    """Select the reported objects, and reveal any that are hidden"""

    bl_idname = "tussock.select_culprits"
    bl_label = "Select Culprits"
    bl_options = {"UNDO", "INTERNAL"}

    names: StringProperty(
        name="Names",
        description="A JSON list of full names. If empty, all objects from the last check",
        options={"SKIP_SAVE"},
    )

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        problems = last_results.of(context.scene).problems or []
        names = set(unpacked(self.names) or [n for each in problems for n in each.objects])
        objects = [obj for obj in context.view_layer.objects if obj.name_full in names]
        reachable = [obj for obj in objects if not obj.hide_viewport and not obj.hide_select]
        for obj in reachable:
            obj.hide_set(False)
        if not any(obj.visible_get() for obj in reachable):
            raise TussockError(
                f"{', '.join(sorted(names)[:3]) or 'The object'} is gone, locked, disabled in "
                "viewports or in a hidden collection. Look in the Outliner."
            )
        select(context, reachable)


class TUSSOCK_OT_start_collision_preview(OnWorld, InObjectMode):
    """Apply the matrix to Blender's rigid bodies, so that playing shows what collides"""

    bl_idname = "tussock.start_collision_preview"
    bl_label = "Start Collision Preview"

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        result = world.start_preview()
        last_results.of(context.scene).preview_notes = result.notes
        tell(self, f"Play to see {amount(result.bodies, 'body', 'bodies')}", result.notes)


class TUSSOCK_OT_end_collision_preview(OnWorld, InObjectMode):
    """Restore Blender's rigid bodies to their state before the preview"""

    bl_idname = "tussock.end_collision_preview"
    bl_label = "End Collision Preview"

    def act_on(self, context: Any, world: CollisionWorld) -> bool:
        return world.end_preview()


def problem_counts(problems: list[Any]) -> str:
    errors = sum(problem.severity == "error" for problem in problems)
    counts = f"{amount(errors, 'error')}, {amount(len(problems) - errors, 'warning')}"
    return counts if problems else "No problems"


CLASSES = (
    TUSSOCK_OT_add_region,
    TUSSOCK_OT_make_region_grid,
    TUSSOCK_OT_explain_collision,
    TUSSOCK_OT_check_collision,
    TUSSOCK_OT_report_pairs,
    TUSSOCK_OT_select_culprits,
    TUSSOCK_OT_start_collision_preview,
    TUSSOCK_OT_end_collision_preview,
)
