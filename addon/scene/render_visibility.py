"""Finds the objects that a render draws, and the objects that it does not even read."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import bpy

from .instances.reading import may_instance
from .instances.sources import InstanceSources


def rendered_in(view_layer: Any) -> set[Any]:
    """Returns the objects that a render draws where they stand."""
    layers, found = [view_layer.layer_collection], set[Any]()
    for layer in layers:
        if not layer.collection.hide_render:
            layers += layer.children
            if not layer.exclude:
                found.update(obj for obj in layer.collection.objects if not obj.hide_render)
    return found


def unused_by_renders(scene: Any, objects: Collection[Any]) -> set[Any]:
    """Returns those of `objects` that a render neither draws, instances nor reads in a modifier."""
    if not objects:
        return set()
    hidden = set(objects) - rendered_in(bpy.context.view_layer)
    if not hidden:
        return hidden
    sources, used = InstanceSources(), set[Any]()
    for obj in scene.objects:
        if may_instance(obj):
            # An instanced collection leaves out its members that are disabled in renders.
            takes_all = any(map(_separates_children, sources(obj)))
            used.update(each for each in sources.objects(obj) if takes_all or not each.hide_render)
        for modifier in obj.modifiers:
            if modifier.type == "BOOLEAN" and modifier.collection:
                used.update(modifier.collection.all_objects)
    data: Any = bpy.data
    users = data.user_map(subset=hidden - used, value_types={"OBJECT", "NODETREE", "PARTICLE"})
    return {obj for obj, own in users.items() if not any(_reads(user, obj) for user in own)}


def _separates_children(block: Any) -> bool:
    """Whether a node group may instance a collection's members one by one, hidden or not."""
    nodes = block.nodes if block.id_type == "NODETREE" else ()
    sockets = (n.inputs["Separate Children"] for n in nodes if n.type == "COLLECTION_INFO")
    return any(each.is_linked or each.default_value for each in sockets)


def _reads(user: Any, obj: Any) -> bool:
    """A child uses only its parent's transform, unless it has a modifier that names the parent."""
    return user.id_type != "OBJECT" or user.parent != obj or bool(user.modifiers)
