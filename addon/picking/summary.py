"""Measures an index without reading the scene, so panels may call this module."""

from __future__ import annotations

from dataclasses import dataclass

from ..blender import lookup
from ..scene.index.scene_index import SceneIndex
from .gpu.resources import kept


@dataclass(frozen=True)
class IndexSummary:
    """The size of the index.

    `meshes` and `triangles` count the distinct meshes that queries have needed so far, and `nodes`
    counts the nodes of the trees built so far. `bytes` is the size of all the index's arrays:
    trees, geometry, transforms and alpha images. `gpu_bytes` is the memory kept on the GPU.
    """

    objects: int
    instances: int
    meshes: int
    triangles: int
    nodes: int
    bytes: int
    gpu_bytes: int = 0


def summarize(index: SceneIndex) -> IndexSummary:
    sources = [source for source in index.surfaces() if source.loaded]
    meshes = {source.loaded for source in sources if source.loaded}
    trees = [branch.tree for branch in index.placements.built_branches()]
    trees += [mesh.tree for mesh in meshes if mesh.tree]
    return IndexSummary(
        objects=len(index.records),
        instances=index.instance_count,
        meshes=len(meshes),
        triangles=sum(len(mesh.triangles) for mesh in meshes),
        nodes=sum(tree.node_count for tree in trees),
        bytes=index.placements.nbytes
        + index.materials.images.nbytes
        + sum(tree.nbytes for tree in trees)
        + sum(mesh.positions.nbytes + mesh.triangles.nbytes for mesh in meshes)
        + sum(source.own_nbytes for source in sources),
        gpu_bytes=kept.nbytes,
    )


def unreadable_materials(index: SceneIndex) -> dict[str, str]:
    """Returns the reason, by name, for each material read so far that falls back to opaque."""
    problems = index.materials.problems()
    found = lookup.materials.many(problems)
    return dict(sorted((material.name_full, problems[uid]) for uid, material in found.items()))
