"""The top of the sidebar's tab: the steps of making a level, and the button that exports it."""

from __future__ import annotations

from typing import Any, cast

import bpy

from ..export import remembered
from . import last_results
from .operator_base import amount
from .registering import PropertiesOn, UiFeature
from .sidebar import Sidebar

_JOBS = (
    ("PLANTS", "Plants", "Pick, move, swap, paint and remove single plants"),
    ("FOLIAGE", "Foliage", "Bend plants under wind and characters"),
    ("COLLISION", "Collision", "Fit colliders, and say what collides with what"),
    ("EXPORT", "Export", "Other exports, and what the last one could not carry"),
)


class TUSSOCK_PT_jobs(Sidebar):
    bl_label = "Tussock"
    bl_options = {"HIDE_HEADER"}
    bl_order = 0

    def draw(self, context: Any) -> None:
        layout, manager = cast(Any, self.layout), context.window_manager
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.prop(manager, "tussock_job", expand=True)
        row = layout.row(align=True)
        row.scale_y = 1.3
        if remembered.settings_of(context.scene).get("filepath"):
            row.operator("tussock.export_again", icon="EXPORT")
            row.operator("tussock.export_level", text="", icon="PREFERENCES")
        else:
            row.operator("tussock.export_level", icon="EXPORT")
        notes = last_results.of(context.scene).export_notes
        if notes and manager.tussock_job != "EXPORT":
            text = f"The export left {amount(len(notes), 'note')}"
            layout.prop_enum(manager, "tussock_job", "EXPORT", text=text, icon="INFO")


_JOB = cast(Any, bpy.props.EnumProperty)(name="Job", description="What to work on", items=_JOBS)
_FEATURE = UiFeature((TUSSOCK_PT_jobs,), (PropertiesOn(bpy.types.WindowManager, tussock_job=_JOB),))

register, unregister = _FEATURE.register, _FEATURE.unregister
