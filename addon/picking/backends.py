"""Runs a query by the octree, GPU or hybrid method, and chooses a method for "auto"."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TypeVar

import numpy as np

from ..core import arguments
from ..core.errors import GpuError
from ..spatial.intersections import Intersection
from ..spatial.projection import Patch
from ..spatial.raycast import batch
from ..spatial.raycast.batch import Nearest
from ..spatial.raycast.single import intersection_of, intersections_along
from ..spatial.rays import Ray, Rays
from .gpu import compute_rays, context, id_pass, shaders
from .id_buffer import IdBuffer
from .query import AGAINST, Query
from .view import View

METHODS = ("auto", "octree", "gpu", "hybrid")

# From these sizes, the GPU is worth its set-up cost. For one pixel, the octree is always faster.
_MANY_PIXELS = 4096
_MANY_RAYS = 500_000
# With its margin, a tile fits the smallest texture limit that Blender supports.
_GPU_TILE = 2048
_OCTREE_TILE = 512

Result = TypeVar("Result")


def prepare(method: str, against: str) -> None:
    """Checks `method`, and starts the GPU for "gpu" or "hybrid"."""
    if arguments.choice(method, "method", METHODS) in {"gpu", "hybrid"}:
        if arguments.choice(against, "against", AGAINST) != "surface":
            raise GpuError(f'The GPU has no against={against!r}. Use method="octree".')
        context.require()


def ordered_intersections(query: Query, ray: Ray) -> Iterator[Intersection]:
    intersections = intersections_along(
        query.index.placements, ray, query, query.against == "sphere"
    )
    return _first_of_each_row(intersections) if query.against == "box" else intersections


def under_pixel(
    query: Query, view: View, x: float, y: float, method: str, nearest_only: bool
) -> list[Intersection]:
    """Returns the surface intersections at a point of the view, nearest first."""
    ray, max_count = view.clipped_ray(x, y), 1 if nearest_only else None
    if method in {"auto", "octree"}:
        return list(islice(ordered_intersections(query, ray), max_count))
    layers = id_pass.layers(query, view, Patch.around(x, y, 0), culled=method == "hybrid")
    met = [(layer.rows.item(), layer.triangles.item()) for layer in islice(layers, max_count)]
    return sorted(intersection_at(query, ray, row, triangle) for row, triangle in met)


def intersection_at(query: Query, ray: Ray, row: int, triangle: int) -> Intersection:
    mesh = query.index.prototype_at(row).surface
    assert mesh is not None
    corners = mesh.positions[:, mesh.faces.vertices[triangle]]
    return intersection_of(ray, query.index.placements.matrices[row], corners, row, triangle)


def front_layer(query: Query, view: View, patch: Patch, method: str) -> IdBuffer:
    """Returns the front surface at each pixel of a patch of any size."""

    def by(chosen: str) -> IdBuffer:
        result = IdBuffer.empty(patch)
        side = _OCTREE_TILE if chosen == "octree" else _GPU_TILE
        for _ in query.in_drawing_order():
            for window, tile in patch.tiles(side):
                if chosen == "octree":
                    found = _by_rays(query, view, tile)
                else:
                    drawn = id_pass.layers(query, view, tile, culled=chosen == "hybrid")
                    found = next(drawn, IdBuffer.empty(tile))
                is_empty = result.rows[window] < 0
                for target, values in zip(result, found, strict=True):
                    np.copyto(target[window], values, where=is_empty)
        return result

    suits_gpu = patch.width * patch.height >= _MANY_PIXELS and query.against == "surface"
    can_draw = method == "auto" and suits_gpu and context.is_ready() and shaders.has_id_pass()
    return _by_best(method, by, "hybrid" if can_draw else None)


def nearest_intersections(query: Query, rays: Rays, method: str) -> Nearest:
    def by(chosen: str) -> Nearest:
        if chosen != "octree":
            return compute_rays.nearest_intersections(query, rays)
        placements = query.index.placements
        return batch.nearest_intersections(placements, rays, query, query.against == "sphere")

    suits_gpu = len(rays.ends) >= _MANY_RAYS and query.against == "surface"
    return _by_best(method, by, "gpu" if suits_gpu and context.is_hardware() else None)


def _by_best(method: str, by: Callable[[str], Result], faster: str | None) -> Result:
    if method != "auto":
        return by(method)
    if faster:
        with suppress(GpuError):
            return by(faster)
    return by("octree")


def _by_rays(query: Query, view: View, patch: Patch) -> IdBuffer:
    rays = view.projection.rays(patch, view.clip_planes)
    nearest = nearest_intersections(query, rays, "octree")
    is_hit = nearest.rows >= 0
    points = rays.origins + rays.directions * np.where(is_hit, nearest.distances, 0)
    depths = np.where(is_hit, view.projection.depths(points), np.inf)
    shape = patch.height, patch.width
    return IdBuffer._make(each.reshape(shape) for each in (nearest.rows, nearest.triangles, depths))


def _first_of_each_row(intersections: Iterator[Intersection]) -> Iterator[Intersection]:
    seen = set()
    for intersection in intersections:
        if intersection.row not in seen:
            seen.add(intersection.row)
            yield intersection
