"""Meshes in the index: known by their bounds at first, and read when a query needs them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import bpy
import numpy as np

from ..blender import compat, lookup, mesh_arrays, progress
from ..blender.mesh_arrays import AttributeValues, Faces
from ..core.arrays import Bools, Floats, Ints
from ..core.errors import TussockError
from ..spatial import affine, boxes
from ..spatial.mesh import TriangleMesh
from ..spatial.octree.index_file import fingerprint
from ..spatial.octree.topology import Layout
from ..spatial.wires import Wire

# Their surface is a generated mesh, which Blender lists as an instance of the object itself.
CONVERTED_TYPES = frozenset({"CURVE", "FONT", "SURFACE", "META"})
SURFACE_TYPES = CONVERTED_TYPES | {"MESH"}

# Meshes of equal content share one tree, across objects and across readings.
_by_fingerprint: WeakValueDictionary[bytes, TriangleMesh] = WeakValueDictionary()

_SLOW_TO_INDEX = 2_000_000


class MeshSource:
    """One evaluated mesh, which can be found again through any object in `users`."""

    def __init__(self, mesh: Any) -> None:
        self.users: set[int] = set()
        self.bounds = boxes.around(mesh_arrays.positions(mesh))
        self.has_faces = len(mesh.polygons) > 0
        # In triangles, or in vertices where there are none.
        self.size = len(mesh.loops) - 2 * len(mesh.polygons) or len(mesh.vertices)
        self.loaded: TriangleMesh | None = None
        self._layers: dict[str, AttributeValues | None] = {}
        # Set on the pose of an arching plant.
        self.read_at_rest: Callable[[], MeshSource] | None = None

    @property
    def at_rest(self) -> MeshSource:
        return self.read_at_rest() if self.read_at_rest else self

    @cached_property
    def positions(self) -> Floats:
        with self._open() as mesh:
            return mesh_arrays.positions(mesh)

    @cached_property
    def faces(self) -> Faces:
        with self._open() as mesh:
            return mesh_arrays.faces(mesh)

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self.positions, self.faces.vertices)

    @cached_property
    def wire(self) -> Wire:
        """The mesh's edges as lines, or its vertices if it has no edges."""
        edges = self.edges
        if not len(edges):
            edges = np.arange(self.positions.shape[1]).repeat(2).reshape(-1, 2)
        return Wire(self.positions.T[edges])

    @property
    def own_nbytes(self) -> int:
        """The bytes that a loaded mesh holds, without the triangles that meshes may share."""
        arrays = [*self.faces[1:], *(layer.values for layer in self._layers.values() if layer)]
        return sum(array.nbytes for array in arrays if array is not None)

    def triangle_mesh(self, layout: Layout | None = None) -> TriangleMesh:
        if self.loaded is None:
            fresh = TriangleMesh(self.positions, self.faces.vertices)
            self.loaded = _by_fingerprint.setdefault(self.fingerprint, fresh)
            self.positions = self.loaded.positions
            self.faces = self.faces._replace(vertices=self.loaded.triangles)
            if len(self.loaded.triangles) > _SLOW_TO_INDEX:
                with progress.on_cursor(patience=0) as report:
                    report(0.5)
                    self.loaded.build(layout)
        return self.loaded

    def prepare_further(self) -> bool:
        """Does the next part of reading the mesh and building its tree. False if all is done."""
        if "faces" not in vars(self):
            return self.faces is not None
        if self.loaded is None:
            return self.triangle_mesh() is not None
        return self.loaded.build_further()

    def evaluated_user(self) -> Any:
        user = next(filter(None, map(lookup.objects.one, self.users)), None)
        return user and user.evaluated_get(bpy.context.evaluated_depsgraph_get())

    def layer(self, name: str, default: str) -> AttributeValues | None:
        """Reads an attribute. With no name, `default` chooses: "UV", "ACTIVE_UV" or "COLOR"."""
        name = name or self._default_names.get(default, "")
        if name not in self._layers:
            self._layers[name] = self._read_layer(name)
        return self._layers[name]

    def interpolate(self, layer: AttributeValues, triangles: Ints, weights: Floats) -> Floats:
        """Returns (width, n) values at points given by triangles (n,) and corner weights (3, n)."""
        if layer.domain == "FACE":
            return layer.values.take(self.faces.polygons.take(triangles), 0).T.astype(np.float64)
        table = self.faces.corners if layer.domain == "CORNER" else self.faces.vertices
        values: Floats = np.einsum(
            "nkw,kn->wn", layer.values.take(table.take(triangles, 0), 0), weights
        )
        return values

    def slots_of(self, triangles: Ints, slot_count: int) -> Ints:
        if self.faces.materials is None:
            return np.zeros(len(triangles), np.int32)
        slots = self.faces.materials.take(self.faces.polygons.take(triangles))
        return slots.clip(0, max(slot_count - 1, 0))

    @cached_property
    def edges(self) -> Ints:
        with self._open() as mesh:
            return mesh_arrays.edges(mesh)

    @cached_property
    def _default_names(self) -> dict[str, str]:
        with self._open() as mesh:
            return mesh_arrays.default_names(mesh)

    def _read_layer(self, name: str) -> AttributeValues | None:
        with self._open() as mesh:
            group = self.evaluated_user().vertex_groups.find(name)
            found = mesh_arrays.layer(mesh, name)
            return mesh_arrays.weights(mesh, group) if found is None and group >= 0 else found

    @contextmanager
    def _open(self) -> Iterator[Any]:
        user = self.evaluated_user()
        if user is None:
            raise TussockError("An object was deleted during a pick. Do not edit in `include`.")
        with mesh_of(user) as mesh:
            yield mesh


class CopiedMesh(MeshSource):
    """A mesh that no object holds, such as one made by nodes. It is read whole, at once."""

    def __init__(self, mesh: Any) -> None:
        super().__init__(mesh)
        self.positions = mesh_arrays.positions(mesh)
        self.edges = mesh_arrays.edges(mesh)
        if self.has_faces:
            self.faces = mesh_arrays.faces(mesh)
            self._default_names = mesh_arrays.default_names(mesh)
            names = [name for name in mesh.attributes.keys() if not name.startswith(".")]  # noqa: SIM118
            self._layers = {name: mesh_arrays.layer(mesh, name) for name in names}

    def reshape(self, positions: Floats, is_face_kept: Bools) -> None:
        """Moves the vertices and drops some faces. No query may have used the mesh yet."""
        self.positions, self.bounds = positions, boxes.around(positions)
        if self.has_faces:
            kept = is_face_kept.take(self.faces.polygons)
            vertices, corners, polygons = (each[kept] for each in self.faces[:3])
            self.faces = Faces(vertices, corners, polygons, self.faces.materials)
            self.size, self.has_faces = len(polygons), bool(len(polygons))

    def piece(self, first_face: int, end_face: int, matrix: Floats) -> CopiedMesh:
        """Returns some faces as a mesh of their own, moved by `matrix`. They share no vertex."""
        kept = (self.faces.polygons >= first_face) & (self.faces.polygons < end_face)
        vertices, corners, polygons = (each[kept] for each in self.faces[:3])
        spans = {
            "POINT": slice(vertices.min(), vertices.max() + 1),
            "FACE": slice(first_face, None),
        }
        first, found, slots = spans["POINT"].start, copy.copy(self), self.faces.materials
        moved = affine.transform_points(matrix, self.positions.T[spans["POINT"]])
        found.positions = np.ascontiguousarray(moved.T, np.float32)
        found.bounds, found.size = boxes.around(found.positions), len(polygons)
        edges = self.edges - first
        found.edges = edges[((edges >= 0) & (edges < len(moved))).all(axis=1)]
        slots = None if slots is None else slots[first_face:]
        found.faces = Faces(vertices - first, corners, polygons - first_face, slots)
        found._layers = {
            name: each and each._replace(values=each.values[spans.get(each.domain, slice(None))])
            for name, each in self._layers.items()
        }
        return found

    def _read_layer(self, name: str) -> AttributeValues | None:
        return None


@contextmanager
def mesh_of(evaluated: Any) -> Iterator[Any]:
    """Yields an evaluated object's mesh, or None. In Edit Mode, `data` holds no arrays."""
    if evaluated.type == "MESH" and not evaluated.data.is_editmode:
        yield evaluated.data
        return
    # `to_mesh` frees the mesh that a script got from an earlier call, so it is the last resort.
    is_converted = compat.HAS_GEOMETRY_SETS and evaluated.type != "MESH"
    geometry = evaluated.evaluated_geometry() if is_converted else None
    if geometry is not None and geometry.mesh is not None:
        yield geometry.mesh
        return
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def originals_of(shape: CopiedMesh, objects: list[Any]) -> tuple[list[Any], list[Any]]:
    """Returns the objects with the same vertices, and those with only the same edges, by name.

    Nodes leave no link from a copy to its original, and may move its vertices.
    """
    same, alike, depsgraph = [], [], bpy.context.evaluated_depsgraph_get()
    surfaces = (each for each in objects if each.type in SURFACE_TYPES)
    for obj in sorted(surfaces, key=lambda obj: obj.name_full):
        with mesh_of(obj.evaluated_get(depsgraph)) as mesh:
            if mesh is None or len(mesh.vertices) != shape.positions.shape[1]:
                continue
            if np.array_equal(mesh_arrays.positions(mesh), shape.positions):
                same.append(obj)
            elif np.array_equal(mesh_arrays.edges(mesh), shape.edges):
                alike.append(obj)
    return same, alike
