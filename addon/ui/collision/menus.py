"""The menus. Object > Tussock Collision also lets Blender's search find the operators."""

from __future__ import annotations

from typing import Any

import bpy

from ...collision.generate import decomposition
from ...collision.io import presets
from ...collision.settings.group_refs import Directory
from ..registering import MenuEntries
from .fit_operators import SHAPES

_SECTIONS = (
    ("add_collision_group", "remove_collision_group", "move_collision_group", "open_matrix"),
    ("remove_fit", "show_fit_gaps", "adopt_colliders", "new_physics_material"),
    ("copy_collider", "explain_collision", "check_collision", "report_pairs"),
    ("add_region", "make_region_grid"),
    ("start_collision_preview", "end_collision_preview"),
)


def _for_each_group(layout: Any, context: Any, operator: str) -> None:
    for name in Directory(context.scene).table.by_name:
        layout.operator(operator, text=name, translate=False).group = name


class TUSSOCK_MT_assign_group(bpy.types.Menu):
    """Put the selected objects in a group"""

    bl_label = "Assign to Group"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        _for_each_group(layout, context, "tussock.assign_group")
        layout.separator()
        layout.operator("tussock.clear_collider", text="From Collection").use_collection = True
        layout.operator("tussock.clear_collider", text="No Collision")


class TUSSOCK_MT_fit_collider(bpy.types.Menu):
    """Choose the shape to fit"""

    bl_label = "Fit Collider"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for key, name, _ in SHAPES:
            row = layout.row()
            row.enabled = key != "DECOMPOSED" or not decomposition.why_unavailable()
            row.operator("tussock.fit_collider", text=name).shape = key


class TUSSOCK_MT_select_group(bpy.types.Menu):
    bl_label = "Select Group"

    def draw(self, context: Any) -> None:
        _for_each_group(self.layout, context, "tussock.select_group")


class TUSSOCK_MT_default_group(bpy.types.Menu):
    """The group for objects in the active collection that have no group of their own"""

    bl_label = "Collection's Default Group"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        _for_each_group(layout, context, "tussock.set_default_group")
        layout.separator()
        layout.operator("tussock.set_default_group", text="None").clear = True


class TUSSOCK_MT_collision_presets(bpy.types.Menu):
    """Sets of groups with their matrix"""

    bl_label = "Presets"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context, saved = "INVOKE_DEFAULT", presets.saved_names()
        for name in *presets.BUILT_IN, *saved:
            layout.operator(
                "tussock.apply_collision_preset", text=name, translate=False
            ).name = name
        layout.separator()
        layout.operator(
            "tussock.import_game_groups", text="From a Game's Project...", icon="IMPORT"
        )
        layout.operator("tussock.save_collision_preset", text="Save Preset...", icon="ADD")
        if saved:
            layout.menu("TUSSOCK_MT_delete_collision_preset", icon="REMOVE")


class TUSSOCK_MT_delete_collision_preset(bpy.types.Menu):
    bl_label = "Delete Preset"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for name in presets.saved_names():
            layout.operator(
                "tussock.remove_collision_preset", text=name, translate=False
            ).name = name


class TUSSOCK_MT_collision(bpy.types.Menu):
    bl_label = "Tussock Collision"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for name in (
            "fit_collider",
            "assign_group",
            "select_group",
            "default_group",
            "collision_presets",
        ):
            layout.menu(f"TUSSOCK_MT_{name}")
        for section in _SECTIONS:
            layout.separator()
            for name in section:
                layout.operator(f"tussock.{name}")


def _object_entry(menu: Any, _context: Any) -> None:
    menu.layout.menu("TUSSOCK_MT_collision")


def _face_entry(menu: Any, _context: Any) -> None:
    menu.layout.menu("TUSSOCK_MT_fit_collider")


def _export_entry(menu: Any, _context: Any) -> None:
    menu.layout.operator("tussock.export_collision", text="Tussock Collision (.json, .h)")


def _import_entry(menu: Any, _context: Any) -> None:
    menu.layout.operator("tussock.import_collision", text="Tussock Collision (.json)")
    menu.layout.operator("tussock.import_game_groups", text="Tussock Groups (Unity, Godot, Unreal)")


ENTRIES = MenuEntries(
    VIEW3D_MT_object=_object_entry,
    VIEW3D_MT_edit_mesh_faces=_face_entry,
    TOPBAR_MT_file_export=_export_entry,
    TOPBAR_MT_file_import=_import_entry,
)
CLASSES = (
    TUSSOCK_MT_assign_group,
    TUSSOCK_MT_fit_collider,
    TUSSOCK_MT_select_group,
    TUSSOCK_MT_default_group,
    TUSSOCK_MT_collision_presets,
    TUSSOCK_MT_delete_collision_preset,
    TUSSOCK_MT_collision,
)
