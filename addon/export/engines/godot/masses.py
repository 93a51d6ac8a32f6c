"""Weighs a dynamic body. Godot has no density, and Godot Physics balances a hull on its origin."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ....collision.generate import hulls
from ....collision.model import fitting
from ....collision.model.level import Geometry, Level
from ....core.arrays import Floats, Ints
from ....spatial import affine


def of(level: Level, actor: int, shapes: Ints) -> tuple[float, Floats]:
    """Returns an actor's kilograms, or 0 for the engine's default, and its center in the world."""
    own = level.actors[actor]
    volumes, middles = zip(*(_measured(level, index) for index in shapes.tolist()), strict=True)
    center = np.average(middles, axis=0, weights=np.add(volumes, 1e-30))
    if own.density is None:
        return own.mass or 0, center
    return max(own.density * sum(volumes) * level.metres_per_unit**3, 1e-3), center


def _measured(level: Level, index: int) -> tuple[float, Floats]:
    template, (x, y, z) = level.templates[level.shapes[index].template], level.fit.sizes[index]
    middle = level.fit.positions[index]
    if template.collider.trigger:
        return 0, middle
    if template.kind == "box":
        return float(8 * x * y * z), middle
    if template.kind == "convex":
        volume, local = _of_hull(template.geometry, fitting.THINNEST_METRES / level.metres_per_unit)
        matrix = level.shape_matrices[index]
        middle = affine.transform_points(matrix, local[None])[0]
        return float(volume * abs(np.linalg.det(matrix[:, :3]))), middle
    length = 2 * y if template.kind == "capsule" else 0
    return float(np.pi * x**2 * (4 / 3 * x + length)), middle


@lru_cache(64)
def _of_hull(geometry: Geometry, thinnest: float) -> tuple[float, Floats]:
    assert geometry.vertices is not None
    mesh = hulls.of(fitting.hull_points(geometry.vertices, thinnest), thinnest).mesh
    inside = mesh.points.mean(axis=0)
    corners = mesh.points[mesh.triangles] - inside
    volumes = np.abs(np.linalg.det(corners)) / 6
    return float(volumes.sum()), inside + volumes @ corners.sum(axis=1) / (4 * volumes.sum())
