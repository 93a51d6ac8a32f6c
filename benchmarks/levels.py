"""The scenes and rays that the benchmarks share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from tools import scenery, session

STOCK = "`scene.ray_cast`"
_MILLION_TRIANGLES = 708


def rays(count: int, size: float) -> tuple[Any, Any]:
    """Returns rays from random points above a square to random points on it, as flat as 15°."""
    random = np.random.default_rng(0)
    origins = np.c_[random.uniform(-0.45, 0.45, (count, 2)), np.full(count, 0.35)] * size
    directions = np.c_[random.uniform(-0.45, 0.45, (count, 2)), np.zeros(count)] * size - origins
    return origins, directions / np.linalg.norm(directions, axis=1, keepdims=True)


def listed(origins: Any, directions: Any) -> list[Any]:
    return list(zip(origins.tolist(), directions.tolist(), strict=True))


def evaluate() -> Any:
    return bpy.context.evaluated_depsgraph_get()


def stock_ray_cast() -> Callable[..., Any]:
    context: Any = bpy.context
    ray_cast, depsgraph = context.scene.ray_cast, evaluate()
    return lambda origin, direction: ray_cast(depsgraph, origin, direction)


def meadow(count: int) -> float:
    """Builds a meadow and returns its width.

    There are four plants a square metre, each of 20 alpha-tested triangles.
    """
    blades = scenery.material("Grass", texture=scenery.grass_image())
    plant = scenery.add(
        "Plant", scenery.crossed_cards("Plant", 10, blades), collection=scenery.kit("Kit")
    )
    size: float = (count / 4) ** 0.5
    ground = scenery.quad("Ground", size=size)
    scenery.scatter_over(ground, 4, plant)
    evaluate()
    return size


def large_terrain() -> Any:
    session.clear_scene()
    ground = scenery.terrain("Ground", _MILLION_TRIANGLES, 100)
    evaluate()
    return ground
