"""Finds the vertices, edges and faces inside an outline in Edit Mode."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import bpy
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
from .search import MarqueeOptions

# A face is edge on if the cosine between its normal and the line of sight is below this.
_EDGE_ON = 1e-5
_EDGES_AT_ONCE = 65_536
# Along a silhouette, the GPU gives a few pixels to the face behind. A face with fewer pixels than
# this is checked with rays.
_SURE_PIXELS = 64


class Elements(NamedTuple):
    """The vertex, edge and face indices that a marquee found in one mesh in Edit Mode.

    Each element type is tested independently of the others.
    """

    object: bpy.types.Object
    vertices: Ints
    edges: Ints
    faces: Ints


class ElementMarquee:
    """Reads the edit meshes once, for any number of outlines. Holds no Blender reference."""

    def __init__(
        self,
        view: View,
        options: QueryOptions,
        marquee_options: MarqueeOptions,
        method: str,
        skip_back_faces: bool,
    ) -> None:
        self.view, self.marquee_options = view, marquee_options.checked()
        self._skips_back = arguments.flag(skip_back_faces, "skip_back_faces")
        objects = edit_mesh.edited_objects()
        if not objects:
            raise TussockError("No mesh is in Edit Mode. Enter Edit Mode first.")
        objects = Occlusion.shown(objects, view)
        self.edit_meshes = [edit_mesh.read(obj) for obj in objects]
        self._shapes = [_ViewedMesh(edited, view.projection) for edited in self.edit_meshes]
        self._occlusion = None
        if self.marquee_options.visible_only:
            self._occlusion = Occlusion(view, options, method, self.edit_meshes, objects)

    def find(self, polygon: Polygon, element_type: int) -> list[Bools]:
        """Returns, for each edit mesh, a mask of the elements of one type that pass the rule."""
        if polygon.is_empty:
            return [np.zeros_like(edited.shown[element_type]) for edited in self.edit_meshes]
        frustum = Frustum.behind(polygon, self.view.projection, self.view.clip_planes)
        found = []
        for shape in self._shapes:
            taken = (
                shape.by_rule(frustum, element_type, self.marquee_options.rule)
                & shape.edited.shown[element_type]
            )
            if self._skips_back:
                taken &= shape.facing[element_type]
            if self._occlusion and taken.any():
                taken &= shape.visible(
                    frustum, element_type, taken, self._occlusion, self.marquee_options
                )
            found.append(taken)
        return found

    def elements(self, polygon: Polygon) -> list[Elements]:
        by_type = [self.find(polygon, element_type) for element_type in (VERTEX, EDGE, FACE)]
        found = [
            Elements(lookup.objects.one(edited.uid), *map(np.flatnonzero, taken))
            for edited, *taken in zip(self.edit_meshes, *by_type, strict=True)
        ]
        return sorted(found, key=lambda each: each.object.name_full)

    def corners(self, mesh_index: int, element_type: int, taken: Bools) -> Floats:
        """Returns one mesh's `taken` elements in world space, as (n, k, 3) corners.

        k is 1 for vertices, 2 for edges and 3 for the triangles of faces.
        """
        shape = self._shapes[mesh_index]
        if element_type == FACE:
            vertices = shape.triangles[taken[shape.polygons]]
        else:
            vertices = (
                shape.edited.edges[taken]
                if element_type == EDGE
                else np.flatnonzero(taken)[:, None]
            )
        corners: Floats = shape.points.T[vertices]
        return corners


class _ViewedMesh:
    """One edit mesh in world space, as seen from one view."""

    def __init__(self, edited: EditMesh, view: Projection) -> None:
        self.edited, self._view = edited, view
        self.points = affine.transform_points(edited.matrix, edited.mesh.positions.T).T.copy()
        self.triangles: Ints = np.empty((0, 3), np.int32)
        self.polygons: Ints = np.empty(0, np.int32)
        if edited.mesh.has_faces:
            self.triangles, self.polygons = edited.mesh.faces.vertices, edited.mesh.faces.polygons

    def by_rule(self, frustum: Frustum, element_type: int, rule: str) -> Bools:
        if element_type != VERTEX and rule in {"center", "origin"}:
            return frustum.contains(frustum.measure(self._centres(element_type)))
        if element_type == VERTEX:
            return frustum.contains(frustum.measure(self.points))
        triangles = self.triangles if element_type == FACE else self.edited.edges[:, [0, 1, 1]]
        holds = overlap.judge_each(frustum, self.points, triangles, rule == "enclose")
        if element_type == EDGE:
            return holds
        if rule == "enclose":
            return ~self._flagged(FACE, self.polygons[~holds])
        return self._flagged(FACE, self.polygons[holds])

    @cached_property
    def facing(self) -> tuple[Bools, Bools, Bools]:
        """A mask per element type: True if part of a front face, or of no face at all."""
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
            self._flagged(element_type, used[in_front]) | ~self._flagged(element_type, used[in_any])
            for element_type, used in (
                (VERTEX, edited.corner_vertices),
                (EDGE, edited.corner_edges),
            )
        )
        return vertices, edges, faces

    def visible(
        self,
        frustum: Frustum,
        element_type: int,
        taken: Bools,
        occlusion: Occlusion,
        marquee_options: MarqueeOptions,
    ) -> Bools:
        """Returns which `taken` elements are at least partly visible inside the outline."""
        edited = self.edited

        def clear(vertices: Ints, weights: Floats | float) -> Bools:
            """Returns which weighted averages of (k, n) vertices are inside and unhidden."""
            points, inwards = (
                (each[:, vertices] * weights).sum(axis=1) for each in (self.points, self._inwards)
            )
            result = frustum.contains(frustum.measure(points))
            result[result] = occlusion.clear(
                edited.uid, frustum, points[:, result], inwards[:, result]
            )
            return result

        chosen = np.flatnonzero(taken)
        if element_type == VERTEX:
            return self._flagged(VERTEX, chosen[clear(chosen[None], 1.0)])
        if element_type == EDGE:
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
        fills = taken & (counts >= max(min(marquee_options.min_pixels, len(triangles)), 1))
        seen = fills & (counts >= _SURE_PIXELS)
        # A face too small to fill enough pixels counts if its middle shows.
        unsure = np.flatnonzero((taken & ~seen)[self.polygons])
        seen[self.polygons[unsure[clear(self.triangles[unsure].T, 1 / 3)]]] = True
        if (doubted := (fills & ~seen)[faces]).any():
            met = occlusion.triangles_met(edited.uid, frustum.polygon, pixels[doubted])
            seen[faces[doubted][(met >= 0) & (self.polygons[met] == faces[doubted])]] = True
        return seen

    def _centres(self, element_type: int) -> Floats:
        if element_type == EDGE:
            middles: Floats = self.points[:, self.edited.edges.T].mean(axis=1)
            return middles
        starts, corners = self.edited.face_starts, self.points.take(self.edited.corner_vertices, 1)
        if len(starts) == 1:
            return corners
        centres: Floats = np.add.reduceat(corners, starts[:-1], axis=1) / np.diff(starts)
        return centres

    @cached_property
    def _inwards(self) -> Floats:
        """Vectors (3, v) from each vertex towards its faces' centres. Zero with no faces."""
        edited, count = self.edited, self.points.shape[1]
        offsets = self._centres(FACE).repeat(np.diff(edited.face_starts), axis=1)
        offsets = np.nan_to_num(offsets - self.points.take(edited.corner_vertices, 1))
        return np.array(
            [np.bincount(edited.corner_vertices, axis, count) for axis in offsets], float
        )

    def _flagged(self, element_type: int, elements: Ints) -> Bools:
        flags = np.zeros_like(self.edited.shown[element_type])
        flags[elements] = True
        return flags
