"""Lays out the example level's meadow, wood and props, before foliage and collision are added."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import bpy
import numpy as np

from . import daylight, fox, ground, paints, plants, props, scatters, shapes, trees
from .ground import on_ground

# The X, Y and scale of each tree.
_TREES = {
    "Maple": [(-6.2, 5.2, 1.15), (-24, 26, 1), (11, 30, 0.9), (-15, -4, 1.1), (-6.5, 38, 0.8)],
    "Birch": [
        *((9.6, 9.5, 1.1), (12, 11.5, 0.9), (-10.5, 8.5, 0.95), (15, 22, 0.9), (-4, 40, 0.75)),
        *((14, 33, 0.8), (-9.5, 34, 0.8), (21, 31, 1), (-13, -8, 0.9), (17, -12, 1)),
    ],
}
_GATE_Y = 3.6


class Scenery(NamedTuple):
    meadow: Any
    wood: Any
    trees: list[Any]
    rock: Any
    gateway: Any
    barriers: list[Any]
    crates: list[Any]
    player: Any
    camera: Any


def build(scene: Any) -> Scenery:
    materials = paints.from_palette()
    meadow = add(scene, "Meadow", ground.mesh())
    scatters.over_faces(meadow, _sources(scene, "Plants", plants.meshes(materials)))
    wood = add(scene, "Wood", _tree_points())
    species = _sources(scene, "Trees", trees.meshes(materials.wood))
    scatters.on_vertices(wood, species)
    add(scene, "Hills", ground.hills(materials.haze))

    rock = add(scene, "Rock", props.rock(materials.stone), on_ground(-3.6, 0.3, 0.45))
    card = add(scene, "Leaf Card", props.leaf_card(), on_ground(-3.2, -1.3, 1.1))
    card.rotation_euler, card.scale = (np.radians(84), 0, 0.25), (0.8, 0.8, 0.8)
    gateway, barriers = _add_gate(scene, materials.wood)
    crates = _add_crates(scene, materials.wood)
    player = add(scene, "Player", fox.mesh(materials.fur), on_ground(1.5, -5, 0.6))

    daylight.add(scene)
    camera = _add_camera(scene)
    return Scenery(
        meadow, wood, [*species.values()], rock, gateway, barriers, crates, player, camera
    )


def add(scene: Any, name: str, data: Any = None, location: Any = (0, 0, 0)) -> Any:
    obj = _new_object(scene.collection, name, data)
    obj.location = location
    return obj


def _tree_points() -> Any:
    spots = [(name, *spot) for name, listed in _TREES.items() for spot in listed]
    data: Any = bpy.data.meshes.new("Wood")
    data.from_pydata([on_ground(x, y, -0.1) for _, x, y, _ in spots], [], [])
    for name in _TREES:
        sizes = [size if kind == name else 0 for kind, _, _, size in spots]
        shapes.set_attribute(data, name, np.array(sizes))
    return data


def _add_gate(scene: Any, wood: Any) -> tuple[Any, list[Any]]:
    """Returns the gateway, and the gate with the fences."""
    middle, half = ground.path_x(_GATE_Y), props.GATE_WIDTH / 2
    gateway = add(scene, "Gateway", props.gateway(wood), on_ground(middle, _GATE_Y))
    barriers = [add(scene, "Gate", props.gate(wood), on_ground(middle - half, _GATE_Y))]
    barriers[0].rotation_euler.z = 0.45
    for side in -1, 1:
        start = on_ground(middle + side * (half + 0.1), _GATE_Y)
        feet = [on_ground(start.x + side * 1.5 * post, _GATE_Y) - start for post in range(7)]
        barriers.append(add(scene, "Fence", props.fence(np.array(feet), wood), start))
    return gateway, barriers


def _add_crates(scene: Any, wood: Any) -> list[Any]:
    kit = _excluded_collection(scene, "Crates")
    large, small = (_new_object(kit, "Crate", props.crate(size, wood)) for size in (0.9, 0.6))
    large.location, small.location, small.rotation_euler.z = (0, 0, 0.45), (0.05, 0, 1.2), 0.4
    for turn, (x, y) in enumerate([(-8.2, 2.4), (4.4, 0.8), (6.1, 2.4)]):
        stack = add(scene, "Crate Stack", None, on_ground(x, y, -0.03))
        stack.instance_type, stack.instance_collection = "COLLECTION", kit
        stack.rotation_euler.z, stack.empty_display_size = turn - 0.5, 0.3
    # This crate is an object, not an instance, so the rigid body preview can tumble it.
    loose = add(scene, "Loose Crate", small.data, on_ground(3.2, 1.6, 0.5))
    loose.rotation_euler = 0, 0.5, 0.3
    return [large, small, loose]


def _add_camera(scene: Any) -> Any:
    camera = scene.camera = add(scene, "Camera", bpy.data.cameras.new("Camera"), (0, -11, 2.5))
    camera.rotation_euler.x, camera.data.lens = np.radians(87), 30
    return camera


def _sources(scene: Any, name: str, meshes: Mapping[str, Any]) -> dict[str, Any]:
    collection = _excluded_collection(scene, name)
    return {each: _new_object(collection, each, data) for each, data in meshes.items()}


def _new_object(collection: Any, name: str, data: Any) -> Any:
    obj = bpy.data.objects.new(name, data)
    collection.objects.link(obj)
    return obj


def _excluded_collection(scene: Any, name: str) -> Any:
    """Returns a new collection for instance sources, which is excluded from the view layer."""
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    scene.view_layers[0].layer_collection.children[collection.name].exclude = True
    return collection
