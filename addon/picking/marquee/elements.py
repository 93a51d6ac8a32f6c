"""Finds the vertices, edges and faces that an outline takes in Edit Mode."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...blender import lookup
from ...core import arguments
from ...core.arrays import Bools, Floats, Ints
from ...core.errors import TussockError
from ...spatial import affine
from ...spatial.projection import Projection
from ...spatial.selection import overlap
from ...spatial.selection.frustum import Frustum
from ...spatial.selection.polygon import Polygon
from ..query import QueryOptions
from ..view import View
from . import edit_mesh
from .edit_mesh import EDGE, FACE, VERTEX, EditMesh
from .occlusion import Occlusion
from .search import Judging

# A face whose normal is nearer than this to square with the line of sight is seen edge on.
_EDGE_ON = 1e-5
_EDGES_AT_ONCE = 65_536
# Along a silhouette, the GPU gives a few pixels to the face behind. Rays check any fewer than this.
_SURE_PIXELS = 64


class Elements(NamedTuple):
    """Indices into one mesh in Edit Mode. Each kind is judged by itself."""

    object: Any
    vertices: Ints
    edges: Ints
    faces: Ints


class ElementMarquee:
    """The meshes are read once, for any number of outlines. It holds no Blender reference."""

    def __init__(
        self,
        view: View,
        options: QueryOptions,
        judging: Judging,
        method: str,
        skip_back_faces: bool,
    ) -> None:
        self.view, self.judging = view, judging.checked()
        self._skips_back = arguments.flag(skip_back_faces, "skip_back_faces")
        objects = edit_mesh.edited_objects()
        if not objects:
            raise TussockError("No mesh is in Edit Mode. Enter it first.")
        objects = Occlusion.shown(objects, view)
        self.edit_meshes = [edit_mesh.read(obj) for obj in objects]
        self._shapes = [_Shape(edited, view.projection) for edited in self.edit_meshes]
        self._occlusion = None
        if self.judging.visible_only:
            self._occlusion = Occlusion(view, options, method, self.edit_meshes, objects)

    def find(self, polygon: Polygon, kind: int) -> list[Bools]:
        """For each cage, which elements of one kind are taken."""
        if polygon.is_empty:
            return [np.zeros_like(edited.shown[kind]) for edited in self.edit_meshes]
        frustum = Frustum.behind(polygon, self.view.projection, self.view.clip_planes)
        found = []
        for shape in self._shapes:
            taken = shape.by_rule(frustum, kind, self.judging.rule) & shape.edited.shown[kind]
            if self._skips_back:
                taken &= shape.facing[kind]
            if self._occlusion and taken.any():
                taken &= shape.visible(frustum, kind, taken, self._occlusion, self.judging)
            found.append(taken)
        return found

    def elements(self, polygon: Polygon) -> list[Elements]:
        by_kind = [self.find(polygon, kind) for kind in (VERTEX, EDGE, FACE)]
        found = [
            Elements(lookup.objects.one(edited.uid), *map(np.flatnonzero, taken))
            for edited, *taken in zip(self.edit_meshes, *by_kind, strict=True)
        ]
        return sorted(found, key=lambda each: each.object.name_full)

    def corners(self, place: int, kind: int, taken: Bools) -> Floats:
        """Those of one cage in the world, as (n, 1, 3) points, (n, 2, 3) lines or triangles."""
        shape = self._shapes[place]
        if kind == FACE:
            vertices = shape.triangles[taken[shape.polygons]]
        else:
            vertices = shape.edited.edges[taken] if kind == EDGE else np.flatnonzero(taken)[:, None]
        corners: Floats = shape.points.T[vertices]
        return corners


class _Shape:
    """One cage in the world, as one view sees it."""

    def __init__(self, edited: EditMesh, view: Projection) -> None:
        self.edited, self._view = edited, view
        self.points = affine.transform_points(edited.matrix, edited.mesh.positions.T).T.copy()
        self.triangles: Ints = np.empty((0, 3), np.int32)
        self.polygons: Ints = np.empty(0, np.int32)
        if edited.mesh.has_faces:
            self.triangles, self.polygons = edited.mesh.faces.vertices, edited.mesh.faces.polygons

    def by_rule(self, frustum: Frustum, kind: int, rule: str) -> Bools:
        if kind != VERTEX and rule in {"center", "origin"}:
            return frustum.contains(frustum.measure(self._centres(kind)))
        if kind == VERTEX:
            return frustum.contains(frustum.measure(self.points))
        triangles = self.triangles if kind == FACE else self.edited.edges[:, [0, 1, 1]]
        holds = overlap.judge_each(frustum, self.points, triangles, rule == "enclose")
        if kind == EDGE:
            return holds
        if rule == "enclose":
            return ~self._flagged(FACE, self.polygons[~holds])
        return self._flagged(FACE, self.polygons[holds])

    @cached_property
    def facing(self) -> tuple[Bools, Bools, Bools]:
        """By kind: whether each is part of a face that looks this way, or of no face at all."""
        edited, view = self.edited, self._view
        a, b, c = self.points.T[self.triangles.T]
        areas = np.cross(b - a, c - a) * affine.handedness(edited.matrix.astype(np.float64))
        count = len(edited.shown[FACE])
        normals = np.array([np.bincount(self.polygons, axis, count) for axis in areas.T])
        towards = view.to_world[:3, 2:3]
        if view.is_perspective:
            towards = view.to_world[:3, 3:] - self._centres(FACE)
        sizes = np.linalg.norm(normals, axis=0) * np.linalg.norm(towards, axis=0)
        faces = (normals * towards).sum(axis=0) > _EDGE_ON * sizes
        lengths = np.diff(edited.face_starts)
        in_front, in_any = faces.repeat(lengths), edited.shown[FACE].repeat(lengths)
        vertices, edges = (
            self._flagged(kind, used[in_front]) | ~self._flagged(kind, used[in_any])
            for kind, used in ((VERTEX, edited.corner_vertices), (EDGE, edited.corner_edges))
        )
        return vertices, edges, faces

    def visible(
        self, frustum: Frustum, kind: int, taken: Bools, occlusion: Occlusion, judging: Judging
    ) -> Bools:
        """Whether some of each shows inside the outline. Only those taken are looked at."""
        edited = self.edited

        def clear(vertices: Ints, weights: Floats | float) -> Bools:
            """For the points between (k, n) vertices."""
            points, inwards = (
                (each[:, vertices] * weights).sum(axis=1) for each in (self.points, self._inwards)
            )
            result = frustum.contains(frustum.measure(points))
            result[result] = occlusion.clear(
                edited.uid, frustum, points[:, result], inwards[:, result]
            )
            return result

        chosen = np.flatnonzero(taken)
        if kind == VERTEX:
            return self._flagged(VERTEX, chosen[clear(chosen[None], 1.0)])
        if kind == EDGE:
            seen = self._flagged(EDGE, chosen[clear(edited.edges[chosen].T, 0.5)])
            unsure = np.flatnonzero(taken & ~seen)
            for part in np.split(unsure, range(_EDGES_AT_ONCE, len(unsure), _EDGES_AT_ONCE)):
                ends = edited.edges[part].T
                which, shares = frustum.samples(*self.points[:, ends].transpose(1, 0, 2))
                seen[part[which[clear(ends[:, which], np.array([1 - shares, shares]))]]] = True
            return seen
        triangles = occlusion.triangles_shown(edited.uid, frustum.polygon)
        pixels = np.flatnonzero(triangles >= 0)
        faces = self.polygons.take(triangles.take(pixels))
        counts = np.bincount(faces, minlength=len(taken))
        fills = taken & (counts >= max(min(judging.min_pixels, len(triangles)), 1))
        seen = fills & (counts >= _SURE_PIXELS)
        # A face too small to fill enough pixels counts if its middle shows.
        unsure = np.flatnonzero((taken & ~seen)[self.polygons])
        seen[self.polygons[unsure[clear(self.triangles[unsure].T, 1 / 3)]]] = True
        if (doubted := (fills & ~seen)[faces]).any():
            met = occlusion.triangles_met(edited.uid, frustum.polygon, pixels[doubted])
            seen[faces[doubted][(met >= 0) & (self.polygons[met] == faces[doubted])]] = True
        return seen

    def _centres(self, kind: int) -> Floats:
        if kind == EDGE:
            middles: Floats = self.points[:, self.edited.edges.T].mean(axis=1)
            return middles
        starts, corners = self.edited.face_starts, self.points.take(self.edited.corner_vertices, 1)
        if len(starts) == 1:
            return corners
        centres: Floats = np.add.reduceat(corners, starts[:-1], axis=1) / np.diff(starts)
        return centres

    @cached_property
    def _inwards(self) -> Floats:
        """(3, v): from each vertex towards the middle of its faces, or zero if it has none."""
        edited, count = self.edited, self.points.shape[1]
        offsets = self._centres(FACE).repeat(np.diff(edited.face_starts), axis=1)
        offsets = np.nan_to_num(offsets - self.points.take(edited.corner_vertices, 1))
        return np.array(
            [np.bincount(edited.corner_vertices, axis, count) for axis in offsets], float
        )

    def _flagged(self, kind: int, elements: Ints) -> Bools:
        flags = np.zeros_like(self.edited.shown[kind])
        flags[elements] = True
        return flags
