"""Finds the leaves of an octree that many rays or a region may touch.

Queries are conservative: they may return extra leaves, but never miss a leaf.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ..selection.polygon import BORDER, INSIDE
from .topology import BRANCHES
from .tree import Octree

# Scales exit distances up to cover float32 rounding.
EXIT_SCALE = 1.0 + 2.0**-20
# Replaces a zero in a direction, so that division gives no overflow and no NaN.
MIN_SLOPE = 1e-36

# Below these sizes, testing every node of a level costs less than descending from the root.
_FULL_LEVEL_NODES = 96
_FULL_LEVEL_PAIRS = 768
# Keeps a step's arrays in the processor's cache, and memory bounded whatever the rays meet.
_STEP_PAIRS = 8192
# Far nodes wait only where there are so many, and so many for each ray.
_FEW_PAIRS, _CROWDED = 512, 3.5
_ENTRY_SCALE = 1.0 - 2.0**-18

_SLOTS = np.arange(BRANCHES)


def along_rays(
    tree: Octree, origins: Floats, directions: Floats, ends: Floats, nearest_first: bool = False
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yields arrays of (ray, leaf, entry distance) for (3, n) rays, in chunks of bounded size.

    With `nearest_first`, a ray's far nodes wait for its near ones. The caller shortens `ends` as it
    finds hits, and the nodes beyond them are never opened.
    """
    for first in range(0, len(ends), _STEP_PAIRS):
        part = slice(first, first + _STEP_PAIRS)
        table = _ray_table(origins[:, part], directions[:, part], ends[part])
        count = table.shape[1]
        level = _deepest_level(tree, _FULL_LEVEL_PAIRS // count)
        rays, nodes = np.divmod(
            np.arange(count * tree.bounds[level].shape[1]), tree.bounds[level].shape[1]
        )
        # A pair that has waited comes with its entry distance.
        pending: list[tuple[int, Ints, Ints, Floats | None]] = [(level, rays, nodes, None)]
        while pending:
            level, rays, nodes, waited = pending.pop()
            if waited is not None:
                kept = np.flatnonzero(waited * _ENTRY_SCALE <= ends[part].take(rays))
                rays, nodes = rays.take(kept), nodes.take(kept)
            if len(rays) > _STEP_PAIRS * 2:
                half = len(rays) // 2
                pending += [(level, rays[own], nodes[own], None) for own in np.s_[half:, :half]]
                continue
            if not len(rays):
                continue
            boxes = tree.bounds[level].take(nodes, 1)
            met, entries, exits = _intersect_children(boxes, table.take(rays, 1))
            if not len(met):
                continue
            parents = met >> 3
            children = tree.layout.levels[level].take(nodes).take(parents) + (met & 7)
            rays, entries = rays.take(parents), entries.take(met)
            if level + 1 == len(tree.bounds):
                yield rays + first, children, entries
            elif nearest_first and (is_far := _far(rays, entries, exits, met)) is not None:
                far, near = is_far.nonzero()[0], (~is_far).nonzero()[0]
                pending.append((level + 1, rays.take(far), children.take(far), entries.take(far)))
                pending.append((level + 1, rays.take(near), children.take(near), None))
            else:
                pending.append((level + 1, rays, children, None))


def _far(rays: Ints, entries: Floats, exits: Floats, met: Ints) -> Bools | None:
    """Returns which of the ascending rays' boxes lie behind another of the same ray, if many do.

    `met` gives the boxes' indices in `exits`.
    """
    is_edge = np.ones(len(rays) + 1, bool)
    np.not_equal(rays[1:], rays[:-1], out=is_edge[1:-1])
    if len(rays) < max(_FEW_PAIRS, _CROWDED * (np.count_nonzero(is_edge) - 1)):
        return None
    (edges,) = is_edge.nonzero()
    nearest = np.minimum.reduceat(exits.take(met), edges[:-1])
    is_far: Bools = entries > nearest.repeat(edges[1:] - edges[:-1])
    return is_far if np.count_nonzero(is_far) * 4 > len(rays) else None


def within_planes(tree: Octree, planes: Floats) -> Ints:
    """Returns the leaves at least partly inside each of the (k, 4) planes.

    A point is inside a plane where a·x + b·y + c·z + d >= 0.
    """
    normals = planes[:, :3]
    # Applied to a box, these weights measure the corner that lies farthest along each normal.
    weights = np.concatenate([np.minimum(normals, 0), np.maximum(normals, 0)], axis=1)
    first = _deepest_level(tree, _FULL_LEVEL_NODES)
    nodes: Ints = np.arange(tree.bounds[first].shape[1])
    for bounds, starts in zip(tree.bounds[first:], tree.layout.levels[first:], strict=True):
        with np.errstate(invalid="ignore"):
            heights = weights @ bounds.take(nodes, 1).reshape(6, -1) + planes[:, 3:]
        nodes = np.add.outer(starts.take(nodes), _SLOTS).ravel()[(heights >= 0).all(axis=0)]
    return nodes


def split(tree: Octree, states_of: Callable[[Floats], Ints]) -> tuple[Ints, Ints, Ints]:
    """Returns the leaves inside a region, as run starts and ends, and the border leaves.

    `states_of` classifies (6, n) boxes as OUTSIDE, BORDER or INSIDE. The children of an INSIDE node
    are not visited, so a run may include items that have no box.
    """
    first = _deepest_level(tree, _FULL_LEVEL_NODES)
    nodes: Ints = np.arange(tree.bounds[first].shape[1])
    firsts = ends = nodes[:0]
    for bounds, starts in zip(tree.bounds[first:], tree.layout.levels[first:], strict=True):
        if len(firsts):
            firsts, ends = starts.take(firsts), starts.take(ends)
        if not len(nodes):
            continue
        children = np.add.outer(starts.take(nodes), _SLOTS)
        if len(nodes) * BRANCHES <= _FULL_LEVEL_NODES and bounds is not tree.bounds[-1]:
            nodes = children[children < starts[1:].take(nodes)[:, None]]
            continue
        states = states_of(bounds.take(nodes, 1).reshape(6, -1)).reshape(children.shape)
        inside, nodes = children[states == INSIDE], children[states == BORDER]
        if len(inside):
            firsts, ends = np.concatenate([firsts, inside]), np.concatenate([ends, inside + 1])
    return firsts, ends, nodes


def _deepest_level(tree: Octree, max_nodes: int) -> int:
    level = len(tree.bounds) - 1
    while level and tree.bounds[level].shape[1] > max_nodes:
        level -= 1
    return level


def _ray_table(origins: Floats, directions: Floats, ends: Floats) -> Floats:
    """Returns (7, n, 8) float32 origins, slopes and ends, repeated to avoid broadcasting."""
    slopes = 1.0 / np.where(np.abs(directions) > MIN_SLOPE, directions, MIN_SLOPE)
    with np.errstate(over="ignore"):
        table = np.concatenate([origins, slopes, ends[None]], dtype=np.float32)
    return np.repeat(table, BRANCHES, axis=1).reshape(7, -1, BRANCHES)


def _intersect_children(boxes: Floats, table: Floats) -> tuple[Ints, Floats, Floats]:
    """Returns the flat indices of the (6, m, 8) boxes that are hit, and all entries and exits."""
    spans, table = boxes.reshape(2, 3, -1), table.reshape(7, -1)
    with np.errstate(over="ignore", invalid="ignore"):
        spans -= table[:3]
        spans *= table[3:6]
        near = np.minimum(spans[0], spans[1], out=table[:3])
        far = np.maximum(spans[0], spans[1], out=spans[0])
        entries, exits = near[0], far[0]
        for other in near[1], near[2]:
            np.maximum(entries, other, out=entries)
        for other in far[1], far[2], table[6]:
            np.minimum(exits, other, out=exits)
        exits *= np.float32(EXIT_SCALE)
    met = entries <= exits
    met &= exits >= 0
    return np.flatnonzero(met), entries, exits
