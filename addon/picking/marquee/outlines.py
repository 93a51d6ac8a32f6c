"""The outlines that the tools draw, as (n, 2) corners."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats

Pixel = Sequence[float]


def box(start: Pixel, end: Pixel) -> Floats:
    (x0, y0), (x1, y1) = start, end
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


def stroke(start: Pixel, end: Pixel, radius: float, sides: int = 64) -> Floats:
    """Returns the outline of the area that a circle sweeps from `start` to `end`."""
    heading = math.atan2(end[1] - start[1], end[0] - start[0])
    angles = heading + np.linspace(-math.pi / 2, math.pi / 2, sides // 2 + 1)
    half = radius * np.c_[np.cos(angles), np.sin(angles)]
    return np.concatenate([np.add(end, half), np.subtract(start, half)])
