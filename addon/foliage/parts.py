"""Finds the objects that are parts of one plant, by the root that they share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import bpy
from mathutils import Vector

from . import modifier as foliage_modifier
from .nodes.modifier import SPEC


def is_current(obj: Any) -> bool:
    """Returns whether the object has foliage of this version, and may be changed."""
    modifier = SPEC.modifier_of(obj)
    group = modifier and not obj.library and modifier.node_group
    return bool(group and not SPEC.is_older(group) and not SPEC.is_newer(group))


def grouped(
    objects: list[Any], counts: Callable[[Any], object] = is_current
) -> list[tuple[Any, ...]]:
    """Returns the plants that the objects belong to, with every part for which `counts` holds."""
    roots = {obj: _root_of(obj) for obj in objects}
    parts: dict[Any, list[Any]] = defaultdict(list)
    if any(roots.values()):
        for obj in bpy.data.objects:
            if obj.modifiers and counts(obj) and (root := _root_of(obj)):
                parts[root].append(obj)
    found = (parts[root] if obj in parts[root] else [obj] for obj, root in roots.items())
    return list(dict.fromkeys(map(tuple, found)))


def of(obj: Any) -> tuple[Any, ...]:
    return grouped([obj])[0]


def with_others(objects: list[Any], counts: Callable[[Any], object] = is_current) -> list[Any]:
    return [obj for plant in grouped(objects, counts) for obj in plant]


def _root_of(obj: Any) -> tuple[Any, ...] | None:
    modifier = SPEC.modifier_of(obj)
    if not modifier or foliage_modifier.setting(modifier, "plants") != "Part of a Plant":
        return None
    root, height = (foliage_modifier.setting(modifier, key) for key in ("root", "height"))
    cells = (obj.matrix_world @ Vector(root)) / (0.01 * height)
    # Round numbers are likely, and must not lie on a cell's edge.
    return height, *((each + 0.3717) // 1 for each in cells), *obj.users_scene[:1]
