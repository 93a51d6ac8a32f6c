"""Finds what an object should show or place, and Blender leaves out without a word."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from .instances.reading import is_collection_instance, may_instance
from .instances.sources import InstanceSources

# Blender places nothing from a collection instance that is inside this many others.
MAX_NESTED = 7


def libraries(scene: Any, objects: Iterable[Any], reach: InstanceSources) -> dict[str, list[Any]]:
    """For each library that lacks something of the scene's: a sentence, and the objects it hits."""
    users: dict[Any, list[Any]] = {}
    for obj in objects if bpy.data.libraries else ():
        materials = (slot.material for slot in obj.material_slots)
        placed = reach(obj) if may_instance(obj) else ()
        groups = (getattr(modifier, "node_group", None) for modifier in obj.modifiers)
        meshes = (getattr(block, "data", None) for block in placed)
        for block in obj, obj.data, *materials, *groups, *placed, *meshes:
            if block and block.is_missing:
                users.setdefault(block.library, []).append(obj)
    for collection in scene.collection.children_recursive if bpy.data.libraries else ():
        if collection.is_missing:
            users.setdefault(collection.library, [])
    return {
        f'What is linked from "{library.name if library else "another file"}" is missing. '
        "Relocate that library in the Outliner.": culprits
        for library, culprits in users.items()
    }


class Nesting:
    """Holds Blender references, so it must not outlive the call that made it."""

    def __init__(self, reach: InstanceSources) -> None:
        self._reach = reach
        self._known: dict[tuple[Any, int], frozenset[Any]] = {}

    def too_deep(self, instancer: Any) -> frozenset[Any]:
        """The objects in its nested collection instances that Blender does not reach."""
        if is_collection_instance(instancer):
            return self._below(instancer.instance_collection, 1, frozenset())
        # Nodes and particles take a level themselves.
        kits = filter(is_collection_instance, self._reach.objects(instancer))
        found = (self._below(each.instance_collection, 2, frozenset()) for each in kits)
        return frozenset().union(*found)

    def _below(self, collection: Any, level: int, above: frozenset[Any]) -> frozenset[Any]:
        if collection in above:
            return frozenset()
        if (collection, level) not in self._known:
            members = collection.all_objects
            inner = {each.instance_collection for each in filter(is_collection_instance, members)}
            found = [
                self._below(c, min(level, MAX_NESTED) + 1, above | {collection}) for c in inner
            ]
            own = members if level > MAX_NESTED else ()
            self._known[collection, level] = frozenset(own).union(*found)
        return self._known[collection, level]
