"""The Geometry Nodes modifiers that scatter the meadow's plants and the wood's trees."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import bpy

from ...blender.nodes import fields
from ...blender.nodes.tree import Socket, Tree, Value

# Plants on a square metre, where an attribute is 1.
DENSITY = 24.0


def over_faces(ground: Any, sources: Mapping[str, Any]) -> None:
    """Scatters each source as thickly as the ground's attribute of that name says."""
    tree, mesh = _start("Scatter Grass")
    density = tree.input("Density", "Float", default_value=DENSITY, min_value=0.0)
    size = tree.node("FunctionNodeRandomValue", {"Min": 0.7, "Max": 1.25, "Seed": 1})[0]
    bare, scattered = fields.without(mesh, *sources), []
    for seed, (name, source) in enumerate(sources.items()):
        inputs = {"Mesh": bare, "Density": density * _read(mesh, name, "CORNER"), "Seed": seed}
        points = tree.node("DistributePointsOnFaces", inputs)[0]
        scattered.append(_instances(points, source, size))
    _finish(ground, tree, mesh, *scattered)


def on_vertices(obj: Any, sources: Mapping[str, Any]) -> None:
    """Puts a source on each vertex where the attribute of that name gives it a scale."""
    tree, mesh = _start("Scatter Trees")
    bare = fields.without(mesh, *sources)
    sizes = {source: _read(mesh, name, "POINT") for name, source in sources.items()}
    _finish(obj, tree, *(_instances(bare, source, size, size) for source, size in sizes.items()))


def _read(mesh: Socket, name: str, domain: str) -> Socket:
    """Reads an attribute for a copy that lacks it, so that instances do not inherit it."""
    tree = mesh.tree
    return fields.sample(mesh, fields.named(tree, name, "FLOAT"), fields.index(tree), domain)


def _start(name: str) -> tuple[Tree, Socket]:
    groups: Any = bpy.data.node_groups
    tree = Tree(groups.new(name, "GeometryNodeTree"))
    return tree, tree.input("Geometry", "Geometry")


def _instances(points: Socket, source: Any, size: Socket, where: Value = None) -> Socket:
    tree = points.tree
    turn = tree.node("FunctionNodeRandomValue", {"Max": (0, 0, 6.28)}, data_type="FLOAT_VECTOR")
    info = tree.node("ObjectInfo", {"Object": source, "As Instance": True})
    inputs = {"Points": points, "Selection": where, "Instance": info["Geometry"]}
    return tree.node("InstanceOnPoints", inputs | {"Rotation": turn[0], "Scale": size})[0]


def _finish(obj: Any, tree: Tree, *geometries: Socket) -> None:
    tree.output("Geometry", "Geometry", fields.join(*geometries))
    tree.finish()
    tree.group.is_modifier = True
    obj.modifiers.new(tree.group.name, "NODES").node_group = tree.group
