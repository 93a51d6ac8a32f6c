"""The Foliage panel of the sidebar's Tussock tab."""

from __future__ import annotations

from typing import Any

from ...blender import compat
from ...core.errors import TussockError
from ...foliage import field_sync, modifier, problems, sources
from ...foliage.force_texture import images
from ...foliage.handle import Foliage
from ...foliage.problems import FoliageProblem
from ...foliage.settings import SETTINGS
from ..operator_base import amount
from ..sidebar import Sidebar, paragraph
from .operators import TUSSOCK_OT_override_plants, active_foliage

_MAX_PROBLEMS = 6
_SOURCES = {
    "pusher": ("MESH_CAPSULE", ("Surface", "Radius", "Center", "Half Length")),
    "shock_wave": ("FORCE_FORCE", ("Frame", "Strength", "Speed", "Width", "Reach")),
    "blower": ("LIGHT_SPOT", ("Strength", "Reach")),
    "baked_forces": ("TEXTURE", ("Strength", "First Frame", "Loop")),
}


class TUSSOCK_PT_foliage(Sidebar):
    bl_label = "Foliage"

    def draw(self, context: Any) -> None:
        layout, foliage = self.form(), active_foliage(context)
        if foliage is None:
            row = layout.row()
            row.scale_y = 1.3
            row.operator("tussock.add_foliage", icon="FORCE_WIND")
            if not TUSSOCK_OT_override_plants.why_unavailable(context):
                layout.operator("tussock.override_plants", icon="LIBRARY_DATA_OVERRIDE")
            if modifier.is_in_use():
                _source_buttons(layout)
            return
        if context.object.session_uid not in field_sync.with_foliage:
            field_sync.look_soon()
        found = _problems(context, foliage)
        for message, operator in found[:_MAX_PROBLEMS]:
            box = layout.box()
            paragraph(box, context, message)
            if operator:
                box.operator(operator)
        if len(found) > _MAX_PROBLEMS:
            layout.label(text=f"and {len(found) - _MAX_PROBLEMS} more")
        if not _damage(foliage):
            _playback(layout, context, foliage)
        _inputs(layout, foliage, "stiffness", "damping", "max_bend", "variation", "flutter")
        row = layout.row(align=True)
        if foliage.is_baked:
            row.operator("tussock.clear_foliage_bake", text="Clear Bake", icon="TRASH")
        else:
            row.operator("tussock.bake_foliage", text="Bake", icon="PHYSICS")
        row.operator("tussock.remove_foliage", text="Remove", icon="X")


class _UnderFoliage(Sidebar):
    bl_parent_id = "TUSSOCK_PT_foliage"

    @classmethod
    def poll(cls, context: Any) -> bool:
        foliage = active_foliage(context)
        return bool(foliage and not _damage(foliage))


class TUSSOCK_PT_foliage_fields(_UnderFoliage):
    bl_label = "Force Fields"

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
        _inputs(layout, foliage, "gusts", "gust_size", "gust_speed", "show_forces")


class TUSSOCK_PT_foliage_sources(_UnderFoliage):
    bl_label = "Pushers and Blasts"

    def draw(self, context: Any) -> None:
        layout, foliage = self.form(), Foliage(context.object)
        _source_buttons(layout)
        group = foliage.modifier.node_group
        nodes = sources.nodes_of(group)
        if nodes and group.users > 1:
            layout.label(text=f"Shared by {amount(group.users, 'object')}", icon="LINKED")
        for index, node in enumerate(nodes):
            (icon, names), obj = (
                _SOURCES.get(sources.kind_of(node), ("QUESTION", ())),
                sources.object_of(node),
            )
            header, body = layout.panel(f"tussock_source_{node.name}", default_closed=True)
            header.label(text=obj.name if obj else "Deleted", icon=icon, translate=False)
            header.operator(
                "tussock.remove_foliage_source", text="", icon="X", emboss=False
            ).index = index
            is_surface = "Surface" in names and node.inputs["Surface"].default_value
            for name in (names[:1] if is_surface else names) if body else ():
                body.prop(node.inputs[name], "default_value", text=name)
        _inputs(layout, foliage, "recovery", "push_height")


class TUSSOCK_PT_foliage_plants(_UnderFoliage):
    bl_label = "Plants and Pinning"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, foliage = self.form(), Foliage(context.object)
        more = ("root", "height") if foliage.plants == "part" else ("clump_size", "id_attribute")
        _inputs(layout, foliage, "plants", *more, "up", "curve", "unit_scale")
        if len(context.selected_objects) > 1:
            layout.operator("tussock.add_foliage", text="Bend Selected as One Plant").as_one = True
        _inputs(layout, foliage, "pinning", *["pin_attribute"] * (foliage.pinning != "height"))
        layout.operator("tussock.write_pin_color", icon="VPAINT_HLT")


class TUSSOCK_PT_foliage_texture(_UnderFoliage):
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
        _inputs(layout, foliage, "texture_strength", *timing)


def _inputs(layout: Any, foliage: Foliage, *keys: str) -> None:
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
    return problems.of(foliage.object, context.scene, field_sync.fields_in(context.view_layer))


CLASSES = (
    TUSSOCK_PT_foliage,
    TUSSOCK_PT_foliage_fields,
    TUSSOCK_PT_foliage_sources,
    TUSSOCK_PT_foliage_plants,
    TUSSOCK_PT_foliage_texture,
)
