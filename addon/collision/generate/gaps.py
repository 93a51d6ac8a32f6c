"""Measures how well some shapes fit a mesh, both ways."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from . import model_mesh
from .model_mesh import ModelMesh
from .solids import Solid

_SAMPLES, _MAX_SAMPLES, _MAX_VERTICES = 250, 4000, 20_000
_CLIMBS, _TRIES = 2, 20
# Not quite along the axes, so that they meet no edge of a grid.
_WAYS = [tuple(s * e) for e in np.eye(3) + 0.013 * np.tri(3) - 0.007 for s in (1, -1)]


class Gaps(NamedTuple):
    """How far the mesh sticks out of the collider, and how far the collider stands off the mesh."""

    sticking_out: float
    standing_off: float


class Ruler:
    """With `is_clipped`, what lies outside the mesh's bounds is no gap, as a trunk's buried end."""

    def __init__(self, mesh: ModelMesh, solids: Sequence[Solid], is_clipped: bool = False) -> None:
        self._mesh, self._solids, self._is_clipped = mesh, solids, is_clipped
        self._convex = [each for each in solids if each.kind != "mesh"]
        # A solid shape closes a mesh's holes, and that is no gap.
        self._filled = mesh.capped if self._convex and not is_clipped else mesh

    @cached_property
    def shell(self) -> ModelMesh:
        return model_mesh.joined([each.mesh for each in self._solids])

    def largest(self, points: Floats | None = None) -> Gaps:
        """`points` are those of the mesh that the shapes should hold, by default all."""
        mesh, is_simple = self._mesh, len(self._convex) == len(self._solids) == 1
        count = _SAMPLES if is_simple else min(_SAMPLES * max(len(self._solids), 8), _MAX_SAMPLES)
        if points is None:
            points = mesh.points[:: len(mesh.points) // _MAX_VERTICES + 1]
            # One convex shape holds a mesh if it holds the vertices.
            points = points if is_simple else np.concatenate([points, mesh.samples(count)[0]])
        out = float(self.sticking_out(points, 16).max(initial=0))
        if not len(mesh.triangles):
            return Gaps(out, 0)
        return Gaps(out, _climb(self.shell, count, lambda each: self.standing_off(each, 1)))

    def sticking_out(self, points: Floats, exact: int | None = None) -> Floats:
        """Returns how far points are outside. Only the `exact` farthest need be precise."""
        found = self._heights(points).clip(0)
        if len(self._convex) < len(self._solids):
            return np.asarray(np.minimum(found, _distances(self.shell, points)))
        farthest = found.argsort()[::-1][:exact]
        farthest = farthest[found[farthest] > self._mesh.size * 1e-6]
        if len(farthest) and any(each.kind == "convex" for each in self._solids):
            found[farthest] = _distances(self.shell, points[farthest])
        return found

    def standing_off(self, points: Floats, wanted: int | None = None) -> Floats:
        """Returns the gap at points of the shapes. Past the `wanted` widest, it gives zeros."""
        mesh, found = self._filled, np.zeros(len(points))
        is_bare = np.ones(len(points), bool)
        if len(self._solids) > 1:
            # A round shape's mesh lies a little inside it.
            is_bare = self._heights(points, 0.05) > -mesh.size * 1e-5
        if self._is_clipped:
            is_bare &= (
                (points >= mesh.points.min(axis=0)) & (points <= mesh.points.max(axis=0))
            ).all(axis=1)
        bare, left = np.flatnonzero(is_bare), wanted or len(points)
        distances = _distances(mesh, points[bare])
        for index in distances.argsort()[::-1].tolist():
            if not self._is_enclosed(points[bare[index]].tolist()):
                found[bare[index]], left = distances[index], left - 1
            if not left:
                break
        return found

    def _heights(self, points: Floats, round_slack: float = 0.0) -> Floats:
        found = np.full(len(points), np.inf)
        for each in self._convex:
            slack = (
                round_slack * each.points[:, 0].max() if each.kind in ("sphere", "capsule") else 0
            )
            found = np.minimum(found, each.heights(points) + slack)
        return found

    def _is_enclosed(self, point: list[float]) -> bool:
        """Tests whether a point is in the mesh, which may be open, or inside out."""
        hits = backs = 0
        for number, way in enumerate(_WAYS):
            normal = self._filled.tree.ray_cast(point, way)[1]
            hits, backs = hits + bool(normal), backs + bool(normal and normal.dot(way) > 0)
            if number - hits > 1:
                return False
        return hits == len(_WAYS) or backs == hits


def _distances(mesh: ModelMesh, points: Floats) -> Floats:
    nearest = mesh.tree.find_nearest
    return np.array([nearest(point)[3] or 0.0 for point in points.tolist()])


def _climb(shell: ModelMesh, count: int, gaps_at: Callable[[Floats], Floats]) -> float:
    """Returns the widest gap among samples of a surface, and near the widest on its triangle."""
    points, triangles = shell.samples(count)
    stride = len(shell.triangles) // (count // 3) + 1
    some = np.arange(0, len(shell.triangles), stride)
    corners, firsts = np.unique(shell.triangles[some], return_index=True)
    points = np.concatenate([points, shell.points[corners]])
    triangles = np.concatenate([triangles, some[firsts // 3]])
    gaps = gaps_at(points)
    best, widest = points[gaps.argmax()], float(gaps.max())
    others = shell.only(triangles[[gaps.argmax()]]).samples(_TRIES)[0]
    for climb in range(_CLIMBS if len(others) and widest else 0):
        tried = best + (others - best) / 3 ** (climb + 0.5)
        if (gaps := gaps_at(tried)).max() > widest:
            best, widest = tried[gaps.argmax()], float(gaps.max())
    return widest
