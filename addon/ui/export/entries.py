"""Adds Export Level to the File menu, and a collision checkbox to Blender's glTF dialog."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import bpy

_PACKAGE = __name__.removesuffix(".ui.export.entries")


def register() -> None:
    bpy.types.TOPBAR_MT_file_export.append(_menu_entry)
    _gltf_sections()[_PACKAGE] = _gltf_checkbox


def unregister() -> None:
    _gltf_sections().pop(_PACKAGE, None)
    bpy.types.TOPBAR_MT_file_export.remove(_menu_entry)


def _menu_entry(menu: Any, _context: Any) -> None:
    menu.layout.operator("tussock.export_level", text="Tussock Level (.glb, .fbx, .usd)")
    menu.layout.operator("tussock.export_again", text="Tussock Level Again")


def _gltf_checkbox(context: Any, layout: Any) -> None:
    row = layout.row()
    row.use_property_split = False
    row.prop(context.scene.tussock_collision, "in_gltf")


def _gltf_sections() -> dict[str, Any]:
    try:
        sections: dict[str, Any] = import_module("io_scene_gltf2").exporter_extension_layout_draw
    except (ImportError, AttributeError):
        return {}
    return sections
