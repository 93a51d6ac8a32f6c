"""Turns instances into objects of their own, in the same places and with shared data."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...scene import compat, lookup, mesh_arrays, registry
from ...scene.index import Index
from ...scene.meshes import MeshSource
from ...spatial.arrays import Floats, Ints
from ...spatial.cast_many import grouped
from ...spatial.errors import TussockError
from . import removal
from .chosen import Places, whole

# Blender slows down badly with far more objects than this.
MOST_OBJECTS = 50_000


class _Model(NamedTuple):
    """An object to copy, a mesh, or both: then the mesh stands for the object's modifiers."""

    source: Any
    mesh: Any


def make_real(places: Places, leaving: set[int]) -> tuple[list[Any], removal.Removal]:
    """The instances of the placers in `leaving` are taken whole, and leave their scatters."""
    index, placers = registry.current(), lookup.objects.many(places)
    for reason in filter(None, (removal.obstacle(placers[uid]) for uid in leaving)):
        raise TussockError(f"{reason} To keep the instances as well, turn removing off.")
    places = places | {uid: whole(index.records[uid].keys, places[uid]) for uid in leaving}
    if (count := sum(map(len, places.values()))) > MOST_OBJECTS:
        raise TussockError(
            f"That would make {count:,} objects, and the most is {MOST_OBJECTS:,}. Choose fewer."
        )
    made: list[Any] = []
    meshes: list[Any] = []
    with ExitStack() as undo:
        undo.callback(lambda: bpy.data.batch_remove([*made, *meshes]))
        # Linking an object changes the scene, so all reading comes first.
        plans = [
            (
                placer,
                _model(index, placer, places[uid].take(group), meshes),
                places[uid].take(group),
            )
            for uid, placer in placers.items()
            for _, group in grouped(index.records[uid].kinds.take(places[uid]))
        ]
        homes = []
        for placer, model, chosen in plans:
            first = index.placements.spans[placer.session_uid].start
            homes += [_home(placer)] * len(chosen)
            for matrix in index.placements.matrices.take(chosen + first, 0):
                made.append(_copy(model))
                _place(made[-1], matrix, placer)
        result = removal.remove({uid: places[uid] for uid in leaving})
        for obj, home in zip(made, homes, strict=True):
            home.objects.link(obj)
        undo.pop_all()
    return made, result


def _model(index: Index, placer: Any, places: Ints, new_meshes: list[Any]) -> _Model:
    """For places of one kind."""
    record = index.records[placer.session_uid]
    kind = record.kinds[places[0]]
    shape, source = record.prototypes[kind].shape, lookup.objects.one(int(record.sources[kind]))
    if source != placer and all(map(_is_self_contained, source.modifiers)):
        return _Model(source, None)
    if not isinstance(shape, MeshSource):
        raise TussockError(
            f'The modifiers of "{source.name}" make points, hair or something else but a mesh. '
            "Only meshes and objects can be made real."
        )
    row = index.placements.spans[placer.session_uid].start + places[0]
    for instance in _listed_at(placer, index.placements.matrices[row]):
        # Several kinds may stand on one point.
        materials = [slot.material for slot in instance.material_slots]
        wanted = record.prototypes[kind].materials
        if np.array_equal(mesh_arrays.positions(instance.data), shape.positions, True) and all(
            lookup.uid_of(material) == uid for material, uid in zip(materials, wanted, strict=False)
        ):
            is_own = source != placer and source.type == "MESH"
            return _Model(source if is_own else None, _mesh_for(instance, source, new_meshes))
    raise TussockError(f'Blender does not list that instance of "{placer.name}". Select it again.')


def _listed_at(placer: Any, matrix: Floats) -> Iterator[Any]:
    """The meshes that it places there. Each is valid only until the next."""
    depsgraph: Any = bpy.context.evaluated_depsgraph_get()
    evaluated, location = placer.evaluated_get(depsgraph), Vector(matrix[:, 3].tolist())
    slack = 1e-4 * (1 + location.length)
    for entry in depsgraph.object_instances:
        if entry.parent == evaluated and (entry.matrix_world.translation - location).length < slack:
            yield from [entry.object] if entry.object.type == "MESH" else []


def _is_self_contained(modifier: Any) -> bool:
    """Whether it gives a copy the same shape, wherever that stands, and places nothing more."""
    if modifier.type == "NODES":
        return not compat.may_add_geometry(modifier.node_group)
    settings = (getattr(modifier, each.identifier) for each in modifier.bl_rna.properties)
    return not any(
        isinstance(value, bpy.types.Object | bpy.types.Collection | bpy.types.PointCache)
        or (isinstance(value, str) and value == "GLOBAL")
        for value in settings
    )


def _mesh_for(instance: Any, source: Any, new_meshes: list[Any]) -> Any:
    """An equal mesh is shared: the original of Object Info's copy, or one that was made before."""
    baked, name = bpy.data.meshes.new_from_object(instance), f"{source.name[:48]} Instance"
    for mesh in bpy.data.meshes:
        is_related = mesh.name == instance.data.name or mesh.name.startswith(name)
        if is_related and mesh != baked and _are_equal(mesh, baked):
            bpy.data.meshes.remove(baked)
            return mesh
    baked.name = name
    new_meshes.append(baked)
    return baked


def _are_equal(first: Any, second: Any) -> bool:
    return bool(
        first.materials[:] == second.materials[:] and first.unit_test_compare(mesh=second) == "Same"
    )


def _copy(model: _Model) -> Any:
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
    obj.hide_viewport = obj.hide_render = obj.hide_select = False
    return obj


def _place(obj: Any, rows: Floats, placer: Any) -> None:
    matrix = Matrix([*rows.tolist(), (0, 0, 0, 1)])
    obj.matrix_world = matrix
    if not np.allclose(
        np.array(obj.matrix_basis)[:3, :3], rows[:, :3], 0, 1e-4 * abs(rows[:, :3]).max()
    ):
        # Only a parent's inverse can hold a shear.
        obj.parent, obj.matrix_basis = placer, Matrix()
        obj.matrix_parent_inverse = placer.matrix_world.inverted_safe() @ matrix


def _home(placer: Any) -> Any:
    """One of the placer's collections, if any shows and can take new objects."""
    context: Any = bpy.context
    layers, own = [context.view_layer.layer_collection], placer.users_collection
    for layer in layers:
        collection = layer.collection
        if collection in own and not (collection.library or collection.override_library):
            return collection
        layers += [child for child in layer.children if child.is_visible]
    return context.scene.collection
