"""Writes the table of species, and changes its settings. `nodes/species.py` reads it."""

from __future__ import annotations

import zlib
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender import compat, mesh_arrays
from ...blender.nodes.groups import ROLE, VERSION
from ...core.arrays import Floats, Ints
from ...scene import species_table
from ...scene.instances.edited import drop_if_unused
from ..nodes.species import RIG, ROW, SETTINGS
from ..rig.build import Rig
from ..rig.presets import PRESETS

# On the mesh: the digests of `staleness`, and the artist's choices for species that are gone.
MADE_FROM, MADE_BY, ABSENT = "tussock_made_from", "tussock_made_by", "tussock_absent"

_POINT = RIG | dict.fromkeys(("limb", "level", "parent"), "INT") | {"pivot": "FLOAT_VECTOR"}
_NOWHERE = (1e4, 1e4, 0.0)


class SpeciesRow(NamedTuple):
    """`about` is for Python, and `values` are columns for the nodes. A plant may have no `rig`."""

    about: dict[str, Any]
    values: dict[str, Any]
    materials: tuple[Any, ...] = (None,)
    points: Floats = np.empty((0, 3))
    edges: Ints = np.empty((0, 2), np.int32)
    rig: Rig | None = None


def settings_of(preset: str) -> dict[str, float]:
    return {key: getattr(PRESETS[preset], key) for key in SETTINGS}


def new(name: str, rows: list[SpeciesRow], made_from: str) -> Any:
    """Returns a storage object. Each row is a triangle, and so is each further material."""
    rows = [SpeciesRow({"name": ""}, settings_of("grass")), *rows]
    counts = [len(row.points) for row in rows]
    firsts, total = np.cumsum([0, *counts]), sum(counts)
    edges = np.concatenate([row.edges + first for row, first in zip(rows, firsts, strict=False)])
    faces = [(number, row.materials[0]) for number, row in enumerate(rows)]
    faces += [(number, each) for number, row in enumerate(rows) for each in row.materials[1:]]
    corners = total + np.arange(3 * len(faces)).reshape(-1, 3)
    sides = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2)
    mesh: Any = bpy.data.meshes.new(name)
    mesh.vertices.add(total + corners.size)
    mesh.edges.add(len(edges) + len(sides))
    mesh.loops.add(corners.size)
    mesh.polygons.add(len(faces))
    mesh_arrays.write(mesh.polygons, "loop_start", 3 * np.arange(len(faces)), np.uint32)
    for column, values in (
        ("position", np.concatenate([*(row.points for row in rows), np.zeros((corners.size, 3))])),
        (".corner_vert", corners),
        (".corner_edge", len(edges) + np.arange(len(sides))),
    ):
        mesh_arrays.set_values(mesh.attributes[column], values)
    mesh_arrays.write(mesh.attributes[".edge_verts"].data, "value", np.r_[edges, sides], np.int32)

    for column, data_type in _POINT.items():
        own = [getattr(row.rig, column) for row in rows if row.rig]
        spare = np.zeros((corners.size, 3) if data_type == "FLOAT_VECTOR" else corners.size)
        attribute = mesh.attributes.new(column, data_type, "POINT")
        mesh_arrays.set_values(attribute, np.concatenate([*own, spare]))
    # Nodes that have found their plants must notice a new table.
    common: dict[str, Any] = {
        "revision": zlib.crc32(
            b"".join(row.points.tobytes() + repr(row.values).encode() for row in rows)
        )
        % 65536
        / 997,
        "signature": _NOWHERE,
        "tall": 1.0,
    }
    common |= {"up": (0, 0, 1), "side": (1, 0, 0)}
    full = [
        common | row.values | {"first": first, "count": len(row.points)}
        for row, first in zip(rows, firsts, strict=False)
    ]
    full += [{key: 0 * np.array(each) for key, each in common.items()}] * (len(faces) - len(rows))
    full = [
        each | {"row": face[0], "rows": len(rows)} for each, face in zip(full, faces, strict=True)
    ]
    for column, data_type in (ROW | {"rows": "INT"}).items():
        values = np.array([each.get(column, 0) for each in full])
        mesh_arrays.set_values(mesh.attributes.new(column, data_type, "FACE"), values)
    for _, material in faces:
        mesh.materials.append(material)
    mesh_arrays.write(mesh.polygons, "material_index", np.arange(len(faces)), np.uint32)
    mesh[ROLE], mesh[VERSION] = species_table.TABLE_ROLE, species_table.FORMAT_VERSION
    mesh[species_table.ROWS], mesh[MADE_FROM] = [row.about for row in rows], made_from
    storage = bpy.data.objects.new(name, mesh)
    storage.hide_viewport = storage.hide_render = True
    return storage


def put(modifier: Any, storage: Any) -> None:
    """Gives the modifier a table, or none, and deletes its last one unless that is shared."""
    old = species_table.of_modifier(modifier)
    if old != storage:
        compat.set_modifier_input(modifier, species_table.INPUT, storage)
        drop_if_unused(old)


def own(modifier: Any) -> Any:
    """Returns the mesh of a table that only this modifier uses. Copies of an object share one."""
    storage = species_table.of_modifier(modifier)
    if storage.users > 1 or storage.library:
        storage = storage.copy()
        storage.data = storage.data.copy()
        put(modifier, storage)
    return storage.data


def value(mesh: Any, row: int, column: str) -> Any:
    item = mesh.attributes[column].data[row]
    return np.array(item.vector) if ROW[column] == "FLOAT_VECTOR" else item.value


def set_value(mesh: Any, row: int, column: str, new_value: float) -> None:
    mesh.attributes[column].data[row].value = new_value
    mesh.update_tag()


def read_rig(mesh: Any, row: int) -> tuple[Floats, Ints, Rig]:
    """Returns a species' points (v, 3), edges (e, 2) and rig."""
    first, edges = value(mesh, row, "first"), mesh_arrays.edges(mesh)
    span = slice(first, first + value(mesh, row, "count"))
    columns = {name: mesh_arrays.values(mesh.attributes[name])[span] for name in _POINT}
    rig = Rig(**{name: each if each.shape[1] > 1 else each[:, 0] for name, each in columns.items()})
    is_own = (edges[:, 0] >= span.start) & (edges[:, 0] < span.stop)
    return mesh_arrays.positions(mesh).T[span], edges[is_own] - first, rig
