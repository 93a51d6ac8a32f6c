"""The example level's meadow and props, before foliage and collision are added."""

from __future__ import annotations

from typing import Any, NamedTuple

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector, noise

from ...blender.nodes.tree import Tree
from . import paints


class Scenery(NamedTuple):
    meadow: Any
    rock: Any
    crates: Any
    camera: Any


def build(scene: Any) -> Scenery:
    ground = _shape(
        "Meadow",
        "grid",
        paints.plain("Soil", (0.13, 0.16, 0.06)),
        x_segments=60,
        y_segments=60,
        size=18,
    )
    for vertex in ground.vertices:
        vertex.co = on_ground(*vertex.co.xy)
    meadow = add(scene, "Meadow", ground)
    _scatter(meadow, _new_object(_excluded_collection(scene, "Plants"), "Tuft", _tuft()))

    stone = _shape(
        "Rock", "icosphere", paints.plain("Stone", (0.35, 0.36, 0.4)), subdivisions=3, radius=1.1
    )
    for vertex in stone.vertices:
        vertex.co *= 1 + 0.3 * noise.noise(vertex.co)
    rock = add(scene, "Rock", stone, on_ground(0, 0, 0.7))
    card = _shape("Leaf Card", "grid", paints.leaves(), x_segments=1, y_segments=1, size=1.5)
    add(scene, "Leaf Card", card, on_ground(0, -2, 1.75)).rotation_euler.x = np.radians(80)

    crates, wood = _excluded_collection(scene, "Crates"), paints.plain("Wood", (0.45, 0.28, 0.13))
    for location, size in ((0, 0, 0.6), 1.2), ((0.1, 0, 1.55), 0.7):
        _new_object(crates, "Crate", _shape("Crate", "cube", wood, size=size)).location = location
    for turn, (x, y) in enumerate([(-4.2, 1), (4, 0.5), (5.6, 3.5)]):
        stack = add(scene, "Crate Stack", None, on_ground(x, y, -0.1))
        stack.instance_type, stack.instance_collection = "COLLECTION", crates
        stack.rotation_euler.z = turn + 0.4

    add_daylight(scene)
    scene.camera = add(scene, "Camera", bpy.data.cameras.new("Camera"), (0, -10.5, 4.6))
    backwards = scene.camera.location - on_ground(0, 0, 1.2)
    scene.camera.rotation_euler, scene.camera.data.lens = (
        backwards.to_track_quat("Z", "Y").to_euler(),
        32,
    )
    return Scenery(meadow, rock, crates, scene.camera)


def on_ground(x: float, y: float, lift: float = 0.0) -> Vector:
    return Vector((x, y, 0.5 * np.sin(x / 3) * np.cos(y / 4) + 0.012 * max(y - 2, 0) ** 2 + lift))


def add(scene: Any, name: str, data: Any = None, location: Any = (0, 0, 0)) -> Any:
    obj = _new_object(scene.collection, name, data)
    obj.location = location
    return obj


def ball(name: str, radius: float) -> Any:
    paint = paints.plain("Paint", (0.8, 0.15, 0.05))
    return _shape(name, "icosphere", paint, subdivisions=3, radius=radius)


def add_daylight(scene: Any) -> None:
    sun: Any = bpy.data.lights.new("Sun", "SUN")
    sun.energy, sky = 4, (0.45, 0.6, 0.85)
    add(scene, "Sun", sun, (-3, 2, 4.5)).rotation_euler = (0.8, 0, 0.7)
    if hasattr(scene, "cycles"):
        scene.cycles.max_bounces = 1
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = sky
    if scene.world.node_tree:
        for node in scene.world.node_tree.nodes:
            if node.type == "BACKGROUND":
                node.inputs[0].default_value = (*sky, 1)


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


def _shape(name: str, primitive: str, material: Any, poses: Any = None, **sizes: float) -> Any:
    mesh, editable = bpy.data.meshes.new(name), bmesh.new()
    editable.loops.layers.uv.new("UVMap")
    for pose in poses or [Matrix()]:
        getattr(bmesh.ops, f"create_{primitive}")(editable, matrix=pose, calc_uvs=True, **sizes)
    editable.to_mesh(mesh)
    editable.free()
    mesh.materials.append(material)
    return mesh


def _tuft() -> Any:
    """Returns a mesh of three upright cards that cross at the root."""
    upright = Matrix.Translation((0, 0, 0.35)) @ Matrix.Rotation(np.pi / 2, 4, "X")
    upright @= Matrix.Diagonal((0.8, 0.7, 1, 1))
    poses = [Matrix.Rotation(turn * np.pi / 3, 4, "Z") @ upright for turn in range(3)]
    return _shape("Tuft", "grid", paints.grass(), poses, x_segments=1, y_segments=1, size=0.5)


def _scatter(ground: Any, plant: Any) -> None:
    groups: Any = bpy.data.node_groups
    tree = Tree(groups.new("Scatter Grass", "GeometryNodeTree"))
    mesh = tree.input("Geometry", "Geometry")
    density = tree.input("Density", "Float", default_value=2.5, min_value=0.0)
    inputs = {
        "Points": tree.node("DistributePointsOnFaces", {"Mesh": mesh, "Density": density})[0],
        "Instance": tree.node("ObjectInfo", {"Object": plant, "As Instance": True})["Geometry"],
        "Rotation": tree.node(
            "FunctionNodeRandomValue", {"Max": (0, 0, 6.28)}, data_type="FLOAT_VECTOR"
        )[0],
        "Scale": tree.node("FunctionNodeRandomValue", {"Min": 0.6, "Max": 1.2})[0],
    }
    joined = tree.node("JoinGeometry", {0: tree.node("InstanceOnPoints", inputs)[0]})
    tree.output("Geometry", "Geometry", joined.feed({0: mesh})[0])
    tree.finish()
    tree.group.is_modifier = True
    ground.modifiers.new("Scatter Grass", "NODES").node_group = tree.group
