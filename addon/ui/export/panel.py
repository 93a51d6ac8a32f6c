"""The Export panel, which also shows what the last export, bake or import could not carry."""

from __future__ import annotations

from typing import Any

import bpy

from ...export import remembered
from .. import last_results
from ..sidebar import Sidebar, notes


class TUSSOCK_PT_export(Sidebar):
    bl_label = "Export"

    def draw(self, context: Any) -> None:
        layout, found = self.form(), last_results.of(context.scene)
        row = layout.row(align=True)
        row.scale_y = 1.3
        if path := remembered.settings_of(context.scene).get("filepath"):
            row.operator("tussock.export_again", icon="EXPORT")
            row.operator("tussock.export_level", text="", icon="PREFERENCES")
            layout.label(text=bpy.path.basename(path), icon="FILE_3D", translate=False)
        else:
            row.operator("tussock.export_level", icon="EXPORT")
        row = layout.row(align=True)
        row.operator("tussock.export_collision", text="Collision JSON")
        row.operator("tussock.bake_force_texture", text="Force Texture")
        if found.export_notes:
            layout.label(text="The last export noted:", icon="INFO")
            notes(layout, context, found.export_notes)
