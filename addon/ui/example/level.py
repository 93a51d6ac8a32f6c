"""A small level that has something for each feature."""

from __future__ import annotations

from typing import Any

import bpy

from ... import api
from ...blender.temporary import in_scene
from ...foliage import handle
from ...foliage.nodes import probes, pusher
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
        api.set_wind(scene=scene, strength=1.6, gust_speed=4.5, loop=True).location = -12, -3, 3
        # Everything is appended in one go, and the level is evaluated only once it is whole.
        foliages = [
            handle.add(obj, (*probes.OF_SURVEY, pusher.SPEC)) for obj in (meadow, built.wood)
        ]
        handle.set_bending([meadow, built.wood], "arch")
        _add_collision(scene, built)
        foliages[0].add_pusher(player)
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
