"""A small level that has something for each feature."""

from __future__ import annotations

import math
from typing import Any

import bpy

from ... import api
from ...blender.temporary import in_scene
from . import scenery
from .scenery import on_ground

_FRAMES, _KEYS = 120, 24


def add() -> Any:
    """Builds the example in a new scene, so that the artist's scene is left alone."""
    scene: Any = bpy.data.scenes.new("Tussock Example")
    scene.frame_end = _FRAMES
    with in_scene(scene):
        meadow, rock, crates, _ = scenery.build(scene)
        player = _add_player(scene)
        _add_wind(scene)
        foliage = api.add_foliage(meadow)
        foliage.add_pusher(player)

        world, goal = api.collision(scene), scenery.add(scene, "Goal", None, on_ground(2, 5, 1))
        world.apply_preset("Starter")
        world.assign(meadow, "World")
        world.assign(rock, "World", shape="convex")
        world.assign(crates.objects, "Prop", "dynamic", shape="box")
        world.assign(player, "Player", "kinematic", shape="sphere")
        world.assign(goal, "Zone", trigger=True)
        goal.empty_display_type = "CUBE"
        # This crate is an object, not an instance, so the rigid body preview can drop it.
        loose = scenery.add(scene, "Loose Crate", crates.objects[1].data, on_ground(-5.5, 3, 2.5))
        world.assign(loose, "Prop", "dynamic", shape="box")
        scene.view_layers[0].objects.active = meadow
    return scene


def _add_player(scene: Any) -> Any:
    """Adds a ball that circles the rock."""
    player = scenery.add(scene, "Player", scenery.ball("Player", 0.5))
    for key in range(_KEYS, -1, -1):
        angle = 2 * math.pi * (key / _KEYS + 0.62)
        player.location = on_ground(3 * math.cos(angle), 4.2 * math.sin(angle), 0.5)
        player.keyframe_insert("location", frame=1 + _FRAMES * key / _KEYS)
    return player


def _add_wind(scene: Any) -> None:
    operators: Any = bpy.ops.object
    operators.effector_add(type="WIND", location=(-6, 2, 3), rotation=(0, math.pi / 2, 0))
    for obj in scene.objects:
        if obj.field and obj.field.type == "WIND":
            obj.field.strength = 0.8
            obj.select_set(False)
