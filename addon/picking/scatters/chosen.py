"""Turns the instances that a script names into places in the index, and back."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Ints, distinct_values, grouped
from ...core.errors import InvalidArgumentError, TussockError
from ...scene.index import Index
from ...scene.instances.contents import ID, NO_ID, OCCURRENCE
from ...scene.instances.removal_list import encoded
from ..hits import Instance, Instances

# By the uid of a placer: rising places in its record.
Places = dict[int, Ints]


def is_scatter(placer: Any) -> bool:
    """Whether its instances are things in themselves. An empty and its collection are one thing."""
    return bool(placer.instance_type != "COLLECTION")


def keys_by_placer(instances: Any) -> dict[Any, Ints]:
    """Each placer object, with the (n, depth) keys of its instances."""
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


def places_of(index: Index, instances: Any) -> Places:
    """Every one must be in the scene now."""
    found = {}
    for placer, keys in keys_by_placer(instances).items():
        record = index.records.get(placer.session_uid)
        places = matching(record.keys, keys) if record else keys[:0, 0]
        if missing := len(distinct_values(_hashes(keys, keys.shape[1]))) - len(places):
            raise TussockError(
                f'"{placer.name}" does not show {missing:,} of those instances. Select them again.'
            )
        found[placer.session_uid] = places
    return found


def matching(keys: Ints, wanted: Ints) -> Ints:
    """The places in (n, depth) keys of those that are wanted."""
    depth = max(keys.shape[1], wanted.shape[1])
    known, hashes = np.sort(_hashes(wanted, depth)), _hashes(keys, depth)
    if not len(known):
        return np.empty(0, np.intp)
    return np.flatnonzero(known.take(known.searchsorted(hashes), mode="clip") == hashes)


def followed(old_keys: Ints, places: Ints, keys: Ints) -> Ints:
    """Where some places of an earlier reading are now."""
    if keys is old_keys or np.array_equal(keys, old_keys):
        return places
    return matching(keys, old_keys.take(places, 0))


def whole(keys: Ints, places: Ints) -> Ints:
    """With the other pieces of the same outermost instances."""
    return matching(keys[:, :2], keys[places, :2])


def codes_of(keys: Ints) -> Ints:
    """The outermost instances that these pieces belong to, as a removal list has them."""
    return distinct_values(encoded(keys[:, ID], keys[:, OCCURRENCE])[keys[:, ID] != NO_ID])


def _hashes(keys: Ints, depth: int) -> Ints:
    """Exact for keys with no path. Otherwise two of a million agree once in 30 million scenes."""
    hashes = encoded(keys[:, ID], keys[:, OCCURRENCE]).view(np.uint64)
    for column in range(2, depth):
        hashes = (hashes ^ hashes >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
        hashes += keys[:, column].astype(np.uint64) if column < keys.shape[1] else np.uint64(NO_ID)
    return hashes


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
