"""Sorts a plant's islands into trunk, branches and leaves, each with its parent and its pivot."""

from __future__ import annotations

from typing import Any, NamedTuple, cast

import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.arrays import Bools, Floats, Ints
from .shape import PlantShape, highest, least_at, lengths, summed

TRUNK, BRANCH, LEAF = range(3)
# A vertex's mark is its island's level plus 1, or 0 for automatic. A pivot's mark has this added.
IS_PIVOT = 4

_MAX_DEPTH, _MAX_SAMPLES = 5, 8000
# As a share of the plant's height.
_TOUCHING = 0.01


class Limbs(NamedTuple):
    """An entry for each island. A trunk has no `parent` (-1) and a `depth` of 0.

    An island hangs on the point that `weights` (n, 3) give among its parent's `corners` (n, 3).
    """

    level: Ints
    parent: Ints
    depth: Ints
    pivot: Floats
    corners: Ints
    weights: Floats


def find(shape: PlantShape, is_woody: Bools) -> Limbs:
    """`is_woody` says which plants have a trunk, so that a leaf on the ground is not one."""
    count, marked = shape.count, highest(shape.island, shape.marks % IS_PIVOT, shape.count) - 1
    is_trunk = _trunks(shape, is_woody, marked)
    is_branch = np.where(marked < 0, ~shape.is_sheet, marked == BRANCH)
    limbs = Limbs(
        np.select([is_trunk, is_branch], [TRUNK, BRANCH], LEAF),
        np.full(count, -1),
        np.zeros(count, np.int64),
        shape.points[least_at(shape.island, shape.rise, count)],
        np.zeros((count, 3), np.int64),
        np.zeros((count, 3)),
    )
    if is_trunk.all():
        return limbs
    points, owners = _samples(shape, ~is_trunk)
    is_hung = is_trunk.copy()
    for attempt in range(_MAX_DEPTH, -1, -1):
        waiting = ~is_hung & (is_branch | (attempt == 0))
        if (chosen := waiting[owners]).any():
            # A twig waits for its branch, unless nothing is left that touches.
            is_hung |= _hang(shape, limbs, points[chosen], owners[chosen], is_hung, attempt > 1)
    # A plant with no face to hang anything on has only trunks.
    limbs.level[~is_hung] = TRUNK
    return limbs


def _trunks(shape: PlantShape, is_woody: Bools, marked: Floats) -> Bools:
    plants, count = shape.plant_of, len(shape.roots)

    def any_in_plant(flags: Bools) -> Bools:
        return np.asarray(np.bincount(plants, flags, count)[plants] > 0)

    is_free = marked < 0
    is_low = is_free & (shape.low <= 0.08 * shape.heights[plants])
    is_stem = is_low & ~shape.is_sheet & (shape.high > 0.3 * shape.heights[plants])
    is_trunk = np.where(is_woody[plants] & any_in_plant(is_stem), is_low & ~shape.is_sheet, is_low)
    is_trunk |= (marked == TRUNK) | (is_free & (np.bincount(shape.island, shape.is_pinned) > 0))
    lowest = np.arange(shape.count) == least_at(plants, shape.low, count)[plants]
    return np.asarray(is_trunk | (lowest & ~any_in_plant(is_trunk)))


def _samples(shape: PlantShape, is_wanted: Bools) -> tuple[Floats, Ints]:
    """Returns the points where islands may touch their parents, and each point's island.

    A card often crosses its branch far from any corner, so its faces are sampled too.
    """
    is_pivot = shape.marks >= IS_PIVOT
    has_pivot = np.bincount(shape.island, is_pivot) > 0
    is_taken = is_wanted[shape.island] & (is_pivot | ~has_pivot[shape.island])
    triangles = shape.triangles[(is_wanted & ~has_pivot)[shape.island[shape.triangles[:, 0]]]]
    steps = int(min((2 * _MAX_SAMPLES / max(len(triangles), 1)) ** 0.5 - 2, 12))
    shares = [(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]
    weights = np.array([each for each in shares if max(each) < steps]).reshape(-1, 3) / (steps or 1)
    return (
        np.concatenate([shape.points[is_taken], *(weights @ shape.points[triangles])[:]])
        if len(weights)
        else shape.points[is_taken],
        np.r_[shape.island[is_taken], shape.island[triangles[:, 0]].repeat(len(weights))],
    )


def _hang(
    shape: PlantShape, limbs: Limbs, points: Floats, owners: Ints, is_hung: Bools, may_wait: bool
) -> Bools:
    """Hangs islands on the nearest surface that is already hung. Returns those islands."""
    parents = _IslandSurfaces(shape, is_hung, shape.plant_of)
    gaps = lengths(parents.nearest(points, shape.plant_of[owners])[0] - points)
    nearest = least_at(owners, gaps, shape.count)
    is_taken = (nearest >= 0) & parents.has_faces[shape.plant_of]
    touches = is_taken & (gaps[nearest] < _TOUCHING * shape.heights[shape.plant_of])
    if may_wait and touches.any():
        is_taken = touches
    islands = np.flatnonzero(is_taken)
    pivots, plants = points[nearest[islands]], shape.plant_of[islands]

    # Going to and fro between the two surfaces finds the points that the samples missed.
    own = _IslandSurfaces(shape, is_taken, np.arange(shape.count))
    is_free = (np.bincount(shape.island, shape.marks >= IS_PIVOT) == 0) & own.has_faces
    free = np.flatnonzero(is_free[islands])
    for _ in range(int(np.clip(_MAX_SAMPLES / (len(free) + 1), 1, 12))):
        pivots[free] = own.nearest(parents.nearest(pivots[free], plants[free])[0], islands[free])[0]
    joints, corners = parents.nearest(pivots, plants)
    limbs.corners[islands], limbs.parent[islands] = corners, shape.island[corners[:, 0]]
    limbs.depth[islands] = limbs.depth[limbs.parent[islands]] + 1
    limbs.weights[islands], limbs.pivot[islands] = _weights(joints, shape.points[corners]), pivots

    # A branch meets its trunk all round, and pivots in the middle of that ring.
    slack = 0.2 * _TOUCHING * shape.heights[shape.plant_of][owners]
    is_joint = (is_taken & (limbs.level == BRANCH))[owners] & (
        gaps <= gaps[nearest][owners] + slack
    )
    is_joint &= lengths(points - points[nearest[owners]]) <= 15 * slack
    sums = summed(owners[is_joint], np.c_[points, np.ones(len(points))][is_joint], shape.count)
    rings = np.flatnonzero(sums[:, 3])
    limbs.pivot[rings] = sums[rings, :3] / sums[rings, 3:]
    return np.asarray(is_taken)


class _IslandSurfaces:
    """Some islands, in `groups` that are moved far apart so that a search stays within one."""

    def __init__(self, shape: PlantShape, is_wanted: Bools, groups: Ints) -> None:
        self._triangles = shape.triangles[is_wanted[shape.island[shape.triangles[:, 0]]]]
        of_vertices, count = groups[shape.island], int(groups.max()) + 1
        self.has_faces = np.bincount(of_vertices[self._triangles[:, 0]], minlength=count) > 0
        sizes = np.bincount(of_vertices, minlength=count).clip(1)[:, None]
        cells = np.column_stack(
            np.unravel_index(np.arange(count), (int(count ** (1 / 3)) + 1,) * 3)
        )
        spacing = 8 * max(shape.heights.max(), shape.aside.max())
        self._shifts = cells * spacing - summed(of_vertices, shape.points, count) / sizes
        apart = (shape.points + self._shifts[of_vertices]).tolist()
        self._tree = cast(Any, BVHTree).FromPolygons(
            apart, self._triangles.tolist(), all_triangles=True
        )

    def nearest(self, points: Floats, groups: Ints) -> tuple[Floats, Ints]:
        """Returns the nearest point of each point's group, and the corners of its triangle."""
        if not len(self._triangles) or not len(points):
            return points, np.zeros((len(points), 3), np.int64)
        hits = list(map(self._tree.find_nearest, (points + self._shifts[groups]).tolist()))
        found = np.array([each[0][:] for each in hits]) - self._shifts[groups]
        return found, self._triangles[[each[2] for each in hits]]


def _weights(points: Floats, triangles: Floats) -> Floats:
    """Returns the (n, 3) weights that give points (n, 3) from their triangles (n, 3, 3)."""
    spokes = triangles - points[:, None]
    areas = np.linalg.norm(np.cross(np.roll(spokes, 1, 1), np.roll(spokes, 2, 1)), axis=2) + 1e-30
    return np.asarray(areas / areas.sum(axis=1, keepdims=True))
