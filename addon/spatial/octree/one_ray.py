"""Finds the leaves of an octree that one ray may touch, and never misses one.

A NumPy call costs as much as testing three boxes in Python. So a level with few nodes to open is
tested in a loop, and only a crowded level in arrays.
"""

from __future__ import annotations

from operator import itemgetter

import numpy as np

from ...core.arrays import Triple
from .topology import BRANCHES
from .traverse import EXIT_SCALE, MIN_SLOPE
from .tree import Octree

_FEW_NODES = 6
_SLOTS = np.arange(BRANCHES)
# For each octant of directions: the three entry sides of a box, then the three exit sides.
_SIDES = [
    [(axis + 3 * (octant >> axis & 1) + half) % 6 for half in (0, 3) for axis in range(3)]
    for octant in range(8)
]
_BY_AXIS = [itemgetter(*sides[::3], *sides[1::3], *sides[2::3]) for sides in _SIDES]


def along_ray(
    tree: Octree, origin: Triple, direction: Triple, start: float, end: float
) -> tuple[list[int], list[float]]:
    """Returns the leaves on a ray and their entry distances. `direction` may have any length."""
    (at_x, at_y, at_z), (x, y, z) = origin, direction
    octant = (x < 0) + 2 * (y < 0) + 4 * (z < 0)
    in_order, end = _BY_AXIS[octant], end * EXIT_SCALE
    x = 1.0 / (x if abs(x) > MIN_SLOPE else -MIN_SLOPE if x < 0 else MIN_SLOPE)
    y = 1.0 / (y if abs(y) > MIN_SLOPE else -MIN_SLOPE if y < 0 else MIN_SLOPE)
    z = 1.0 / (z if abs(z) > MIN_SLOPE else -MIN_SLOPE if z < 0 else MIN_SLOPE)
    nodes, entries = [0], list[float]()
    for depth, (bounds, starts) in enumerate(tree.levels_by_node):
        if len(nodes) > _FEW_NODES:
            return _in_arrays(tree, depth, nodes, _SIDES[octant], origin, (x, y, z), (start, end))
        parents, nodes, entries = nodes, [], []
        for parent in parents:
            sides = in_order(bounds[parent].tolist())
            children = range(starts[parent], starts[parent + 1])
            for child, x0, x1, y0, y1, z0, z1 in zip(children, *sides):  # noqa: B905
                # `min` and `max` would take a third longer.
                entry, exit_ = (x0 - at_x) * x, (x1 - at_x) * x
                if (other := (y0 - at_y) * y) > entry:
                    entry = other
                if (other := (y1 - at_y) * y) < exit_:
                    exit_ = other
                # A child with no box has NaN, which fails here.
                if entry <= exit_ * EXIT_SCALE:
                    if (other := (z0 - at_z) * z) > entry:
                        entry = other
                    if (other := (z1 - at_z) * z) < exit_:
                        exit_ = other
                    if entry < start:
                        entry = start
                    if entry <= exit_ * EXIT_SCALE and entry <= end:
                        nodes.append(child)
                        entries.append(entry)
    return nodes, entries


def _in_arrays(
    tree: Octree,
    depth: int,
    parents: list[int],
    sides: list[int],
    origin: Triple,
    slopes: Triple,
    span: tuple[float, float],
) -> tuple[list[int], list[float]]:
    # Exits are negated, so that one maximum finds both the last entry and the first exit.
    exits = (-each * EXIT_SCALE for each in slopes)
    column = np.array((*origin, *origin, *slopes, *exits, span[0], -span[1]))[:, None]
    offsets, factors, limits = column[:6], column[6:12], column[12:]
    nodes, order = np.array(parents), np.array(sides)
    for bounds, starts in zip(tree.bounds[depth:], tree.layout.levels[depth:], strict=True):
        spans = bounds.take(nodes, 1).take(order, 0).reshape(6, -1) - offsets
        spans *= factors
        spans = np.maximum(np.maximum.reduce(spans.reshape(2, 3, -1), 1), limits)
        met = spans[0] <= -spans[1]
        nodes = np.add.outer(starts.take(nodes), _SLOTS).ravel()[met]
        if not len(nodes):
            break
    return nodes.tolist(), spans[0][met].tolist()
