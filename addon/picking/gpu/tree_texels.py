"""Packs the two-level octree into (n, 4) floats, because Python can upload only float textures.

- A node is two texels: (low corner, inward) and (high corner, onward). `inward` is the first child,
  or for a leaf, -1 minus the first item. `onward` is the next node to visit after this subtree, or
  -1, so traversal needs no stack.
- A triangle is three texels, one per corner. The first w is the triangle's index. The second w is 1
  for the last triangle of a leaf.
- A placement is five texels. Three are rows of (inverse matrix, location). The fourth gives the
  starts of the mesh's nodes and corners, each as (row, column). The fifth is the status.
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

# A placement's status is 0 or one of these. The shader also returns them instead of a row.
MISSED, UNSETTLED = -1, -2

# Above this, float32 cannot represent every integer.
_MAX_ITEMS = 2**24
# Above this ratio of scales, float32 is too coarse to transform a ray into the mesh's space.
_MAX_STRETCH = 1e4
_NOWHERE = 1e38


def of_mesh(mesh: TriangleMesh) -> tuple[Floats, Floats]:
    """Returns the texels of a mesh's nodes and of its corners."""
    _check_count(len(mesh.triangles), "triangles in one mesh")
    tree = mesh.build()
    order, leaves = tree.layout.order, tree.layout.leaves
    corners = np.zeros((len(order), 3, 4), np.float32)
    corners[:, :, :3] = mesh.positions.T[mesh.triangles.take(order, 0)]
    corners[:, 0, 3] = order
    corners[leaves[1:] - 1, 1, 3] = 1
    return _nodes([(tree, leaves[:-1])]), corners.reshape(-1, 4)


def of_scene(placements: Placements, rows: Ints, starts: Ints) -> tuple[Floats, Floats]:
    """Returns the texels of the top-level nodes and of the placements.

    Only `rows` can be hit. `starts` (n, 2) gives the first node and corner texel of their meshes.
    """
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
    """Returns node texels that chain several trees, each given with its leaves' first items."""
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
