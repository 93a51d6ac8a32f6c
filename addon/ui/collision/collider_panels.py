"""The Collider panel: the active object, the selected pair, and the active collection."""

from __future__ import annotations

from typing import Any

from ...collision.model.collider import Collider
from ...collision.settings.group_refs import Directory
from ...collision.settings.properties import stored
from ...collision.settings.resolve import Assignments, can_collide
from ...collision.world import CollisionWorld
from ...core.errors import TussockError
from ...scene.instances.reading import may_instance
from ..preferences import collision_settings
from ..sidebar import paragraph, table
from . import fit_gaps
from .base import CollisionPanel, group_toggles
from .fit_operators import NAMES, centimetres
from .level_operators import selected_pair

_SIZES = {
    "BOX": ("offset",),
    "SPHERE": ("shown_radius", "offset"),
    "CAPSULE": ("shown_radius", "shown_height", "offset"),
}


class TUSSOCK_PT_collider(CollisionPanel):
    bl_label = "Collider"
    job = "COLLISION"

    def fill(self, layout: Any, context: Any) -> None:
        if pair := selected_pair(context):
            word_layout = collision_settings(context).word_layout.lower()
            explanation = CollisionWorld(context.scene).explain(pair[0], pair[1], word_layout)
            paragraph(layout.box(), context, explanation.sentence)
        obj = fit_gaps.subject(context, is_part_allowed=True)
        if obj is None or not can_collide(obj):
            layout.label(text="Select a mesh, or pick a plant.")
            layout.operator("tussock.adopt_colliders")
            return
        assignments, owner = Assignments(context.scene), fit_gaps.subject(context)
        collider = assignments.of(obj)
        if obj != context.object:
            layout.label(text=obj.name, icon="OUTLINER_OB_POINTCLOUD", translate=False)
        _menu(layout, "Group", "TUSSOCK_MT_assign_group", collider and collider.group)
        if collider:
            _settings(layout, context, assignments, obj, collider)
        row = layout.row(align=True)
        row.scale_y, row.operator_context = 1.3, "INVOKE_DEFAULT"
        is_plant = fit_gaps.is_about_plants(context)
        text = "Fit Plant's Collider" if is_plant else "Fit Collider"
        row.operator("tussock.fit_collider", text=text, icon="MESH_CAPSULE")
        row.menu("TUSSOCK_MT_fit_collider", text="", icon="DOWNARROW_HLT")
        if own := assignments.children.parts(owner):
            _fit(layout.box(), context, owner, own)
        if collider:
            _physics(layout, assignments, obj, collider)
        if may_instance(obj):
            layout.prop(stored(obj), "instances")


class TUSSOCK_PT_collider_advanced(CollisionPanel):
    bl_label = "Advanced"
    bl_parent_id = "TUSSOCK_PT_collider"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any) -> None:
        obj, assignments = context.object, Assignments(context.scene)
        collider = obj and can_collide(obj) and assignments.own(obj)
        if collider and collider.group in assignments.directory.table.by_name:
            _lists(layout, assignments.directory, collider, stored(obj))
            layout.prop(stored(obj), "user_word_hex")
            _words(layout, context)
            layout.operator("tussock.copy_collider", text="Copy to Selected", icon="COPYDOWN")
        layout.operator("tussock.adopt_colliders")


class TUSSOCK_PT_collision_collection(CollisionPanel):
    bl_label = "Active Collection"
    bl_parent_id = "TUSSOCK_PT_collider"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any) -> None:
        collection, directory = context.collection, Directory(context.scene)
        settings = stored(collection)
        layout.label(text=collection.name, icon="OUTLINER_COLLECTION", translate=False)
        name = directory.name(settings.group)
        _menu(layout, "Default", "TUSSOCK_MT_default_group", name)
        if name and name not in directory.table.by_name:
            layout.label(text="This scene lacks that group", icon="ERROR")
        layout.prop(settings, "is_aggregate")
        row = layout.row()
        row.active = settings.is_aggregate
        row.prop(settings, "self_collision")


def _menu(layout: Any, label: str, menu: str, group: str | None) -> None:
    split = layout.split(factor=0.4)
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    split.menu(menu, text=group or "None", translate=False)


def _settings(
    layout: Any, context: Any, assignments: Assignments, obj: Any, collider: Collider
) -> None:
    settings, root = stored(obj), assignments.root(obj)
    aggregate = assignments.aggregate(root)
    remarks = []
    if collections := assignments.group_collections(obj):
        remarks.append(f"From the collection {collections[0].name}.")
    if collider.group not in assignments.directory.table.by_name:
        remarks.append("This scene lacks that group, so exports leave the object out.")
    if root != obj:
        remarks.append(f"Part of the {collider.body} body {root.name}.")
    if aggregate:
        remarks.append(f"In the aggregate {aggregate.name}.")
    if collider.shape == "mesh" and collider.surface_kind != "mesh":
        remarks.append("PhysX allows no mesh here, so the shape exports as convex.")
    if remarks:
        paragraph(layout.box(), context, " ".join(remarks))
    column = layout.column()
    if root == obj:
        column.prop(settings, "body")
    if not assignments.children.parts(obj):
        column.prop(settings, "shape")
        for name in _SIZES.get(settings.shape, ()):
            column.prop(
                *(obj, "location") if settings.is_part and name == "offset" else (settings, name)
            )
    if not settings.is_part:
        column.prop(settings, "trigger")


def _fit(layout: Any, context: Any, owner: Any, parts: list[Any]) -> None:
    last, row = stored(owner).last_fit, layout.row(align=True)
    name = NAMES.get(last.kind, "By hand")
    row.label(text=f"Automatic: {name}" if last.is_automatic else name)
    row.operator("tussock.show_fit_gaps", text="", icon="COLOR", depress=fit_gaps.is_shown(owner))
    row.operator("tussock.remove_fit", text="", icon="X")
    stored_points = (each for each in parts if stored(each).shape in {"AUTO", "CONVEX", "MESH"})
    rows = [
        ("Parts", f"{len(parts):,}"),
        ("Points", f"{sum(len(e.data.vertices) for e in stored_points):,}"),
    ]
    if last.kind:
        gaps = (centimetres(context.scene, each) for each in last.gaps)
        rows += zip(("Sticks out", "Stands off"), gaps, strict=True)
    table(layout, rows)


def _physics(layout: Any, assignments: Assignments, obj: Any, collider: Collider) -> None:
    settings = stored(obj)
    if not collider.trigger:
        row = layout.row(align=True)
        row.prop(settings, "material")
        row.operator("tussock.new_physics_material", text="", icon="ADD")
    if settings.material and not collider.trigger:
        column = layout.column(align=True)
        column.prop(settings.material, "name")
        for name in "friction", "bounce":
            column.prop(stored(settings.material), name)
    if collider.body == "dynamic" and assignments.root(obj) == obj:
        layout.prop(settings, "weight")
        if settings.weight != "NONE":
            layout.prop(settings, settings.weight.lower())


def _lists(layout: Any, directory: Directory, collider: Collider, settings: Any) -> None:
    names = directory.table.by_name
    header, body = layout.panel("tussock_ignores", default_closed=True)
    header.label(text=f"Also Ignores ({len(collider.ignores)})")
    if body:
        group_toggles(body, names, collider.ignores, "IGNORES")
    header, body = layout.panel("tussock_query_groups")
    header.use_property_split = False
    header.prop(settings, "uses_query_groups")
    if body and collider.query_groups is not None:
        group_toggles(body, names, collider.query_groups, "QUERY_GROUPS")


def _words(layout: Any, context: Any) -> None:
    shown = collision_settings(context)
    layout.prop(shown, "word_layout")
    try:
        words = CollisionWorld(context.scene).words(context.object, shown.word_layout.lower())
    except TussockError as error:
        paragraph(layout.box(), context, str(error))
        return
    row = layout.box().row()
    for title, each in zip(("Simulation", "Query"), words, strict=True):
        column = row.column(align=True)
        column.scale_y = 0.8
        column.label(text=title)
        for word in each:
            column.label(text=f"0x{word:08X}", translate=False)


CLASSES = (TUSSOCK_PT_collider, TUSSOCK_PT_collider_advanced, TUSSOCK_PT_collision_collection)
