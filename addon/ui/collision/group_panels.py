"""The Collision Groups panel: the scene's groups, their matrix, and the overlay's switch."""

from __future__ import annotations

from typing import Any

import bpy

from ...collision.model.groups import MAX_GROUPS
from ...collision.settings.group_refs import Directory
from ...collision.settings.properties import stored
from ...export import remembered
from .. import last_results
from ..preferences import collision_settings
from ..sidebar import notes, paragraph
from . import matrix, overlay
from .base import CollisionPanel


class TUSSOCK_UL_collision_groups(bpy.types.UIList):
    def draw_item(
        self,
        _context: Any,
        layout: Any,
        _data: Any,
        entry: Any,
        _icon: Any,
        _active_data: Any,
        _active_property: Any,
        _index: Any = 0,
        _flags: Any = 0,
    ) -> None:
        row = layout.row(align=True)
        swatch = row.row()
        swatch.ui_units_x = 1
        swatch.prop(entry, "color", text="")
        row.prop(entry, "label", text="", emboss=False)
        bit = row.row()
        bit.alignment, bit.active = "RIGHT", False
        bit.label(text=bit_label(entry))


def bit_label(entry: Any) -> str:
    """Godot counts its layers from 1."""
    scene = entry.id_data
    has_its_groups = any(each.engine == "Godot" for each in scene.tussock_collision.groups)
    is_for_godot = has_its_groups or remembered.settings_of(scene).get("engine") == "GODOT"
    return f"layer {entry.bit + 1}" if is_for_godot else f"bit {entry.bit}"


class TUSSOCK_PT_collision_groups(CollisionPanel):
    bl_label = "Collision Groups"
    job = "COLLISION"

    def fill(self, layout: Any, context: Any) -> None:
        settings = stored(context.scene)
        if not settings.groups:
            paragraph(layout, context, "Start with Presets > Starter, or add a group.")
            row = layout.row(align=True)
            row.scale_y = 1.3
            row.operator("tussock.add_collision_group", text="Add Group", icon="ADD")
            row.menu("TUSSOCK_MT_collision_presets")
        else:
            _list(layout, settings)
        shown, row = collision_settings(context), layout.row()
        row.use_property_split = False
        row.prop(shown, "show_overlay")
        if shown.show_overlay:
            row.prop(shown, "show_through")
            if note := overlay.note():
                layout.label(text=note, icon="INFO")
        if sentences := last_results.of(context.scene).import_notes:
            header, body = layout.panel("tussock_import_notes")
            header.label(text="The last import noted", icon="INFO")
            if body:
                notes(body, context, sentences)


class TUSSOCK_PT_collision_matrix(CollisionPanel):
    bl_label = "Matrix"
    bl_parent_id = "TUSSOCK_PT_collision_groups"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.tussock_collision.groups)

    def fill(self, layout: Any, context: Any) -> None:
        if matrix.fits(Directory(context.scene).table, context):
            matrix.draw_triangle(layout, context)
            matrix.draw_key(layout)
        else:
            layout.operator("tussock.open_matrix", text="Open Whole Matrix", icon="GRID")
            matrix.draw_row(layout, context)


def _list(layout: Any, settings: Any) -> None:
    row = layout.row()
    row.template_list(
        "TUSSOCK_UL_collision_groups", "", settings, "groups", settings, "active_index", rows=5
    )
    buttons = row.column(align=True)
    buttons.operator("tussock.add_collision_group", text="", icon="ADD")
    buttons.operator("tussock.remove_collision_group", text="", icon="REMOVE")
    buttons.separator()
    buttons.menu("TUSSOCK_MT_collision_presets", text="", icon="PRESET")
    buttons.separator()
    buttons.operator("tussock.move_collision_group", text="", icon="TRIA_UP").steps = -1
    buttons.operator("tussock.move_collision_group", text="", icon="TRIA_DOWN").steps = 1
    if len(settings.groups) == MAX_GROUPS:
        layout.label(text=f"All {MAX_GROUPS} bits are in use", icon="INFO")
    row = layout.row(align=True)
    row.operator("tussock.assign_group", text="Assign")
    row.operator("tussock.select_group", text="Select")


CLASSES = (TUSSOCK_UL_collision_groups, TUSSOCK_PT_collision_groups, TUSSOCK_PT_collision_matrix)
