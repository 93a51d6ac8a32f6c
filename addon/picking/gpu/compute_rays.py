"""Casts many rays in a compute shader, and casts the doubtful rays again on the CPU."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Ints
from ...spatial.mesh import TriangleMesh
from ...spatial.raycast import batch
from ...spatial.raycast.batch import Nearest
from ...spatial.rays import Rays
from ..query import Query
from . import resources, shaders, tree_texels
from .context import gpu
from .resources import ROW_LENGTH, kept

# Few enough that no driver mistakes a dispatch for a hang.
_RAYS_IN_A_DISPATCH = 65_536


def nearest_intersections(query: Query, rays: Rays) -> Nearest:
    placements = query.index.placements
    proposed = np.full((2, len(rays.ends)), tree_texels.MISSED)
    if tables := _tables(query):
        for first in range(0, len(rays.ends), _RAYS_IN_A_DISPATCH):
            part = np.arange(first, min(first + _RAYS_IN_A_DISPATCH, len(rays.ends)))
            proposed[:, part[0] : part[-1] + 1] = _dispatch(rays.select(part), *tables)
    nearest = batch.confirmed_intersections(placements, rays, query, *proposed)
    doubtful = np.flatnonzero((proposed[0] != tree_texels.MISSED) & (nearest.rows < 0))
    settled = batch.nearest_intersections(placements, rays.select(doubtful), query)
    for column, values in zip(nearest, settled, strict=True):
        column[..., doubtful] = values
    return nearest


def _tables(query: Query) -> tuple[Any, Any, int] | None:
    """Returns the mesh texture, the scene texture and the index of the first placement texel."""
    index = query.index
    owners = [owner for owner in index.placements.spans if query.admits(owner)]
    prototypes = {each for owner in owners for each in index.records[owner].prototypes}
    sources = {each.serial: each.surface for each in prototypes if each.surface}
    meshes = dict(sorted({s.fingerprint: s.triangle_mesh() for s in sources.values()}.items()))
    contents, state = tuple(meshes), (index.revision, tuple(owners))
    kept.keep_only("meshes", {contents})
    kept.keep_only("scene", {state})
    if not meshes:
        return None
    mesh_texture, starts = kept.get(("meshes", contents), partial(_upload_meshes, meshes))
    by_serial = {serial: starts[source.fingerprint] for serial, source in sources.items()}
    return mesh_texture, *kept.get(
        ("scene", state), partial(_upload_scene, query, owners, by_serial)
    )


def _upload_meshes(meshes: dict[bytes, TriangleMesh]) -> tuple[Any, int]:
    arrays = [array for mesh in meshes.values() for array in tree_texels.of_mesh(mesh)]
    starts = np.cumsum([0, *map(len, arrays[:-1])]).reshape(-1, 2)
    texture, nbytes = resources.table(np.concatenate(arrays))
    return (texture, dict(zip(meshes, starts, strict=True))), nbytes


def _upload_scene(query: Query, owners: list[int], starts: dict[int, Ints]) -> tuple[Any, int]:
    placements, serials = query.index.placements, np.array(sorted(starts))
    rows = placements.rows_of(owners)
    rows = rows[np.isin(placements.prototypes.take(rows), serials)]
    prototype_indices = serials.searchsorted(placements.prototypes.take(rows))
    table = np.array([starts[serial] for serial in serials.tolist()])
    nodes, records = tree_texels.of_scene(placements, rows, table[prototype_indices])
    texture, nbytes = resources.table(np.concatenate([nodes, records]))
    return (texture, len(nodes)), nbytes


def _dispatch(rays: Rays, meshes: Any, scene: Any, first_placement: int) -> Ints:
    """Runs the shader. Returns each ray's row and triangle as (2, n)."""
    count = len(rays.ends)
    texels = np.zeros((count, 3, 4), np.float32)
    texels[:, 0, :3], texels[:, 2, :3] = rays.origins.T, rays.directions.T
    texels[:, 1, :3] = rays.origins.T - texels[:, 0, :3]
    texels[:, 0, 3] = np.minimum(rays.ends * (1 + 1e-5), 1e37)
    table, _ = resources.table(texels.reshape(-1, 4))
    answers = resources.blank((ROW_LENGTH, -(-count // ROW_LENGTH)), "RGBA32F")
    shader = shaders.rays()
    shader.bind()
    try:
        shader.uniform_int("ray_count", count)
        shader.uniform_int("first_placement", first_placement)
        for name, texture in ("rays", table), ("scene", scene), ("meshes", meshes):
            shader.uniform_sampler(name, texture)
        shader.image("answers", answers)
        gpu.compute.dispatch(shader, -(-count // shaders.GROUP_SIZE), 1, 1)
    finally:
        gpu.shader.unbind()
    found = resources.array_of(answers.read(), np.float32).reshape(-1, 4)
    return found[:count, :2].T.astype(np.int64)
