"""Draws a view's id buffer on demand, and caches the pixels while an outline is dragged."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.errors import InvalidArgumentError
from ...spatial.projection import Patch
from ...spatial.selection.frustum import pixels_of
from ...spatial.selection.polygon import Polygon
from .. import backends
from ..id_buffer import IdBuffer
from ..query import Query
from ..view import View

Window = tuple[slice, slice]

_TILE = 16
_MAX_PIXELS = 2**26


class VisiblePixels:
    """A tiled cache that resets when the scene changes. Holds no Blender reference."""

    def __init__(self, view: View, method: str) -> None:
        self._view, self._method = view, method
        self._revision = -1
        self._tiles = np.zeros((-(-view.height // _TILE), -(-view.width // _TILE)), bool)
        self._layer = IdBuffer.empty(Patch(0, 0, 0, 0))

    def within(self, query: Query, polygon: Polygon) -> IdBuffer:
        """Returns the id buffer's values at the pixels inside the polygon, as flat arrays."""
        self._check_size()
        window, inside = polygon.pixels()
        return IdBuffer._make(each[window][inside] for each in self._drawn(query, window))

    def depths_around(self, query: Query, measured: Floats) -> tuple[Floats, Floats]:
        """Returns the min and max depth of the four pixels around each measured point in view."""
        self._check_size()
        limits = np.array([[self._view.width - 1], [self._view.height - 1]])
        pixels = np.floor(pixels_of(measured) - 0.5).astype(np.intp)
        low, high = pixels.clip(0, limits), (pixels + 1).clip(0, limits)
        (left, bottom), (right, top) = low.min(axis=1), high.max(axis=1) + 1
        depths = self._drawn(query, (slice(bottom, top), slice(left, right))).depths
        around = np.array([depths[y, x] for y in (low[1], high[1]) for x in (low[0], high[0])])
        return around.min(axis=0), around.max(axis=0)

    def _check_size(self) -> None:
        if self._view.width * self._view.height > _MAX_PIXELS:
            raise InvalidArgumentError(
                f"visible_only takes a view of at most {_MAX_PIXELS:,} pixels. Use a smaller one."
            )

    def _drawn(self, query: Query, window: Window) -> IdBuffer:
        """Returns the full view's id buffer, after drawing any tiles missing from `window`."""
        view = self._view
        if self._revision != query.index.revision:
            self._revision, self._tiles[:] = query.index.revision, False
            # Memory that is never written costs nothing, so a small outline stays cheap.
            dtypes = np.int32, np.int32, np.float32
            self._layer = IdBuffer._make(
                np.empty((view.height, view.width), each) for each in dtypes
            )
        missing = np.zeros_like(self._tiles)
        missing[tuple(slice(s.start // _TILE, -(-s.stop // _TILE)) for s in window)] = True
        for line, end_line, column, end_column in _rectangles(missing & ~self._tiles):
            left, right = column * _TILE, min(end_column * _TILE, view.width)
            bottom, top = line * _TILE, min(end_line * _TILE, view.height)
            patch = Patch(left, bottom, right - left, top - bottom)
            found = backends.front_layer(query, view, patch, self._method)
            for target, values in zip(self._layer, found, strict=True):
                target[bottom:top, left:right] = values
            self._tiles[line:end_line, column:end_column] = True
        return self._layer


def _rectangles(flags: Bools) -> Iterator[tuple[int, int, int, int]]:
    """Yields (line, end line, column, end column) rectangles that cover the set flags."""
    cuts: Ints = np.flatnonzero((flags[1:] != flags[:-1]).any(axis=1)) + 1
    firsts = [0, *cuts.tolist()]
    for line, end_line in zip(firsts, [*firsts[1:], len(flags)], strict=True):
        edges = np.flatnonzero(np.diff(flags[line], prepend=False, append=False))
        for column, end_column in edges.reshape(-1, 2).tolist():
            yield line, end_line, column, end_column
