"""The Collision Level panel: checking, the broad phase, pairs and the preview."""

from __future__ import annotations

from typing import Any

from ...collision.settings.group_refs import packed
from ...collision.settings.properties import stored
from .. import last_results
from ..sidebar import MAX_SHOWN, more, notes, paragraph, table
from .base import CollisionPanel
from .level_operators import problem_counts

_MAX_CULPRITS = 1000


class TUSSOCK_PT_collision_level(CollisionPanel):
    bl_label = "Collision Level"
    job = "COLLISION"

    def fill(self, layout: Any, context: Any) -> None:
        row, found = layout.row(align=True), last_results.of(context.scene)
        row.scale_y = 1.3
        row.operator("tussock.check_collision", text="Check", icon="CHECKMARK")
        if found.problems is None:
            return
        row = layout.row()
        row.label(text=problem_counts(found.problems))
        if found.problems:
            row.operator("tussock.select_culprits", text="", icon="RESTRICT_SELECT_OFF")
        for problem in found.problems[:MAX_SHOWN]:
            row = layout.box().row(align=True)
            paragraph(row, context, problem.message, indent=4)
            side = row.column(align=True)
            side.label(text="", icon="CANCEL" if problem.severity == "error" else "ERROR")
            button = side.operator("tussock.select_culprits", text="", icon="RESTRICT_SELECT_OFF")
            button.names = packed(problem.objects[:_MAX_CULPRITS])
        more(layout, found.problems)


class _UnderLevel(CollisionPanel):
    bl_parent_id = "TUSSOCK_PT_collision_level"
    bl_options = {"DEFAULT_CLOSED"}


class TUSSOCK_PT_collision_budget(_UnderLevel):
    bl_label = "Budget"

    def fill(self, layout: Any, context: Any) -> None:
        column = layout.column(align=True)
        for name in "max_shapes", "max_shapes_a_body", "max_points_a_body":
            column.prop(stored(context.scene), name)


class TUSSOCK_PT_broad_phase(_UnderLevel):
    bl_label = "Broad Phase"

    def fill(self, layout: Any, context: Any) -> None:
        settings = stored(context.scene)
        layout.prop(settings, "broad_phase", text="Type")
        if settings.broad_phase == "MBP":
            layout.prop(settings, "out_of_bounds")
            row = layout.row(align=True)
            row.operator("tussock.add_region", icon="ADD")
            row.operator("tussock.make_region_grid", text="Make Grid", icon="GRID")


class TUSSOCK_PT_pair_report(_UnderLevel):
    bl_label = "Pair Report"

    def fill(self, layout: Any, context: Any) -> None:
        layout.operator("tussock.report_pairs", text="Count Pairs", icon="FILE_REFRESH")
        pairs = last_results.of(context.scene).pairs
        if pairs is None:
            return
        counts = {
            "shapes": pairs.shapes,
            "overlapping pairs": pairs.overlapping,
            "never tested": pairs.never_tested,
            "cut by aggregates": pairs.removed_by_aggregates,
            "cut by the filter": pairs.removed_by_filter,
            "remain": pairs.remaining,
        }
        table(layout, ((f"{count:,}", words) for words, count in counts.items()))
        if pairs.busiest:
            layout.label(text="Busiest actors")
        column = layout.column(align=True)
        for actor, obj, count in pairs.busiest:
            text = f"{actor}: {count:,}"
            button = column.operator("tussock.select_culprits", text=text, translate=False)
            button.names = packed([obj])


class TUSSOCK_PT_collision_preview(_UnderLevel):
    bl_label = "Rigid Body Preview"

    def fill(self, layout: Any, context: Any) -> None:
        row = layout.row(align=True)
        if not stored(context.scene).is_previewing:
            row.operator("tussock.start_collision_preview", text="Start", icon="RIGID_BODY")
            return
        row.operator("tussock.start_collision_preview", text="Update", icon="FILE_REFRESH")
        row.operator("tussock.end_collision_preview", text="End", icon="X")
        notes(layout, context, last_results.of(context.scene).preview_notes)


CLASSES = (
    TUSSOCK_PT_collision_level,
    TUSSOCK_PT_collision_budget,
    TUSSOCK_PT_broad_phase,
    TUSSOCK_PT_pair_report,
    TUSSOCK_PT_collision_preview,
)
