"""Sorts points in Morton order, refining the grid where points are dense."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats, Ints, expand_runs

_MAX_BITS = 14
_KEY_BITS = 63
_CHUNK = 32_768


def _spread_table() -> Ints:
    cells = np.arange(1 << _MAX_BITS, dtype=np.int64)
    table = np.zeros_like(cells)
    for bit in range(_MAX_BITS):
        table |= (cells >> bit & 1) << 3 * bit
    return table


_SPREAD = _spread_table()


def sort_points(points: Floats, max_per_cell: int) -> tuple[Ints, Ints]:
    """Orders finite (3, n) points so that the points of every octree cell are contiguous.

    Returns the order (n,), and a rank (n - 1,) for each gap between neighbours in that order. A gap
    that divides a larger cell has a higher rank. A finest cell with more than `max_per_cell` points
    is sorted again on its own grid, so a dense prop on a huge terrain still splits.
    """
    order, ranks = _sort_runs(points, np.array([points.shape[1]]))
    indices: Ints | None = None
    unsplit, floor = ranks < 0, 0
    while True:
        edges = np.flatnonzero(
            np.diff(_in_long_run(unsplit, max_per_cell), prepend=False, append=False)
        )
        firsts, lengths = edges[::2], edges[1::2] - edges[::2] + max_per_cell
        if not len(firsts):
            return order, ranks
        members = expand_runs(firsts, lengths)
        indices = members if indices is None else indices[members]
        inner_order, inner_ranks = _sort_runs(points.take(order[indices], axis=1), lengths)
        order[indices] = order[indices][inner_order]
        inside = np.ones(len(inner_ranks), bool)
        inside[np.cumsum(lengths)[:-1] - 1] = False
        floor -= 2 * _KEY_BITS
        ranks[indices[:-1][inside]] = inner_ranks[inside] + floor
        # A run that was not divided is one point repeated, and would be sorted forever.
        divided = np.logical_or.reduceat((inner_ranks >= 0) & inside, np.cumsum(lengths) - lengths)
        unsplit = (inner_ranks < 0) & np.repeat(divided, lengths)[:-1]


def _chunks(count: int) -> list[slice]:
    """Returns slices small enough that temporaries stay in the cache and need no new pages."""
    return [slice(first, first + _CHUNK) for first in range(0, count, _CHUNK)]


def _in_long_run(flags: np.ndarray, length: int) -> np.ndarray:
    """Returns, for each index, whether `length` set flags in a row start there."""
    count = max(len(flags) - length + 1, 0)
    result = flags[:count].copy()
    for shift in range(1, length):
        result &= flags[shift : shift + count]
    return result


def _sort_runs(points: Floats, lengths: Ints) -> tuple[Ints, Ints]:
    """Sorts each run within its own bounding cube. Gaps inside a finest cell rank below zero."""
    firsts = np.cumsum(lengths) - lengths
    index_bits = int(lengths.max() - 1).bit_length()
    run_bits = (len(lengths) - 1).bit_length()
    bits = min(_MAX_BITS, (_KEY_BITS - index_bits - run_bits) // 3)

    def for_each_point(values: np.ndarray) -> np.ndarray:
        return values if len(lengths) == 1 else np.repeat(values, lengths)

    low = np.minimum.reduceat(points, firsts, axis=1)
    side = (np.maximum.reduceat(points, firsts, axis=1) - low).max(axis=0)
    cell = for_each_point(np.maximum(side / np.float32((1 << bits) - 0.5), np.float32(1e-37)))

    # One integer packs the run, the Morton code and the index, as sort is faster than argsort.
    starts = for_each_point(firsts)
    keys = np.arange(points.shape[1], dtype=np.int64)
    runs = np.arange(len(lengths), dtype=np.int64)
    keys += for_each_point((runs << 3 * bits + index_bits) - firsts)
    for axis in range(3):
        spread, lows = _SPREAD << index_bits + 2 - axis, for_each_point(low[axis])
        for part in _chunks(len(keys)):
            own = part if len(lengths) > 1 else slice(None)
            scaled = points[axis, part] - lows[own]
            scaled /= cell[own]
            keys[part] |= spread.take(scaled.astype(np.intp))
    # A mesh's triangles often come in long sorted runs, which the stable sort merges cheaply.
    has_long_runs = np.count_nonzero(keys[1:] < keys[:-1]) * 4 < len(keys)
    keys.sort(kind="stable" if has_long_runs else "quicksort")

    ranks = np.empty(len(keys) - 1, np.int16)
    for part in _chunks(len(ranks)):
        differences = keys[1:][part] ^ keys[:-1][part]
        # Stops the conversion to float from rounding up to the next power of two.
        differences &= ~(differences >> 1)
        ranks[part] = differences.astype(np.float32).view(np.int32) >> 23
    ranks -= 127 + index_bits
    keys &= (1 << index_bits) - 1
    keys += starts
    return keys, ranks
