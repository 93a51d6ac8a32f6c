"""Turns the instances that a script names into rows of the scene's index."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Ints, grouped
from ..core.errors import InvalidArgumentError, TussockError
from ..scene.index.scene_index import Index
from ..scene.instances.contents import ID, NO_ID, PATH
from ..scene.instances.ids import (
    Instance,
    Instances,
    codes_of,
    count_distinct,
    matching,
    with_codes,
)

# For each instancer's uid, ascending indices into its record.
InstanceRows = dict[int, Ints]


def is_scatter(instancer: Any) -> bool:
    """Whether the instances are selected one by one. A collection instance is selected whole."""
    return bool(instancer.instance_type != "COLLECTION")


def keys_by_instancer(instances: Any) -> dict[Any, Ints]:
    """Maps each instancer object to the (n, depth) keys of its instances."""
    if isinstance(instances, Instances):
        table = np.column_stack([instances.id, instances.occurrence, instances.path])
        named = {instances.placers[p]: table[rows] for p, rows in grouped(instances.placer)}
    else:
        named = _keys_of_each([instances] if isinstance(instances, Instance) else instances)
    objects = {obj.name_full: obj for obj in bpy.data.objects}
    for name in named.keys() - objects.keys():
        raise TussockError(f'There is no object "{name}" any more. Select its instances again.')
    for keys in named.values():
        if keys.dtype.kind not in "iu" or (keys != keys.astype(np.int32)).any():
            raise InvalidArgumentError("An instance's id, occurrence and path are 32-bit integers.")
    return {objects[name]: keys.astype(np.int32) for name, keys in named.items()}


def rows_of(index: Index, instances: Any, whole: bool = True) -> InstanceRows:
    """Finds the instances in the index. Raises if any is no longer in the scene.

    With `whole`, a sub-instance stands for its top-level instance, whatever that shows by now.
    """
    found = {}
    for instancer, keys in keys_by_instancer(instances).items():
        record = index.records.get(instancer.session_uid)
        shown = record.keys if record else keys[:0]
        rows = with_codes(shown, codes := codes_of(keys))
        missing = len(codes) - len(codes_of(shown[rows]))
        if not whole and not missing:
            # A key with no path stands for all of its top-level instance.
            is_part = (keys[:, PATH] != NO_ID).any(axis=1)
            parts = rows[matching(shown[rows], keys[is_part])]
            missing = count_distinct(keys[is_part]) - len(parts)
            rows = np.union1d(parts, with_codes(shown, codes_of(keys[~is_part])))
        if missing or (keys[:, ID] == NO_ID).any():
            raise TussockError(
                f'"{instancer.name}" does not show {missing or 1:,} of those instances. '
                "Select them again."
            )
        found[instancer.session_uid] = rows
    return found


def _keys_of_each(instances: Any) -> dict[str, Ints]:
    try:
        listed = list(instances)
    except TypeError:
        listed = [instances]
    rows: dict[str, list[tuple[int, ...]]] = defaultdict(list)
    for each in listed:
        if not isinstance(each, Instance):
            raise InvalidArgumentError(
                f"instances must be a marquee's `instances` or hits' `instance`, not {each!r:.80}."
            )
        rows[each.placer].append((each.id, each.occurrence, *each.path))
    depth = max((len(key) for keys in rows.values() for key in keys), default=2)
    return {
        name: np.array([key + (NO_ID,) * (depth - len(key)) for key in keys])
        for name, keys in rows.items()
    }
