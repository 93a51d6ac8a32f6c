"""The Export panel, which also shows what the last export, bake or import could not carry."""

from __future__ import annotations

from typing import Any

import bpy

from ...export import remembered
from .. import last_results
from ..sidebar import Sidebar, notes, paragraph


class TUSSOCK_PT_export(Sidebar):
    bl_label = "Export"
    job = "EXPORT"

    def draw(self, context: Any) -> None:
        layout, found = self.form(), last_results.of(context.scene)
        if path := remembered.settings_of(context.scene).get("filepath"):
            layout.label(text=bpy.path.basename(path), icon="FILE_3D", translate=False)
        else:
            paragraph(layout, context, "Click Export Level, and choose your engine.")
        row = layout.row(align=True)
        row.operator("tussock.export_collision", text="Collision JSON")
        row.operator("tussock.bake_force_texture", text="Force Texture")
        if found.export_notes:
            layout.label(text="The last export noted:", icon="INFO")
            notes(layout, context, found.export_notes)
