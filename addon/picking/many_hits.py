"""Turns the nearest crossings of many rays into `Hits`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints, grouped
from ..scene.instances.contents import ID, NO_ID, OCCURRENCE, PATH
from ..scene.instances.ids import Instances
from ..scene.records import Record
from ..spatial.affine import dot
from ..spatial.cast_many import Nearest
from ..spatial.rays import Rays
from .hits import Hits
from .query import Query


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
    """The first five fields of `Hits`, for (n,) rows with -1 for a miss."""
    met = np.flatnonzero(found >= 0)
    rows, row_of_ray = np.unique(found.take(met), return_inverse=True)
    owners, sources, keys = _identify(query, rows)

    is_instance = keys[:, ID] != NO_ID
    has_source = ~is_instance | (sources != owners)
    uids = np.unique(np.concatenate([owners, sources]))
    objects = [query.objects[uid] for uid in uids.tolist()]
    owner_places, keys = np.searchsorted(uids, owners), keys[is_instance]

    def for_each_ray(values: Ints, present: np.ndarray | bool = True) -> Ints:
        result = np.full(len(found), -1)
        result[met] = np.where(present, values, -1).take(row_of_ray)
        return result

    names = [obj.name_full for obj in objects]
    return (
        objects,
        Instances(
            names, owner_places[is_instance], keys[:, PATH], keys[:, ID], keys[:, OCCURRENCE]
        ),
        for_each_ray(owner_places),
        for_each_ray(np.searchsorted(uids, sources), has_source),
        for_each_ray(np.cumsum(is_instance) - 1, is_instance),
    )


def _identify(query: Query, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """Each row's owner and source, as uids, and its key."""
    placements = query.index.placements
    owners = placements.owners.take(rows)
    groups: list[tuple[Record, Ints, Ints]] = [
        (query.index.records[owner], group, rows[group] - placements.spans[owner].start)
        for owner, group in grouped(owners)
    ]
    sources = np.empty_like(owners)
    depth = max((record.keys.shape[1] for record, _, _ in groups), default=2)
    keys = np.full((len(rows), depth), NO_ID, np.int32)
    for record, group, places in groups:
        sources[group] = record.sources[record.kinds[places]]
        keys[group, : record.keys.shape[1]] = record.keys[places]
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
