"""Reads chosen instances as they are modelled, with the sub-instances that the viewport hides."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from ..blender import compat, lookup, mesh_arrays
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Floats, Ints
from ..core.errors import TussockError
from ..scene import render_detail
from ..scene.foliage_marks import is_foliage
from ..scene.instances import edited, hiding, reading
from ..scene.instances.contents import ID, NO_ID, OCCURRENCE, Contents
from ..scene.instances.ids import encoded, matching
from ..scene.instances.sources import InstanceSources
from ..scene.meshes import MeshSource
from ..scene.parts import Part, PartReader


class CopySource(NamedTuple):
    """An object to copy, a mesh, or both. With both, the mesh replaces the object's modifiers."""

    source: Any
    mesh: Any


class SubInstances(NamedTuple):
    """Arrays with a row for each sub-instance. `matrices` are (n, 4, 4), in world space.

    `prototype_indices` index both `parts`, which has all that the instancer shows, and `sources`.
    The sub-instances of one top-level instance share a number in `top_level_codes`.
    """

    instancer: Any
    parts: list[Part]
    sources: dict[int, CopySource]
    prototype_indices: Ints
    matrices: Floats
    top_level_codes: Ints
    hide_viewport: Any
    hide_render: Any


def read(
    changes: TemporaryEdits,
    instancer: Any,
    keys: Ints,
    is_top_level: bool,
    in_detail: bool,
    meshes: list[Any],
) -> SubInstances:
    """Reads the instances with these keys. The result is valid until `changes` ends.

    With `is_top_level`, a key takes all of its top-level instance. With `in_detail` too, that is
    read as a render has it, and not as the viewport's proxy. New meshes are added to `meshes`.
    """
    shown, kept_keys = _read(instancer)
    rows, blocks = matching(kept_keys, keys), InstanceSources()(instancer)
    objects = [each for each in blocks if each.id_type == "OBJECT"]
    every, seen = shown, _hashes(shown)[rows]
    if is_top_level:
        closed = any(getattr(block, "hide_viewport", False) for block in blocks)
        thinned = in_detail and any(render_detail.by_object(bpy.context.scene, [instancer]))
        if closed or thinned:
            changes.reveal(objects, with_collections=True)
            render_detail.apply(changes, bpy.context.scene, [instancer] if thinned else [])
            every, kept_keys = _read(instancer)
        rows = matching(kept_keys[:, :2], keys[:, :2])
        seen = _hashes(shown)
    hashes, hide_render = _hashes(every)[rows], np.zeros(len(rows), bool)
    if hidden := hiding.hidden_in_renders(blocks):
        with TemporaryEdits() as inner:
            hiding.hide_as_in_renders(inner, hidden)
            hide_render = ~np.isin(hashes, _hashes(_read(instancer)[0]))
        every, _ = _read(instancer)
    prototype_indices, matrices = every.part_indices[rows], every.matrices[rows].transpose(0, 2, 1)
    firsts = dict(zip(*np.unique(prototype_indices, return_index=True), strict=True))
    sources = {
        int(index): _copy_source(instancer, every.parts[index], matrices[first], meshes)
        for index, first in firsts.items()
    }
    top_level_codes = encoded(every.keys[rows, ID], every.keys[rows, OCCURRENCE])
    if reading.is_collection_instance(instancer):
        top_level_codes[:] = NO_ID
    hide_viewport = hide_render & ~np.isin(hashes, seen)
    return SubInstances(
        instancer,
        every.parts,
        sources,
        prototype_indices,
        matrices,
        top_level_codes,
        hide_viewport,
        hide_render,
    )


def _read(instancer: Any) -> tuple[Contents, Ints]:
    """Returns the instancer's rows, and their keys with the removed instances counted too."""
    (found,) = reading.read(bpy.context.evaluated_depsgraph_get(), [instancer], PartReader())
    return found.contents, edited.with_names_kept(instancer, found).contents.keys


def _hashes(rows: Contents) -> Ints:
    return hiding.row_hashes(rows, [part.source for part in rows.parts])


def _copy_source(instancer: Any, part: Part, matrix: Floats, new_meshes: list[Any]) -> CopySource:
    """Finds what to copy for a part. `matrix` belongs to any sub-instance that shows the part."""
    shape, source = part.shape, lookup.objects.one(part.source)
    if source != instancer and all(map(_is_self_contained, source.modifiers)):
        return CopySource(source, None)
    if not isinstance(shape, MeshSource):
        raise TussockError(
            f'The modifiers of "{source.name}" make points, hair or something else but a mesh. '
            "Only meshes and objects can be made real."
        )
    positions = shape.positions
    for instance in _listed_at(instancer, matrix):
        # Several species may stand on one point.
        materials = (lookup.uid_of(slot.material) for slot in instance.material_slots)
        if np.array_equal(mesh_arrays.positions(instance.data), positions, True) and all(
            found == wanted for found, wanted in zip(materials, part.materials, strict=False)
        ):
            is_own = source != instancer and source.type == "MESH"
            return CopySource(source if is_own else None, _mesh_for(instance, source, new_meshes))
    raise TussockError(
        f'Blender does not list that instance of "{instancer.name}". Select it again.'
    )


def _listed_at(instancer: Any, matrix: Floats) -> Iterator[Any]:
    """Yields the meshes that the instancer has at `matrix`. Each is valid only until the next."""
    depsgraph: Any = bpy.context.evaluated_depsgraph_get()
    evaluated, location = instancer.evaluated_get(depsgraph), Vector(matrix[:3, 3].tolist())
    slack = 1e-4 * (1 + location.length)
    for entry in depsgraph.object_instances:
        if entry.parent != evaluated or entry.object.type != "MESH":
            continue
        if (entry.matrix_world.translation - location).length < slack:
            yield entry.object


def _is_self_contained(modifier: Any) -> bool:
    """Whether the modifier gives a copy the same shape anywhere, and adds no instances."""
    if modifier.type == "NODES":
        return is_foliage(modifier) or not compat.may_add_geometry(modifier.node_group)
    settings = (getattr(modifier, each.identifier) for each in modifier.bl_rna.properties)
    return not any(
        isinstance(value, bpy.types.Object | bpy.types.Collection | bpy.types.PointCache)
        or (isinstance(value, str) and value == "GLOBAL")
        for value in settings
    )


def _mesh_for(instance: Any, source: Any, new_meshes: list[Any]) -> Any:
    """Returns the instance's mesh. An equal mesh in the file is shared, and not copied again."""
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
