"""Keeps a modifier's list of Blender's force fields current. No node can read a field itself."""

from __future__ import annotations

from typing import Any

import bpy

from ..blender.nodes import groups
from . import drivers, modifier
from .nodes import force_field, lists

# On a group of fields: the only collection that the fields come from.
_COLLECTION = "tussock_collection"
FOLLOWED_TYPES = ("FORCE", "WIND", "VORTEX", "TURBULENCE")


def collection_of(group: Any) -> Any:
    return modifier.list_of(group, lists.FIELDS).get(_COLLECTION)


def in_view_layer(view_layer: Any) -> list[Any]:
    """Returns the fields in any collection that is not excluded or disabled in viewports."""
    layers = [view_layer.layer_collection]
    found: dict[Any, None] = {}
    for layer in layers:
        if not layer.collection.hide_viewport:
            layers += layer.children
            objects = () if layer.exclude else layer.collection.objects
            found |= dict.fromkeys(o for o in objects if o.field and o.field.type != "NONE")
    return list(found)


def listed(group: Any) -> list[Any]:
    nodes = lists.members(modifier.list_of(group, lists.FIELDS))
    return list(filter(None, map(drivers.followed, nodes)))


def sync(objects: list[Any], fields: list[Any], collection: Any) -> None:
    """Sets the fields of objects that share a group. Other users of the group keep their fields.

    Modifiers with the same fields share one list, so that each field is driven only once.
    """
    group = modifier.checked_modifier(objects[0]).node_group
    if lists.baked_forces(modifier.list_of(group, lists.SOURCES)):
        fields = []
    if _fits(old := modifier.list_of(group, lists.FIELDS), within(fields, collection), collection):
        return
    node = modifier.nodes_using(modifier.own_group(*objects), lists.FIELDS)[0]
    node.node_tree = list_for(fields, collection)
    groups.drop_if_unused(old)


def has_only(group: Any, fields: list[Any]) -> bool:
    return _fits(modifier.list_of(group, lists.FIELDS), fields, None)


def within(fields: list[Any], collection: Any) -> list[Any]:
    return [obj for obj in collection.all_objects if obj in fields] if collection else fields


def list_for(fields: list[Any], collection: Any) -> Any:
    fields = within(fields, collection)
    known = filter(lists.FIELDS.is_current, bpy.data.node_groups)
    fitting = (group for group in known if _fits(group, fields, collection))
    return next(fitting, None) or _new_list(fields, collection)


def _fits(group: Any, fields: list[Any], collection: Any) -> bool:
    driving = list(map(drivers.followed, lists.members(group)))
    are_same = len(driving) == len(fields) and set(driving) == set(fields)
    return are_same and group.get(_COLLECTION) == collection


def problems(obj: Any) -> list[str]:
    """Returns a sentence for each setting of a field that the modifier cannot follow."""
    field, name = obj.field, f'"{obj.name}"'
    if field is None or field.type == "NONE":
        return []
    if field.type not in FOLLOWED_TYPES:
        return [
            f"{name} is ignored: {field.type.replace('_', ' ').title()} fields are not followed."
        ]
    found = []
    if field.shape in {"SURFACE", "POINTS"}:
        found.append(f"{name} acts from its origin: its Shape is not followed.")
    if not obj.hide_render and all(each.hide_render for each in obj.users_collection):
        found.append(f"{name} still acts in renders. Disable it there, not only its collection.")
    if field.noise:
        found.append(f"The Noise Amount of {name} is not followed. Use Gusts, or Turbulence.")
    if field.use_absorption:
        found.append(f"The Absorption of {name} is not followed.")
    if field.type == "TURBULENCE" and field.use_global_coords:
        found.append(f"The pattern of {name} moves with it: Global is not followed.")
    if field.type == "WIND" and abs(obj.matrix_world.col[2].xyz.normalized().z) > 0.999:
        found.append(f"{name} blows straight up or down, so only its gusts move plants. Turn it.")
    return found


def _new_list(fields: list[Any], collection: Any) -> Any:
    group = lists.FIELDS.new()
    if collection:
        group[_COLLECTION] = collection
    for obj in sorted(fields, key=lambda obj: obj.name_full):
        inputs = lists.add_member(group, force_field.SPEC, obj.name).inputs
        for name, path in force_field.DRIVEN.items():
            drivers.follow(inputs[name], obj, path)
        for name, column in force_field.DRIVEN_VECTORS.items():
            for axis in range(3):
                drivers.follow(inputs[name], obj, f"matrix_world[{column}][{axis}]", axis)
    lists.connect(group)
    return group
