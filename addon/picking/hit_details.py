"""Turns intersections with the index's rows into `Hit` and `Hits`."""

from __future__ import annotations

from collections import Counter
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..blender import lookup
from ..core.arrays import Floats, Ints, Triple, grouped
from ..scene.index.records import Prototype, Record
from ..scene.instances.contents import ID, NO_ID, OCCURRENCE, PATH
from ..scene.instances.ids import Instance, Instances
from ..scene.meshes import MeshSource, mesh_of
from ..spatial.affine import dot
from ..spatial.intersections import Intersection
from ..spatial.raycast.batch import Nearest
from ..spatial.rays import Ray, Rays, unit
from .hits import Hit, Hits
from .query import Query


def identify(query: Query, row: int) -> tuple[Prototype, Any, Any, Instance | None]:
    """Returns a row's prototype, and the `object`, `source` and `instance` fields of its `Hit`."""
    index = query.index
    owner = index.placements.owners.item(row)
    record, local_row = index.records[owner], row - index.placements.spans[owner].start
    prototype_index, key = record.prototype_indices.item(local_row), record.keys[local_row].tolist()
    prototype, obj = record.prototypes[prototype_index], query.objects[owner]
    if key[0] == NO_ID:
        return prototype, obj, obj, None
    source = record.sources.item(prototype_index)
    instance = Instance.from_key(obj.name_full, *key)
    return prototype, obj, None if source == owner else query.objects[source], instance


def surface_hit(query: Query, ray: Ray, intersection: Intersection) -> Hit:
    prototype, obj, source, instance = identify(query, intersection.row)
    location, normal = Vector(ray.at(intersection.distance)), Vector(unit(intersection.normal))
    mesh = prototype.surface
    if mesh is None or query.against != "surface":
        return Hit(obj, source, instance, location, normal, intersection.distance)
    faces, materials = mesh.faces, prototype.materials
    face = faces.polygons.item(intersection.triangle)
    slot = 0 if faces.materials is None else faces.materials.item(face)
    slot = max(min(slot, len(materials) - 1), 0)
    group = bone = None
    if source is not None and source.session_uid in mesh.users:
        group, bone = _strongest_groups(source, mesh, intersection)
    return Hit(
        obj,
        source,
        instance,
        location,
        normal,
        intersection.distance,
        face,
        _uv(mesh, intersection.triangle, intersection.weights),
        slot,
        lookup.materials.one(materials[slot]) if materials and materials[slot] else None,
        group,
        bone,
    )


def _uv(mesh: MeshSource, triangle: int, weights: Triple) -> Vector | None:
    layer = mesh.layer("", "UV")
    if layer is None:
        return None
    (u0, v0), (u1, v1), (u2, v2) = layer.values.take(mesh.faces.corners[triangle], 0).tolist()
    a, b, c = weights
    return Vector((a * u0 + b * u1 + c * u2, a * v0 + b * v1 + c * v2))


def _strongest_groups(
    source: Any, mesh: MeshSource, intersection: Intersection
) -> tuple[str | None, str | None]:
    """Returns the names of the strongest vertex group and the strongest deforming bone."""
    if not source.vertex_groups:
        return None, None
    evaluated = source.evaluated_get(bpy.context.evaluated_depsgraph_get())
    names = evaluated.vertex_groups.keys()
    totals: Counter[int] = Counter()
    with mesh_of(evaluated) as data:
        vertices = mesh.faces.vertices[intersection.triangle].tolist()
        for vertex, share in zip(vertices, intersection.weights, strict=True):
            totals.update(
                {each.group: each.weight * share for each in data.vertices[vertex].groups}
            )
    ranked = [names[group] for group, total in totals.most_common() if total and group < len(names)]
    armature = source.find_armature()
    bones = armature.data.bones if armature else {}
    deforming = (name for name in ranked if name in bones and bones[name].use_deform)
    return next(iter(ranked), None), next(deforming, None)


def batch_hits(query: Query, rays: Rays, nearest: Nearest) -> Hits:
    face, slot, uv = _surface_details(query, nearest, np.flatnonzero(nearest.rows >= 0))
    distances = np.where(nearest.rows >= 0, nearest.distances, np.nan)
    return Hits(
        *identities(query, nearest.rows),
        location=(rays.origins + rays.directions * distances).T.copy(),
        normal=(nearest.normals / np.sqrt(dot(nearest.normals, nearest.normals))).T.copy(),
        distance=nearest.distances,
        face=face,
        uv=uv,
        material_index=slot,
    )


def identities(query: Query, found: Ints) -> tuple[list[Any], Instances, Ints, Ints, Ints]:
    """Returns the first five fields of `Hits` for (n,) rows, where -1 is a miss."""
    met = np.flatnonzero(found >= 0)
    rows, row_of_ray = np.unique(found.take(met), return_inverse=True)
    owners, sources, keys = _identify(query, rows)

    is_instance = keys[:, ID] != NO_ID
    has_source = ~is_instance | (sources != owners)
    uids = np.unique(np.concatenate([owners, sources]))
    objects = [query.objects[uid] for uid in uids.tolist()]
    owner_indices, keys = np.searchsorted(uids, owners), keys[is_instance]

    def for_each_ray(values: Ints, present: np.ndarray | bool = True) -> Ints:
        result = np.full(len(found), -1)
        result[met] = np.where(present, values, -1).take(row_of_ray)
        return result

    names = [obj.name_full for obj in objects]
    return (
        objects,
        Instances(
            names, owner_indices[is_instance], keys[:, PATH], keys[:, ID], keys[:, OCCURRENCE]
        ),
        for_each_ray(owner_indices),
        for_each_ray(np.searchsorted(uids, sources), has_source),
        for_each_ray(np.cumsum(is_instance) - 1, is_instance),
    )


def _identify(query: Query, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """Returns each row's owner uid, source uid and instance key."""
    placements = query.index.placements
    owners = placements.owners.take(rows)
    groups: list[tuple[Record, Ints, Ints]] = [
        (query.index.records[owner], group, rows[group] - placements.spans[owner].start)
        for owner, group in grouped(owners)
    ]
    sources = np.empty_like(owners)
    depth = max((record.keys.shape[1] for record, _, _ in groups), default=2)
    keys = np.full((len(rows), depth), NO_ID, np.int32)
    for record, group, local_rows in groups:
        sources[group] = record.sources[record.prototype_indices[local_rows]]
        keys[group, : record.keys.shape[1]] = record.keys[local_rows]
    return owners, sources, keys


def _surface_details(query: Query, nearest: Nearest, met: Ints) -> tuple[Ints, Ints, Floats]:
    count, index = len(nearest.rows), query.index
    face, slot, uv = np.full(count, -1), np.full(count, -1), np.full((count, 2), np.nan)
    if query.against != "surface":
        return face, slot, uv
    for serial, group in grouped(index.placements.prototypes.take(nearest.rows.take(met))):
        prototype, rays = index.prototypes.by_serial[serial], met.take(group)
        mesh, triangles = prototype.surface, nearest.triangles.take(rays)
        assert mesh is not None
        face[rays] = mesh.faces.polygons.take(triangles)
        slot[rays] = mesh.slots_of(triangles, len(prototype.materials))
        if layer := mesh.layer("", "UV"):
            uv[rays] = mesh.interpolate(layer, triangles, nearest.weights.take(rays, 1)).T
    return face, slot, uv
