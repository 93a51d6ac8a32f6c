"""Decides exactly which placed meshes a frustum touches or encloses, cheapest test first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints, grouped
from .. import boxes
from ..mesh import TriangleMesh
from ..octree import traverse
from .frustum import HEIGHTS, Frustum, W, pixels_of
from .polygon import BORDER, INSIDE, OUTSIDE

# Many meshes go through each NumPy call, up to what stays in the processor's cache.
_AT_ONCE = 16_384
_WORTH_SAMPLING = 8192
_CELLS = 262_144
_WORTH_A_TREE = 20_000
_WORTH_DIVIDING, _SMALL_MESH = 64, 2000


class PlacedMeshes(NamedTuple):
    """Placement i is meshes[mesh_indices[i]] under matrices[i].

    Every vertex is finite and belongs to a triangle.
    """

    meshes: list[TriangleMesh]
    mesh_indices: Ints
    matrices: Floats


def judge(frustum: Frustum, placed: PlacedMeshes, enclose: bool) -> Bools:
    """Returns which placements the frustum touches or, with `enclose`, encloses."""
    # INSIDE here means that the rule holds.
    verdicts = np.full(len(placed.mesh_indices), BORDER, np.int8)
    sizes = np.array([len(mesh.triangles) for mesh in placed.meshes]).take(placed.mesh_indices)
    columns = placed.matrices.transpose(1, 0, 2).reshape(3, -1)
    projectors = np.dot(frustum.projector[:, :3], columns).reshape(len(frustum.projector), -1, 4)
    projectors[:, :, 3] += frustum.projector[:, 3:]

    def measured(
        points_of: Callable[[TriangleMesh], Floats],
    ) -> Iterator[tuple[Ints, Ints, Floats]]:
        (indices,) = (verdicts == BORDER).nonzero()
        return _measured(projectors, placed, indices, points_of) if len(indices) else iter(())

    if len(sizes) > _WORTH_DIVIDING and not frustum.polygon.is_rectangle:
        _by_one_edge(frustum, projectors, placed, enclose, verdicts)
    if sizes.sum(dtype=np.int64) > _WORTH_SAMPLING:
        for indices, starts, points in measured(_sample):
            verdicts[indices] = _by_any_vertex(frustum, starts, points, enclose)
        for index in np.flatnonzero((verdicts == BORDER) & (sizes > _WORTH_A_TREE)).tolist():
            mesh, local = (
                placed.meshes[placed.mesh_indices[index]],
                frustum.into(placed.matrices[index]),
            )
            verdicts[index] = INSIDE if _by_tree(local, mesh, enclose) else OUTSIDE
    for indices, starts, points in measured(lambda mesh: mesh.positions):
        found = _by_any_vertex(frustum, starts, points, enclose)
        verdicts[indices] = np.where(found == BORDER, _by_extent(frustum, starts, points), found)
    for indices, starts, points in measured(_corners):
        corners = points.reshape(len(points), -1, 3).transpose(0, 2, 1).copy()
        if enclose:
            holds = np.logical_and.reduceat(frustum.encloses(corners), starts // 3)
        else:
            holds = np.logical_or.reduceat(frustum.touches(corners), starts // 3)
        verdicts[indices] = holds * INSIDE
    result: Bools = verdicts == INSIDE
    return result


def judge_each(frustum: Frustum, positions: Floats, triangles: Ints, enclose: bool) -> Bools:
    """Applies the test of `judge` to each of the (t, 3) triangles of (3, v) positions."""
    measured = frustum.measure(positions)
    first, second, third = triangles.T
    inside = frustum.contains(measured)
    if enclose:
        holds: Bools = inside.take(first) & inside.take(second) & inside.take(third)
        unsure = np.flatnonzero(holds & (not frustum.polygon.is_rectangle))
    else:
        holds = inside.take(first) | inside.take(second) | inside.take(third)
        # Outcodes: a triangle is outside if all three vertices are beyond the same plane.
        outcode_type = np.min_scalar_type(1 << len(measured[HEIGHTS])).type
        beyond = np.zeros(len(inside), outcode_type)
        for bit, heights in enumerate(measured[HEIGHTS]):
            beyond |= ~(heights >= 0) * outcode_type(1 << bit)
        is_beyond = beyond.take(first) & beyond.take(second) & beyond.take(third)
        unsure = np.flatnonzero(~holds & (is_beyond == 0))
    test = frustum.encloses if enclose else frustum.touches
    for part in np.split(unsure, range(_AT_ONCE, len(unsure), _AT_ONCE)):
        holds[part] = test(measured.take(triangles.take(part, 0).T, 1))
    return holds


def _sample(mesh: TriangleMesh) -> Floats:
    count = mesh.positions.shape[1]
    # An odd step avoids sampling the same corner of every card.
    return mesh.positions[:, :: max(count // 16, 8) | 1]


def _corners(mesh: TriangleMesh) -> Floats:
    return mesh.positions.take(mesh.triangles.ravel(), 1)


def _measured(
    projectors: Floats,
    placed: PlacedMeshes,
    indices: Ints,
    points_of: Callable[[TriangleMesh], Floats],
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Measures the points of the placements in `indices`, in chunks.

    Yields placement indices (n,), the start of each placement's points (n,), and the measured
    points (r, m). `projectors` (r, placements, 4) is `Frustum.projector` in each local space.
    """
    held: list[tuple[Ints, Ints, Floats]] = []
    size = 0
    groups = (
        grouped(placed.mesh_indices.take(indices)) if len(placed.meshes) > 1 else [(0, slice(None))]
    )
    for mesh_index, group in groups:
        points, chosen = points_of(placed.meshes[mesh_index]), indices[group]
        local = np.ones((4, points.shape[1]))
        local[:3], count = points, points.shape[1]
        step = max(_AT_ONCE // count, 1)
        for first in range(0, len(chosen), step):
            part = chosen[first : first + step]
            measured = np.dot(projectors.take(part, 1).reshape(-1, 4), local).reshape(
                len(projectors), -1
            )
            held.append((part, np.arange(size, size + measured.shape[1], count), measured))
            size += measured.shape[1]
            if size >= _AT_ONCE // 2:
                yield _joined(held)
                held, size = [], 0
    if held:
        yield _joined(held)


def _joined(held: list[tuple[Ints, Ints, Floats]]) -> tuple[Ints, Ints, Floats]:
    if len(held) == 1:
        return held[0]
    indices, starts, points = (np.concatenate(each, axis=-1) for each in zip(*held, strict=True))
    return indices, starts, points


def _by_one_edge(
    frustum: Frustum, projectors: Floats, placed: PlacedMeshes, enclose: bool, verdicts: Ints
) -> None:
    """Decides the small placements that a lasso passes as one straight line, as most are.

    Either side of a line is convex, so the vertices alone decide.
    """
    for mesh_index, group in grouped(placed.mesh_indices):
        points = placed.meshes[mesh_index].positions
        if len(group) < _WORTH_DIVIDING or points.shape[1] > _SMALL_MESH:
            continue
        corners = np.c_[boxes.corners(boxes.around(points)), np.ones(8)]
        local = np.r_[points, np.ones((1, points.shape[1]))]
        for part in np.array_split(group, len(group) * max(local.shape[1], 64) // _CELLS + 1):
            measured = corners @ projectors.take(part, 1).transpose(0, 2, 1).copy()
            is_within = measured[HEIGHTS].min(axis=(0, 1)) > 0
            part, pixels = part[is_within], pixels_of(measured[:3].compress(is_within, 2))
            is_simple, lines = frustum.polygon.dividing_lines(
                pixels.min(axis=1), pixels.max(axis=1)
            )
            heights = local.T @ np.einsum("rn,rnk->kn", lines, projectors[:3].take(part, 1))
            holds = heights.min(axis=0) > 0 if enclose else heights.max(axis=0) >= 0
            verdicts[part[is_simple]] = holds[is_simple] * INSIDE


def _by_any_vertex(frustum: Frustum, starts: Ints, points: Floats, enclose: bool) -> Ints:
    inside = frustum.contains(points)
    if enclose:
        return np.where(np.logical_and.reduceat(inside, starts), BORDER, OUTSIDE)
    return np.where(np.logical_or.reduceat(inside, starts), INSIDE, BORDER)


def _by_extent(frustum: Frustum, starts: Ints, points: Floats) -> Ints:
    """Classifies each placement by the bounds of its vertices. An unsure placement is BORDER."""
    heights = points[HEIGHTS]
    states: Ints = (np.maximum.reduceat(heights, starts, axis=1).min(axis=0) >= 0).astype(np.int8)
    states += np.minimum.reduceat(heights.min(axis=0), starts) >= 0
    if not frustum.polygon.is_rectangle:
        is_ahead = np.minimum.reduceat(points[W], starts) > 0
        pixels = pixels_of(np.where(points[W] > 0, points[:3], 1.0))
        low, high = (each.reduceat(pixels, starts, axis=1) for each in (np.minimum, np.maximum))
        on_screen = np.where(is_ahead, frustum.polygon.rectangle_states(*low, *high), BORDER)
        np.minimum(states, on_screen, out=states)
    return states


def _by_tree(frustum: Frustum, mesh: TriangleMesh, enclose: bool) -> bool:
    tree = mesh.build()
    firsts, ends, border = traverse.split(tree, frustum.box_states)
    if len(firsts) and not enclose:
        return True
    if enclose and (ends - firsts).sum() + len(border) < len(tree.layout.leaves) - 1:
        return False
    corners = mesh.triangles.take(tree.items_in(border)[0], 0).ravel()
    triangles = np.arange(len(corners)).reshape(-1, 3)
    holds = judge_each(frustum, mesh.positions.take(corners, 1), triangles, enclose)
    return bool(holds.all() if enclose else holds.any())
