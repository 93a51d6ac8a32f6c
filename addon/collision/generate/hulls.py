"""Convex hulls with a limit on their points."""

from __future__ import annotations

import numpy as np

from ...blender import convex_hull
from ...core.arrays import Floats, Ints
from ..model import fitting
from .solids import Solid

# Past this many points, only the outermost in `_PROBES` directions are looked at.
_MAX_EXACT, _PROBES = 3000, 1500
_AT_ONCE = 2**22


def of(points: Floats, thinnest: float, max_points: int | None = None) -> Solid:
    """Returns a hull that has volume. Where points are dropped, it lies inside the true hull."""
    middle = points.mean(axis=0)
    centred = points - middle
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    sides = np.ptp(centred @ axes.T, axis=0)
    thinnest = fitting.least_thickness(points, thinnest)
    is_flat = sides < 1.5 * thinnest
    # In a unit cube, so that rounding spares a thin prop's cross-section.
    to_cube = axes.T / np.maximum(sides, thinnest)
    if len(points) > _MAX_EXACT or is_flat.any():
        directions = fitting.spread_directions(_PROBES) * ~is_flat
        points = points[np.unique(_tips((points - middle) @ to_cube, directions))]
    if is_flat.any():
        limit = (max_points or len(points) * 8) >> int(is_flat.sum())
        points = points[
            _fewer((points - middle) @ to_cube, directions, max(limit, 3 - is_flat.sum() + 1))
        ]
        for axis in axes[is_flat]:
            points = np.concatenate([points - axis * thinnest, points + axis * thinnest])
    solid = _round(points, (points - middle) @ to_cube)
    if max_points is None or len(solid.points) <= max_points:
        return solid
    points = solid.points
    normals = np.concatenate([solid.planes[:, :3], fitting.spread_directions(64)])
    fewer = points[_fewer(points - middle, normals, max_points)]
    return of(fewer, thinnest)


def _round(points: Floats, cubed: Floats) -> Solid:
    used, corners = np.unique(convex_hull.triangles(cubed), return_inverse=True)
    solid = Solid("convex", points[used], corners.reshape(-1, 3).tolist())
    if solid.mesh.volume < 0:
        return Solid("convex", solid.points, [face[::-1] for face in solid.faces])
    return solid


def _tips(points: Floats, directions: Floats) -> Ints:
    batches = np.array_split(directions, min(len(points) * len(directions) // _AT_ONCE + 1, 256))
    return np.concatenate([(each @ points.T).argmax(axis=1) for each in batches])


def _fewer(points: Floats, directions: Floats, limit: int) -> Ints:
    """Chooses points one by one, each to fill the widest gap that is left in any direction."""
    heights = points @ directions.T
    tips, full = heights.argmax(axis=0), heights.max(axis=0)
    chosen = [int(np.linalg.norm(points, axis=1).argmax())]
    gaps = full - heights[chosen[0]]
    while len(chosen) < limit and gaps.max() > 0:
        chosen.append(int(tips[gaps.argmax()]))
        gaps = np.minimum(gaps, full - heights[chosen[-1]])
    return np.array(chosen)
