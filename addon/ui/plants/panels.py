"""The Plants panel, and the same commands in the menus."""

from __future__ import annotations

from typing import Any

import bpy

from ...blender import compat, lookup
from ...editing import areas, stack
from ...editing.nodes import area as area_nodes
from ...scene import lost_edits
from ...scene.instances import edit_list, edit_order, edited, removal_list
from .. import toolbar
from ..instances import highlight, operators, species_limit
from ..operator_base import amount
from ..preferences import pick_settings
from ..sidebar import MAX_SHOWN, Sidebar, more, paragraph
from . import commands, lost, numbers
from .brush import panel as brush_panel

_EDITS = (
    (("move_instances", "Move"), ("rotate_instances", "Rotate"), ("scale_instances", "Scale")),
    (("swap_instances", "Swap..."), ("duplicate_instances", "Duplicate")),
    (("randomize_instances", "Randomize"), ("drop_instances", "Drop to Ground")),
    (("reset_instances", "Reset"), ("remove_instances", "Remove Plants")),
    (("ungroup_instances", "Ungroup"), ("make_real", "Make Real")),
    (("select_similar", "Select Similar"), ("frame_instances", "Frame")),
)

_STRAY_AREA = "This area clears nothing until you move it into a scatter's Keep Clear collection."


class _UnderPlants(Sidebar):
    bl_parent_id = "TUSSOCK_PT_instances"


class TUSSOCK_PT_instances(Sidebar):
    bl_label = "Plants"
    job = "PLANTS"

    def draw(self, context: Any) -> None:
        layout, count = self.form(), highlight.count(context.scene)
        row = layout.row(align=True)
        row.scale_y, row.enabled = 1.3, context.mode == "OBJECT"
        for text, name in ("Pick", "pick"), ("Lasso", "lasso"), ("Brush", "brush"):
            idname = f"tussock.{name}_tool"
            is_active = toolbar.active(context.workspace) == idname
            row.operator("wm.tool_set_by_id", text=text, depress=is_active).name = idname
        species_limit.draw(layout)
        for scatter in operators.with_edits(context):
            _draw_lost(layout, context, scatter)
        instancers = lookup.objects.many(highlight.instancers(context.scene)).values()
        if reason := next(filter(None, map(stack.why_unavailable, instancers)), None):
            paragraph(layout.box(), context, reason)
        if commands.emitters(context):
            layout.operator("tussock.convert_to_scatter", icon="PARTICLES")
        if brush_panel.is_shown(context):
            brush_panel.draw(layout, context)
            return
        if not count:
            paragraph(layout, context, "Pick or lasso some plants to edit them.")
            return
        row = layout.row()
        row.label(text=f"{amount(count, 'plant')} highlighted")
        row.prop(pick_settings(context), "show_gizmo", text="", icon="GIZMO")
        row.operator("tussock.clear_highlight", text="", icon="X")
        column = layout.column(align=True)
        column.operator_context = "INVOKE_REGION_WIN"
        for buttons in _EDITS:
            row = column.row(align=True)
            for name, text in buttons:
                row.operator(f"tussock.{name}", text=text)


class TUSSOCK_PT_plant_numbers(_UnderPlants):
    bl_label = "Transform"

    @classmethod
    def poll(cls, context: Any) -> bool:
        operator: Any = bpy.ops
        is_one = highlight.count(context.scene) == 1 and not brush_panel.is_shown(context)
        return is_one and operator.tussock.reset_instances.poll()

    def draw(self, context: Any) -> None:
        numbers.draw(self.form(), context)


class TUSSOCK_PT_keep_clear(_UnderPlants):
    bl_label = "Keep Clear"

    def draw(self, context: Any) -> None:
        layout = self.form()
        row = layout.row(align=True)
        row.operator("tussock.keep_clear", text="Last Outline")
        row.operator("tussock.keep_objects_clear", text="Selected Objects")
        every = list(
            dict.fromkeys(a for obj in operators.with_edits(context) for a in areas.of(obj))
        )
        for area in every[: -MAX_SHOWN * 2 - 1 : -1]:
            _draw_area(layout, context, area)
        if (active := context.object) and areas.modifier_of(active) and active not in every:
            paragraph(layout.box(), context, _STRAY_AREA)
        if len(every) > 2 * MAX_SHOWN:
            layout.label(text="The older areas are in the Outliner")


class TUSSOCK_PT_edits(_UnderPlants):
    bl_label = "Edited Scatters"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return any(any(_counts(obj).values()) for obj in operators.with_edits(context))

    def draw(self, context: Any) -> None:
        scatters = [obj for obj in operators.with_edits(context) if any(_counts(obj).values())]
        for scatter in scatters[:MAX_SHOWN]:
            _draw_scatter(self.form().box(), context, scatter)
        more(self.layout, scatters)


class TUSSOCK_MT_instances(bpy.types.Menu):
    bl_label = "Tussock Plants"

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        _draw_commands(layout)
        layout.operator("tussock.clear_highlight")
        layout.operator("tussock.choose_species")
        layout.separator()
        layout.operator("wm.tool_set_by_id", text="Use the Plant Brush").name = "tussock.brush_tool"
        for name in "keep_clear", "keep_objects_clear", "convert_to_scatter":
            layout.operator(f"tussock.{name}")
        layout.separator()
        layout.operator("tussock.show_removed")
        layout.operator(
            "tussock.restore_instances", text="Restore Highlighted"
        ).only_highlighted = True
        layout.operator("tussock.restore_instances", text="Restore All")
        for name in "keep_lost_edits", "discard_lost_edits", "discard_edits":
            layout.operator(f"tussock.{name}")


def _draw_commands(layout: Any) -> None:
    layout.operator_context = "INVOKE_REGION_WIN"
    for name, _ in (button for buttons in _EDITS for button in buttons):
        layout.operator(f"tussock.{name}")


def _draw_lost(layout: Any, context: Any, scatter: Any) -> None:
    has_edits = edit_list.GROUP.modifier_of(scatter)
    if has_edits and (later := edit_order.later_scattering(scatter)):
        paragraph(layout.box(), context, f'"{scatter.name}" {lost_edits.misses_later(later)}')
    if has_edits and edit_list.summary(has_edits)["changed"]:
        for each in (m for m in scatter.modifiers if m.type == "SUBSURF" and m.show_render):
            if each.levels != each.render_levels:
                _draw_levels(layout.box(), context, each)
    if not (found := lost.of(scatter)):
        return
    box = layout.box()
    box.label(text=f"{amount(found.removed + found.changed, 'edit')} lost", icon="ERROR")
    sentences = [f'Plants or ground that "{scatter.name}" had are gone.']
    if found.changed:
        sentences.append(f"Orange pins mark {found.changed:,} moved, swapped or painted.")
    if found.removed:
        sentences.append(f"Red dots mark {found.removed:,} removed. Keep Clear would hold there.")
    paragraph(box, context, " ".join(sentences))
    row = box.row(align=True)
    keep = row.row(align=True)
    keep.enabled = bool(found.changed)
    keep.operator("tussock.keep_lost_edits", text="Keep as Placed").scatter = scatter.name_full
    row.operator("tussock.discard_lost_edits", text="Discard").scatter = scatter.name_full


def _draw_levels(layout: Any, context: Any, modifier: Any) -> None:
    name = modifier.id_data.name
    paragraph(layout, context, f'Renders of "{name}" lose its moves and swaps until these match.')
    layout.prop(modifier, "levels", text="Viewport")
    layout.prop(modifier, "render_levels", text="Render")


def _draw_area(layout: Any, context: Any, area: Any) -> None:
    modifier = areas.modifier_of(area)
    shape = compat.modifier_input(modifier, area_nodes.SHAPE)
    is_active = context.active_object in {area, shape or area}
    row = layout.row(align=True)
    row.use_property_split = False
    row.prop(*compat.input_property(modifier, area_nodes.IS_ON), text="")
    button = row.operator("tussock.select_area", text=area.name, depress=is_active, translate=False)
    button.area = row.operator("tussock.remove_area", text="", icon="X").area = area.name_full
    if shape and not shape.library and not shape.users_collection:
        layout.label(text="Its object was deleted", icon="ERROR")
    if is_active:
        is_solid = shape and shape.type not in areas.PATH_TYPES
        for name in [area_nodes.MARGIN] if is_solid else [area_nodes.WIDTH, area_nodes.IS_FILLED]:
            layout.prop(*compat.input_property(modifier, name), text=name)


def _counts(scatter: Any) -> dict[str, int]:
    edits, removal = (each.GROUP.modifier_of(scatter) for each in (edit_list, removal_list))
    counts = edit_list.summary(edits) if edits else {"removed": 0}
    counts["removed"] += removal_list.count(removal) if removal else 0
    return counts


def _draw_scatter(layout: Any, context: Any, scatter: Any) -> None:
    counts, is_shown = _counts(scatter), edited.shows_removed(scatter)
    row = layout.row()
    row.label(text=scatter.name, translate=False)
    row.operator("tussock.discard_edits", text="", icon="TRASH").scatter = scatter.name_full
    paragraph(layout, context, ", ".join(f"{n:,} {kind}" for kind, n in counts.items() if n))
    if not counts["removed"]:
        return
    row = layout.row(align=True)
    row.operator(
        "tussock.show_removed", text="Show Removed", depress=is_shown
    ).scatter = scatter.name_full
    row.operator("tussock.restore_instances", text="Restore All").scatter = scatter.name_full
    if is_shown:
        button = layout.operator("tussock.restore_instances", text="Restore Highlighted")
        button.scatter, button.only_highlighted = scatter.name_full, True


def _add_menu(menu: Any, _context: Any) -> None:
    menu.layout.separator()
    menu.layout.menu("TUSSOCK_MT_instances")


def _add_commands(menu: Any, context: Any) -> None:
    if highlight.count(context.scene):
        column = menu.layout.column()
        column.operator_context = "INVOKE_REGION_WIN"
        for name in "swap_instances", "remove_instances", "keep_clear", "make_real":
            column.operator(f"tussock.{name}")
        column.menu("TUSSOCK_MT_instances")
        column.separator()


def register() -> None:
    bpy.types.VIEW3D_MT_object.append(_add_menu)
    bpy.types.VIEW3D_MT_object_context_menu.prepend(_add_commands)


def unregister() -> None:
    bpy.types.VIEW3D_MT_object_context_menu.remove(_add_commands)
    bpy.types.VIEW3D_MT_object.remove(_add_menu)


CLASSES = (
    TUSSOCK_PT_instances,
    TUSSOCK_PT_plant_numbers,
    TUSSOCK_PT_keep_clear,
    TUSSOCK_PT_edits,
    TUSSOCK_MT_instances,
)
