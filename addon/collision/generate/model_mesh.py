"""The mesh to be fitted, in the frame of the object that gets the parts.

That frame turns with the object but is not scaled, so that shapes fitted in it have no shear.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...blender import mesh_arrays
from ...blender.temporary import TemporaryEdits
from ...core.arrays import Floats, Ints, grouped
from ...core.errors import TussockError
from ...scene.foliage_marks import is_foliage
from ...scene.meshes import mesh_of
from ...spatial import affine, islands, rotations

# As a share of the mesh's size. Importers split vertices at every seam.
_SAME_POINT = 1e-6
_FARTHEST = 1e9


@dataclass(eq=False)
class ModelMesh:
    """(v, 3) points and (t, 3) triangles."""

    points: Floats
    triangles: Ints

    @cached_property
    def size(self) -> float:
        return float(np.linalg.norm(np.ptp(self.points, axis=0)))

    @cached_property
    def areas(self) -> Floats:
        a, b, c = self.points[self.triangles].transpose(1, 0, 2)
        return np.asarray(np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)

    @cached_property
    def volume(self) -> float:
        """Negative if the faces look inwards. It means little for an open mesh."""
        corners = (self.points - self.points.mean(axis=0))[self.triangles]
        return float(np.linalg.det(corners).sum() / 6)

    @cached_property
    def tree(self) -> Any:
        return BVHTree.FromPolygons(
            self.points.tolist(), self.triangles.tolist(), all_triangles=True
        )

    @cached_property
    def welded(self) -> ModelMesh:
        cells = ((self.points - self.points.min(axis=0)) / (self.size * _SAME_POINT or 1)).round()
        codes = cells.astype(np.int64) @ np.array([2**42, 2**21, 1], np.int64)
        _, firsts, numbers = np.unique(codes, return_index=True, return_inverse=True)
        triangles = numbers[self.triangles]
        is_whole = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
        return ModelMesh(self.points[firsts], triangles[is_whole])

    @cached_property
    def faces_at_edges(self) -> Ints:
        """Counts the triangles that share the edge behind each corner, as (t, 3)."""
        ends = np.sort([self.triangles, np.roll(self.triangles, 1, axis=1)], axis=0).astype(
            np.int64
        )
        _, edges, counts = np.unique((ends[0] << 32 | ends[1]).ravel(), False, True, True)
        return counts[edges].reshape(-1, 3)

    @cached_property
    def capped(self) -> ModelMesh:
        """The mesh with its holes filled, such as a rock's missing underside.

        A mesh whose faces look inwards is a tunnel or a room, and keeps its openings.
        """
        mesh = self.welded
        if not (is_open := mesh.faces_at_edges == 1).any():
            return mesh
        # A cap runs along each open edge the other way, and meets in the middle of its hole.
        starts, ends = mesh.triangles[is_open], np.roll(mesh.triangles, 1, axis=1)[is_open]
        holes = islands.labels(len(mesh.points), np.c_[starts, ends])[starts]
        holes = np.unique(holes, return_inverse=True)[1]
        middles = np.column_stack([np.bincount(holes, each) for each in mesh.points[starts].T])
        points = np.concatenate([mesh.points, middles / np.bincount(holes)[:, None]])
        caps = np.c_[starts, ends, holes + len(mesh.points)]
        filled = ModelMesh(points, np.concatenate([mesh.triangles, caps]))
        return filled if filled.volume > 0 else mesh

    def only(self, triangles: Ints) -> ModelMesh:
        used, corners = np.unique(self.triangles[triangles], return_inverse=True)
        return ModelMesh(self.points[used], corners.reshape(-1, 3))

    @cached_property
    def island_of_triangles(self) -> Ints:
        return islands.labels(len(self.points), self.triangles)[self.triangles[:, 0]]

    def islands(self) -> list[ModelMesh]:
        return [self.only(indices) for _, indices in grouped(self.island_of_triangles)]

    def samples(self, count: int) -> tuple[Floats, Ints]:
        """Returns points spread evenly over the surface, always the same, and their triangles."""
        ends = self.areas.cumsum()
        if not len(ends) or not ends[-1]:
            return self.points[:0], np.empty(0, np.intp)
        steps = np.arange(count)
        triangles = ends.searchsorted((steps + 0.5) / count * ends[-1])
        # The plastic number's powers fill a square evenly, and half of it folds onto a triangle.
        shares = (steps[:, None] + 0.5) * (0.7548776662, 0.5698402910) % 1
        shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)
        a, b, c = self.points[self.triangles[triangles]].transpose(1, 0, 2)
        return a + (b - a) * shares[:, :1] + (c - a) * shares[:, 1:], triangles


def joined(meshes: Sequence[ModelMesh]) -> ModelMesh:
    firsts = np.cumsum([0, *(len(each.points) for each in meshes)])
    triangles = [each.triangles + first for each, first in zip(meshes, firsts, strict=False)]
    return ModelMesh(np.concatenate([each.points for each in meshes]), np.concatenate(triangles))


def frame_of(obj: Any) -> tuple[Floats, Floats]:
    """Splits an object's world matrix into a rigid frame and the stretch inside it, both (4, 4)."""
    matrix, frame = np.array(obj.matrix_world, np.float64), np.eye(4)
    if not (np.abs(matrix) < _FARTHEST).all() or np.linalg.matrix_rank(matrix[:3, :3]) < 3:
        raise TussockError(
            f'"{obj.name}" has a scale of zero, or a broken transform. Mend that first.'
        )
    frame[:3, :3], frame[:3, 3] = rotations.nearest(matrix[None, :3, :3])[0], matrix[:3, 3]
    return frame, np.linalg.inv(frame) @ matrix


@contextmanager
def at_rest(objects: Sequence[Any]) -> Iterator[None]:
    """Has Blender evaluate the objects with no foliage, even if they are hidden or in no scene."""
    context: Any = bpy.context
    with TemporaryEdits() as changes:
        context.view_layer.update()
        hidden = [obj for obj in dict.fromkeys(objects) if not obj.visible_get()]
        own = context.scene.collection.objects
        changes.reveal(hidden)
        for obj in set(hidden).difference(own if hidden else ()):
            own.link(obj)
            changes.callback(own.unlink, obj)
        for modifier in (each for obj in objects for each in obj.modifiers if is_foliage(each)):
            changes.set(modifier, "show_viewport", False)
        context.view_layer.update()
        yield
    context.view_layer.update()


def read(members: Sequence[Any], frame: Floats, faces: Ints | None = None) -> ModelMesh:
    """Reads objects that are `at_rest`. `faces` chooses among one object's unmodified faces."""
    depsgraph, found = bpy.context.evaluated_depsgraph_get(), []
    for obj in members:
        to_frame = np.linalg.inv(frame) @ np.array(obj.matrix_world)
        with mesh_of(obj.evaluated_get(depsgraph)) as evaluated, TemporaryEdits() as changes:
            # In Edit Mode, only a copy of the mesh has its arrays.
            mesh = evaluated if faces is None else changes.own(obj.data.copy())
            if mesh is None or not len(mesh.vertices):
                continue
            points = affine.transform_points(to_frame, mesh_arrays.positions(mesh).T.astype(float))
            listed = mesh_arrays.faces(mesh) if len(mesh.polygons) else None
        whole = ModelMesh(points, listed.vertices if listed else np.empty((0, 3), np.int32))
        if listed and faces is not None:
            whole = whole.only(np.flatnonzero(np.isin(listed.polygons, faces)))
        found.append(whole)
    names = members[0].name if members else ""
    if not found:
        raise TussockError(
            f'"{names}" has no vertices to fit. For a scatter, pick one of its plants.'
        )
    mesh = joined(found)
    if not (np.abs(mesh.points) < _FARTHEST).all():
        raise TussockError(f'"{names}" has a broken or enormous vertex. Delete that first.')
    return mesh
