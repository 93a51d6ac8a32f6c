"""The Instances panel, and the same commands in the menus."""

from __future__ import annotations

from typing import Any

import bpy

from ...blender import lookup
from ...editing import remove
from ...editing.nodes.removal import SPEC
from ...scene.instances import removal_list
from ..operator_base import amount
from ..sidebar import Sidebar, paragraph
from . import highlight, operators

_MAX_LISTED = 20


class TUSSOCK_PT_instances(Sidebar):
    bl_label = "Instances"

    def draw(self, context: Any) -> None:
        layout, count = self.form(), highlight.count(context.scene)
        row = layout.row()
        row.label(text=f"{amount(count, 'instance')} highlighted" if count else "None highlighted")
        row.operator("tussock.clear_highlight", text="", icon="X")
        row = layout.row(align=True)
        row.scale_y = 1.3
        row.operator("tussock.remove_instances", text="Remove", icon="REMOVE")
        row.operator("tussock.make_real", text="Make Real", icon="OBJECT_DATA")
        instancers = lookup.objects.many(highlight.instancers(context.scene)).values()
        if reason := next(filter(None, map(remove.why_unavailable, instancers)), None):
            paragraph(layout.box(), context, reason)
        scatters = operators.with_removals(context)
        for scatter in scatters[:_MAX_LISTED]:
            _draw_scatter(layout.box(), context, scatter)
        if len(scatters) > _MAX_LISTED:
            layout.label(text=f"and {len(scatters) - _MAX_LISTED} more")


class TUSSOCK_MT_instances(bpy.types.Menu):
    bl_label = "Tussock Instances"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        for name in "remove_instances", "make_real", "clear_highlight":
            layout.operator(f"tussock.{name}")
        layout.separator()
        layout.operator("tussock.show_removed")
        layout.operator(
            "tussock.restore_instances", text="Restore Highlighted"
        ).only_highlighted = True
        layout.operator("tussock.restore_instances", text="Restore All")


def register() -> None:
    bpy.types.VIEW3D_MT_object.append(_add_menu)
    bpy.types.VIEW3D_MT_object_context_menu.prepend(_add_commands)


def unregister() -> None:
    bpy.types.VIEW3D_MT_object_context_menu.remove(_add_commands)
    bpy.types.VIEW3D_MT_object.remove(_add_menu)


def _draw_scatter(layout: Any, context: Any, scatter: Any) -> None:
    modifier = SPEC.modifier_of(scatter)
    (count, is_stable), is_shown = removal_list.summary(modifier), not modifier.show_viewport
    layout.label(text=f"{scatter.name}: {count:,} removed", translate=False)
    row = layout.row(align=True)
    row.operator(
        "tussock.show_removed", text="Show", icon="HIDE_OFF", depress=is_shown
    ).scatter = scatter.name_full
    row.operator("tussock.restore_instances", text="Restore All").scatter = scatter.name_full
    if is_shown:
        button = layout.operator("tussock.restore_instances", text="Restore Highlighted")
        button.scatter, button.only_highlighted = scatter.name_full, True
    if not is_stable:
        paragraph(layout, context, f"This scatter {operators.UNSTABLE}")


def _add_menu(menu: Any, _context: Any) -> None:
    menu.layout.separator()
    menu.layout.menu("TUSSOCK_MT_instances")


def _add_commands(menu: Any, context: Any) -> None:
    if highlight.count(context.scene):
        menu.layout.operator("tussock.remove_instances")
        menu.layout.operator("tussock.make_real")
        menu.layout.separator()


CLASSES = (TUSSOCK_PT_instances, TUSSOCK_MT_instances)
