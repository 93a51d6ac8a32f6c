"""Keeps a modifier's list of Blender's force fields current. No node can read a field itself."""

from __future__ import annotations

from typing import Any

import bpy

from ..scene.nodes import groups
from . import drivers, stack
from .nodes import force_field, lists

# On a group of fields: the only collection that they come from.
_COLLECTION = "tussock_collection"
_FOLLOWED_TYPES = ("FORCE", "WIND", "VORTEX", "TURBULENCE")


def collection_of(group: Any) -> Any:
    return stack.nodes_using(group, lists.FIELDS)[0].node_tree.get(_COLLECTION)


def in_view_layer(view_layer: Any) -> list[Any]:
    return [obj for obj in view_layer.objects if obj and obj.field and obj.field.type != "NONE"]


def listed(group: Any) -> list[Any]:
    nodes = lists.members(stack.nodes_using(group, lists.FIELDS)[0].node_tree)
    return list(filter(None, map(drivers.followed, nodes)))


def sync(group: Any, fields: list[Any], collection: Any) -> None:
    """Modifiers with the same fields share one list, so that each field is driven only once."""
    if collection:
        fields = [obj for obj in collection.all_objects if obj in fields]
    (node, *_), wanted = stack.nodes_using(group, lists.FIELDS), set(fields)

    def fits(candidate: Any) -> bool:
        objects = list(map(drivers.followed, lists.members(candidate)))
        return (
            candidate.get(_COLLECTION) == collection
            and len(objects) == len(wanted)
            and set(objects) == wanted
        )

    if fits(old := node.node_tree) and (wanted or old.users > 1):
        return
    every: Any = bpy.data.node_groups
    new = next((g for g in every if lists.FIELDS.is_current(g) and fits(g)), None)
    if new != old:
        node.node_tree = new or _new_list(fields, collection)
        groups.drop_if_unused(old)


def problems(obj: Any) -> list[str]:
    """What the modifier cannot follow about one field, each as a sentence."""
    field, name = obj.field, f'"{obj.name}"'
    if field is None or field.type == "NONE":
        return []
    if field.type not in _FOLLOWED_TYPES:
        return [
            f"{name} is ignored: {field.type.replace('_', ' ').title()} fields are not followed."
        ]
    found = []
    if field.shape in {"SURFACE", "POINTS"}:
        found.append(f"{name} acts from its origin: its Shape is not followed.")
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
        inputs = lists.add_member(group, force_field.RECIPE, obj.name).inputs
        for name, path in force_field.DRIVEN.items():
            drivers.follow(inputs[name], obj, path)
        for name, column in force_field.DRIVEN_VECTORS.items():
            for axis in range(3):
                drivers.follow(inputs[name], obj, f"matrix_world[{column}][{axis}]", axis)
    lists.connect(group)
    return group
