"""Guesses which meshes are plants, and which are ground. A doubtful mesh counts as no plant."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..blender import compat, mesh_arrays
from ..core.arrays import Floats
from ..spatial import affine

_PLANT_WORDS = re.compile(
    "(tree|plant|grass|bush|shrub|hedge|fern|flower|reed|weed|leaf|leaves|foliage|sapling|palm"
    "|pine|fir|spruce|oak|birch|willow|bamboo|wheat|ivy|vine)(s|es)?"
)
_ENDINGS = {"lod", "mesh", "geo", "small", "medium", "large", "big", "tall", "clump", "patch"}
_SAMPLED_FACES = 64


def plants_among(groups: list[list[Any]]) -> list[list[Any]]:
    """Returns the plants. Each group holds meshes that stand over one another, like tree parts."""
    found = []
    for group in groups:
        leafy = [obj for obj in group if _is_named_plant(obj) or _is_leafy(obj)]
        if leafy:
            height = float(np.ptp(np.concatenate(list(map(points_in_world, group)))[:, 2]))
            found.append([obj for obj in group if obj in leafy or _is_stem(obj, height)])
    return found


def points_in_world(obj: Any) -> Floats:
    """Returns the (v, 3) vertices of a mesh object, or else its origin."""
    points = np.zeros((1, 3))
    if obj.type == "MESH" and len(obj.data.vertices):
        points = np.nan_to_num(mesh_arrays.positions(obj.data).T)
    return affine.transform_points(np.array(obj.matrix_world), points)


def is_ground(obj: Any) -> bool:
    """Returns whether the mesh has only points, or is broader than tall with mostly level faces."""
    faces = obj.data.polygons
    if not len(faces):
        return True
    sample = [faces[index] for index in range(0, len(faces), len(faces) // _SAMPLED_FACES | 1)]
    linear = obj.matrix_world.to_3x3()
    to_world = linear.adjugated().transposed()
    areas = [to_world @ face.normal * face.area for face in sample]
    if sum(abs(each.z) for each in areas) <= 0.6 * sum(each.length for each in areas):
        return False
    vertices = obj.data.vertices
    points = [linear @ vertices[index].co for face in sample for index in face.vertices]
    width, depth, height = (max(values) - min(values) for values in zip(*points, strict=True))
    return bool(max(width, depth) > height)


def _is_named_plant(obj: Any) -> bool:
    """Kits also name things by their material, so Table_Oak and Terrain_Grass must not count."""
    if not _has_a_plants_name(obj):
        return False
    if obj.type != "MESH":
        return True
    normals = mesh_arrays.read(obj.data.polygons, "normal", 3, np.float32)
    areas = mesh_arrays.read(obj.data.polygons, "area", 1, np.float32)[:, 0]
    is_boxy = areas[np.abs(normals).max(axis=1) > 0.99].sum() > 0.7 * areas.sum()
    return not is_ground(obj) and not (is_boxy and _open_share(obj.data) < 0.5)


def _has_a_plants_name(obj: Any) -> bool:
    """Goes by the last word, so that SM_OakTree_02 is a plant and TreeHouse is not."""
    words = [each.lower() for each in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", obj.name)]
    words = [each for each in words if len(each) > 2 and each not in _ENDINGS]
    return bool(words and _PLANT_WORDS.fullmatch(words[-1]))


def _is_leafy(obj: Any) -> bool:
    """Returns whether the mesh is made of thin sheets that are not walls, roofs or floors."""
    if obj.type != "MESH" or not len(obj.data.polygons) or _open_share(obj.data) < 0.5:
        return False
    *sides, height = np.ptp(points_in_world(obj), axis=0)
    if height < 0.01 * max(sides):
        return False
    normals = mesh_arrays.read(obj.data.polygons, "normal", 3, np.float32)
    areas = mesh_arrays.read(obj.data.polygons, "area", 1, np.float32)[:, 0]
    is_square = np.abs(normals).min(axis=1) < 0.01
    is_built = areas[is_square].sum() > 0.5 * areas.sum()
    return bool(not is_built or height > 3 * max(sides) or _has_cutout(obj))


def _open_share(mesh: Any) -> float:
    """Returns the share of the edges that have one face, after closing an exporter's seams."""
    points = np.nan_to_num(mesh_arrays.positions(mesh).T)
    welded = np.unique(points.round(5) + 0.0, axis=0, return_inverse=True)[1].ravel()
    corner_edges = mesh_arrays.read(mesh.attributes[".corner_edge"].data, "value", 1, np.int32)
    ends = np.sort(welded[mesh_arrays.edges(mesh)[corner_edges[:, 0]]], axis=1).astype(np.int64)
    counts = np.unique(ends[:, 0] * len(points) + ends[:, 1], return_counts=True)[1]
    return float((counts == 1).mean())


def _has_cutout(obj: Any) -> bool:
    trees = (compat.shader_tree(slot.material) for slot in obj.material_slots if slot.material)
    return any(
        link.to_socket.name == "Alpha" or link.from_node.type == "BSDF_TRANSPARENT"
        for tree in filter(None, trees)
        for link in tree.links
    )


def _is_stem(obj: Any, plant_height: float) -> bool:
    """Returns whether the mesh has a narrow foot, as a trunk has and a pot or a house has not."""
    points = points_in_world(obj)
    foot = points[points[:, 2] <= points[:, 2].min() + 0.05 * plant_height]
    return bool(np.ptp(foot[:, :2], axis=0).max() < 0.25 * plant_height)
