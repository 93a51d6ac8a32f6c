"""Makes linked plants the level's own, by library overrides, so that they can feel its wind."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter
from typing import Any

import bpy

from ..core.errors import TussockError
from ..scene.instances.reading import is_collection_instance
from ..scene.instances.sources import InstanceSources
from . import modifier
from .nodes.modifier import SPEC


def linked_plants(obj: Any) -> list[Any]:
    """Returns the linked objects with foliage among `obj` and the objects that it places."""
    return [each for each in (obj, *_placed_by(obj)) if each.library and SPEC.modifier_of(each)]


def candidates(obj: Any) -> list[Any]:
    """Returns the meshes of a linked collection instance that have no foliage, and may be plants.

    Returns none if the library gave foliage to any mesh, since its author has then chosen.
    """
    placed = placed_meshes(obj) if is_collection_instance(obj) else []
    originals = (each if each.library else each.override_library.reference for each in placed)
    if any(map(SPEC.modifier_of, originals)):
        return []
    return [each for each in placed if not SPEC.modifier_of(each)]


def can_override(obj: Any) -> bool:
    """Returns whether Override Plants has anything to look at, without reading any mesh."""
    return bool(is_bare_linked_mesh(obj) or linked_plants(obj) or candidates(obj))


def is_bare_linked_mesh(obj: Any) -> bool:
    """Returns whether the object is linked and could have foliage, but has none."""
    return bool(
        obj.library and not SPEC.modifier_of(obj) and not modifier.why_shape_is_unavailable(obj)
    )


def placed_meshes(obj: Any) -> list[Any]:
    """Returns the linked and overridden objects that `obj` places, and that can have foliage."""
    return [
        each
        for each in _placed_by(obj)
        if each.library or each.override_library
        if SPEC.modifier_of(each)
        or not (each.hide_render or modifier.why_shape_is_unavailable(each))
    ]


def placed_overrides(obj: Any) -> list[Any]:
    """Returns the overrides with foliage that `obj` places. The artist cannot select them."""
    return [each for each in placed_meshes(obj) if not each.library and SPEC.modifier_of(each)]


def _placed_by(obj: Any) -> list[Any]:
    if not bpy.data.libraries:
        return []
    return sorted(InstanceSources().objects(obj), key=lambda each: each.name_full)


def override(objects: list[Any]) -> list[Any]:
    """Returns an override of each linked object, which this file then uses in its stead.

    The linked collections and objects that lead to them are overridden too.
    """
    data: Any = bpy.data
    users = data.user_map()
    linked_users: dict[Any, set[Any]] = {}
    waiting = list(objects)
    for block in waiting:
        linked = (each for each in users[block] if each.library and each != block)
        linked_users[block] = {each for each in linked if each.id_type in ("OBJECT", "COLLECTION")}
        waiting += linked_users[block] - set(waiting)
    try:
        outermost_first = list(TopologicalSorter(linked_users).static_order())
    except CycleError as error:
        raise TussockError(
            f'"{error.args[1][0].name}" is linked and depends on itself. Use Object > Library '
            "Override > Make on it."
        ) from None
    used: set[Any] = set()
    for block in outermost_first:
        is_used_here = any(
            not each.library and not _is_override_of(each, block) for each in users[block]
        )
        if is_used_here or not used.isdisjoint(linked_users[block]):
            used.add(block)
    if unused := [each for each in objects if each not in used]:
        raise TussockError(
            f'Only linked node groups use "{unused[0].name}", so it cannot be overridden. Add '
            "foliage to the scatter that places it."
        )
    made = {b: b.override_create(remap_local_usages=True) for b in outermost_first if b in used}
    return [made[obj] for obj in objects]


def _is_override_of(block: Any, reference: Any) -> bool:
    return bool(block.override_library and block.override_library.reference == reference)
