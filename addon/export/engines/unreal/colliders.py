"""Adds a mesh for each simple collider, under the name by which Unreal's FBX import knows it."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....blender import convex_hull, files
from ....collision.formats.records import Records
from ....collision.model.level import Level
from ....core.arrays import Floats
from ....scene import render_detail
from ...instancers import ExportNode
from ...temporary_scene import TemporaryScene, refuse_past_the_limit

_PREFIXES = {"box": "UBX", "sphere": "USP", "capsule": "UCP", "convex": "UCX"}
# Leaves room for a prefix and two numbers in Blender's 63 bytes.
_MAX_NAME_BYTES = 44
_SEGMENTS, _RINGS = 8, 4


def add(temporary: TemporaryScene, level: Level, shape_nodes: dict[int, ExportNode]) -> None:
    """Unreal keeps collision in a static mesh, so each shape joins a mesh that is drawn."""
    plan, records = temporary.plan, Records(level, "mask", np.eye(3), 1.0)
    forms = list(records.forms())
    hulls = [np.reshape(mesh["vertices"], (-1, 3)) for mesh in records.meshes()]
    drawn = _DrawnMeshes(temporary)
    shapes: dict[ExportNode, list[int]] = defaultdict(list)
    left_out: dict[str, list[str]] = defaultdict(list)
    for index, node in shape_nodes.items():
        template = level.templates[level.shapes[index].template]
        if template.collider.trigger:
            left_out[
                "Unreal imports no triggers, and draws their meshes. Put volumes in place of"
            ].append(template.object)
        elif template.kind == "mesh":
            what = "In Unreal, set Collision Complexity to Use Complex as Simple for"
            left_out[what].append(template.source)
        elif owner := drawn.nearest(node):
            shapes[owner].append(index)
        else:
            what = "Unreal draws a hidden collider that has no mesh to join. Parent these to one"
            left_out[what].append(template.object)
    for what, names in left_out.items():
        plan.note(what, names)
    refuse_past_the_limit(len(temporary.objects) + sum(map(len, shapes.values())))
    meshes: dict[str, Any] = {}
    for owner, indices in shapes.items():
        name = _plain_name(temporary, owner)
        for number, index in enumerate(indices):
            form, key = forms[index], repr(forms[index])
            if key not in meshes:
                meshes[key] = plan.changes.own(_hull_mesh(_points(form, hulls)))
            pose = np.eye(4)
            pose[:3, :3], pose[:3, 3] = level.fit.rotations[index], level.fit.positions[index]
            # As roots, the shapes escape the shear that an unevenly scaled parent would give them.
            obj = temporary.add(
                f"{_PREFIXES[form['type']]}_{name}_{number:02}", None, None, data=meshes[key]
            )
            obj.matrix_basis = Matrix(pose.tolist())
            drawn.empty_if_hidden(shape_nodes[index])


class _DrawnMeshes:
    def __init__(self, temporary: TemporaryScene) -> None:
        self._temporary = temporary
        self._nodes = {obj: node for node, obj in temporary.objects.items()}
        self._children: dict[Any, list[Any]] = defaultdict(list)
        for obj in self._nodes:
            self._children[obj.parent].append(obj)
        self._empty = temporary.plan.changes.own(bpy.data.meshes.new("Collider"))

    def nearest(self, node: ExportNode) -> ExportNode | None:
        """Returns the node if it is drawn, or else the nearest drawn parent, child or sibling."""
        obj = self._temporary.objects.get(node)
        while obj:
            for each in obj, *self._children[obj]:
                if self._is_drawn(each):
                    return self._nodes[each]
            obj = obj.parent
        return None

    def empty_if_hidden(self, node: ExportNode) -> None:
        """Keeps a hidden collider's own mesh from becoming a static mesh that Unreal draws."""
        obj = self._temporary.objects[node]
        if node.properties.get("hidden") and obj.type == "MESH":
            self._temporary.plan.changes.set(obj, "data", self._empty)

    def _is_drawn(self, obj: Any) -> bool:
        is_mesh = obj in self._nodes and obj.type == "MESH" and len(obj.data.polygons) > 0
        return is_mesh and not self._nodes[obj].properties.get("hidden")


def _plain_name(temporary: TemporaryScene, node: ExportNode) -> str:
    """Renames a drawn object as Unreal would, so that Rock.001 and its colliders still match."""
    obj, plan = temporary.objects[node], temporary.plan
    plain = re.sub(r"\W", "_", obj.name).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    # An override's name is fixed, and a new name would empty an unbaked cache.
    is_fixed = obj.override_library or render_detail.is_simulating(plan.scene, obj)
    if plain != obj.name and not is_fixed:
        free = next(name for name in files.numbered(plain) if name not in bpy.data.objects)
        plan.changes.set(obj, "name", free)
        plan.names.pop(node, None)
    return str(obj.name)


def _points(form: dict[str, Any], hulls: list[Floats]) -> Floats:
    if form["type"] == "convex":
        return np.asarray(hulls[form["mesh"]] * form["scale"])
    if form["type"] == "box":
        corners = np.array(np.meshgrid(*[(-1.0, 1.0)] * 3)).reshape(3, -1).T
        return np.asarray(corners * form["half_extents"])
    # A capsule lies along X, and a sphere is a capsule with no length.
    tilts, turns = np.meshgrid(
        np.linspace(0, np.pi / 2, _RINGS + 1), np.arange(_SEGMENTS) * 2 * np.pi / _SEGMENTS
    )
    cap = np.stack(
        [np.sin(tilts), np.cos(tilts) * np.cos(turns), np.cos(tilts) * np.sin(turns)], -1
    )
    cap = cap.reshape(-1, 3) * form["radius"] + (form.get("half_height", 0), 0, 0)
    return np.unique(np.concatenate([cap, cap * (-1, 1, 1)]).round(7) + 0.0, axis=0)


def _hull_mesh(points: Floats) -> Any:
    used, corners = np.unique(convex_hull.triangles(points), return_inverse=True)
    mesh: Any = bpy.data.meshes.new("Collider")
    mesh.from_pydata(points[used].tolist(), [], corners.reshape(-1, 3).tolist())
    return mesh
