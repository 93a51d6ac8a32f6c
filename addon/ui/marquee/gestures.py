"""The shapes that the mouse draws, in the region's pixels."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ...core.arrays import Floats
from ...picking.marquee import outlines

Pixel = tuple[float, float]

# A lasso's direction is decided once the mouse has moved this many pixels to one side.
_CLEAR_START = 8


class Gesture:
    # Whether each outline adds to the earlier outlines, as with a brush.
    paints = False

    def __init__(self, path: Iterable[Pixel]) -> None:
        self.path = list(path)

    def extend(self, pixel: Pixel) -> None:
        if math.dist(pixel, self.path[-1]) >= 2:
            self.path.append(pixel)

    def shift(self, dx: float, dy: float) -> None:
        self.path = [(x + dx, y + dy) for x, y in self.path]

    def border(self) -> Floats:
        return np.array(self.path, float).reshape(-1, 2)

    def take_outlines(self) -> list[Floats]:
        return [self.border()]

    def covered(self) -> tuple[Floats, float]:
        """Returns an outline and 0, or a path and the radius around it."""
        return self.border(), 0.0

    def goes_right(self) -> bool:
        offsets = [x - self.path[0][0] for x, _ in self.path]
        return next((dx for dx in offsets if abs(dx) >= _CLEAR_START), sum(offsets)) > 0


class Box(Gesture):
    def extend(self, pixel: Pixel) -> None:
        self.path[1:] = [pixel]

    def border(self) -> Floats:
        return outlines.box(self.path[0], self.path[-1])


class Circle(Gesture):
    paints = True

    def __init__(self, path: Iterable[Pixel], radius: float) -> None:
        super().__init__(path)
        self.radius = radius
        self._painted = 0

    def shift(self, dx: float, dy: float) -> None:
        """Lifts the brush and moves it. The stroke continues from the new position."""
        x, y = self.path[-1]
        self.path, self._painted = [(x + dx, y + dy)], 1

    def resize(self, radius: float) -> None:
        self.radius, self.path, self._painted = radius, self.path[-1:], 0

    def border(self) -> Floats:
        return outlines.stroke(self.path[-1], self.path[-1], self.radius)

    def take_outlines(self) -> list[Floats]:
        """Returns the new outlines. Each joins two samples, so a fast stroke leaves no gaps."""
        new, self._painted = range(self._painted, len(self.path)), len(self.path)
        return [outlines.stroke(self.path[max(i - 1, 0)], self.path[i], self.radius) for i in new]

    def covered(self) -> tuple[Floats, float]:
        return np.array(self.path, float), self.radius

    def goes_right(self) -> bool:
        return False
