"""Turns instances into objects of their own, with the same transforms and shared data."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..core.arrays import Floats, grouped
from ..core.errors import TussockError
from ..scene.instances import parenting
from .sub_instances import CopySource, SubInstances

# Blender slows down badly with far more objects than this.
MAX_OBJECTS = 50_000


def check_count(count: int) -> None:
    if count > MAX_OBJECTS:
        raise TussockError(
            f"That would make {count:,} objects, and the most is {MAX_OBJECTS:,}. Choose fewer."
        )


def objects_for(found: SubInstances, made: list[Any], collection: Any = None) -> list[Any]:
    """Returns an object for each sub-instance. Each also joins `made` at once, for a clean-up."""
    first = len(made)
    for index, hide_viewport, hide_render in zip(
        found.prototype_indices.tolist(), found.hide_viewport, found.hide_render, strict=True
    ):
        made.append(_copy(found.sources[index]))
        made[-1].hide_viewport, made[-1].hide_render = bool(hide_viewport), bool(hide_render)
    objects, collection = made[first:], collection or collection_for(found.instancer)
    for _, indices in grouped(np.unique(found.top_level_codes, return_inverse=True)[1]):
        sources = [
            found.sources[index].source for index in found.prototype_indices[indices].tolist()
        ]
        matrices = found.matrices[indices]
        parents = parenting.parents(sources, matrices)
        for number, matrix in enumerate(matrices):
            obj = objects[indices[number]]
            if (parent := parents.get(number)) is None:
                _place(obj, matrix, found.instancer)
            else:
                _place_under(obj, matrix, objects[indices[parent]], matrices[parent])
    for obj in objects:
        collection.objects.link(obj)
    return objects


def _copy(copied: CopySource) -> Any:
    if copied.source is None:
        return bpy.data.objects.new(copied.mesh.name, copied.mesh)
    obj = copied.source.copy()
    if copied.mesh:
        obj.modifiers.clear()
        obj.data = copied.mesh
    # Whatever would move the copy, hide it, or place more things goes.
    obj.animation_data_clear()
    obj.constraints.clear()
    obj.parent, obj.instance_type = None, "NONE"
    obj.delta_location = obj.delta_rotation_euler = (0, 0, 0)
    obj.delta_rotation_quaternion, obj.delta_scale = (1, 0, 0, 0), (1, 1, 1)
    obj.hide_select = False
    return obj


def _place(obj: Any, matrix: Floats, instancer: Any) -> None:
    if not _set_basis(obj, matrix):
        _place_under(obj, matrix, instancer, np.array(instancer.matrix_world))


def _place_under(obj: Any, matrix: Floats, parent: Any, parent_matrix: Floats) -> None:
    local = np.linalg.pinv(parent_matrix.astype(np.float64)) @ matrix
    obj.parent, obj.parent_type = parent, "OBJECT"
    if not _set_basis(obj, local):
        # Only a parent's inverse can hold a shear.
        obj.matrix_basis, obj.matrix_parent_inverse = Matrix(), Matrix(local.tolist())


def _set_basis(obj: Any, matrix: Floats) -> bool:
    """Gives the object the transform. Returns False if a shear was lost."""
    obj.matrix_basis, linear = Matrix(matrix.tolist()), matrix[:3, :3]
    return np.allclose(np.array(obj.matrix_basis)[:3, :3], linear, 0, 1e-4 * abs(linear).max())


def collection_for(instancer: Any) -> Any:
    """Returns a collection of the instancer's that is visible and editable, or else the scene's."""
    context: Any = bpy.context
    layers, own = [context.view_layer.layer_collection], instancer.users_collection
    for layer in layers:
        collection = layer.collection
        if collection in own and not (collection.library or collection.override_library):
            return collection
        layers += [child for child in layer.children if child.is_visible]
    return context.scene.collection
