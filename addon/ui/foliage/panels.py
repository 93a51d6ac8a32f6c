"""The Foliage panel of the sidebar's Tussock tab."""

from __future__ import annotations

from typing import Any

from ...blender import compat
from ...core.errors import TussockError
from ...foliage import field_sync, handle, library_overrides, modifier, problems, sources
from ...foliage.force_texture import images
from ...foliage.handle import Foliage
from ...foliage.nodes.modifier import SPEC
from ...foliage.problems import FoliageProblem
from ...foliage.settings import SETTINGS
from ..operator_base import amount
from ..sidebar import Sidebar, paragraph
from .operators import TUSSOCK_OT_override_plants, active_foliage

_MAX_PROBLEMS, _MAX_PLACED = 6, 100
_MOTION = ("stiffness", "damping", "max_bend", "variation", "flutter")
_SOURCES = {
    "pusher": ("MESH_CAPSULE", ("Surface", "Radius", "Center", "Half Length")),
    "shock_wave": ("FORCE_FORCE", ("Frame", "Strength", "Speed", "Width", "Reach")),
    "blower": ("LIGHT_SPOT", ("Strength", "Reach")),
    "baked_forces": ("TEXTURE", ("Strength", "First Frame", "Loop")),
}


class TUSSOCK_PT_foliage(Sidebar):
    bl_label = "Foliage"
    job = "FOLIAGE"

    def draw(self, context: Any) -> None:
        layout, foliage = self.form(), active_foliage(context)
        if foliage is None:
            if not context.selected_objects:
                paragraph(layout, context, "Select the plants, or the ground that scatters them.")
            row = layout.row()
            row.scale_y = 1.3
            row.operator("tussock.add_foliage", icon="FORCE_WIND")
            if not TUSSOCK_OT_override_plants.why_unavailable(context):
                layout.operator("tussock.override_plants", icon="LIBRARY_DATA_OVERRIDE")
            if modifier.is_in_use():
                _source_buttons(layout)
            return
        if context.object.session_uid not in field_sync.with_foliage:
            field_sync.sync_soon()
        _problem_boxes(layout, context, foliage)
        if not _damage(foliage):
            _playback(layout, context, foliage)
        _bending(layout, context, foliage)
        draw_inputs(layout, foliage, *_MOTION)
        row = layout.row(align=True)
        if foliage.is_baked:
            row.operator("tussock.clear_foliage_bake", text="Clear Bake", icon="TRASH")
        else:
            row.operator("tussock.bake_foliage", text="Bake", icon="PHYSICS")
        row.operator("tussock.remove_foliage", text="Remove Foliage")


class UnderFoliage(Sidebar):
    bl_parent_id = "TUSSOCK_PT_foliage"

    @classmethod
    def poll(cls, context: Any) -> bool:
        foliage = active_foliage(context)
        return bool(foliage and not _damage(foliage))


class TUSSOCK_PT_foliage_fields(UnderFoliage):
    bl_label = "Force Fields"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, foliage = self.form(), Foliage(context.object)
        collection, row = foliage.field_collection, layout.row(align=True)
        row.menu(
            "TUSSOCK_MT_field_collection",
            text=collection.name if collection else "Whole Scene",
            translate=False,
        )
        row.operator("tussock.add_wind", icon="ADD")
        column = layout.column(align=True)
        for obj in foliage.fields:
            column.prop(obj.field, "strength", text=obj.name, translate=False)
        draw_inputs(layout, foliage, "gusts", "gust_size", "gust_speed", "show_forces")


class TUSSOCK_PT_foliage_sources(UnderFoliage):
    bl_label = "Pushers and Blasts"

    def draw(self, context: Any) -> None:
        layout, foliage = self.form(), Foliage(context.object)
        _source_buttons(layout)
        _source_list(layout, foliage)


class TUSSOCK_PT_foliage_plants(UnderFoliage):
    bl_label = "Plants and Pinning"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, foliage = self.form(), Foliage(context.object)
        _plant_inputs(layout, foliage)
        if len(context.selected_objects) > 1:
            layout.operator("tussock.add_foliage", text="Bend Selected as One Plant").as_one = True
        _pin_inputs(layout, foliage)
        layout.operator("tussock.write_pin_color", icon="VPAINT_HLT")


class TUSSOCK_PT_foliage_texture(UnderFoliage):
    bl_label = "Force Texture"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, foliage = self.form(), Foliage(context.object)
        image, projector = foliage.force_texture, foliage.projector
        compat.draw_id_input(layout, foliage.modifier, SETTINGS["texture"].name, "images")
        row = layout.row(align=True)
        row.operator("tussock.new_force_texture", text="New", icon="ADD")
        row.operator("tussock.open_force_texture", text="Open", icon="FILEBROWSER")
        row = layout.row(align=True)
        row.operator("tussock.bake_force_texture", text="Bake", icon="EXPORT")
        row.operator("tussock.play_force_texture", text="Play a Bake", icon="PLAY")
        if image is None:
            return
        if images.problem(image) or not projector:
            layout.operator("tussock.prepare_force_texture", icon="ERROR")
        compat.draw_id_input(layout, foliage.modifier, SETTINGS["projector"].name, "objects")
        timing = ("frame_offset", "loop_frames") if image.source == "SEQUENCE" else ()
        draw_inputs(layout, foliage, "texture_strength", *timing)


class TUSSOCK_PT_foliage_placed(Sidebar):
    """Lists the linked meshes that the active object places, since they cannot be selected."""

    bl_label = "Placed Plants"
    bl_parent_id = "TUSSOCK_PT_foliage"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.object and library_overrides.placed_meshes(context.object))

    def draw(self, context: Any) -> None:
        layout, placed = self.form(), library_overrides.placed_meshes(context.object)
        placed.sort(key=lambda obj: not handle.find(obj))
        for obj in placed[:_MAX_PLACED]:
            if not obj.library and (foliage := handle.find(obj)):
                _placed_foliage(layout, context, foliage, is_open=obj == placed[0])
                continue
            row = layout.row()
            row.context_pointer_set("object", obj)
            row.label(text=obj.name, translate=False)
            operator = "override_plants" if obj.library else "add_foliage"
            row.operator(f"tussock.{operator}", text="", icon="ADD")
        if len(placed) > _MAX_PLACED:
            layout.label(text=f"and {len(placed) - _MAX_PLACED:,} more")


def _placed_foliage(layout: Any, context: Any, foliage: Foliage, is_open: bool) -> None:
    obj = foliage.object
    header, body = layout.panel(f"tussock_placed_{obj.name}", default_closed=not is_open)
    header.context_pointer_set("object", obj)
    header.label(text=obj.name, translate=False)
    row = header.row(align=True)
    row.use_property_split = False
    row.prop(foliage.modifier, "show_viewport", text="")
    row.prop(foliage.modifier, "show_render", text="")
    row.operator("tussock.remove_foliage", text="", icon="X")
    if body is None:
        return
    body.context_pointer_set("object", obj)
    _problem_boxes(body, context, foliage)
    _bending(body, context, foliage)
    draw_inputs(body, foliage, *_MOTION, "gusts", "gust_size", "gust_speed")
    if not _damage(foliage):
        _source_list(body, foliage)
        _plant_inputs(body, foliage)
        _pin_inputs(body, foliage)


def _bending(layout: Any, context: Any, foliage: Foliage) -> None:
    if SPEC.is_older(foliage.modifier.node_group):
        box = layout.box()
        paragraph(box, context, "This foliage is from an older Tussock, and only tilts.")
        box.operator("tussock.upgrade_foliage", text="Upgrade")
    else:
        layout.row().prop(foliage.object, "tussock_bending", expand=True)


def _problem_boxes(layout: Any, context: Any, foliage: Foliage) -> None:
    found = _problems(context, foliage)
    for messages, operator in problems.by_remedy(found[:_MAX_PROBLEMS]):
        box = layout.box()
        for message in messages:
            paragraph(box, context, message)
        if operator:
            box.operator(operator)
    if len(found) > _MAX_PROBLEMS:
        layout.label(text=f"and {len(found) - _MAX_PROBLEMS} more")


def _source_list(layout: Any, foliage: Foliage) -> None:
    group: Any = foliage.modifier.node_group
    nodes = sources.nodes_of(group)
    if nodes and group.users > 1:
        layout.label(text=f"Shared by {amount(group.users, 'object')}", icon="LINKED")
    for index, node in enumerate(nodes):
        icon, names = _SOURCES.get(sources.kind_of(node), ("QUESTION", ()))
        obj = sources.object_of(node)
        header, body = layout.panel(f"tussock_source_{node.name}", default_closed=True)
        header.context_pointer_set("object", foliage.object)
        header.label(text=obj.name if obj else "Deleted", icon=icon, translate=False)
        remove = header.operator("tussock.remove_foliage_source", text="", icon="X", emboss=False)
        remove.index = index
        if body:
            is_surface = "Surface" in names and node.inputs["Surface"].default_value
            for name in ("Surface",) if is_surface else names:
                body.prop(node.inputs[name], "default_value", text=name)
    parting = ["parting"] if foliage.bending == "arch" else []
    draw_inputs(layout, foliage, "recovery", "push_height", *parting)


def _plant_inputs(layout: Any, foliage: Foliage) -> None:
    more = ("root", "height") if foliage.plants == "part" else ("clump_size", "id_attribute")
    curve = ["curve"] if foliage.bending == "tilt" else []
    draw_inputs(layout, foliage, "plants", *more, "up", *curve, "unit_scale")


def _pin_inputs(layout: Any, foliage: Foliage) -> None:
    draw_inputs(layout, foliage, "pinning")
    if foliage.pinning != "height":
        draw_inputs(layout, foliage, "pin_attribute")


def draw_inputs(layout: Any, foliage: Foliage, *keys: str) -> None:
    column, modifier = layout.column(), foliage.modifier
    for name in (SETTINGS[key].name for key in keys):
        if compat.modifier_input(modifier, name) is not None:
            column.prop(*compat.input_property(modifier, name), text=name)


def _playback(layout: Any, context: Any, foliage: Foliage) -> None:
    for index, (kind, _) in enumerate(foliage.sources):
        if kind == "baked_forces":
            box = layout.box()
            paragraph(box, context, "A baked force texture plays in place of fields and pushers.")
            box.operator("tussock.remove_foliage_source", text="Go Live", icon="X").index = index


def _source_buttons(layout: Any) -> None:
    row = layout.row(align=True)
    for name, text in ("pusher", "Pusher"), ("shock_wave", "Wave"), ("blower", "Blower"):
        row.operator(f"tussock.add_{name}", text=text, icon="ADD")


def _damage(foliage: Foliage) -> str | None:
    try:
        foliage.fields, foliage.sources  # noqa: B018
    except TussockError as error:
        return str(error)
    return None


def _problems(context: Any, foliage: Foliage) -> list[FoliageProblem]:
    if damage := _damage(foliage):
        return [FoliageProblem(damage)]
    fields = field_sync.fields_in(context.view_layer)
    return problems.of(foliage.object, context.scene, fields, for_drawing=True)


SUBPANELS = (
    TUSSOCK_PT_foliage_fields,
    TUSSOCK_PT_foliage_sources,
    TUSSOCK_PT_foliage_plants,
    TUSSOCK_PT_foliage_texture,
    TUSSOCK_PT_foliage_placed,
)
