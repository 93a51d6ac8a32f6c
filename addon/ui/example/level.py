"""A small level that has something for each feature."""

from __future__ import annotations

import math
from typing import Any

import bpy

from ... import api
from ...blender.temporary import in_scene
from . import fox, scenery, trees
from .ground import on_ground, path_x

_FRAMES = 120


def add() -> Any:
    """Builds the example in a new scene, so that the artist's scene is left alone."""
    scene: Any = bpy.data.scenes.new("Tussock Example")
    scene.frame_end = _FRAMES
    with in_scene(scene):
        built = scenery.build(scene)
        meadow, player = built.meadow, built.player
        fox.animate(player, _FRAMES)
        _add_wind(scene)
        foliage = api.add_foliage(meadow)
        foliage.add_pusher(player)
        api.add_foliage(built.wood)
        _add_collision(scene, built)
        scene.view_layers[0].objects.active = meadow
    return scene


def _add_collision(scene: Any, built: scenery.Scenery) -> None:
    world = api.collision(scene)
    world.apply_preset("Starter")
    world.assign([built.meadow, built.gateway], "World")
    world.assign(built.rock, "World", shape="convex")
    world.assign(built.barriers, "World", shape="box")
    for tree in built.trees:
        # Fitting the trunks would take a quarter of the level's time.
        world.assign(tree, "World", shape="capsule", **trees.trunk_capsule(tree))
    world.assign(built.crates, "Prop", "dynamic", shape="box")
    world.assign(built.player, "Player", "kinematic", shape="box")
    goal = scenery.add(scene, "Goal", None, on_ground(path_x(6), 6, 1))
    goal.empty_display_type = "CUBE"
    world.assign(goal, "Zone", trigger=True)


def _add_wind(scene: Any) -> None:
    operators: Any = bpy.ops.object
    operators.effector_add(type="WIND", location=(-12, -3, 3), rotation=(0, math.pi / 2, 0))
    for obj in scene.objects:
        if obj.field and obj.field.type == "WIND":
            obj.field.strength = 0.8
            obj.select_set(False)
