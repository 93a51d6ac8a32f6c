"""Finds the boxes that overlap, by sweep and prune.

A single sweep would compare each box with a strip across the level, so the level is first cut into
columns along the sweep axis.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats, Ints, expand_runs

_CANDIDATES_AT_ONCE = 1_000_000
# A floor lies in every column. Columns are widened until the average box lies in at most this many.
_MAX_COLUMNS_EACH = 4


def overlapping(boxes: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Yields, in batches, each pair of finite (6, n) boxes that overlap or touch, once."""
    count = boxes.shape[1]
    if count < 2:
        return
    spread = np.subtract(*np.percentile(boxes[:3] + boxes[3:], (90, 10), axis=1))
    axes = np.argsort(-spread, kind="stable")
    low, high = boxes[axes], boxes[axes + 3]
    first, spans, side = _columns(low[1:], high[1:])

    sizes = spans[0] * spans[1]
    box = np.arange(count).repeat(sizes)
    steps = np.divmod(expand_runs(np.zeros(count, np.int64), sizes), spans[1].take(box))
    columns = (first[0].take(box) + steps[0]) * side + first[1].take(box) + steps[1]
    starts = np.sort(low[0])
    keys = columns * count + starts.searchsorted(low[0]).take(box)
    order = keys.argsort()
    box, keys, columns = box.take(order), keys.take(order), columns.take(order)
    ends = keys.searchsorted(columns * count + starts.searchsorted(high[0], "right").take(box))
    followers = ends - np.arange(1, len(box) + 1)

    totals = followers.cumsum()
    cuts = totals.searchsorted(np.arange(_CANDIDATES_AT_ONCE, totals[-1], _CANDIDATES_AT_ONCE))
    for entries in np.split(np.arange(len(box)), cuts):
        own = entries.repeat(followers.take(entries))
        a, b = box.take(own), box.take(expand_runs(entries + 1, followers.take(entries)))
        # A pair is reported only in the first column that both boxes share.
        shared = np.maximum(first.take(a, 1), first.take(b, 1))
        kept = shared[0] * side + shared[1] == columns.take(own)
        for axis in 1, 2:
            kept &= low[axis].take(a) <= high[axis].take(b)
            kept &= low[axis].take(b) <= high[axis].take(a)
        yield a[kept], b[kept]


def _columns(low: Floats, high: Floats) -> tuple[Ints, Ints, int]:
    """Returns each box's first column and column count (2, n), and the grid's side length."""
    count = low.shape[1]
    starts, side = np.sort(low, axis=1), int(count**0.5) + 1
    least_width = 2 * np.median(high - low, axis=1)
    while True:
        first, last = np.empty((2, 2, count), np.int64)
        for axis in 0, 1:
            # Column walls lie at quantiles, so they adapt to unevenly spread boxes.
            walls = starts[axis, np.arange(1, side, dtype=np.int64) * count // side]
            slots = walls // least_width[axis] if least_width[axis] else walls
            walls = walls[np.unique(slots, return_index=True)[1]]
            first[axis] = walls.searchsorted(low[axis], "right")
            last[axis] = walls.searchsorted(high[axis], "right")
        spans = last - first + 1
        if (spans[0] * spans[1]).sum() <= _MAX_COLUMNS_EACH * count:
            return first, spans, side
        side //= 2
