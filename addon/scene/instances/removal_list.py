"""The stored list of a scatter's removed instances. docs/formats.md describes the format.

In memory the list is sorted, distinct int64 codes: an id in the high half and an occurrence in the
low half.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ...blender import compat, mesh_arrays
from ...blender.nodes.groups import ROLE, VERSION, NodeGroupRole
from ...blender.temporary import TemporaryEdits
from ...core.arrays import Ints, expand_runs
from ...core.errors import TussockError
from . import repeated_ids
from .contents import ID, NO_ID, OCCURRENCE, Reading
from .ids import decoded, encoded

FORMAT_VERSION = 1
# The modifier's node group, its input, and the attributes of the list's mesh.
GROUP = NodeGroupRole("removal", 1)
LIST_INPUT = "List"
LISTED_ID, IS_REMOVED = "instance_id", "removed"
EMPTY: Ints = np.empty(0, np.int64)

_ROLE = "removal list"
_COUNT, _HAS_STABLE_IDS = "count", "has_stable_ids"


def storage_object_of(modifier: Any) -> Any:
    """Returns the object that stores a removal modifier's list, or None."""
    storage = compat.modifier_input(modifier, LIST_INPUT)
    return storage if storage and is_storage_object(storage) else None


def is_storage_object(obj: Any) -> bool:
    """Returns whether an object stores a removal list.

    Appending a scatter links its storage object to the scene, where the object must be ignored.
    """
    return bool(obj.type == "MESH" and obj.data.get(ROLE) == _ROLE)


def summary(modifier: Any) -> tuple[int, bool]:
    """Returns how many instances are removed and whether their ids looked stable.

    Reads no array.
    """
    storage = storage_object_of(modifier)
    if storage is None:
        return 0, True
    return int(storage.data.get(_COUNT, 0)), bool(storage.data.get(_HAS_STABLE_IDS, True))


def read(modifier: Any) -> Ints:
    storage = storage_object_of(modifier)
    if storage is None:
        return EMPTY
    if storage.data.get(VERSION, 0) > FORMAT_VERSION or GROUP.is_newer(modifier.node_group):
        raise TussockError(
            f'"{modifier.id_data.name}" had instances removed by a newer Tussock. Update Tussock.'
        )
    ids, flags = (storage.data.attributes.get(name) for name in (LISTED_ID, IS_REMOVED))
    if not ids or not flags or (ids.data_type, flags.data_type) != ("INT", "BOOLEAN"):
        return EMPTY
    listed = mesh_arrays.read(ids.data, "value", 1, np.int32)[:, 0]
    is_removed = mesh_arrays.read(flags.data, "value", 1, np.bool_)[:, 0]
    return np.unique(encoded(listed, repeated_ids.occurrences(listed))[is_removed])


def new_storage_object(name: str, codes: Ints, has_stable_ids: bool) -> Any:
    """Creates a storage object that is in no scene.

    Copies of a scatter share the object, so it is always replaced and never edited.
    """
    ids, occurrences = decoded(codes)
    lasts = np.flatnonzero(np.append(ids[1:] != ids[:-1], True))
    lengths = occurrences.take(lasts) + 1
    listed = ids.take(lasts).repeat(lengths)
    is_removed = np.isin(encoded(listed, expand_runs(np.zeros_like(lengths), lengths)), codes)
    mesh: Any = bpy.data.meshes.new(name)
    mesh.vertices.add(len(listed))
    mesh_arrays.write(mesh.attributes.new(LISTED_ID, "INT", "POINT").data, "value", listed, np.intc)
    mesh.attributes.new(IS_REMOVED, "BOOLEAN", "POINT").data.foreach_set("value", is_removed)
    mesh[ROLE], mesh[VERSION] = _ROLE, FORMAT_VERSION
    mesh[_COUNT], mesh[_HAS_STABLE_IDS] = len(codes), has_stable_ids
    storage = bpy.data.objects.new(name, mesh)
    storage.hide_viewport = storage.hide_render = True
    return storage


def drop_if_unused(storage: Any) -> None:
    if storage is not None and not storage.users and not storage.library:
        mesh = storage.data
        bpy.data.objects.remove(storage)
        if not mesh.users:
            bpy.data.meshes.remove(mesh)


def stop_showing(changes: TemporaryEdits, objects: Iterable[Any]) -> None:
    """Suspends Show Removed, which turns the modifier off in the viewport, during an export."""
    for modifier in filter(None, map(GROUP.modifier_of, objects)):
        changes.set(modifier, "show_viewport", modifier.show_render)


def with_gaps_kept(obj: Any, reading: Reading) -> Reading:
    """Counts removed instances in the occurrences, so that the rest keep their identities."""
    keys = reading.contents.keys
    if not len(keys) or (len(keys) == 1 and keys[0, ID] == NO_ID):
        return reading
    modifier = GROUP.modifier_of(obj)
    if modifier is None or not modifier.show_viewport:
        return reading
    try:
        codes = read(modifier)
    except TussockError:
        return reading
    ids, occurrences = decoded(codes)
    # A gap moves up each survivor that has at least this many survivors before it.
    gaps = encoded(ids, occurrences - repeated_ids.occurrences(ids))
    rows = np.flatnonzero(np.isin(keys[:, ID], ids))
    if not len(rows):
        return reading
    keys, own = keys.copy(), keys[rows, ID]
    ends = gaps.searchsorted(encoded(own, keys[rows, OCCURRENCE]), "right")
    keys[rows, OCCURRENCE] += (ends - ids.searchsorted(own)).astype(np.int32)
    return reading._replace(contents=reading.contents._replace(keys=keys))
