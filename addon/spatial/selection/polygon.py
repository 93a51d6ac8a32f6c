"""A marquee's outline in pixels, filled by the even-odd rule and cut to the view."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ...core.arrays import Bools, Floats, Ints, expand_runs

# Where a shape lies relative to a marquee. BORDER also means "not known yet".
OUTSIDE, BORDER, INSIDE = 0, 1, 2

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_MAX_CELLS = 512
_PAIRS_AT_ONCE = 2**17
# Lines that are closer than this many pixels count as the same line.
_TOLERANCE = 1e-6


class Polygon:
    """An outline with point, rectangle and triangle tests.

    `bounds` is (left, bottom, right, top), clamped to the view. Nothing beyond `bounds` is inside.
    Unless the polygon is a rectangle, `edges` (4, k) holds x0, y0, x1, y1. Each edge has the inside
    on exactly one side.
    """

    def __init__(self, corners: Floats, width: float, height: float) -> None:
        self.is_rectangle = _is_box(*corners.tolist())
        xs, ys = corners
        if not self.is_rectangle:
            self.edges = _boundary(corners)
            xs, ys = self.edges[::2], self.edges[1::2]
        left, bottom, right, top = (xs.min(), ys.min(), xs.max(), ys.max()) if xs.size else [0] * 4
        if not self.is_rectangle:
            on_sides = [xs == left, xs == right, ys == bottom, ys == top]
            self.is_rectangle = bool(np.all(on_sides, axis=1).any(axis=0).all())
        left, right = (min(max(float(x), 0.0), width) for x in (left, right))
        bottom, top = (min(max(float(y), 0.0), height) for y in (bottom, top))
        self.bounds = left, bottom, right, top
        self.is_empty = not (left < right and bottom < top)

    def contains(self, x: Floats, y: Floats) -> Bools:
        left, bottom, right, top = self.bounds
        inside: Bools = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
        if self.is_rectangle:
            return inside
        candidates = np.flatnonzero(inside)
        x, y = x.take(candidates), y.take(candidates)
        lines = self._line(y)
        states = self._cells.take(lines * self._grid[0] + self._column(x))
        inside[candidates] = states == INSIDE
        unsure = np.flatnonzero(states == BORDER)
        x, y, lines = x.take(unsure), y.take(unsure), lines.take(unsure)
        edges_crossed = np.zeros(len(unsure), np.intp)
        for points, (x0, y0, x1, y1) in self._edges_near(lines, lines):
            at_x, at_y = x.take(points), y.take(points)
            is_left = ((x1 - x0) * (at_y - y0) < (y1 - y0) * (at_x - x0)) == (y1 > y0)
            crossed = is_left & ((y0 > at_y) != (y1 > at_y))
            edges_crossed += np.bincount(points[crossed], minlength=len(unsure))
        inside[candidates.take(unsure)] = edges_crossed & 1
        return inside

    def rectangle_states(self, left: Floats, bottom: Floats, right: Floats, top: Floats) -> Ints:
        """Classifies the part of each rectangle within `bounds`. An unsure result is BORDER."""
        if self.is_rectangle:
            return np.full(len(left), INSIDE, np.int8)
        x0, x1 = self._column(left), self._column(right) + 1
        y0, y1 = self._line(bottom), self._line(top) + 1
        sums, below, above = self._summed_cells, *(y * (self._grid[0] + 1) for y in (y0, y1))
        total = sums.take(above + x1) - sums.take(below + x1)
        total -= sums.take(above + x0) - sums.take(below + x0)
        states: Ints = (total > 0).astype(np.int8) + (total == INSIDE * (x1 - x0) * (y1 - y0))
        return states

    def dividing_lines(self, low: Floats, high: Floats) -> tuple[Bools, Floats]:
        """Returns which rectangles at most one edge meets, and a line (3, n) for each of those.

        Within such a rectangle, a·x + b·y + c is positive inside the polygon and negative outside.
        The (2, n) corners must be within `bounds`.
        """
        middles, halves = (low + high) / 2, (high - low) / 2 + _TOLERANCE
        lines, is_simple = np.zeros((3, low.shape[1])), np.ones(low.shape[1], bool)
        lines[2] = 1
        for near, edges in self._edges_near(self._line(low[1]), self._line(high[1])):
            x0, x1 = edges[::2]
            gaps = np.abs(x0 + x1 - 2 * middles[0].take(near)) - np.abs(x1 - x0)
            (kept,) = (gaps <= 2 * halves[0].take(near)).nonzero()
            near, (x0, y0, x1, y1) = near.take(kept), edges.take(kept, 1)
            (x, y), (wide, tall) = middles.take(near, 1), halves.take(near, 1)
            a, b = y0 - y1, x1 - x0
            meets = np.abs(y0 + y1 - 2 * y) <= 2 * tall + np.abs(a)
            meets &= np.abs(a * (x - x0) + b * (y - y0)) <= np.abs(a) * wide + np.abs(b) * tall
            (kept,) = meets.nonzero()
            near, a, b, x0, y0 = (each.take(kept) for each in (near, a, b, x0, y0))
            lines[:, near] = own = np.array([a, b, -a * x0 - b * y0])
            # One edge may be listed several times.
            is_simple[near[(lines[:, near] != own).any(axis=0)]] = False
        # The corner that is farthest from the line says which side is the inside.
        sides = np.where((lines[:2] * middles).sum(axis=0) + lines[2] < 0, -1, 1)
        corners = np.where(lines[:2] * sides > 0, high, low)
        is_simple &= (high - low > 4 * _TOLERANCE).all(axis=0)
        return is_simple, lines * sides * np.where(self.contains(*corners), 1, -1)

    def touches(self, x: Floats, y: Floats) -> Bools:
        """Returns exactly which triangles, given as (3, t) corners, touch the polygon.

        Unless the polygon is a rectangle, the corners must be within `bounds`.
        """
        if not self.is_rectangle:
            return self.triangle_states(x, y).astype(bool)
        left, bottom, right, top = self.bounds
        x, y = x - (left + right) / 2, y - (bottom + top) / 2
        width, height = (right - left) / 2, (top - bottom) / 2
        touched = (x.min(axis=0) <= width) & (x.max(axis=0) >= -width)
        touched &= (y.min(axis=0) <= height) & (y.max(axis=0) >= -height)
        # Separating axis test: project each side and the opposite corner onto the side's normal.
        dx, dy = x.take(_NEXT, 0) - x, y.take(_NEXT, 0) - y
        sides, tips = dx * y - dy * x, dx * y.take(_LAST, 0) - dy * x.take(_LAST, 0)
        half_extent = np.abs(dx) * height + np.abs(dy) * width
        overlaps = (np.minimum(sides, tips) <= half_extent) & (
            np.maximum(sides, tips) >= -half_extent
        )
        result: Bools = touched & overlaps.all(axis=0)
        return result

    def triangle_states(self, x: Floats, y: Floats) -> Ints:
        """Classifies triangles exactly, from (3, t) corners within `bounds`.

        A triangle may be a line or a point.
        """
        bottom, top = y.min(axis=0), y.max(axis=0)
        states = self.rectangle_states(x.min(axis=0), bottom, x.max(axis=0), top)
        unsure = np.flatnonzero(states == BORDER)
        x, y = x.take(unsure, 1), y.take(unsure, 1)
        is_cut = np.zeros(len(unsure), bool)
        for near, edges in self._edges_near(self._line(bottom[unsure]), self._line(top[unsure])):
            is_cut[near[_meet(x.take(near, 1), y.take(near, 1), edges)]] = True
        uncut = np.flatnonzero(~is_cut)
        # Rounding may have put a clipped corner just past the bounds.
        at_x = x[:, uncut].mean(axis=0).clip(*self.bounds[::2])
        at_y = y[:, uncut].mean(axis=0).clip(*self.bounds[1::2])
        states[unsure.take(uncut)] = self.contains(at_x, at_y) * INSIDE
        return states

    def pixels(self) -> tuple[tuple[slice, slice], Bools]:
        """Returns the slices of the pixels centred within `bounds`, and which are inside."""
        left, bottom, right, top = (math.ceil(side - 0.5) for side in self.bounds)
        window = slice(bottom, top), slice(left, right)
        if self.is_rectangle:
            return window, np.ones((top - bottom, right - left), bool)
        return window, self._filled(np.arange(left, right) + 0.5, np.arange(bottom, top) + 0.5)

    def _filled(self, xs: Floats, ys: Floats) -> Bools:
        """Returns which grid points are inside, as (len(ys), len(xs)). Coordinates must ascend."""
        heights = self.edges[1::2]
        firsts = ys.searchsorted(heights.min(axis=0))
        counts = ys.searchsorted(heights.max(axis=0)) - firsts
        lines = expand_runs(firsts, counts)
        x0, y0, x1, y1 = self.edges.repeat(counts, axis=1)
        columns = xs.searchsorted(x0 + (ys.take(lines) - y0) / (y1 - y0) * (x1 - x0))
        flips = np.zeros((len(ys), len(xs) + 1), bool)
        np.logical_xor.at(flips, (lines, columns), True)
        filled: Bools = np.logical_xor.accumulate(flips[:, :-1], axis=1)
        return filled

    @cached_property
    def _grid(self) -> tuple[int, int]:
        left, bottom, right, top = self.bounds
        return min(math.ceil(right - left), _MAX_CELLS), min(math.ceil(top - bottom), _MAX_CELLS)

    def _column(self, x: Floats) -> Ints:
        return _cell(x, *self.bounds[::2], self._grid[0])

    def _line(self, y: Floats) -> Ints:
        return _cell(y, *self.bounds[1::2], self._grid[1])

    @cached_property
    def _cells(self) -> Ints:
        (left, bottom, right, top), (columns, lines) = self.bounds, self._grid
        xs = left + (np.arange(columns) + 0.5) * (right - left) / columns
        ys = bottom + (np.arange(lines) + 0.5) * (top - bottom) / lines
        cells = self._filled(xs, ys) * np.int8(INSIDE)
        # Mark the cells that each edge passes through, one grid line at a time.
        starts, edges = self._edges_by_line
        line = np.arange(lines).repeat(np.diff(starts))
        x0, y0, x1, y1 = edges
        limits = bottom + (line + np.array([[0], [1]])) * (top - bottom) / lines
        limits += np.array([[-_TOLERANCE], [_TOLERANCE]])
        is_level = y0 == y1
        shares = np.where(is_level, [[0], [1]], (limits - y0) / np.where(is_level, 1, y1 - y0))
        ends = x0 + shares.clip(0, 1) * (x1 - x0)
        low, high = ends.min(axis=0) - _TOLERANCE, ends.max(axis=0) + _TOLERANCE
        firsts = self._column(low)
        counts = (self._column(high) + 1 - firsts) * ((high >= left) & (low <= right))
        cells.reshape(-1)[expand_runs(line * columns + firsts, counts)] = BORDER
        return cells

    @cached_property
    def _summed_cells(self) -> Ints:
        columns, lines = self._grid
        sums = np.zeros((lines + 1, columns + 1), np.int32)
        sums[1:, 1:] = self._cells
        return sums.cumsum(axis=1, out=sums).cumsum(axis=0, out=sums)

    @cached_property
    def _edges_by_line(self) -> tuple[Ints, Floats]:
        """`starts` and `edges`, where edges[:, starts[i]:starts[i + 1]] touch grid line i."""
        _, bottom, _, top = self.bounds
        low, high = (
            self.edges[1::2].min(axis=0) - _TOLERANCE,
            self.edges[1::2].max(axis=0) + _TOLERANCE,
        )
        firsts = self._line(low)
        counts = (self._line(high) + 1 - firsts) * ((high >= bottom) & (low <= top))
        lines = expand_runs(firsts, counts)
        order = lines.argsort()
        starts = lines.take(order).searchsorted(np.arange(self._grid[1] + 1))
        return starts, self.edges.repeat(counts, axis=1).take(order, 1)

    def _edges_near(self, first_lines: Ints, last_lines: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Yields pairs of an input index (m,) and an edge (4, m) in that input's line range."""
        starts, edges = self._edges_by_line
        firsts = starts.take(first_lines)
        counts = starts.take(last_lines + 1) - firsts
        # An edge is listed once per grid line, so a tall range is cheaper with `self.edges`.
        is_tall = counts > self.edges.shape[1]
        firsts[is_tall], counts[is_tall] = edges.shape[1], self.edges.shape[1]
        edges = np.concatenate([edges, self.edges], axis=1)
        cuts = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_AT_ONCE)) + 1
        for part in np.split(np.arange(len(counts)), cuts):
            yield part.repeat(counts[part]), edges.take(expand_runs(firsts[part], counts[part]), 1)


def _cell(values: Floats, low: float, high: float, count: int) -> Ints:
    cells: Ints = ((values - low) * (count / (high - low))).clip(0, count - 1).astype(np.intp)
    return cells


def _is_box(x: list[float], y: list[float]) -> bool:
    return len(x) == 4 and any(
        a[0] == a[1] and a[2] == a[3] and b[1] == b[2] and b[3] == b[0] for a, b in ((x, y), (y, x))
    )


def _boundary(corners: Floats) -> Floats:
    """Returns the (4, k) edges of (2, n) corners. Stretches that are drawn twice cancel out."""
    starts, ends = corners, np.concatenate([corners[:, 1:], corners[:, :1]], axis=1)
    lengths = np.hypot(*(ends - starts))
    kept = lengths > 0
    starts, ends, lengths = starts[:, kept], ends[:, kept], lengths[kept]
    if len(lengths) < 3:
        return np.empty((4, 0))
    dx, dy = (ends - starts) / lengths
    longest = lengths.argmax()
    if np.ptp(starts[0] * dy[longest] - starts[1] * dx[longest]) <= _TOLERANCE:
        return np.empty((4, 0))
    sign = np.where(np.where(dx == 0, dy, dx) < 0, -1, 1)
    points, (dx, dy) = np.concatenate([starts, ends], axis=1), np.tile([dx * sign, dy * sign], 2)
    offsets = np.tile(starts[0], 2) * dy - np.tile(starts[1], 2) * dx
    # Sorted along each line, the ends pair up into the stretches drawn an odd number of times.
    keys = points[0] * dx + points[1] * dy, np.round(offsets / _TOLERANCE), dx.round(9), dy.round(9)
    points = points.take(np.lexsort(keys), 1)
    edges: Floats = np.concatenate([points[:, ::2], points[:, 1::2]])
    return edges.compress((edges[:2] != edges[2:]).any(axis=0), axis=1)


def _meet(x: Floats, y: Floats, edges: Floats) -> Ints:
    """Returns the indices at which the (3, m) triangle and the (4, m) edge overlap."""
    near = np.flatnonzero(_overlap(x, edges[::2]) & _overlap(y, edges[1::2]))
    x, y, edges = x.take(near, 1), y.take(near, 1), edges.take(near, 1)
    x0, y0, x1, y1 = edges
    sides = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
    met = (sides.min(axis=0) <= 0) & (sides.max(axis=0) >= 0)
    for a, b in (0, 1), (1, 2), (2, 0):
        dx, dy = x[b] - x[a], y[b] - y[a]
        ends = dx * (edges[1::2] - y[a]) - dy * (edges[::2] - x[a])
        met &= _overlap(dx * (y - y[a]) - dy * (x - x[a]), ends)
    found: Ints = near[met]
    return found


def _overlap(first: Floats, second: Floats) -> Bools:
    met: Bools = first.min(axis=0) <= second.max(axis=0)
    met &= second.min(axis=0) <= first.max(axis=0)
    return met
