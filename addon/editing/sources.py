"""Checks the objects and collections that plants are swapped for, or painted with."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ..core.errors import TussockError
from . import moves

_UNSEEN_TYPES = ("EMPTY", "CAMERA", "ARMATURE", "LATTICE", "SPEAKER")
# A collection that was made for an imported model has the model's root here.
_ROOT = "tussock_root"


def shows_anything(source: Any) -> bool:
    if source.id_type == "COLLECTION":
        return any(map(_is_seen, source.all_objects))
    return _is_seen(source) or any(map(_is_seen, source.children_recursive))


def whole(source: Any) -> Any:
    """Returns the source, or for the empty at the root of a model, a collection of that model."""
    if not shows_anything(source):
        raise TussockError(f'"{source.name}" has nothing to show. Choose a mesh, or a collection.')
    if source.id_type == "COLLECTION" or _is_seen(source):
        return source
    members = {source, *source.children_recursive}
    data: Any = bpy.data
    made = (each for each in data.collections if each.get(_ROOT) == source.name)
    collection: Any = next((each for each in made if set(each.objects) == members), None)
    if collection is None:
        collection = bpy.data.collections.new(source.name)
        collection[_ROOT] = source.name
        collection.instance_offset = moves.world_matrix(source)[:3, 3]
        for obj in members:
            collection.objects.link(obj)
    return collection


def why_off_centre(source: Any) -> str | None:
    """Returns a sentence if a collection's objects all stand well away from its origin."""
    if source.id_type != "COLLECTION":
        return None
    corners = [
        (moves.world_matrix(obj) @ (*corner, 1))[:2]
        for obj in filter(_is_seen, source.all_objects)
        for corner in obj.bound_box
    ]
    offsets = np.array(corners) - source.instance_offset[:2]
    if np.linalg.norm(offsets, axis=1).min() <= max(np.ptp(offsets, axis=0).max(), 1):
        return None
    return (
        f'"{source.name}" is modelled away from its origin, so its plants stand off to one side. '
        "Set its Instance Offset in the Collection properties"
    )


def _is_seen(obj: Any) -> bool:
    has_nodes = any(each.type == "NODES" for each in obj.modifiers)
    return bool(obj.type not in _UNSEEN_TYPES or obj.instance_collection or has_nodes)
