"""The stored list of a scatter's edits. docs/formats.md describes the format.

In memory the list is a structured array with a row for each edited or placed plant. All of its
vectors and matrices are in the scatter's own space.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ...blender import compat, mesh_arrays
from ...blender.nodes.groups import ROLE, VERSION, NodeGroupRole
from ...core.errors import TussockError

Rows = np.ndarray

FORMAT_VERSION = 1
GROUP = NodeGroupRole("edits", 1)
LIST_ROLE, AREA_ROLE, MASK_ROLE = "edit list", "clear area", "clear mask"

# The modifier's inputs. The last three are numbered from 1, as in "Object 1".
LIST, AREAS, SHOW_REMOVED, REPORT = "List", "Areas", "Show Removed", "Report"
OBJECT, COLLECTION, GROUND = "Object", "Collection", "Ground"

# On each instance: its row's number, counted from 1, and how many times it was ungrouped.
EDIT, LEVEL = "tussock_edit", "tussock_level"
# On each point of a report.
IS_LOST, IS_FLOATING, FINAL = "is_lost", "to_is_floating", "final"

# Values of a footing's `ground`. Higher numbers are the modifier's Ground inputs.
WITH_PLANT, NO_GROUND, OWN_MESH = -1, 0, 1
# Values of `detail`: where the row's plant is expected.
EVERYWHERE, IN_RENDERS, IN_VIEWPORT = 0, 1, 2

# A plant's `bulk` tells species apart: it sums the sides of its meshes' bounds, with these weights.
BULK_WEIGHTS = (1.0, 1.3, 1.7)

_VECTOR, _MATRIX = ("f4", (3,)), ("f4", (4, 4))
FOOTING = np.dtype(
    [("ground", "i4"), ("vertex_count", "i4")]
    + [(name, *_VECTOR) for name in ("corners", "vertices", "weights", "point", "axis")]
    + [(name, *_VECTOR) for name in ("anchor", "anchor_axis", "rotation")]
)
ROW = np.dtype(
    [(name, "i4") for name in ("plant_id", "occurrence", "namesakes", "twin", "twins", "detail")]
    + [(name, "i4") for name in ("source", "first_source", "species", "order")]
    + [(name, "i4") for name in ("ungroups", "depth")]
    + [(name, "?") for name in ("is_placed", "is_removed", "is_moved", "is_wrapped")]
    + [(name, "f4") for name in ("tolerance", "reach", "bulk")]
    + [("base", *_MATRIX), ("matrix", *_MATRIX)]
    + [("from", FOOTING), ("to", FOOTING)]
)
EMPTY: Rows = np.zeros(0, ROW)
KINDS = ("removed", "changed", "placed", "ungrouped")

_DATA_TYPES = {
    np.dtype("?"): "BOOLEAN",
    np.dtype("i4"): "INT",
    np.dtype("f4"): "FLOAT",
    np.dtype(_VECTOR): "FLOAT_VECTOR",
    np.dtype(_MATRIX): "FLOAT4X4",
}


def _columns(rows: Rows, prefix: str = "") -> Iterator[tuple[str, str, np.ndarray]]:
    """Yields each attribute's name and data type, and a view of its values in Blender's order."""
    for name in rows.dtype.names or ():
        if rows.dtype[name].names:
            yield from _columns(rows[name], f"{name}_")
        else:
            values = rows[name].transpose(0, 2, 1) if rows[name].ndim == 3 else rows[name]
            yield prefix + name, _DATA_TYPES[rows.dtype[name]], values


ATTRIBUTES = {name: data_type for name, data_type, _ in _columns(EMPTY)}


def storage_object_of(modifier: Any) -> Any:
    storage = compat.modifier_input(modifier, LIST)
    is_list = storage and storage.type == "MESH" and storage.data.get(ROLE) == LIST_ROLE
    return storage if is_list else None


def is_newer(modifier: Any) -> bool:
    storage = storage_object_of(modifier)
    is_list_newer = storage and storage.data.get(VERSION, 0) > FORMAT_VERSION
    return bool(is_list_newer or GROUP.is_newer(modifier.node_group))


def read(obj: Any, *names: str) -> Rows:
    """Returns a copy of an object's rows. Given `names`, only those fields are read."""
    modifier = GROUP.modifier_of(obj)
    if modifier and is_newer(modifier):
        raise TussockError(f'"{obj.name}" was edited by a newer Tussock. Update Tussock.')
    storage = modifier and storage_object_of(modifier)
    count = len(storage.data.vertices) if storage else 0
    rows = np.zeros(count, [(name, ROW[name]) for name in names] if names else ROW)
    for name, data_type, values in _columns(rows):
        attribute = count and storage.data.attributes.get(name)
        if attribute and (attribute.data_type, attribute.domain) == (data_type, "POINT"):
            values[:] = mesh_arrays.values(attribute).reshape(values.shape)
    return rows


def new_storage_object(name: str, rows: Rows) -> Any:
    """Copies of a scatter share the object, so it is always replaced and never edited."""
    mesh: Any = bpy.data.meshes.new(name)
    mesh.vertices.add(len(rows))
    for column, data_type, values in _columns(rows):
        # A missing attribute reads as zeros, so a list of removals takes less room.
        if values.any():
            mesh_arrays.set_values(mesh.attributes.new(column, data_type, "POINT"), values)
    mesh[ROLE], mesh[VERSION] = LIST_ROLE, FORMAT_VERSION
    is_there, is_placed = ~rows["is_removed"] & (rows["ungroups"] == 0), rows["is_placed"]
    kinds = rows["is_removed"], is_there & ~is_placed, is_there & is_placed, rows["ungroups"]
    for kind, flags in zip(KINDS, kinds, strict=True):
        mesh[kind] = int(np.count_nonzero(flags))
    storage = bpy.data.objects.new(name, mesh)
    storage.hide_viewport = storage.hide_render = True
    return storage


def summary(modifier: Any) -> dict[str, int]:
    """Returns how many plants there are of each of `KINDS`. Reads no array."""
    storage = storage_object_of(modifier)
    return {kind: int(storage.data.get(kind, 0)) if storage else 0 for kind in KINDS}


def input_count(group: Any, kind: str) -> int:
    """Returns how many numbered inputs of a kind the group has."""
    sockets = (each for each in group.interface.items_tree if each.item_type == "SOCKET")
    return sum(each.name.startswith(f"{kind} ") for each in sockets)


def numbered_inputs(modifier: Any, kind: str) -> list[Any]:
    count = input_count(modifier.node_group, kind)
    return [compat.modifier_input(modifier, f"{kind} {number + 1}") for number in range(count)]


def sources(modifier: Any) -> dict[int, Any]:
    """Returns the objects and collections to place, by the numbers in the rows' `source`."""
    return {
        sign * number: source
        for sign, kind in ((1, OBJECT), (-1, COLLECTION))
        for number, source in enumerate(numbered_inputs(modifier, kind), 1)
        if source
    }
