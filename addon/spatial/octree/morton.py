"""Sorts points along the octree's curve, as deep as the data needs."""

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


def sort_points(points: Floats, crowd: int) -> tuple[Ints, Ints]:
    """Order finite (3, n) points so that every octree cell is one run.

    Returns the order (n,) and, for each gap between neighbours in it, a rank (n - 1,): the larger
    the cell that the gap divides, the higher. More than `crowd` points in one finest cell are
    sorted again on a grid of their own, so a dense prop on a huge terrain still splits.
    """
    order, ranks = _sort_runs(points, np.array([points.shape[1]]))
    places: Ints | None = None
    unsplit, floor = ranks < 0, 0
    while True:
        edges = np.flatnonzero(np.diff(_in_long_run(unsplit, crowd), prepend=False, append=False))
        firsts, lengths = edges[::2], edges[1::2] - edges[::2] + crowd
        if not len(firsts):
            return order, ranks
        members = expand_runs(firsts, lengths)
        places = members if places is None else places[members]
        inner_order, inner_ranks = _sort_runs(points.take(order[places], axis=1), lengths)
        order[places] = order[places][inner_order]
        inside = np.ones(len(inner_ranks), bool)
        inside[np.cumsum(lengths)[:-1] - 1] = False
        floor -= 2 * _KEY_BITS
        ranks[places[:-1][inside]] = inner_ranks[inside] + floor
        # A run that no plane divides is one point repeated: sorting it again would never end.
        divided = np.logical_or.reduceat((inner_ranks >= 0) & inside, np.cumsum(lengths) - lengths)
        unsplit = (inner_ranks < 0) & np.repeat(divided, lengths)[:-1]


def _chunks(count: int) -> list[slice]:
    """Small temporaries stay in the cache, and need no fresh pages from the system."""
    return [slice(first, first + _CHUNK) for first in range(0, count, _CHUNK)]


def _in_long_run(flags: np.ndarray, length: int) -> np.ndarray:
    """Whether each position begins `length` set flags."""
    count = max(len(flags) - length + 1, 0)
    result = flags[:count].copy()
    for shift in range(1, length):
        result &= flags[shift : shift + count]
    return result


def _sort_runs(points: Floats, lengths: Ints) -> tuple[Ints, Ints]:
    """Sort each run within its own bounding cube. Gaps inside a finest cell rank below zero."""
    firsts = np.cumsum(lengths) - lengths
    place_bits = int(lengths.max() - 1).bit_length()
    run_bits = (len(lengths) - 1).bit_length()
    bits = min(_MAX_BITS, (_KEY_BITS - place_bits - run_bits) // 3)

    def for_each_point(values: np.ndarray) -> np.ndarray:
        return values if len(lengths) == 1 else np.repeat(values, lengths)

    low = np.minimum.reduceat(points, firsts, axis=1)
    side = (np.maximum.reduceat(points, firsts, axis=1) - low).max(axis=0)
    cell = for_each_point(np.maximum(side / np.float32((1 << bits) - 0.5), np.float32(1e-37)))

    # One integer holds the run, the code and the place, as a plain sort beats an argsort.
    starts = for_each_point(firsts)
    keys = np.arange(points.shape[1], dtype=np.int64)
    runs = np.arange(len(lengths), dtype=np.int64)
    keys += for_each_point((runs << 3 * bits + place_bits) - firsts)
    for axis in range(3):
        spread, lows = _SPREAD << place_bits + 2 - axis, for_each_point(low[axis])
        for part in _chunks(len(keys)):
            own = part if len(lengths) > 1 else slice(None)
            scaled = points[axis, part] - lows[own]
            scaled /= cell[own]
            keys[part] |= spread.take(scaled.astype(np.intp))
    # A mesh's own order is mostly long runs already, and the stable sort merges those cheaply.
    has_long_runs = np.count_nonzero(keys[1:] < keys[:-1]) * 4 < len(keys)
    keys.sort(kind="stable" if has_long_runs else "quicksort")

    ranks = np.empty(len(keys) - 1, np.int16)
    for part in _chunks(len(ranks)):
        differences = keys[1:][part] ^ keys[:-1][part]
        # This stops the conversion from rounding up to the next power.
        differences &= ~(differences >> 1)
        ranks[part] = differences.astype(np.float32).view(np.int32) >> 23
    ranks -= 127 + place_bits
    keys &= (1 << place_bits) - 1
    keys += starts
    return keys, ranks
