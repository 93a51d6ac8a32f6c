"""Rays with unit directions, so that a ray parameter is a distance."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..core import arguments
from ..core.arrays import Floats, Ints, Triple
from ..core.errors import InvalidArgumentError


class Ray(NamedTuple):
    origin: Triple
    direction: Triple
    start: float = 0.0
    end: float = math.inf

    def at(self, distance: float) -> Triple:
        (x, y, z), (dx, dy, dz) = self.origin, self.direction
        return x + dx * distance, y + dy * distance, z + dz * distance


class Rays(NamedTuple):
    """Origins and directions are (3, n) and ends (n,), all float64. Each ray starts at 0."""

    origins: Floats
    directions: Floats
    ends: Floats

    def select(self, index: Ints) -> Rays:
        return Rays(self.origins.take(index, 1), self.directions.take(index, 1), self.ends[index])


def unit(vector: Triple) -> Triple:
    x, y, z = vector
    length = math.hypot(x, y, z)
    return x / length, y / length, z / length


def checked_ray(origin: Any, direction: Any, max_distance: Any) -> Ray:
    heading = arguments.vector(direction, "direction")
    if not any(heading):
        raise InvalidArgumentError("direction is zero. Give the ray a direction of any length.")
    return Ray(
        arguments.vector(origin, "origin"), unit(heading), 0.0, _checked_max_distance(max_distance)
    )


def checked_rays(origins: Any, directions: Any, max_distance: Any) -> Rays:
    starts = arguments.vectors(origins, "origins")
    units = arguments.vectors(directions, "directions")
    if starts.shape != units.shape:
        raise InvalidArgumentError(
            f"There are {starts.shape[1]} origins and {units.shape[1]} directions. "
            "Give one of each for every ray."
        )
    largest = np.abs(units).max(axis=0)
    if not largest.all():
        raise InvalidArgumentError(
            f"directions[{largest.argmin()}] is zero. Give each ray a direction of any length."
        )
    units /= largest  # Keeps the squares of tiny directions above zero.
    units /= np.sqrt((units * units).sum(axis=0))
    return Rays(starts, units, np.full(len(largest), _checked_max_distance(max_distance)))


def frame_of(direction: Triple | Floats) -> tuple[Triple, Triple, Triple]:
    """Returns right-handed orthonormal axes with `direction` as Z, exact along a world axis."""
    x, y, z = direction
    sign = (z >= 0) * 2.0 - 1.0
    scale = -1.0 / (sign + z)
    shared = x * y * scale
    return (
        (1.0 + sign * x * x * scale, sign * shared, -sign * x),
        (shared, sign + y * y * scale, -y),
        (x, y, z),
    )


def _checked_max_distance(max_distance: Any) -> float:
    if max_distance is None:
        return math.inf
    return arguments.number(max_distance, "max_distance", 0.0, math.inf)
