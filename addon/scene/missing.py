"""Finds what an object should show or place, and Blender leaves out without a word."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from .instances.reading import is_collection_instance, may_instance
from .instances.sources import InstanceSources

# Blender places nothing from a collection instance that is inside this many others.
MAX_NESTED = 7


def libraries(scene: Any, objects: Iterable[Any], sources: InstanceSources) -> dict[str, list[Any]]:
    """Returns a sentence for each library with missing data, and the objects that need the data."""
    if not bpy.data.libraries:
        return {}
    users: dict[Any, list[Any]] = {}
    for obj in objects:
        materials = (slot.material for slot in obj.material_slots)
        placed = sources(obj) if may_instance(obj) else ()
        groups = (getattr(modifier, "node_group", None) for modifier in obj.modifiers)
        meshes = (getattr(block, "data", None) for block in placed)
        for block in obj, obj.data, *materials, *groups, *placed, *meshes:
            if block and block.is_missing:
                users.setdefault(block.library, []).append(obj)
    for collection in scene.collection.children_recursive:
        if collection.is_missing:
            users.setdefault(collection.library, [])
    return {
        f'What is linked from "{library.name if library else "another file"}" is missing. '
        "Relocate that library in the Outliner.": culprits
        for library, culprits in users.items()
    }


class Nesting:
    """Finds collection instances nested too deep. Holds Blender references, so keep none."""

    def __init__(self, sources: InstanceSources) -> None:
        self._sources = sources
        self._known: dict[tuple[Any, int], frozenset[Any]] = {}

    def too_deep(self, instancer: Any) -> frozenset[Any]:
        """Returns the objects that are nested too deep in the instancer for Blender to place."""
        if is_collection_instance(instancer):
            return self._below(instancer.instance_collection, 1, frozenset())
        # Nodes and particles take a level themselves.
        nested = filter(is_collection_instance, self._sources.objects(instancer))
        found = (self._below(each.instance_collection, 2, frozenset()) for each in nested)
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
