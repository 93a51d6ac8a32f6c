"""Object > Tussock Foliage, which also lets Blender's search find the operators."""

from __future__ import annotations

from typing import Any

import bpy

from ..registering import MenuEntries

_SECTIONS = (
    ("add_foliage", "update_foliage", "upgrade_foliage", "override_plants", "remove_foliage"),
    ("set_wind", "add_wind", "add_pusher", "add_shock_wave", "add_blower"),
    ("new_force_texture", "open_force_texture", "prepare_force_texture", "write_pin_color"),
    ("play_near_view", "bake_foliage", "clear_foliage_bake"),
    ("bake_force_texture", "play_force_texture"),
)


class TUSSOCK_MT_foliage(bpy.types.Menu):
    bl_label = "Tussock Foliage"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for index, section in enumerate(_SECTIONS):
            if index:
                layout.separator()
            for name in section:
                layout.operator(f"tussock.{name}")


class TUSSOCK_MT_field_collection(bpy.types.Menu):
    bl_label = "Fields From"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator("tussock.set_field_collection", text="Whole Scene", icon="SCENE_DATA")
        for each in dict.fromkeys(context.scene.collection.children_recursive):
            layout.operator(
                "tussock.set_field_collection",
                text=each.name,
                icon="OUTLINER_COLLECTION",
                translate=False,
            ).collection = each.name_full


def _add_entry(menu: Any, _context: Any) -> None:
    menu.layout.menu("TUSSOCK_MT_foliage")


ENTRIES = MenuEntries(VIEW3D_MT_object=_add_entry)
CLASSES = (TUSSOCK_MT_foliage, TUSSOCK_MT_field_collection)
