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
    """The object itself, or those that it places. A kit with no foliage gives all its meshes."""
    placed = sorted(InstanceSources().objects(obj), key=lambda each: each.name_full)
    found = [each for each in (obj, *placed) if each.library and SPEC.modifier_of(each)]
    if found or (not is_collection_instance(obj) and not obj.library):
        return found
    meshes = placed if is_collection_instance(obj) else [obj]
    return [
        o
        for o in meshes
        if o.library and not o.hide_render and not modifier.why_shape_is_unavailable(o)
    ]


def override(objects: list[Any]) -> list[Any]:
    """Whatever in this file used them uses the overrides, through overrides of their holders."""
    data: Any = bpy.data
    users = data.user_map()
    holders: dict[Any, set[Any]] = {}
    waiting = list(objects)
    for block in waiting:
        linked = (each for each in users[block] if each.library and each != block)
        holders[block] = {each for each in linked if each.id_type in ("OBJECT", "COLLECTION")}
        waiting += holders[block] - set(waiting)
    try:
        outermost_first = list(TopologicalSorter(holders).static_order())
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
        if is_used_here or not used.isdisjoint(holders[block]):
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
