"""An octree: a layout with tight bounds. The queries are in `traverse`."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...core.arrays import Floats, Ints, expand_runs, numbers
from .topology import BRANCHES, Layout, lay_out

# Leaves grow by a few float32 steps, which covers the rounding of boxes and of a ray's origin.
_MARGIN = np.float32(2.0**-22)
_MIN_MARGIN = np.float32(1e-18)
# These stay in the processor's cache.
_FIT_CHUNK, _ENCLOSE_CHUNK = 16_384, 4096


class Octree:
    """`bounds[level]` is (6, nodes, 8) float32: the boxes of each node's children, NaN for none.

    Items are the columns of the (6, n) boxes given. An item with a NaN box is never found.
    """

    def __init__(self, boxes: Floats, leaf_size: int, layout: Layout | None = None) -> None:
        self.leaf_size = leaf_size
        self.layout = layout or lay_out(boxes, leaf_size)
        self.bounds: list[Floats] = []
        children = self._leaf_boxes(boxes)
        for starts in self.layout.levels[::-1]:
            level = np.full((6, len(starts) - 1, BRANCHES), np.nan, np.float32)
            slots = _slots(starts)
            for side in range(6):
                level[side].reshape(-1)[slots] = children[side]
            self.bounds.insert(0, level)
            children = _enclose(level.transpose(0, 2, 1))

    @property
    def nbytes(self) -> int:
        return self.layout.nbytes + sum(level.nbytes for level in self.bounds)

    @property
    def node_count(self) -> int:
        return sum(len(starts) - 1 for starts in (*self.layout.levels, self.layout.leaves))

    @cached_property
    def levels_by_node(self) -> list[tuple[Floats, memoryview]]:
        """Views of each level for a Python loop: (nodes, 6, 8) bounds, and the first children."""
        pairs = zip(self.bounds, self.layout.levels, strict=True)
        return [(bounds.transpose(1, 0, 2), numbers(starts)) for bounds, starts in pairs]

    @cached_property
    def order_and_leaves(self) -> tuple[memoryview, memoryview]:
        """Views of the layout for a Python loop."""
        return numbers(self.layout.order), numbers(self.layout.leaves)

    def boxes_at(self, depth: int) -> Floats:
        """Returns the (n, 6) boxes `depth` levels below the root, stopping at the leaves."""
        if depth == 0:
            found = _enclose(self.bounds[0].transpose(0, 2, 1)).T
        else:
            found = self.bounds[min(depth, len(self.bounds)) - 1].reshape(6, -1).T
        return found[~np.isnan(found).any(axis=1)]

    def items_in(self, leaves: Ints) -> tuple[Ints, Ints]:
        """Returns the concatenated items of `leaves`, and each leaf's item count."""
        firsts = self.layout.leaves.take(leaves)
        counts = self.layout.leaves.take(leaves + 1) - firsts
        return self.layout.order.take(expand_runs(firsts, counts)), counts

    def refit(self, items: Ints, boxes: Floats) -> Ints:
        """Gives items new (6, n) boxes and updates their ancestors. Needs a leaf size of 1.

        Returns the nodes of the lowest level that changed.
        """
        changed, boxes = self._leaf_of_item.take(items), _with_margin(boxes)
        touched = []
        for level, slots in zip(self.bounds[::-1], self._slots_upwards, strict=True):
            changed_slots = slots.take(changed)
            for side in range(6):
                level[side].reshape(-1)[changed_slots] = boxes[side]
            is_parent = np.zeros(level.shape[1], bool)
            is_parent[changed_slots // BRANCHES] = True
            changed = np.flatnonzero(is_parent)
            boxes = _enclose(level.take(changed, axis=1).transpose(0, 2, 1))
            touched.append(changed)
        return touched[0]

    def lowest_sizes(self, nodes: Ints | slice) -> Floats:
        """Returns width plus depth plus height for `nodes` of the lowest level."""
        boxes = _enclose(self.bounds[-1][:, nodes].transpose(0, 2, 1))
        sizes: Floats = (boxes[3:].astype(np.float64) - boxes[:3]).sum(axis=0)
        return sizes

    @cached_property
    def _leaf_of_item(self) -> Ints:
        leaves = np.empty_like(self.layout.order)
        leaves[self.layout.order] = np.arange(len(leaves), dtype=np.int32)
        return leaves

    @cached_property
    def _slots_upwards(self) -> list[Ints]:
        return [_slots(starts).astype(np.int32) for starts in self.layout.levels[::-1]]

    def _leaf_boxes(self, boxes: Floats) -> Floats:
        starts, order = self.layout.leaves, self.layout.order
        steps = np.arange(self.leaf_size)[:, None]
        result = np.empty((6, len(starts) - 1), np.float32)
        for first in range(0, result.shape[1], _FIT_CHUNK):
            part = starts[first : first + _FIT_CHUNK + 1]
            # Repeating a leaf's last item makes all leaves one length, which beats `reduceat`.
            members = order.take(np.minimum(part[:-1] + steps, part[1:] - 1))
            fitted = _enclose(boxes.take(members, axis=1))
            result[:, first : first + _FIT_CHUNK] = _with_margin(fitted)
        return result


def _slots(starts: Ints) -> Ints:
    """Returns each child's flat index in the bounds of its level."""
    return expand_runs(np.arange(len(starts) - 1) * BRANCHES, np.diff(starts))


def _enclose(boxes: Floats) -> Floats:
    """Merges (6, members, n) boxes into (6, n) boxes."""
    result = boxes[:, 0].copy()
    for first in range(0, boxes.shape[2], _ENCLOSE_CHUNK):
        part = slice(first, first + _ENCLOSE_CHUNK)
        low, high = result[:3, part], result[3:, part]
        for member in range(1, boxes.shape[1]):
            np.fmin(low, boxes[:3, member, part], out=low)
            np.fmax(high, boxes[3:, member, part], out=high)
    return result


def _with_margin(boxes: Floats) -> Floats:
    margin = np.abs(boxes).max(axis=0) * _MARGIN + _MIN_MARGIN
    with np.errstate(over="ignore"):
        return np.concatenate([boxes[:3] - margin, boxes[3:] + margin])
