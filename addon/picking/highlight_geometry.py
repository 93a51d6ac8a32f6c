"""Builds the geometry that highlights a hit in the viewport."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from ..scene.index.scene_index import SceneIndex
from ..scene.instances.contents import ID, NO_ID, OCCURRENCE
from ..scene.meshes import MeshSource
from ..scene.parts import Display
from ..spatial import affine, boxes
from ..spatial.octree.tree import Octree

# A mesh past the first limit is drawn without edges. Past the next two, only a box is drawn.
_MAX_EDGES = 1500
_MAX_TRIANGLES = 100_000
_MAX_ROWS = 256
_MAX_BOXES = 20_000


class Outline(NamedTuple):
    """World-space triangles (t, 3, 3) and lines (k, 2, 3), with their bounding box (6,)."""

    triangles: Floats
    lines: Floats
    bounds: Floats


def of_object(index: SceneIndex, row: int) -> Outline:
    span = index.placements.spans[index.placements.owners.item(row)]
    return _of_rows(index, np.arange(span.start, span.stop))


def of_instance(index: SceneIndex, row: int) -> Outline:
    """Outlines the top-level instance that includes `row`, such as a plant's stem and leaves."""
    owner = index.placements.owners.item(row)
    first, keys = index.placements.spans[owner].start, index.records[owner].keys
    key = keys[row - first]
    if key[ID] == NO_ID:
        return _of_rows(index, np.array([row]))
    same = np.flatnonzero(keys[:, ID] == key[ID])
    return _of_rows(index, same[keys[same, OCCURRENCE] == key[OCCURRENCE]] + first)


def of_face(index: SceneIndex, row: int, face: int) -> Outline:
    mesh = index.prototype_at(row).surface
    if mesh is None or face < 0:
        return _of_rows(index, np.array([row]))
    first, last = mesh.faces.polygons.searchsorted(np.array([face, face + 1], np.int32))
    vertices = mesh.faces.vertices[first:last]
    sides = np.sort(vertices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    sides, uses = np.unique(sides, axis=0, return_counts=True)
    triangles, lines = (
        affine.transform_points(index.placements.matrices[row], mesh.positions.T[each])
        for each in (vertices, sides[uses == 1])
    )
    return Outline(triangles, lines, boxes.around(triangles.reshape(-1, 3).T))


def _of_rows(index: SceneIndex, rows: Ints) -> Outline:
    placements = index.placements
    each = placements.boxes.take(rows, 1)
    bounds = boxes.around(np.concatenate([each[:3], each[3:]], axis=1))
    triangles: list[Floats] = [np.empty((0, 3, 3))]
    lines: list[Floats] = [np.empty((0, 2, 3))]
    if len(rows) > _MAX_ROWS:
        return Outline(triangles[0], boxes.edges(bounds), bounds)
    budget = _MAX_TRIANGLES
    for row in rows.tolist():
        prototype = index.prototype_at(row)
        shape, matrix = prototype.shape, placements.matrices[row]
        size = shape.size if isinstance(shape, MeshSource) else len(shape.segments)
        if size > budget or prototype.display is Display.BOUNDS:
            lines.append(affine.transform_points(matrix, prototype.box_wire.segments))
            continue
        budget -= size
        if prototype.surface and prototype.display >= Display.SOLID:
            corners = prototype.surface.positions.T[prototype.surface.faces.vertices]
            triangles.append(affine.transform_points(matrix, corners))
            if size > _MAX_EDGES:
                continue
        wire = shape.wire if isinstance(shape, MeshSource) else shape
        lines.append(affine.transform_points(matrix, wire.segments))
    return Outline(np.concatenate(triangles), np.concatenate(lines), bounds)


def of_scene_tree(index: SceneIndex, depth: int) -> Floats:
    """Returns the (k, 2, 3) edges of the top-level tree's boxes at `depth`."""
    lines = [_tree_lines(branch.tree, depth) for branch in index.placements.branches()]
    return np.concatenate([np.empty((0, 2, 3)), *lines])


def of_mesh_tree(index: SceneIndex, row: int, depth: int) -> Floats:
    """Returns the (k, 2, 3) edges of the boxes at `depth` in the tree of a row's mesh."""
    mesh = index.prototype_at(row).surface
    if mesh is None:
        return np.empty((0, 2, 3))
    lines = _tree_lines(mesh.triangle_mesh().build(), depth)
    return affine.transform_points(index.placements.matrices[row], lines)


def _tree_lines(tree: Octree, depth: int) -> Floats:
    deepest_legible = sum(int(starts[-1]) <= _MAX_BOXES for starts in tree.layout.levels)
    return boxes.edges(tree.boxes_at(min(depth, deepest_legible))).reshape(-1, 2, 3)
