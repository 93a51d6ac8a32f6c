"""Reads what a shape is fitted to, once for each mesh however many colliders share it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..blender import mesh_arrays
from ..core.arrays import Floats, Ints
from ..scene.meshes import MeshSource, mesh_of
from ..spatial import boxes
from .model.level import Geometry

_NO_TRIANGLES = np.empty((0, 3), np.int32)


class Geometries:
    """Each method gives None where there is nothing to fit that kind of shape to."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, str], Geometry | None] = {}

    def of_surface(self, evaluated: Any, kind: str) -> Geometry | None:
        is_shared = evaluated.type == "MESH" and not evaluated.data.is_editmode
        key = (evaluated.data if is_shared else evaluated).as_pointer(), kind
        if key not in self._known:
            with mesh_of(evaluated) as mesh:
                if mesh is None:
                    return None
                has_triangles = kind == "mesh" and len(mesh.polygons)
                triangles = mesh_arrays.faces(mesh).vertices if has_triangles else _NO_TRIANGLES
                self._known[key] = _geometry(mesh_arrays.positions(mesh), triangles, kind)
        return self._known[key]

    def of_instance(self, mesh: MeshSource, kind: str) -> Geometry | None:
        if (mesh, kind) not in self._known:
            triangles = mesh.faces.vertices if kind == "mesh" and mesh.has_faces else _NO_TRIANGLES
            self._known[mesh, kind] = _geometry(mesh.positions, triangles, kind)
        return self._known[mesh, kind]

    def of_empty(self, obj: Any) -> Geometry | None:
        key = obj.empty_display_size, "empty"
        if key not in self._known:
            self._known[key] = Geometry(np.array([-1, -1, -1, 1, 1, 1]) * obj.empty_display_size)
        return self._known[key]


def _geometry(positions: Floats, triangles: Ints, kind: str) -> Geometry | None:
    if not positions.size or np.isnan(positions).any() or (kind == "mesh" and not len(triangles)):
        return None
    bounds = boxes.around(positions)
    return (
        Geometry(bounds, positions.T, triangles) if kind in ("convex", "mesh") else Geometry(bounds)
    )
