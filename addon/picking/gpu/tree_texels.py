"""Lays the two-level octree out as (n, 4) floats, which is all that a texture takes from Python.

A node is two texels: (low corner, inward) and (high corner, onward). `inward` is its first child,
or for a leaf -1 less its first item. `onward` is the node to go on to when done with this one, or
-1, so a walk needs no stack. A triangle is its three corners; the first carries its number, and the
second a 1 if it ends a leaf. A placement is five texels: three rows of (inverse matrix, location),
where its mesh's nodes and corners start, each as (row, column), and its kind.
"""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.errors import GpuError
from ...spatial import affine
from ...spatial.mesh import TriangleMesh
from ...spatial.octree.topology import BRANCHES
from ...spatial.octree.tree import Octree
from ...spatial.top_level import Placements
from .resources import ROW_LENGTH

# A placement's kind is 0 or one of these, and so is an answer's row where it is not a row.
MISSED, UNSETTLED = -1, -2

# Past this, a float no longer holds every whole number.
_MAX_ITEMS = 2**24
# Past this ratio of scales, float32 cannot carry a ray into the mesh's space.
_MAX_STRETCH = 1e4
_NOWHERE = 1e38


def of_mesh(mesh: TriangleMesh) -> tuple[Floats, Floats]:
    """Its nodes and its corners."""
    _check_count(len(mesh.triangles), "triangles in one mesh")
    tree = mesh.build()
    order, leaves = tree.layout.order, tree.layout.leaves
    corners = np.zeros((len(order), 3, 4), np.float32)
    corners[:, :, :3] = mesh.positions.T[mesh.triangles.take(order, 0)]
    corners[:, 0, 3] = order
    corners[leaves[1:] - 1, 1, 3] = 1
    return _nodes([(tree, leaves[:-1])]), corners.reshape(-1, 4)


def of_scene(placements: Placements, rows: Ints, starts: Ints) -> tuple[Floats, Floats]:
    """Its nodes and its placements. Only `rows` can be hit; `starts` (n, 2) finds their meshes."""
    branches = placements.branches()
    nodes = _nodes([(b.tree, b.rows(np.arange(len(b.tree.layout.order)))) for b in branches])
    records = np.zeros((len(placements.owners), 5, 4), np.float32)
    records[:, 4, 0] = MISSED
    rows, starts = (each[np.isfinite(placements.boxes[0, rows])] for each in (rows, starts))
    matrices = placements.matrices.take(rows, 0)
    columns = np.array(matrices.transpose(1, 2, 0), np.float64, order="C")
    inverses = affine.invert_many(columns)
    stretch = np.abs(inverses).max(axis=(0, 1)) * np.abs(columns[:, :3]).max(axis=(0, 1))
    records[rows, :3, :3] = inverses.transpose(2, 0, 1).clip(-_NOWHERE, _NOWHERE)
    records[rows, :3, 3] = matrices[:, :, 3]
    records[rows, 3] = np.stack(np.divmod(starts, ROW_LENGTH), axis=2).reshape(-1, 4)
    records[rows, 4, 0] = np.where((stretch < _MAX_STRETCH) & (stretch > 0), 0, UNSETTLED)
    return nodes, records.reshape(-1, 4)


def _nodes(trees: list[tuple[Octree, Ints]]) -> Floats:
    """Trees, each with its leaves' first items, to be walked one after another."""
    levels, first = [], 0
    for number, (tree, items) in enumerate(trees):
        after = first + tree.node_count - 1 if number + 1 < len(trees) else -1
        onward = np.array([after])
        for depth, (bounds, starts) in enumerate(zip(tree.bounds, tree.layout.levels, strict=True)):
            count = int(starts[-1])
            boxes = bounds[:, np.arange(BRANCHES) < np.diff(starts)[:, None]].T
            boxes = np.where(np.isnan(boxes).any(axis=1, keepdims=True), _NOWHERE, boxes)
            parents_onward, onward = onward, np.arange(first + 1, first + count + 1)
            onward[starts[1:] - 1] = parents_onward
            first += count
            is_leaves = depth + 1 == len(tree.bounds)
            inward = -1 - items if is_leaves else first + tree.layout.levels[depth + 1][:-1]
            levels.append(np.column_stack([boxes[:, :3], inward, boxes[:, 3:], onward]))
    _check_count(first, "nodes in one tree")
    return np.concatenate(levels, dtype=np.float32).reshape(-1, 4)


def _check_count(count: int, what: str) -> None:
    if count > _MAX_ITEMS:
        raise GpuError(f'GPU rays take up to {_MAX_ITEMS:,} {what}. Use method="octree".')
