"""Inside Blender: a ball rolls through windy grass."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from . import plants, scenery

_FRAMES = (1, 24, 48)


def build(api: Any) -> tuple[Any, Any]:
    """Returns the grass and the ball."""
    random = np.random.default_rng(0)
    roots = random.uniform((-4, -2.5, 0), (4, 3.5, 0), (14_000, 3))
    grass = plants.blades("Grass", roots, random.uniform(0.4, 0.75, len(roots)), curl=0.6)
    grass.data.materials.append(scenery.material("Grass", (0.25, 0.5, 0.08)))
    scenery.quad("Ground", size=60, material=scenery.material("Soil", (0.1, 0.09, 0.04)))
    ball = scenery.ball("Ball", radius=0.5, detail=4)
    ball.data.materials.append(scenery.material("Paint", (0.8, 0.15, 0.05)))
    plants.move(ball, {1: (-3.2, 1.5, 0.5), 60: (3, -1.2, 0.5)})
    plants.wind(0.8).location.z = 3
    foliage = api.add_foliage(grass)
    foliage.recovery = 3
    foliage.add_pusher(ball)
    scenery.example_module("daylight").add(bpy.context.scene)
    scenery.camera((2.2, -4.6, 3.6), (-0.3, 0.2, 0), lens=36)
    bpy.context.scene.frame_end = 120  # type: ignore[union-attr]
    return grass, ball


def render(api: Any, folder: Path) -> bool:
    """Returns whether the pictures differ, as they must if the grass moved."""
    grass, _ = build(api)
    path, scene = folder / "foliage.blend", bpy.context.scene
    assert scene is not None
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    api.foliage(grass).bake()
    bpy.ops.wm.save_mainfile()
    pictures = []
    for frame in _FRAMES:
        scene.frame_set(frame)
        pictures.append(scenery.render(folder / "foliage.png", 480, 360, samples=10))
    scenery.image("Result", np.hstack(pictures)).save(filepath=str(folder / "foliage.png"))
    print(
        f"Wrote {path} and {folder / 'foliage.png'}: a ball parts the grass, at frames {_FRAMES}."
    )
    return bool(np.abs(pictures[0] - pictures[-1]).mean() > 0.01)
