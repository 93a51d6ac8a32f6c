"""Godot's bodies have a mass and no density, so this weighs their shapes."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ....collision.generate import hulls
from ....collision.model import fitting
from ....collision.model.level import Geometry, Level
from ....core.arrays import Ints


def of(level: Level, actor: int, shapes: Ints) -> float:
    """Returns an actor's kilograms, or 0 if it has no mass or density."""
    own = level.actors[actor]
    if own.density is None:
        return own.mass or 0
    volume = sum(_volume(level, index) for index in shapes.tolist())
    return max(own.density * volume * level.metres_per_unit**3, 1e-3)


def _volume(level: Level, index: int) -> float:
    template, (x, y, z) = level.templates[level.shapes[index].template], level.fit.sizes[index]
    if template.collider.trigger:
        return 0
    if template.kind == "box":
        return float(8 * x * y * z)
    if template.kind == "convex":
        thinnest = fitting.THINNEST_METRES / level.metres_per_unit
        stretch = abs(np.linalg.det(level.fit.stretches[index]))
        return float(_hull_volume(template.geometry, thinnest) * stretch)
    return float(np.pi * x**2 * (4 / 3 * x + (2 * y if template.kind == "capsule" else 0)))


@lru_cache(64)
def _hull_volume(geometry: Geometry, thinnest: float) -> float:
    assert geometry.vertices is not None
    return hulls.of(fitting.hull_points(geometry.vertices, thinnest), thinnest).volume
