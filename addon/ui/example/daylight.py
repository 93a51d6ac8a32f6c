"""A low sun and an evening sky."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...core.arrays import Floats
from . import paints
from .palette import colors, gradient, mix

_TO_SUN = Vector((0.92, 0.16, 0.37)).normalized()


def add(scene: Any) -> None:
    light: Any = bpy.data.lights.new("Sun", "SUN")
    light.energy, light.color, light.angle = 5.5, (1.0, 0.69, 0.38), 0.04
    sun = bpy.data.objects.new("Sun", light)
    # Behind the camera, as the viewport draws a long line from a sun.
    sun.location, sun.rotation_euler = (9, -14, 6), _TO_SUN.to_track_quat("Z", "Y").to_euler()
    scene.collection.objects.link(sun)

    world = scene.world = bpy.data.worlds.new("Sky")
    background = paints.node_of(world, "BACKGROUND")
    sky = scene.world.node_tree.nodes.new("ShaderNodeTexEnvironment")
    sky.image, sky.location = paints.image("Sky", _sky()), (-500, 300)
    scene.world.node_tree.links.new(sky.outputs["Color"], background.inputs["Color"])
    # Solid view shows this colour in place of the image.
    world.color = (0.8, 0.62, 0.42)
    # The colours are chosen as they should look, and AgX would wash them out.
    scene.view_settings.view_transform = "Standard"
    if hasattr(scene, "cycles"):
        scene.cycles.max_bounces, scene.cycles.transparent_max_bounces = 2, 32


def _sky() -> Floats:
    """Returns an equirectangular picture."""
    turn = np.linspace(np.pi, -np.pi, 512, dtype=np.float32)
    rise = np.linspace(-np.pi / 2, np.pi / 2, 256, dtype=np.float32)[:, None]
    clear = gradient(
        "807848 ffdca0 fcd4a4 d4ccc4 90b0d0 6890c8", rise, (-0.2, 0, 0.1, 0.2, 0.36, 1)
    )
    towards = np.cos(rise) * (np.cos(turn) * _TO_SUN.x + np.sin(turn) * _TO_SUN.y)
    towards += np.sin(rise) * _TO_SUN.z
    streaks = np.sin(46 * rise + 2.2 * np.sin(3 * turn) + 0.6 * np.sin(11 * turn))
    clouds = (streaks + np.sin(7 * turn + 19 * rise) - 0.6) * np.exp(-(((rise - 0.25) / 0.14) ** 2))
    picture = mix(clear, colors("ffe0c0"), 0.6 * clouds)
    return mix(picture, colors("fff0c0"), 1.3 * towards.clip(0) ** 2.5)
