"""The Marquee panel, and the same commands in the Select menus."""

from __future__ import annotations

from typing import Any

import bpy

from .. import toolbar
from ..collision import query_limit
from ..preferences import marquee_settings
from ..sidebar import Sidebar
from . import cone_operator, tools


class TUSSOCK_PT_marquee(Sidebar):
    bl_label = "Marquee"
    job = "PLANTS"
    bl_order = 2
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, settings = self.form(), marquee_settings(context)
        if ("box", context.mode) not in tools.TOOLS:
            layout.label(text="Switch to Object Mode, or to a mesh's Edit Mode")
            return
        row, active = layout.row(align=True), None
        row.scale_y = 1.3
        for shape in tools.SHAPES:
            is_active = toolbar.is_active(context.workspace, tools.TOOLS[shape, context.mode])
            active = shape if is_active else active
            button = row.operator("wm.tool_set_by_id", text=shape.title(), depress=is_active)
            button.name = tools.idname(shape)
        is_editing = context.mode == "EDIT_MESH"
        layout.prop(settings, "rule")
        layout.prop(settings, "visibility")
        if not is_editing:
            layout.prop(settings, "targets")
        if active == "circle":
            layout.prop(settings, "radius")
        row = layout.row()
        row.active = settings.visibility != "THROUGH"
        row.prop(settings, "min_pixels")
        layout.prop(settings, "skip_back_faces" if is_editing else "use_bounds")
        layout.prop(settings, "show_preview")
        if not is_editing:
            query_limit.draw(layout, context)
            source = cone_operator.source_of(context)
            layout.operator(
                "tussock.select_in_cone",
                text=f"Select from {source.name if source else 'Camera or Spot'}",
                icon="LIGHT_SPOT" if source and source.type == "LIGHT" else "CAMERA_DATA",
                translate=False,
            )


class TUSSOCK_MT_marquee(bpy.types.Menu):
    bl_label = "Tussock"

    def draw(self, context: Any) -> None:
        _add_commands(self, context)


def register() -> None:
    types: Any = bpy.types
    types.TUSSOCK_MT_pick.prepend(_add_commands)
    types.VIEW3D_MT_select_edit_mesh.append(_add_menu)


def unregister() -> None:
    types: Any = bpy.types
    types.VIEW3D_MT_select_edit_mesh.remove(_add_menu)
    types.TUSSOCK_MT_pick.remove(_add_commands)


def _add_commands(menu: Any, context: Any) -> None:
    menu.layout.operator_context = "INVOKE_REGION_WIN"
    for shape in tools.SHAPES:
        menu.layout.operator(f"tussock.select_{shape}").wait_for_input = True
    if context.mode == "OBJECT":
        menu.layout.operator("tussock.select_in_cone")
        menu.layout.separator()


def _add_menu(menu: Any, _context: Any) -> None:
    menu.layout.separator()
    menu.layout.menu("TUSSOCK_MT_marquee")


CLASSES = (TUSSOCK_PT_marquee, TUSSOCK_MT_marquee)
