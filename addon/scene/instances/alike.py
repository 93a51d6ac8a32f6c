"""Finds objects that differ only in name and place, such as the placements of one collection.

A level has thousands of them, and reading just one of each kind saves most of the time.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ...blender import limits
from ...core.arrays import Floats
from .contents import Contents


def grouped(objects: Iterable[Any]) -> tuple[list[list[Any]], list[Any]]:
    """Returns the groups of evaluated objects that show the same rows, and the other objects."""
    groups: dict[Hashable, list[Any]] = {}
    for obj in objects:
        groups.setdefault(_look_of(obj), []).append(obj)
    others = groups.pop(None, [])
    return list(groups.values()), others


def transforms(objects: list[Any]) -> Floats:
    """Returns the objects' (n, 4, 4) world matrices, transposed."""
    cells: list[float] = []
    for obj in objects:
        x, y, z, w = obj.matrix_world.col
        cells += x[:] + y[:] + z[:] + w[:]
    return np.array(cells, np.float32).reshape(-1, 4, 4)


def in_world(local: Contents, to_world: Floats) -> Floats:
    """Returns the rows' matrices under each of n transforms, as (n, rows, 4, 4)."""
    limits.check_instances(len(to_world) * len(local.keys))
    with np.errstate(invalid="ignore", over="ignore"):
        found: Floats = local.matrices.reshape(-1, 4) @ to_world
    return found.reshape(len(to_world), -1, 4, 4)


def _look_of(obj: Any) -> Hashable:
    """Returns all that an object's rows depend on in its own space, or None if that is unknown."""
    if obj.modifiers:
        return None
    kind, placing = obj.type, obj.instance_type
    if kind == "MESH" and placing == "NONE":
        slots = obj.material_slots
        return obj.data, obj.display_type, (slots and tuple(each.material for each in slots)) or ()
    if kind != "EMPTY" or placing not in ("NONE", "COLLECTION"):
        return None
    marker = obj.empty_display_type, obj.empty_display_size, obj.display_type
    placed = placing, obj.instance_collection, obj.show_instancer_for_viewport
    return None if marker[0] == "IMAGE" else (marker, placed)
