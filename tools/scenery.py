"""Inside Blender: the parts from which the demo, the benchmarks and the tests build scenes."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bmesh
import bpy
import numpy as np
from mathutils import Vector

from .session import EXTENSION

Point = Sequence[float]


def add(name: str, data: Any = None, location: Point = (0, 0, 0), collection: Any = None) -> Any:
    context: Any = bpy.context
    obj = bpy.data.objects.new(name, data)
    obj.location = Vector(location)
    (collection or context.scene.collection).objects.link(obj)
    return obj


def mesh(name: str, vertices: Any, faces: Any = ()) -> Any:
    """Faces must all have one number of corners."""
    points, corners = np.asarray(vertices, np.float32), np.asarray(faces, np.int32)
    data: Any = bpy.data.meshes.new(name)
    data.vertices.add(len(points))
    data.vertices.foreach_set("co", points.ravel())
    if corners.size:
        data.loops.add(corners.size)
        data.attributes[".corner_vert"].data.foreach_set("value", corners.ravel())
        data.polygons.add(len(corners))
        starts = np.arange(0, corners.size, corners.shape[1], dtype=np.uint32)
        data.polygons.foreach_set("loop_start", starts)
    data.update(calc_edges=True)
    return data


def set_uvs(data: Any, uvs: Any, name: str = "UVMap") -> None:
    data.uv_layers.new(name=name).uv.foreach_set("vector", np.asarray(uvs, np.float32).ravel())


def cube(name: str, location: Point = (0, 0, 0), size: float = 2.0, collection: Any = None) -> Any:
    return add(name, _primitive(name, "create_cube", size=size), location, collection)


def ball(name: str, location: Point = (0, 0, 0), radius: float = 1.0, detail: int = 2) -> Any:
    data = _primitive(name, "create_icosphere", subdivisions=detail, radius=radius)
    return add(name, data, location)


def quad(name: str, location: Point = (0, 0, 0), size: float = 2.0, material: Any = None) -> Any:
    """It faces +Z, with U along X and V along Y."""
    uvs = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    data = mesh(name, np.c_[(uvs - 0.5) * size, np.zeros(4)], [range(4)])
    set_uvs(data, uvs)
    if material:
        data.materials.append(material)
    return add(name, data, location)


def arch(name: str = "Arch") -> Any:
    """A closed U on its legs: 3 wide and high, with an opening 2 wide and 2.5 high."""
    outline = [(-1.5, 0), (-1, 0), (-1, 2.5), (1, 2.5), (1, 0), (1.5, 0), (1.5, 3), (-1.5, 3)]
    data: Any = bpy.data.meshes.new(name)
    sides = [(i, i + 8, (i + 1) % 8 + 8, (i + 1) % 8) for i in range(8)]
    points = [(x, y, z) for y in (-0.3, 0.3) for x, z in outline]
    data.from_pydata(points, [], [range(8), range(15, 7, -1), *sides])
    return add(name, data)


def hills(x: Any, y: Any) -> Any:
    return 3 * np.sin(x / 9) * np.cos(y / 11) + 0.15 * np.sin(1.3 * x + y)


def terrain(name: str, cells: int, size: float, height: Any = hills) -> Any:
    """A grid of cells * cells quads."""
    x, y = (
        each.ravel() for each in np.meshgrid(*[np.linspace(-size / 2, size / 2, cells + 1)] * 2)
    )
    firsts = np.arange(cells * (cells + 1)).reshape(cells, -1)[:, :-1].reshape(-1, 1)
    faces = firsts + np.array([0, 1, cells + 2, cells + 1])
    data = mesh(name, np.c_[x, y, height(x, y)], faces)
    set_uvs(data, (np.c_[x, y] / size + 0.5)[faces])
    return add(name, data)


def crossed_cards(name: str, cards: int, material: Any = None) -> Any:
    """A plant's mesh: upright cards, one unit wide and high, that cross at its root."""
    uvs = np.tile([(0, 0), (1, 0), (1, 1), (0, 1)], (cards, 1))
    angles, across = np.arange(cards).repeat(4) * np.pi / cards, uvs[:, 0] - 0.5
    vertices = np.c_[across * np.cos(angles), across * np.sin(angles), uvs[:, 1]]
    data = mesh(name, vertices, np.arange(4 * cards).reshape(-1, 4))
    set_uvs(data, uvs)
    if material:
        data.materials.append(material)
    return data


def image(name: str, pixels: Any, is_float: bool = False) -> Any:
    """From (height, width, 4) values, bottom row first."""
    values = np.asarray(pixels, np.float32)
    height, width, _ = values.shape
    result: Any = bpy.data.images.new(name, width, height, alpha=True, float_buffer=is_float)
    result.pixels.foreach_set(values.ravel())
    result.pack()
    return result


def grass_image(name: str = "Blades", size: int = 128) -> Any:
    u, v = np.meshgrid(*[(np.arange(size) + 0.5) / size] * 2)
    covered = np.zeros((size, size), bool)
    for root, lean, height in (
        (0.42, -0.36, 0.7),
        (0.46, -0.16, 0.95),
        (0.52, 0.1, 1),
        (0.58, 0.34, 0.75),
    ):
        along = v / height
        covered |= np.abs(u - root - lean * along**2) < 0.035 * (1 - along**2)
    return image(name, np.dstack([0.2 + 0.35 * v, 0.4 + 0.35 * v, 0.1 + 0.1 * v, covered]))


def material(name: str, color: Point = (0.8, 0.8, 0.8), texture: Any = None) -> Any:
    """Principled, with colour and alpha from the image if there is one."""
    result: Any = bpy.data.materials.new(name)
    if result.node_tree is None:
        result.use_nodes = True
    tree = result.node_tree
    principled = tree.nodes["Principled BSDF"]
    principled.inputs["Base Color"].default_value = result.diffuse_color = (*color, 1)
    principled.inputs["Roughness"].default_value = result.roughness = 0.9
    if texture:
        sampled = node(tree, "ShaderNodeTexImage", image=texture)
        tree.links.new(sampled.outputs["Color"], principled.inputs["Base Color"])
        tree.links.new(sampled.outputs["Alpha"], principled.inputs["Alpha"])
    return result


def node(tree: Any, kind: str, inputs: dict[Any, Any] | None = None, **settings: Any) -> Any:
    """A new node. Each input is a value, an output socket, or a node for its first output."""
    result = tree.nodes.new(kind)
    for name, value in settings.items():
        setattr(result, name, value)
    for key, value in (inputs or {}).items():
        if isinstance(key, str):
            socket = next(s for s in result.inputs if s.name == key and s.enabled)
        else:
            socket = result.inputs[key]
        feed(socket, value)
    return result


def feed(socket: Any, value: Any) -> None:
    if isinstance(value, bpy.types.Node):
        value = next(output for output in value.outputs if output.enabled)
    if isinstance(value, bpy.types.NodeSocket):
        socket.id_data.links.new(value, socket)
    else:
        socket.default_value = value


def node_modifier(obj: Any) -> tuple[Any, Any, Any]:
    """An empty Geometry Nodes modifier: its tree, its input and the socket for its result."""
    groups: Any = bpy.data.node_groups
    tree = groups.new(obj.name, "GeometryNodeTree")
    for direction in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return tree, node(tree, "NodeGroupInput").outputs[0], node(tree, "NodeGroupOutput").inputs[0]


def join(tree: Any, *geometries: Any) -> Any:
    result = node(tree, "GeometryNodeJoinGeometry")
    for geometry in reversed(geometries):
        feed(result.inputs[0], geometry)
    return result


def reference(tree: Any, source: Any) -> Any:
    """An object or a collection, as something to instance."""
    if isinstance(source, bpy.types.Collection):
        return node(tree, "GeometryNodeCollectionInfo", {"Collection": source}).outputs[0]
    info = node(tree, "GeometryNodeObjectInfo", {"Object": source, "As Instance": True})
    return info.outputs["Geometry"]


def scatter_at(name: str, points: Any, source: Any, collection: Any = None) -> Any:
    """One instance of an object or a collection on each point."""
    obj = add(name, mesh(name, points), collection=collection)
    tree, geometry, result = node_modifier(obj)
    inputs = {"Points": geometry, "Instance": reference(tree, source)}
    feed(result, node(tree, "GeometryNodeInstanceOnPoints", inputs))
    return obj


def scatter_over(ground: Any, density: float, *sources: Any) -> Any:
    """Scatter each source on the same random points, keeping the ground. Returns the density."""
    tree, geometry, result = node_modifier(ground)
    points = node(
        tree, "GeometryNodeDistributePointsOnFaces", {"Mesh": geometry, "Density": density}
    )
    turn = node(tree, "FunctionNodeRandomValue", {"Max": (0, 0, 6.28)}, data_type="FLOAT_VECTOR")
    size = node(tree, "FunctionNodeRandomValue", {"Min": 0.6, "Max": 1.2})
    shared = {"Points": points, "Rotation": turn, "Scale": size}
    species = [
        node(tree, "GeometryNodeInstanceOnPoints", shared | {"Instance": reference(tree, source)})
        for source in sources
    ]
    feed(result, join(tree, geometry, *species))
    return points.inputs["Density"]


def scatter_on_surface(ground: Any, **inputs: Any) -> Any:
    """Adds Blender's own modifier, which came with 5.0, and returns it."""
    data: Any = bpy.data
    utils: Any = bpy.utils
    assets = Path(utils.system_resource("DATAFILES")).rglob("geometry_nodes_essentials.blend")
    with data.libraries.load(str(next(assets)), link=True) as (_, linked):
        linked.node_groups = ["Scatter on Surface"]
    modifier = ground.modifiers.new("Scatter on Surface", "NODES")
    modifier.node_group = linked.node_groups[0]
    for name, value in inputs.items():
        import_module(f"{EXTENSION}.blender.compat").set_modifier_input(modifier, name, value)
    return modifier


def kit(name: str) -> Any:
    """A collection that is excluded from the view layer, as a library of props usually is."""
    context: Any = bpy.context
    collection = bpy.data.collections.new(name)
    context.scene.collection.children.link(collection)
    context.view_layer.layer_collection.children[collection.name].exclude = True
    return collection


def place(name: str, pieces: Any, location: Point = (0, 0, 0), collection: Any = None) -> Any:
    empty = add(name, None, location, collection)
    empty.instance_type, empty.instance_collection = "COLLECTION", pieces
    return empty


def camera(location: Point, target: Point = (0, 0, 0), **settings: Any) -> Any:
    context: Any = bpy.context
    obj = context.scene.camera = add("Camera", bpy.data.cameras.new("Camera"), location)
    back = Vector(location) - Vector(target)
    if back.xy.length:
        obj.rotation_euler = back.to_track_quat("Z", "Y").to_euler()
    for name, value in settings.items():
        setattr(obj.data, name, value)
    return obj


def example() -> Any:
    """The installed example level's scenery, in the current scene. Returns the camera."""
    with thin_example():
        return example_module("scenery").build(bpy.context.scene).camera


def thin_example() -> Any:
    """Within this context the example gets less grass, which a software GPU draws much faster."""
    return patch.object(example_module("scatters"), "DENSITY", 3.0)


def example_module(name: str) -> Any:
    return import_module(f"{EXTENSION}.ui.example.{name}")


def render(path: Any, width: int, height: int, samples: int) -> Any:
    """Render with Cycles to an EXR or PNG file. Returns its (height, width, 4) pixels."""
    scene: Any = bpy.context.scene
    settings = scene.render
    settings.engine, settings.filepath = "CYCLES", str(path)
    settings.resolution_x, settings.resolution_y, settings.resolution_percentage = (
        width,
        height,
        100,
    )
    settings.image_settings.file_format = "OPEN_EXR" if str(path).endswith(".exr") else "PNG"
    settings.image_settings.color_mode = "RGBA"
    scene.cycles.samples, scene.cycles.use_denoising = samples, False
    scene.cycles.use_adaptive_sampling, scene.cycles.transparent_max_bounces = False, 128
    bpy.ops.render.render(write_still=True)
    loaded: Any = bpy.data.images.load(str(path))
    pixels = np.empty((height, width, 4), np.float32)
    loaded.pixels.foreach_get(pixels.reshape(-1))
    bpy.data.images.remove(loaded)
    return pixels


def _primitive(name: str, operator: str, **options: Any) -> Any:
    data, editable = bpy.data.meshes.new(name), bmesh.new()
    getattr(bmesh.ops, operator)(editable, **options)
    editable.to_mesh(data)
    editable.free()
    return data
