"""Pushers, shock waves, blowers and baked forces. Each is a node, whose inputs are its settings."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ..blender import mesh_arrays
from ..blender.nodes import groups
from ..core.errors import InvalidArgumentError, TussockError
from ..scene.meshes import SURFACE_TYPES, mesh_of
from . import drivers, modifier
from .force_texture import images
from .nodes import blasts, lists

SHAPES = ("auto", "sphere", "capsule", "surface")

# A character with more meshes is too slow to push with face by face.
_MAX_BODIES = 24


def nodes_of(group: Any) -> list[Any]:
    return lists.members(modifier.list_of(group, lists.SOURCES))


def kind_of(node: Any) -> str:
    return next(
        (kind for kind, spec in lists.SOURCE_SPECS.items() if spec.made(node.node_tree)), ""
    )


def object_of(node: Any) -> Any:
    return node.inputs["Object"].default_value


def add(plants: Any, kind: str, obj: Any, values: dict[str, Any]) -> None:
    """Adds a source, or updates the same kind of source for `obj`. Shock waves may repeat."""
    group = modifier.list_of(modifier.own_group(plants), lists.SOURCES)
    same = [
        node for node in lists.members(group) if (kind_of(node), object_of(node)) == (kind, obj)
    ]
    if same and kind != "shock_wave":
        node = same[0]
    else:
        node = lists.add_member(group, lists.SOURCE_SPECS[kind], obj.name)
    point_at(node, obj)
    for name, value in values.items():
        node.inputs[name].default_value = value
    lists.connect(group)


def point_at(node: Any, obj: Any) -> None:
    node.inputs["Object"].default_value, node.label = obj, obj.name
    if kind_of(node) == "blower":
        for name, path in blasts.BLOWER_DRIVEN.items():
            node.inputs[name].driver_remove("default_value")
            drivers.follow(node.inputs[name], obj, path)


def remove(group: Any, nodes: list[Any]) -> None:
    kernels = {node.node_tree for node in nodes}
    played = [images.used_by(node) for node in nodes if kind_of(node) == "baked_forces"]
    for node in nodes:
        drivers.remove_node(node)
    if nodes:
        lists.connect(modifier.list_of(group, lists.SOURCES))
    for kernel in kernels:
        groups.drop_if_unused(kernel)
    for used in played:
        images.drop_if_unused(*used)


def is_deleted(node: Any) -> bool:
    """Returns whether the artist deleted the object. It keeps pushing while a node uses it."""
    return not (object_of(node) and object_of(node).users_collection)


def drop_deleted(group: Any) -> None:
    remove(group, list(filter(is_deleted, nodes_of(group))))


def bodies_of(obj: Any) -> list[Any]:
    """Returns the meshes that an armature deforms, or that are children of an empty."""
    found = obj.children_recursive if obj.type == "EMPTY" else []
    if obj.type == "ARMATURE":
        found = [each for each in bpy.data.objects if each.find_armature() == obj]
    return [each for each in found if each.type == "MESH" and len(each.data.polygons)]


def pushers_for(plants: Any, obj: Any, shape: str) -> list[tuple[Any, dict[str, Any]]]:
    """Returns the objects that push for `obj`, with settings. A character's meshes push."""
    if obj == plants:
        raise InvalidArgumentError(
            f'"{obj.name}" cannot push its own plants. Choose another object.'
        )
    bodies = [each for each in bodies_of(obj) if each != plants]
    if 0 < len(bodies) <= _MAX_BODIES and shape in {"auto", "surface"}:
        return [(each, _fitted(each, "surface")) for each in bodies]
    return [(obj, _fitted(obj, shape))]


def _fitted(obj: Any, shape: str) -> dict[str, Any]:
    # A plain mesh is not worth evaluating the level for.
    is_plain = obj.type == "MESH" and not (
        obj.modifiers or obj.data.shape_keys or obj.data.is_editmode
    )
    evaluated = obj if is_plain else obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points: Any = np.empty((0, 3))
    has_faces = False
    if obj.type in SURFACE_TYPES:
        with mesh_of(evaluated) as mesh:
            if mesh is not None:
                points, has_faces = mesh_arrays.positions(mesh).T, len(mesh.polygons) > 0
    elif obj.type == "ARMATURE":
        points = np.array(evaluated.bound_box)
    points = points[np.isfinite(points).all(axis=1)]
    if shape == "surface" and not has_faces:
        raise TussockError(f'"{obj.name}" has no faces to push with. Use a sphere or a capsule.')
    if not len(points) or not np.ptp(points, axis=0).any():
        points = np.array([[-1.0] * 3, [1.0] * 3]) * obj.empty_display_size
    centre, halves = (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0) / 2
    if shape == "auto":
        distances = np.linalg.norm(points - centre, axis=1)
        is_ball = len(points) > 11 and distances.min() > 0.9 * distances.max() < halves.min()
        is_rigid = not (obj.modifiers or getattr(obj.data, "shape_keys", None))
        is_even = max(map(abs, obj.scale)) < 1.1 * min(map(abs, obj.scale))
        shape = "sphere" if not has_faces or (is_ball and is_rigid and is_even) else "surface"
    radius, half_length = float(halves.max()), np.zeros(3)
    if shape == "capsule":
        radius = float(np.median(halves)) or radius / 4
        half_length[halves.argmax()] = halves.max() - radius
    return {
        "Surface": shape == "surface",
        "Radius": radius,
        "Center": centre.tolist(),
        "Half Length": half_length.tolist(),
    }
