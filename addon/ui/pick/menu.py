"""Select > Tussock, which also lets Blender's search find the operators."""

from __future__ import annotations

from typing import Any

import bpy

from ..registering import MenuEntries
from . import tool


class TUSSOCK_MT_pick(bpy.types.Menu):
    bl_label = "Tussock"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        layout.operator("wm.tool_set_by_id", text="Use the Pick Tool").name = tool.IDNAME
        layout.separator()
        for name in "tussock.pick", "tussock.pick_list":
            item = layout.operator(name)
            item.wait_for_click, item.select_scatter = True, False
        layout.operator("tussock.place_cursor").wait_for_click = True
        layout.separator()
        layout.operator("tussock.prepare_index")
        layout.operator("tussock.save_index", text="Save Index...")
        layout.operator("tussock.load_index", text="Load Index...")


def _add_entry(menu: Any, _context: Any) -> None:
    menu.layout.separator()
    menu.layout.menu("TUSSOCK_MT_pick")


ENTRIES = MenuEntries(VIEW3D_MT_select_object=_add_entry)
CLASSES = (TUSSOCK_MT_pick,)
