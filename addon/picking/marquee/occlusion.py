"""Decides which points of the meshes in Edit Mode can be seen."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...scene.index.visibility import Presence
from ...spatial.selection.frustum import Frustum, pixels_of
from ...spatial.selection.polygon import Polygon
from .. import backends
from ..query import Query, QueryOptions
from ..view import View
from ..viewport import ViewportFilter
from . import edit_mesh
from .edit_mesh import EditMesh
from .search import with_locked
from .visible_pixels import VisiblePixels

# In pixel widths. A ray stops short of its target point, and aims slightly into the point's own
# faces, so that a corner exactly behind another corner is hidden.
_SHORT, _NUDGE = 0.25, 0.01
# Past `_FEW_RAYS` points, the depth buffer decides the clear cases. Past `_MAX_RAYS`, the buffer
# also decides points on smooth surfaces, and cannot separate layers under `_SMOOTH` pixels apart.
_FEW_RAYS, _MAX_RAYS = 4000, 100_000
_SMOOTH = 4.0


class Occlusion:
    """Tests whether an edit mesh is hidden by an edit mesh or by the rest of the scene."""

    def __init__(
        self,
        view: View,
        options: QueryOptions,
        method: str,
        edited: list[EditMesh],
        objects: list[Any],
    ) -> None:
        backends.prepare(method, "surface")
        self._view = with_locked(view)
        self._options = options._replace(include=lambda obj: obj.mode != "EDIT", against="surface")
        viewport = view.viewport
        # An edit mesh is solid in every shading mode.
        solid = viewport and replace(viewport, selectable_only=False, is_wireframe=False)
        self._solid_view = replace(view, viewport=solid)
        self._index = edit_mesh.index_of(edited, objects)
        self._in_front = {obj.session_uid for obj in objects if viewport and obj.show_in_front}
        self._lift = viewport.retopology_offset if viewport else 0.0
        self._scene_pixels = VisiblePixels(self._view, method)
        # "gpu" would evict the scene's matrices from the GPU in favour of the edit meshes'.
        self._own_pixels = VisiblePixels(self._solid_view, "hybrid" if method == "gpu" else method)

    @staticmethod
    def shown(objects: list[Any], view: View) -> list[Any]:
        if view.viewport is None:
            return objects
        viewport_filter = ViewportFilter(replace(view.viewport, selectable_only=False))
        return [obj for obj in objects if viewport_filter.includes(obj, Presence.SHOWN)]

    def clear(self, owner: int, frustum: Frustum, points: Floats, inwards: Floats) -> Bools:
        """Returns which (3, n) points within the frustum are unhidden.

        `inwards` (3, n) leads from each point into its own faces.
        """
        projection = self._view.projection
        sizes = projection.pixel_size(projection.depths(points))
        lengths = np.linalg.norm(inwards, axis=0)
        points = points + inwards * (_NUDGE * sizes / np.where(lengths > 0, lengths, 1))
        is_clear = self._unhidden(self._own_query(), self._own_pixels, frustum, points, 0.0)
        if owner not in self._in_front:
            query, left = Query(self._options, self._view), points[:, is_clear]
            is_clear[is_clear] = self._unhidden(
                query, self._scene_pixels, frustum, left, self._lift
            )
        return is_clear

    def triangles_shown(self, owner: int, polygon: Polygon) -> Ints:
        """Returns the triangle of `owner` shown at each pixel inside the polygon, or -1."""
        layer = self._own_pixels.within(self._own_query(), polygon)
        shows = layer.rows == self._index.placements.spans[owner].start
        if owner not in self._in_front and shows.any():
            others = self._scene_pixels.within(Query(self._options, self._view), polygon).depths
            depths = layer.depths[shows]
            slack = self._lift + _SHORT * self._view.projection.pixel_size(depths)
            shows[shows] = depths <= others[shows] + slack
        return np.where(shows, layer.triangles, -1)

    def triangles_met(self, owner: int, polygon: Polygon, pixels: Ints) -> Ints:
        """Checks some `pixels` of `triangles_shown` by casting exact rays at the edit meshes."""
        (lines, columns), inside = polygon.pixels()
        y, x = np.divmod(np.flatnonzero(inside).take(pixels), inside.shape[1])
        projection = self._view.projection
        rays = projection.rays_through(
            x + columns.start + 0.5, y + lines.start + 0.5, projection.far, self._view.clip_planes
        )
        nearest = backends.nearest_intersections(self._own_query(), rays, "octree")
        is_own = nearest.rows == self._index.placements.spans[owner].start
        return np.where(is_own, nearest.triangles, -1)

    def _own_query(self) -> Query:
        return Query(QueryOptions(None), self._solid_view, self._index)

    def _unhidden(
        self,
        query: Query,
        pixels_seen: VisiblePixels,
        frustum: Frustum,
        points: Floats,
        lift: float,
    ) -> Bools:
        projection = self._view.projection
        depths = projection.depths(points)
        sizes = np.broadcast_to(projection.pixel_size(depths), depths.shape)
        depths = depths - _SHORT * sizes - lift
        is_clear, unsure = np.ones(len(depths), bool), np.arange(len(depths))
        if len(depths) > _FEW_RAYS:
            nearest, farthest = pixels_seen.depths_around(query, frustum.measure(points))
            is_clear = depths <= farthest + _SMOOTH * sizes
            unsure = np.flatnonzero(is_clear & (depths > nearest))
            if len(unsure) > _MAX_RAYS:
                unsure = unsure[farthest[unsure] - nearest[unsure] > _SMOOTH * sizes[unsure]]
        if len(unsure) and query.index.placements.count:
            x, y = pixels_of(frustum.measure(points.take(unsure, 1)))
            rays = projection.rays_through(x, y, depths[unsure], self._view.clip_planes)
            is_clear[unsure] = backends.nearest_intersections(query, rays, "octree").rows < 0
        return is_clear
