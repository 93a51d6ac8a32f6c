"""Follows one ray through both levels of the index.

The cost of one ray is its number of NumPy calls, so lists do the bookkeeping here.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...core.arrays import Floats
from .. import triangles
from ..affine import dot, handedness
from ..intersections import Crossing, Rules, Shape, Surface
from ..rays import Ray, frame_of
from ..top_level import Placements

# How far down the list of candidates to look for others that share a mesh.
_LOOK_AHEAD = 48
_ON_EDGE = 1e-6
_SAME_DISTANCE = 1e-9


def crossings_along(
    placements: Placements, ray: Ray, rules: Rules, round_spheres: bool = False
) -> Iterator[Crossing]:
    """Yield every crossing, nearest first, testing only as far as the caller reads."""
    found, entries = placements.along_ray(ray, round_spheres)
    if rules.sifts_rows:
        kept = rules.keeps(found)
        found, entries = found[kept], entries[kept]
    rows: list[int] = found.tolist()
    prototypes: list[int | None] = placements.prototypes.take(found).tolist()
    owners: list[int] = placements.owners.take(found).tolist()
    waiting: list[Crossing] = []

    for place, entry in enumerate(entries.tolist()):
        while waiting and waiting[-1].distance < entry:
            yield waiting.pop()
        prototype = prototypes[place]
        if prototype is None or not rules.admits(owners[place]):
            continue
        surface = rules.surface(prototype)
        if surface is None:
            continue
        batch = [rows[place]]
        for other in range(place + 1, min(place + _LOOK_AHEAD, len(rows))):
            if len(batch) == surface.shape.batch_size:
                break
            if prototypes[other] == prototype and rules.admits(owners[other]):
                prototypes[other] = None
                batch.append(rows[other])
        waiting += _cross(surface, ray, placements, batch)
        waiting.sort(reverse=True)
    yield from reversed(waiting)


def crossing_of(ray: Ray, matrix: Floats, corners: Floats, row: int, triangle: int) -> Crossing:
    """Where a ray crosses, or only just misses, a triangle with local corners (3, 3)."""
    frame, placed = frame_of(ray.direction), matrix.astype(np.float64)
    points = (
        np.array(frame) @ (placed[:, :3] @ corners + (placed[:, 3] - ray.origin)[:, None])
    ).tolist()
    _, unscaled, _ = triangles.cover(points, 0.0)
    distance, weights = triangles.locate(points, unscaled if max(unscaled) > 0 else (1.0, 1.0, 1.0))
    normal = triangles.world_normal(points, frame, handedness(placed.tolist()))
    # Rounding can let a GPU draw a triangle that has no area.
    return Crossing(distance, row, triangle, weights, normal if any(normal) else frame[0])


def _cross(surface: Surface, ray: Ray, placements: Placements, rows: list[int]) -> list[Crossing]:
    crossings = surface.shape.cross_one(ray, placements.matrices.take(rows, 0), rows)
    if crossings and surface.sieve:
        counted = surface.sieve(
            np.array([crossing.triangle for crossing in crossings]),
            np.array([crossing.weights for crossing in crossings]).T,
            np.array([dot(crossing.normal, ray.direction) > 0 for crossing in crossings]),
        )
        crossings = [crossing for crossing, kept in zip(crossings, counted, strict=True) if kept]
    if len(crossings) > 1:
        return _once_for_each_seam(crossings, surface.shape, ray)
    return crossings


def _once_for_each_seam(crossings: list[Crossing], shape: Shape, ray: Ray) -> list[Crossing]:
    """Of the triangles that meet where the ray crosses an edge or a vertex, keep one.

    Faces that only touch back to back, sharing no vertex, are two surfaces and both stay.
    """
    kept = [crossing for crossing in crossings if min(crossing.weights) > _ON_EDGE]
    if len(kept) == len(crossings):
        return kept
    on_edges = sorted(crossing for crossing in crossings if min(crossing.weights) <= _ON_EDGE)
    seams: dict[int, list[list[Crossing]]] = {}
    for crossing in on_edges:
        here = [
            seam
            for seam in seams.get(crossing.row, ())
            if math.isclose(seam[0].distance, crossing.distance, rel_tol=_SAME_DISTANCE)
        ]
        facing = dot(crossing.normal, ray.direction) > 0
        for seam in here:
            if any(
                (dot(other.normal, ray.direction) > 0) == facing
                or shape.share_a_vertex(other.triangle, crossing.triangle)
                for other in seam
            ):
                seam.append(crossing)
                break
        else:
            here.append([crossing])
            kept.append(crossing)
        seams[crossing.row] = here
    return kept
