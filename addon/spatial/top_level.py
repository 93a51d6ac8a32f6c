"""The top level of the index: a row for each object and instance, updated incrementally."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ..core.arrays import Bools, Floats, Ints, expand_runs
from . import affine
from .octree import one_ray, traverse
from .octree.topology import Layout, lay_out
from .octree.tree import Octree
from .rays import Ray, Rays
from .sphere import sphere_bounds

# Rows added since the last build go in a second tree. The main (settled) tree is rebuilt when added
# and removed rows together pass this fraction of all rows.
_UNSETTLED_SHARE = 0.25
# Refitting cannot regroup rows, so the tree is also rebuilt when this fraction of the lowest nodes
# has doubled in size.
_STRETCHED_SHARE = 0.01
_STRETCHED_ALLOWANCE = 64
_LARGE_BLOCK, _ROWS_A_STEP = 10_000, 131_072


class Block(NamedTuple):
    """One owner's rows: float32 matrices (n, 3, 4), prototypes (n,) and local boxes (n, 6)."""

    matrices: Floats
    prototypes: Ints
    boxes: Floats


class Branch(NamedTuple):
    """A tree over the rows from `first_row` on, with one row in each leaf."""

    tree: Octree
    first_row: int

    def rows(self, leaves: Ints) -> Ints:
        items = self.tree.layout.order.take(leaves)
        return items + self.first_row if self.first_row else items


class Placements:
    """A table of transformed prototypes, with an octree that is built on first use.

    The rows of one owner (an object) are contiguous. Moving a row refits its ancestor nodes, and
    removing a row sets its box to NaN. Row numbers are valid until the next `update`.
    """

    def __init__(self) -> None:
        self.matrices: Floats = np.empty((0, 3, 4), np.float32)
        self.prototypes: Ints = np.empty(0, np.int32)
        self.owners: Ints = np.empty(0, np.int64)
        self.boxes: Floats = np.empty((6, 0), np.float32)
        self.spans: dict[int, range] = {}
        self.count = 0
        self._used = 0
        # Counts the changes to the rows.
        self._edition = 0
        self._settled: Octree | None = None
        self._built_sizes: Floats = np.empty(0)
        self._stretched: Bools = np.empty(0, bool)
        self._branches: list[Branch] | None = None
        self._sphere_branches: list[Branch] | None = None

    @property
    def nbytes(self) -> int:
        columns = self.matrices, self.prototypes, self.owners, self.boxes
        return sum(column.nbytes for column in columns)

    def update(self, blocks: Mapping[int, Block | None]) -> None:
        """Replaces each owner's rows. A block of None removes the owner."""
        for _ in self.updating(blocks):
            pass

    def updating(self, blocks: Mapping[int, Block | None]) -> Iterator[float]:
        """Does what `update` does in short steps, and yields the progress."""
        self._branches = self._sphere_branches = None
        self._edition += 1
        written: dict[int, Block] = {}
        dropped: list[range] = []
        for owner, block in blocks.items():
            size = len(block.prototypes) if block else 0
            if owner in self.spans and len(self.spans[owner]) != size:
                dropped.append(self.spans.pop(owner))
                self.count -= len(dropped[-1])
            if block and size:
                written[owner] = block
        added = {o: len(b.prototypes) for o, b in written.items() if o not in self.spans}
        self._make_room(dropped, sum(added.values()))
        for owner, size in added.items():
            self.spans[owner] = range(self._used, self._used + size)
            self.owners[self._used : self._used + size] = owner
            self._used += size
            self.count += size
        # Joining a large block to the others would only copy it.
        small = {o: each for o, each in written.items() if len(each.prototypes) < _LARGE_BLOCK}
        for owner in written.keys() - small.keys():
            span = self.spans[owner]
            for first in range(0, len(span), _ROWS_A_STEP):
                yield first / len(span)
                part, rows = slice(first, first + _ROWS_A_STEP), span[first : first + _ROWS_A_STEP]
                self._write(
                    slice(rows.start, rows.stop), Block._make(each[part] for each in written[owner])
                )
        if small:
            columns = map(np.concatenate, zip(*small.values(), strict=True))
            self._write(self.rows_of(list(small)), Block(*columns))

    def branches(self, for_spheres: bool = False) -> list[Branch]:
        """Returns the trees that cover all rows. `for_spheres` fits them to bounding spheres."""
        if for_spheres:
            if self._sphere_branches is None:
                boxes = sphere_bounds(self.boxes[:, : self._used])
                self._sphere_branches = [Branch(Octree(boxes, 1), 0)] if self._used else []
            return self._sphere_branches
        if self._branches is None:
            if self._settled is None and self._used:
                self.settle()
            self._branches = [Branch(self._settled, 0)] if self._settled else []
            if (first := self._settled_rows) < self._used:
                self._branches.append(Branch(self._tree_over(first), first))
        return self._branches

    def built_branches(self) -> list[Branch]:
        return self._branches or ([Branch(self._settled, 0)] if self._settled else [])

    def arrange(self, owners: list[int], spare: int = 0) -> None:
        """Packs the rows in the order of `owners`, which lists every owner. Discards the trees."""
        self._settled = self._branches = self._sphere_branches = None
        self._edition += 1
        self._keep_only(self.rows_of(owners), self.count + spare)
        self._used = 0
        for owner in owners:
            self.spans[owner] = range(self._used, self._used + len(self.spans[owner]))
            self._used = self.spans[owner].stop

    def settle(self, layout: Layout | None = None) -> Octree:
        """Builds a new main tree over all rows. There must be at least one row."""
        self._branches = None
        self._settled = self._tree_over(0, layout)
        self._built_sizes = self._settled.lowest_sizes(slice(None))
        self._stretched = np.zeros(len(self._built_sizes), bool)
        return self._settled

    @property
    def is_settled(self) -> bool:
        return self._settled is not None or not self._used

    def settling(self) -> Iterator[float]:
        """Does what `settle` does in two steps, and yields the progress."""
        layout, edition = lay_out(self.boxes[:, : self._used], 1), self._edition
        yield 0.5
        if edition == self._edition and not self.is_settled:
            self.settle(layout)

    def rows_of(self, owners: list[int]) -> Ints:
        return _rows_of([self.spans[owner] for owner in owners])

    def along_ray(self, ray: Ray, for_spheres: bool = False) -> list[tuple[float, int]]:
        """Returns the entry distance and row of each box that the ray meets, nearest first."""
        found: list[tuple[float, int]] = []
        for tree, first_row in self.branches(for_spheres):
            leaves, entries = one_ray.along_ray(tree, *ray)
            order, _ = tree.order_and_leaves
            found += zip(entries, [order[leaf] + first_row for leaf in leaves], strict=True)
        found.sort()
        return found

    def along_rays(
        self, rays: Rays, for_spheres: bool = False
    ) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Yields arrays of (ray, row, entry distance)."""
        for branch in self.branches(for_spheres):
            for met, leaves, entries in traverse.along_rays(branch.tree, *rays):
                yield met, branch.rows(leaves), entries

    def within_planes(self, planes: Floats) -> Ints:
        found = [b.rows(traverse.within_planes(b.tree, planes)) for b in self.branches()]
        return np.concatenate([_NO_ROWS, *found])

    def split(self, states_of: Callable[[Floats], Ints]) -> tuple[Ints, Ints]:
        """Returns the rows inside a region, including removed rows, and the rows on the border."""
        inside, border = [_NO_ROWS], [_NO_ROWS]
        for branch in self.branches():
            firsts, ends, leaves = traverse.split(branch.tree, states_of)
            inside.append(branch.rows(expand_runs(firsts, ends - firsts)))
            border.append(branch.rows(leaves))
        return np.concatenate(inside), np.concatenate(border)

    @property
    def row_count(self) -> int:
        """The number of rows, including removed rows."""
        return self._used

    @property
    def _settled_rows(self) -> int:
        return len(self._settled.layout.order) if self._settled else 0

    def _tree_over(self, first_row: int, layout: Layout | None = None) -> Octree:
        return Octree(np.ascontiguousarray(self.boxes[:, first_row : self._used]), 1, layout)

    def _make_room(self, dropped: list[range], extra: int) -> None:
        unsettled = (self._used - self._settled_rows) + (self._used - self.count) + extra
        if unsettled > _UNSETTLED_SHARE * self.count:
            self.arrange(list(self.spans), extra)
            return
        if dropped:
            rows = _rows_of(dropped)
            self._set_boxes(rows, np.full((6, len(rows)), np.nan, np.float32))
        if self._used + extra > len(self.owners):
            self._keep_only(np.arange(self._used), self._used + extra)

    def _keep_only(self, rows: Ints, needed: int) -> None:
        """Moves `rows` to the front of new columns that have spare capacity."""
        capacity = needed + needed // 32 + 16

        def resized(column: np.ndarray) -> np.ndarray:
            result = np.empty((capacity, *column.shape[1:]), column.dtype)
            result[: len(rows)] = column.take(rows, 0)
            return result

        self.matrices, self.owners = resized(self.matrices), resized(self.owners)
        self.prototypes = resized(self.prototypes)
        kept = self.boxes.take(rows, 1)
        self.boxes = np.full((6, capacity), np.nan, np.float32)
        self.boxes[:, : len(rows)] = kept

    def _write(self, rows: Ints | slice, block: Block) -> None:
        self.matrices[rows], self.prototypes[rows] = block.matrices, block.prototypes
        self._set_boxes(rows, affine.transform_boxes(block.matrices, block.boxes))

    def _set_boxes(self, rows: Ints | slice, boxes: Floats) -> None:
        for side in range(6):
            self.boxes[side][rows] = boxes[side]
        if self._settled is None:
            return
        rows = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        if len(settled := np.flatnonzero(rows < self._settled_rows)):
            nodes = self._settled.refit(rows.take(settled), boxes.take(settled, 1))
            # The negated test also catches a node that had no box (NaN) when built.
            sizes = self._settled.lowest_sizes(nodes)
            self._stretched[nodes] = (sizes > 0) & ~(sizes <= 2 * self._built_sizes[nodes])
            allowed = _STRETCHED_ALLOWANCE + _STRETCHED_SHARE * len(self._stretched)
            if np.count_nonzero(self._stretched) > allowed:
                self._settled = None


_NO_ROWS: Ints = np.empty(0, np.int32)


def _rows_of(spans: list[range]) -> Ints:
    firsts = np.array([span.start for span in spans], np.intp)
    return expand_runs(firsts, np.array([len(span) for span in spans], np.intp))
