"""The texels of a force texture, laid over the ground."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats


class Grid(NamedTuple):
    """A grid with the corners `low` and `high` in X and Y, and `size` texels."""

    low: Floats
    high: Floats
    size: tuple[int, int]

    @classmethod
    def around(cls, roots: Floats, size: tuple[int, int]) -> Grid:
        """Returns the grid whose outermost texel centres lie on the outermost roots."""
        middle = (roots[:, :2].min(axis=0) + roots[:, :2].max(axis=0)) / 2
        counts = np.array(size)
        halves = np.maximum(np.ptp(roots[:, :2], axis=0), 1.0) / 2 * (counts / (counts - 1))
        return cls(middle - halves, middle + halves, size)

    def holds(self, points: Floats) -> Bools:
        return np.asarray(((self.low <= points[:, :2]) & (points[:, :2] <= self.high)).all(axis=1))

    def centres(self, roots: Floats) -> Floats:
        """Returns (height * width, 3) centres at the local roots' height, which affects fields."""
        width, height = self.size
        columns, rows = self._in_texels(roots).clip(0, (width - 1, height - 1)).astype(int).T
        sums, counts = (
            np.bincount(rows * width + columns, weights, width * height).reshape(height, width)
            for weights in (roots[:, 2], None)
        )
        coordinates = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1) + 0.5
        flat = self.low + coordinates.reshape(-1, 2) * ((self.high - self.low) / self.size)
        return np.column_stack([flat, _means(sums, counts).ravel()])

    def blended(self, texels: Floats, points: Floats) -> Floats:
        """Returns `texels` (height, width, channels) filtered at the points, as a GPU would."""
        last = np.array(self.size) - 1
        coordinates = (self._in_texels(points) - 0.5).clip(0, last)
        before = np.minimum(coordinates.astype(int), last - 1)
        (x, y), (right, up) = before.T, (coordinates - before).T[:, :, None]
        lower, upper = (
            texels[row, x] * (1 - right) + texels[row, x + 1] * right for row in (y, y + 1)
        )
        result: Floats = lower * (1 - up) + upper * up
        return result

    def _in_texels(self, points: Floats) -> Floats:
        coordinates: Floats = (points[:, :2] - self.low) / (self.high - self.low) * self.size
        return coordinates


def _means(sums: np.ndarray, counts: np.ndarray) -> Floats:
    """Returns each cell's mean. An empty cell takes that of the smallest block with a value."""
    if counts.all():
        return np.asarray(sums / counts)
    height, width = sums.shape
    padded = (np.pad(each, ((0, height % 2), (0, width % 2))) for each in (sums, counts))
    coarse = _means(*(p[::2, ::2] + p[1::2, ::2] + p[::2, 1::2] + p[1::2, 1::2] for p in padded))
    spread = coarse.repeat(2, axis=0).repeat(2, axis=1)[:height, :width]
    return np.where(counts > 0, sums / np.maximum(counts, 1), spread)
