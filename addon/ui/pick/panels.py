"""The Pick panel of the sidebar's Tussock tab."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ...picking import summary
from ...picking.summary import IndexSummary
from ...picking.view import View
from ...scene.index import registry
from .. import toolbar
from ..collision import query_limit
from ..preferences import pick_settings, surface_options
from ..sidebar import Sidebar, paragraph, table
from . import last_hit, tool

_MAX_MATERIALS = 8


class _UnderPick(Sidebar):
    bl_parent_id = "TUSSOCK_PT_pick"


class TUSSOCK_PT_pick(Sidebar):
    bl_label = "Pick"
    job = "PLANTS"
    bl_order = 2
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, settings = self.form(), pick_settings(context)
        row = layout.row()
        row.scale_y, row.enabled = 1.3, context.mode == "OBJECT"
        row.operator(
            "wm.tool_set_by_id",
            text="Use the Pick Tool" if row.enabled else "Pick Needs Object Mode",
            icon="RESTRICT_SELECT_OFF",
            depress=row.enabled and toolbar.is_active(context.workspace, tool.PickTool),
        ).name = tool.IDNAME
        query_limit.draw(layout, context)
        layout.prop(settings, "highlight")
        layout.prop(settings, "radius")
        layout.prop(settings, "against")
        column = layout.column()
        column.active = settings.against == "SURFACE"
        column.prop(settings, "method")
        column.prop(settings, "alpha_mode")
        row = column.row()
        options = surface_options(context, View.from_context(context))
        row.active = options.alpha is not None and not options.as_solid
        row.prop(settings, "alpha_threshold")
        column.prop(settings, "skip_glass")
        layout.prop(settings, "align_cursor", text="Align Cursor")


class TUSSOCK_PT_unreadable(_UnderPick):
    bl_label = "Treated as Opaque"

    @classmethod
    def poll(cls, context: Any) -> bool:
        index = registry.existing(context.view_layer)
        return bool(index and index.materials.problems())

    def draw_header(self, _context: Any) -> None:
        self.form().label(icon="ERROR")

    def draw(self, context: Any) -> None:
        index = registry.existing(context.view_layer)
        problems = list(summary.unreadable_materials(index).items()) if index else []
        for name, reason in problems[:_MAX_MATERIALS]:
            column = self.form().column(align=True)
            column.label(text=name, icon="MATERIAL", translate=False)
            paragraph(column, context, f"{reason[0].upper()}{reason[1:]}.")
        if len(problems) > _MAX_MATERIALS:
            self.form().label(text=f"and {len(problems) - _MAX_MATERIALS} more")


class TUSSOCK_PT_last_hit(_UnderPick):
    bl_label = "Last Hit"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return last_hit.get() is not None

    def draw(self, context: Any) -> None:
        last = last_hit.get()
        assert last is not None
        rows = [*last.names, ("Location", _numbers(last.location))]
        rows += [("Normal", _numbers(last.normal)), ("Distance", _length(context, last.distance))]
        if last.uv:
            rows.append(("UV", _numbers(last.uv, 3)))
        table(self.layout, rows)


class TUSSOCK_PT_index(_UnderPick):
    bl_label = "Index"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        index = registry.existing(context.view_layer)
        if index is None:
            self.form().label(text="The first pick builds the index.")
        else:
            table(self.layout, _sizes(summary.summarize(index)))
        row = self.form().row(align=True)
        row.operator("tussock.save_index", text="Save", icon="EXPORT")
        row.operator("tussock.load_index", text="Load", icon="IMPORT")


class TUSSOCK_PT_octree(_UnderPick):
    bl_label = "Octree Overlay"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Any) -> None:
        header: Any = self.layout
        header.prop(pick_settings(context), "show_octree", text="")

    def draw(self, context: Any) -> None:
        layout, settings = self.form(), pick_settings(context)
        layout.active = settings.show_octree
        layout.prop(settings, "octree_level")
        layout.prop(settings, "octree_depth")


class TUSSOCK_PT_clicks(_UnderPick):
    bl_label = "Clicks"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, _context: Any) -> None:
        keys = [" ".join(each[0]).title() or "Click" for each in tool.CLICKS]
        table(self.layout, zip(keys, (each[1] for each in tool.CLICKS), strict=True))


def _numbers(values: Iterable[float], decimals: int = 2) -> str:
    return "  ".join(f"{value:z.{decimals}f}" for value in values)


def _length(context: Any, value: float) -> str:
    units = context.scene.unit_settings
    if units.system == "NONE":
        return f"{value:.3f}"
    return bpy.utils.units.to_string(
        units.system, "LENGTH", value * units.scale_length, precision=4
    )


def _sizes(size: IndexSummary) -> list[tuple[str, str]]:
    rows = [
        ("Objects", f"{size.objects:,}"),
        ("Instances", f"{size.instances:,}"),
        ("Meshes", f"{size.meshes:,}"),
        ("Triangles", f"{size.triangles:,}"),
        ("Memory", f"{size.bytes / 2**20:,.1f} MiB"),
    ]
    if size.gpu_bytes:
        rows.append(("On GPU", f"{size.gpu_bytes / 2**20:,.1f} MiB"))
    return rows


CLASSES = (
    TUSSOCK_PT_pick,
    TUSSOCK_PT_unreadable,
    TUSSOCK_PT_last_hit,
    TUSSOCK_PT_index,
    TUSSOCK_PT_octree,
    TUSSOCK_PT_clicks,
)
