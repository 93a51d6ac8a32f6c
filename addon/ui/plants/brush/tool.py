"""The Plant Brush in the toolbar. Its keys apply only while the tool is active."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ... import toolbar
from ...instances import species_limit, tool_keys
from . import cursor, settings

_PRESS = {"type": "LEFTMOUSE", "value": "PRESS"}


class BrushTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = "tussock.brush_tool"
    bl_label = "Plant Brush"
    bl_description = (
        "Click to place a plant, or drag to paint many.\nCtrl erases, and F sets the radius"
    )
    bl_icon = str(Path(__file__).with_name("tool_icon"))
    bl_widget = None
    bl_keymap = (
        ("tussock.brush_stroke", _PRESS, None),
        ("tussock.brush_stroke", _PRESS | {"ctrl": True}, {"properties": [("mode", "ERASE")]}),
        ("tussock.brush_stroke", _PRESS | {"shift": True}, {"properties": [("shrinks", True)]}),
        ("tussock.brush_radius", {"type": "F", "value": "PRESS"}, None),
        ("tussock.brush_hover", {"type": "MOUSEMOVE", "value": "ANY", "any": True}, None),
        *(item for item in tool_keys.ITEMS if item[1]["type"] != "F"),
    )

    draw_cursor = staticmethod(cursor.draw)

    @staticmethod
    def draw_settings(context: Any, layout: Any, _tool: Any) -> None:
        brush = settings.of(context.scene)
        layout.row().prop(brush, "mode", expand=True)
        layout.prop(brush, "radius")
        if brush.mode == "PAINT":
            layout.prop(brush, "first", text="")
            layout.prop(brush, "spacing")
        else:
            species_limit.draw(layout)
        if brush.mode != "SCALE":
            layout.prop(brush, "keeps_clear", text="Erasing Keeps Clear")


def register() -> None:
    bpy.utils.register_tool(BrushTool, after={"tussock.box_tool"})


def unregister() -> None:
    toolbar.remove(BrushTool)
