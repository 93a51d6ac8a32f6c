"""The list in which release 0.1 stored removed instances, by id alone. See docs/formats.md.

In memory the list is sorted, distinct int64 codes: an id in the high half and an occurrence in the
low half.
"""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...blender import compat, mesh_arrays
from ...blender.nodes.groups import ROLE, VERSION, NodeGroupRole
from ...core.arrays import Ints, expand_runs
from ...core.errors import TussockError
from . import repeated_ids
from .ids import decoded, encoded

FORMAT_VERSION = 1
# The modifier's node group, its input, and the attributes of the list's mesh.
GROUP = NodeGroupRole("removal", 1)
LIST_INPUT = "List"
LISTED_ID, IS_REMOVED = "instance_id", "removed"
EMPTY: Ints = np.empty(0, np.int64)

LIST_ROLE = "removal list"
_COUNT = "count"


def storage_object_of(modifier: Any) -> Any:
    """Returns the object that stores a removal modifier's list, or None."""
    storage = compat.modifier_input(modifier, LIST_INPUT)
    is_list = storage and storage.type == "MESH" and storage.data.get(ROLE) == LIST_ROLE
    return storage if is_list else None


def count(modifier: Any) -> int:
    """Returns how many instances are removed. Reads no array."""
    storage = storage_object_of(modifier)
    return int(storage.data.get(_COUNT, 0)) if storage else 0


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


def new_storage_object(name: str, codes: Ints) -> Any:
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
    mesh[ROLE], mesh[VERSION] = LIST_ROLE, FORMAT_VERSION
    mesh[_COUNT] = len(codes)
    storage = bpy.data.objects.new(name, mesh)
    storage.hide_viewport = storage.hide_render = True
    return storage
