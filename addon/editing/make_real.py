"""Turns instances into objects of their own, in the same places and with shared data."""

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


def objects_for(pieces: SubInstances, made: list[Any]) -> list[Any]:
    """One for each piece. Each is also added to `made` at once, in case a later one fails."""
    first = len(made)
    for kind, hide_viewport, hide_render in zip(
        pieces.kinds.tolist(), pieces.hide_viewport, pieces.hide_render, strict=True
    ):
        made.append(_copy(pieces.models[kind]))
        made[-1].hide_viewport, made[-1].hide_render = bool(hide_viewport), bool(hide_render)
    objects, home = made[first:], _home(pieces.instancer)
    for _, indices in grouped(np.unique(pieces.top_level_codes, return_inverse=True)[1]):
        sources = [pieces.models[kind].source for kind in pieces.kinds[indices].tolist()]
        matrices = pieces.matrices[indices]
        parents = parenting.parents(sources, matrices)
        for number, matrix in enumerate(matrices):
            obj = objects[indices[number]]
            if (parent := parents.get(number)) is None:
                _place(obj, matrix, pieces.instancer)
            else:
                _place_under(obj, matrix, objects[indices[parent]], matrices[parent])
    for obj in objects:
        home.objects.link(obj)
    return objects


def _copy(model: CopySource) -> Any:
    if model.source is None:
        return bpy.data.objects.new(model.mesh.name, model.mesh)
    obj = model.source.copy()
    if model.mesh:
        obj.modifiers.clear()
        obj.data = model.mesh
    # Whatever would move the copy, hide it, or place more things goes.
    obj.animation_data_clear()
    obj.constraints.clear()
    obj.parent, obj.instance_type = None, "NONE"
    obj.delta_location = obj.delta_rotation_euler = (0, 0, 0)
    obj.delta_rotation_quaternion, obj.delta_scale = (1, 0, 0, 0), (1, 1, 1)
    obj.hide_select = False
    return obj


def _place(obj: Any, matrix: Floats, instancer: Any) -> None:
    if not _holds(obj, matrix):
        _place_under(obj, matrix, instancer, np.array(instancer.matrix_world))


def _place_under(obj: Any, matrix: Floats, parent: Any, parent_matrix: Floats) -> None:
    local = np.linalg.pinv(parent_matrix.astype(np.float64)) @ matrix
    obj.parent, obj.parent_type = parent, "OBJECT"
    if not _holds(obj, local):
        # Only a parent's inverse can hold a shear.
        obj.matrix_basis, obj.matrix_parent_inverse = Matrix(), Matrix(local.tolist())


def _holds(obj: Any, matrix: Floats) -> bool:
    """Gives it that transform, and says whether nothing was lost."""
    obj.matrix_basis, linear = Matrix(matrix.tolist()), matrix[:3, :3]
    return np.allclose(np.array(obj.matrix_basis)[:3, :3], linear, 0, 1e-4 * abs(linear).max())


def _home(instancer: Any) -> Any:
    """One of the placer's collections, if any shows and can take new objects."""
    context: Any = bpy.context
    layers, own = [context.view_layer.layer_collection], instancer.users_collection
    for layer in layers:
        collection = layer.collection
        if collection in own and not (collection.library or collection.override_library):
            return collection
        layers += [child for child in layer.children if child.is_visible]
    return context.scene.collection
