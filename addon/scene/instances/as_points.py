"""Turns an object's top-level instances into vertices, which Python can read before 4.5 too."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...blender import compat, mesh_arrays
from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Tree
from ...blender.temporary import TemporaryEdits
from ...core.arrays import Bools, Floats, Ints
from . import repeated_ids
from .ids import encoded

_FEW = 4
_ID, _TRANSFORM = "tussock_instance_id", "tussock_instance_transform"


def _build(tree: Tree) -> None:
    geometry = tree.node("ObjectInfo", {"Object": tree.input("Object", "Object")})["Geometry"]
    parts = tree.node("SeparateComponents", {0: geometry})
    instances = f.store(parts["Instances"], _ID, tree.node("InputID")[0], domain="INSTANCE")
    transformed = f.store(
        instances, _TRANSFORM, tree.node("InstanceTransform")[0], domain="INSTANCE"
    )
    instances = f.switch(tree.input("Transforms", "Bool"), transformed, instances, "GEOMETRY")
    has_instances = f.count(instances, "INSTANCES", "Instance Count") > 0.5
    points = tree.node("InstancesToPoints", {0: instances})[0]
    points = f.switch(has_instances, points, parts["Point Cloud"], "GEOMETRY")
    tree.output("Geometry", "Geometry", tree.node("PointsToVertices", {0: points})[0])


_SPEC = NodeGroupSpec("instances as points", 1, ".Tussock Reader", _build)


def reader_of(changes: TemporaryEdits, obj: Any, with_transforms: bool = False) -> Any:
    """Returns a temporary object with a vertex for each top-level instance of `obj`.

    If `obj` has no instances, the vertices are the points of its point cloud.
    """
    reader = changes.link(changes.new_object("Reader", changes.own(bpy.data.meshes.new("Reader"))))
    changes.add_modifier(
        reader, changes.group(_SPEC), {"Object": obj, "Transforms": with_transforms}
    )
    return reader


def top_level(obj: Any, *names: str) -> tuple[Ints, Floats, list[Ints]]:
    """Reads the ids, local (n, 4, 4) matrices and named integers of the top-level instances."""
    context: Any = bpy.context
    with TemporaryEdits() as changes:
        if compat.HAS_GEOMETRY_SETS:
            geometry = obj.evaluated_get(context.evaluated_depsgraph_get()).evaluated_geometry()
            points, id_name, matrix_name = (
                geometry.instances_pointcloud(),
                "id",
                "instance_transform",
            )
        else:
            reader = reader_of(changes, obj, with_transforms=True)
            points = reader.evaluated_get(context.evaluated_depsgraph_get()).data
            id_name, matrix_name = _ID, _TRANSFORM
        attributes = points.attributes if points else {}
        matrices = np.empty((0, 4, 4), np.float32)
        if matrix_name in attributes:
            matrices = mesh_arrays.values(attributes[matrix_name]).reshape(-1, 4, 4)

        def integers(name: str, default: Any) -> Ints:
            is_there = len(matrices) and name in attributes and attributes[name].data_type == "INT"
            if is_there:
                return mesh_arrays.values(attributes[name])[:, 0]
            return np.asarray(default(len(matrices), dtype=np.int32))

        ids, others = integers(id_name, np.arange), [integers(name, np.zeros) for name in names]
    return ids, matrices.transpose(0, 2, 1), others


def count_of(obj: Any) -> int:
    """Returns how many top-level instances an object has."""
    if not compat.HAS_GEOMETRY_SETS:
        return len(top_level(obj)[0])
    geometry = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).evaluated_geometry()
    points = geometry.instances_pointcloud()
    return len(points.points) if points else 0


def has_instances(mesh: Any) -> bool:
    return bool(len(mesh.vertices) and _ID in mesh.attributes)


def codes_of(mesh: Any) -> Ints:
    """Returns the code (id and occurrence) of each vertex's instance, as in a removal list."""
    ids = mesh_arrays.read(mesh.attributes[_ID].data, "value", 1, np.int32)[:, 0]
    return encoded(ids, repeated_ids.occurrences(ids))


def find(known: Ints, wanted: Ints) -> tuple[Ints, Bools]:
    """Returns each wanted code's index in `known`, and whether the code was found."""
    # Usually `wanted` has a few codes for the instancer itself, and then those that are known.
    if 0 <= (extra := len(wanted) - len(known)) <= _FEW and np.array_equal(wanted[extra:], known):
        firsts = (wanted[:extra, None] == known).argmax(axis=1) if len(known) else known
        indices = np.concatenate([firsts, np.arange(len(known))])
        return indices, known[indices] == wanted
    order = known.argsort()
    indices = order.take(known[order].searchsorted(wanted), mode="clip")
    return indices, known[indices] == wanted
