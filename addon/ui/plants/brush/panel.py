"""The brush's settings in the Plants panel, while the brush is the active tool."""

from __future__ import annotations

from typing import Any

from ... import toolbar
from . import settings
from .tool import BrushTool


def is_shown(context: Any) -> bool:
    return context.mode == "OBJECT" and toolbar.is_active(context.workspace, BrushTool)


def draw(layout: Any, context: Any) -> None:
    brush, row = settings.of(context.scene), layout.row()
    row.use_property_split = False
    row.prop(brush, "mode", expand=True)
    if brush.mode == "PAINT":
        _draw_sources(layout, brush)
    layout.prop(brush, "radius")
    if brush.mode == "PAINT":
        _draw_planting(layout, brush)
    if brush.mode != "SCALE":
        layout.prop(brush, "keeps_clear", text="Erasing Keeps Clear")
    layout.prop(brush, "on_instances")


def _draw_sources(layout: Any, brush: Any) -> None:
    column = layout.column(align=True)
    row = column.row(align=True)
    row.prop(brush, "first")
    row.operator("tussock.edit_brush_sources", text="", icon="ADD")
    for index, other in enumerate(brush.others):
        row = column.row(align=True)
        row.prop(other, "object", text=" ")
        row.operator("tussock.edit_brush_sources", text="", icon="REMOVE").remove = index
    layout.prop(brush, "collection")
    if brush.collection:
        layout.prop(brush, "is_one_plant")
    layout.operator("tussock.use_brush_sources", text="Use Selected", icon="EYEDROPPER")


def _draw_planting(layout: Any, brush: Any) -> None:
    layout.prop(brush, "spacing")
    layout.prop(brush, "max_slope", text="Max Slope")
    column = layout.column(align=True)
    column.prop(brush, "smallest")
    column.prop(brush, "largest")
    for name, text in ("turn", "Turn"), ("tilt", "Tilt"), ("align", "Align"), ("sink", "Sink"):
        layout.prop(brush, name, text=text)
    row = layout.row(align=True)
    field = row.row(align=True)
    field.active = not brush.is_new_scatter
    field.prop(brush, "scatter", placeholder="Automatic")
    row.prop(brush, "is_new_scatter", text="", icon="ADD")
