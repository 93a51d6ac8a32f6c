"""Inside Blender: a small level with something for each feature to work on."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import noise

from . import scenery


def _ground_height(x: Any, y: Any) -> Any:
    return 0.5 * np.sin(x / 3) * np.cos(y / 4) + 0.012 * np.maximum(y - 2, 0) ** 2


def _on_ground(x: float, y: float, lift: float = 0.0) -> tuple[float, float, float]:
    return x, y, float(_ground_height(x, y)) + lift


def _leaf_image(size: int = 256) -> Any:
    """A ring of leaves round a gap."""
    u, v = np.meshgrid(*[np.linspace(-1, 1, size)] * 2)
    shade = np.zeros((size, size))
    for angle in np.linspace(0, 2 * np.pi, 11, endpoint=False):
        along = (u * np.cos(angle) + v * np.sin(angle) - 0.66) / 0.33
        across = np.abs(v * np.cos(angle) - u * np.sin(angle))
        shade = np.maximum(shade, (across < 0.15 * (1 - along**2)) * (0.6 + 3 * across))
    return scenery.image("Leaves", np.dstack([0.85 * shade, 0.42 * shade, 0.1 * shade, shade > 0]))


def build() -> Any:
    """Returns the camera."""
    pieces = scenery.kit("Plants")
    blades = scenery.material("Grass", (0.3, 0.55, 0.15), scenery.grass_image())
    tuft = scenery.add("Tuft", scenery.crossed_cards("Tuft", 3, blades), collection=pieces)
    tuft.data.transform(np.diag([0.8, 0.8, 0.7, 1]).tolist())
    ground = scenery.terrain("Meadow", 60, 36, _ground_height)
    ground.data.materials.append(scenery.material("Soil", (0.13, 0.16, 0.06)))
    scenery.scatter_over(ground, 2.5, tuft)

    rock = scenery.ball("Rock", _on_ground(0, 0, 0.7), radius=1.1, detail=3)
    for vertex in rock.data.vertices:
        vertex.co *= 1 + 0.3 * noise.noise(vertex.co)
    rock.data.materials.append(scenery.material("Stone", (0.35, 0.36, 0.4)))
    leaves = scenery.material("Leaves", (0.8, 0.4, 0.1), _leaf_image())
    card = scenery.quad("Leaf Card", _on_ground(0, -2, 1.75), 3, leaves)
    card.rotation_euler.x = np.radians(80)

    crates = scenery.kit("Crates")
    wood = scenery.material("Wood", (0.45, 0.28, 0.13))
    for location, size in ((0, 0, 0.6), 1.2), ((0.1, 0, 1.55), 0.7):
        scenery.cube("Crate", location, size, crates).data.materials.append(wood)
    for turn, (x, y) in enumerate([(-4.2, 1), (4, 0.5), (5.6, 3.5)]):
        scenery.place("Crate Stack", crates, _on_ground(x, y, -0.1)).rotation_euler.z = turn + 0.4

    add_daylight()
    return scenery.camera((0, -10.5, 4.6), _on_ground(0, 0, 1.2), lens=32)


def add_daylight() -> None:
    sun: Any = bpy.data.lights.new("Sun", "SUN")
    sun.energy = 4
    scenery.add("Sun", sun, (-3, 2, 4.5)).rotation_euler = (0.8, 0, 0.7)
    scene: Any = bpy.context.scene
    scene.cycles.max_bounces = 1
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.45, 0.6, 0.85)
    if scene.world.node_tree:
        scene.world.node_tree.nodes["Background"].inputs[0].default_value = (0.45, 0.6, 0.85, 1)
