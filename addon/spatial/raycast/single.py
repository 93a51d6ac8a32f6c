"""Follows one ray through both levels of the index.

A single ray is limited by NumPy's call overhead, so this module does its bookkeeping in lists.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import compress

import numpy as np

from ...core.arrays import Floats, numbers
from .. import triangles
from ..affine import dot, handedness
from ..intersections import Intersectable, Intersection, Rules, Surface
from ..rays import Ray, frame_of
from ..top_level import Placements

# How far down the list of candidates to look for others that share a mesh.
_LOOK_AHEAD = 48
_ON_EDGE = 1e-6
_SAME_DISTANCE = 1e-9


def intersections_along(
    placements: Placements, ray: Ray, rules: Rules, for_spheres: bool = False
) -> Iterator[Intersection]:
    """Yields every intersection, nearest first. Tests are run only as the caller iterates."""
    found = placements.along_ray(ray, for_spheres)
    if rules.filters_rows:
        found = list(compress(found, rules.keeps(np.array([row for _, row in found], np.intp))))
    prototypes, owners = numbers(placements.prototypes), numbers(placements.owners)
    waiting: list[Intersection] = []
    tested: set[int] = set()

    for index, (entry, row) in enumerate(found):
        while waiting and waiting[-1].distance < entry:
            yield waiting.pop()
        if row in tested or not rules.admits(owners[row]):
            continue
        surface = rules.surface(prototype := prototypes[row])
        if surface is None:
            continue
        batch, most = [row], surface.shape.batch_size
        for _, other in found[index + 1 : index + _LOOK_AHEAD]:
            if len(batch) == most:
                break
            if (
                prototypes[other] == prototype
                and other not in tested
                and rules.admits(owners[other])
            ):
                tested.add(other)
                batch.append(other)
        waiting += _intersect(surface, ray, placements, batch)
        waiting.sort(reverse=True)
    yield from reversed(waiting)


def intersection_of(
    ray: Ray, matrix: Floats, corners: Floats, row: int, triangle: int
) -> Intersection:
    """Intersects a ray with a triangle of local corners (3, 3). A near miss counts as a hit."""
    frame, placed = frame_of(ray.direction), matrix.astype(np.float64)
    points = (
        np.array(frame) @ (placed[:, :3] @ corners + (placed[:, 3] - ray.origin)[:, None])
    ).tolist()
    _, unscaled, _ = triangles.cover(points, 0.0)
    distance, weights = triangles.locate(points, unscaled if max(unscaled) > 0 else (1.0, 1.0, 1.0))
    normal = triangles.world_normal(points, frame, handedness(placed.tolist()))
    # Rounding can let a GPU draw a triangle that has no area.
    return Intersection(distance, row, triangle, weights, normal if any(normal) else frame[0])


def _intersect(
    surface: Surface, ray: Ray, placements: Placements, rows: list[int]
) -> list[Intersection]:
    intersections = surface.shape.intersect_one(ray, placements.matrices.take(rows, 0), rows)
    if intersections and surface.hit_filter:
        counted = surface.hit_filter(
            np.array([intersection.triangle for intersection in intersections]),
            np.array([intersection.weights for intersection in intersections]).T,
            np.array(
                [dot(intersection.normal, ray.direction) > 0 for intersection in intersections]
            ),
        )
        intersections = [
            intersection for intersection, kept in zip(intersections, counted, strict=True) if kept
        ]
    if len(intersections) > 1:
        return _once_for_each_seam(intersections, surface.shape, ray)
    return intersections


def _once_for_each_seam(
    intersections: list[Intersection], shape: Intersectable, ray: Ray
) -> list[Intersection]:
    """Merges the intersections of triangles that meet at the edge or vertex that was hit.

    Faces that touch back to back without sharing a vertex are two surfaces, and both are kept.
    """
    kept = [intersection for intersection in intersections if min(intersection.weights) > _ON_EDGE]
    if len(kept) == len(intersections):
        return kept
    on_edges = sorted(
        intersection for intersection in intersections if min(intersection.weights) <= _ON_EDGE
    )
    seams: dict[int, list[list[Intersection]]] = {}
    for intersection in on_edges:
        here = [
            seam
            for seam in seams.get(intersection.row, ())
            if math.isclose(seam[0].distance, intersection.distance, rel_tol=_SAME_DISTANCE)
        ]
        facing = dot(intersection.normal, ray.direction) > 0
        for seam in here:
            if any(
                (dot(other.normal, ray.direction) > 0) == facing
                or shape.share_a_vertex(other.triangle, intersection.triangle)
                for other in seam
            ):
                seam.append(intersection)
                break
        else:
            here.append([intersection])
            kept.append(intersection)
        seams[intersection.row] = here
    return kept
