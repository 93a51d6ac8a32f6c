"""Add Example Level, in the Add menu and at the top of the tab in a new file."""

from __future__ import annotations

from typing import Any

import bpy

from ..operator_base import InObjectMode
from ..registering import MenuEntries, UiFeature
from ..sidebar import Sidebar
from . import viewport

# Blender's startup file has three objects.
_FEW_OBJECTS = 3


class TUSSOCK_OT_add_example_level(InObjectMode):
    """Add a scene with a windy meadow, props and colliders, to try everything on"""

    bl_idname = "tussock.add_example_level"
    bl_label = "Add Example Level"
    bl_options = {"UNDO"}

    def act(self, context: Any) -> None:
        from . import level

        window, space = context.window, context.space_data
        scene = level.add()
        if window:
            window.scene = scene
        if space and space.type == "VIEW_3D":
            viewport.show(context, scene)
        self.report({"INFO"}, "Click the rock through the leaves, then press Space to play")


class TUSSOCK_PT_example(Sidebar):
    bl_label = "Example"
    bl_options = {"HIDE_HEADER"}
    bl_order = 0

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return not bpy.data.filepath and len(bpy.data.objects) <= _FEW_OBJECTS

    def draw(self, _context: Any) -> None:
        self.form().operator("tussock.add_example_level", icon="SCENE_DATA")


def _add_entry(menu: Any, _context: Any) -> None:
    menu.layout.operator(
        "tussock.add_example_level", text="Tussock Example Level", icon="SCENE_DATA"
    )


_CLASSES = (TUSSOCK_OT_add_example_level, TUSSOCK_PT_example)
_FEATURE = UiFeature(_CLASSES, (MenuEntries(VIEW3D_MT_add=_add_entry), viewport))

register, unregister = _FEATURE.register, _FEATURE.unregister
