"""Turns a row of the index, and the place where it was met, into a `Hit`."""

from __future__ import annotations

from collections import Counter
from typing import Any

import bpy
from mathutils import Vector

from ..blender import lookup
from ..core.arrays import Triple
from ..scene.instances.contents import NO_ID
from ..scene.instances.ids import Instance
from ..scene.meshes import MeshSource, mesh_of
from ..scene.records import Prototype
from ..spatial.crossings import Crossing
from ..spatial.rays import Ray, unit
from .hits import Hit
from .query import Query


def identify(query: Query, row: int) -> tuple[Prototype, Any, Any, Instance | None]:
    """A row's prototype, then the object, source and instance of a hit on it."""
    index = query.index
    owner = index.placements.owners.item(row)
    record, place = index.records[owner], row - index.placements.spans[owner].start
    kind, key = record.kinds.item(place), record.keys[place].tolist()
    prototype, obj = record.prototypes[kind], query.objects[owner]
    if key[0] == NO_ID:
        return prototype, obj, obj, None
    source = record.sources.item(kind)
    instance = Instance.from_key(obj.name_full, *key)
    return prototype, obj, None if source == owner else query.objects[source], instance


def surface_hit(query: Query, ray: Ray, crossing: Crossing) -> Hit:
    prototype, obj, source, instance = identify(query, crossing.row)
    location, normal = Vector(ray.at(crossing.distance)), Vector(unit(crossing.normal))
    mesh = prototype.surface
    if mesh is None or query.against != "surface":
        return Hit(obj, source, instance, location, normal, crossing.distance)
    faces, materials = mesh.faces, prototype.materials
    face = faces.polygons.item(crossing.triangle)
    slot = 0 if faces.materials is None else faces.materials.item(face)
    slot = max(min(slot, len(materials) - 1), 0)
    group = bone = None
    if source is not None and source.session_uid in mesh.users:
        group, bone = _strongest_groups(source, mesh, crossing)
    return Hit(
        obj,
        source,
        instance,
        location,
        normal,
        crossing.distance,
        face,
        _uv(mesh, crossing.triangle, crossing.weights),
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
    source: Any, mesh: MeshSource, crossing: Crossing
) -> tuple[str | None, str | None]:
    """The strongest vertex group, and the strongest that a deforming bone drives."""
    if not source.vertex_groups:
        return None, None
    evaluated = source.evaluated_get(bpy.context.evaluated_depsgraph_get())
    names = evaluated.vertex_groups.keys()
    totals: Counter[int] = Counter()
    with mesh_of(evaluated) as data:
        vertices = mesh.faces.vertices[crossing.triangle].tolist()
        for vertex, share in zip(vertices, crossing.weights, strict=True):
            totals.update(
                {each.group: each.weight * share for each in data.vertices[vertex].groups}
            )
    ranked = [names[group] for group, total in totals.most_common() if total and group < len(names)]
    armature = source.find_armature()
    bones = armature.data.bones if armature else {}
    deforming = (name for name in ranked if name in bones and bones[name].use_deform)
    return next(iter(ranked), None), next(deforming, None)
