"""The shape of an octree: which items share a leaf, and which nodes share a parent.

Every node is a run of items with one Morton prefix and has from one to eight children. A prefix
may end between two axes, which lets sparse sibling octants share a node. All leaves are equally
deep, so a query handles one level in each step and never checks whether a node is a leaf.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Ints
from . import morton

BRANCHES = 8


@dataclass(frozen=True)
class Layout:
    """An octree's structure without bounds, as int32 arrays.

    Leaf i holds order[leaves[i]:leaves[i + 1]]. `levels` runs from the root down: node i of a level
    has the children level[i]:level[i + 1] in the next level. The last level's children are leaves.
    """

    order: Ints
    leaves: Ints
    levels: tuple[Ints, ...]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.order, self.leaves, *self.levels))

    def fits(self, item_count: int, leaf_size: int) -> bool:
        """Returns whether this is a valid tree that stores each of `item_count` items once."""
        if len(self.order) != item_count or not self.levels or len(self.levels[0]) != 2:
            return False
        below = item_count
        for starts, max_size in [
            (self.leaves, leaf_size),
            *((s, BRANCHES) for s in self.levels[::-1]),
        ]:
            sizes = np.diff(starts.astype(np.int64))
            if not len(sizes) or starts[0] != 0 or starts[-1] != below:
                return False
            if sizes.min() < 1 or sizes.max() > max_size:
                return False
            below = len(sizes)
        if self.order.min() < 0 or self.order.max() >= item_count:
            return False
        is_stored = np.zeros(item_count, bool)
        is_stored[self.order] = True
        return bool(is_stored.all())


def lay_out(boxes: Floats, leaf_size: int) -> Layout:
    """Builds a layout from the centres of (6, n) boxes, n > 0."""
    # A quarter of each corner cannot overflow, in the sum or in a difference of sums.
    centres = boxes[:3] * np.float32(0.25)
    for axis, row in enumerate(centres):
        row += boxes[3 + axis] * np.float32(0.25)
        row[np.isnan(row)] = 0
    order, ranks = morton.sort_points(centres, max_per_cell=BRANCHES)
    leaves, ranks = _group(ranks, leaf_size)
    levels: list[Ints] = []
    while not levels or len(ranks):
        starts, ranks = _group(ranks, BRANCHES)
        levels.append(starts)
    return Layout(order.astype(np.int32), leaves, tuple(levels[::-1]))


def _group(ranks: Ints, max_size: int) -> tuple[Ints, Ints]:
    """Cuts a sorted sequence into the largest cells that have at most `max_size` members.

    A gap is cut if the cell that it divides is too large, which is when the gap has the highest
    rank in some window of `max_size` gaps. Returns the cells' starts followed by the end, and the
    ranks of the cuts.
    """
    windows = len(ranks) - max_size + 1
    cuts: Ints = np.empty(0, np.intp)
    if windows > 0:
        highest = ranks[:windows].copy()
        for shift in range(1, max_size):
            np.maximum(highest, ranks[shift : shift + windows], out=highest)
        is_cut = np.zeros(len(ranks), bool)
        for shift in range(max_size):
            is_cut[shift : shift + windows] |= ranks[shift : shift + windows] == highest
        cuts = np.flatnonzero(is_cut)
    starts = np.concatenate([[0], cuts + 1, [len(ranks) + 1]], dtype=np.int32)
    return starts, ranks.take(cuts)
