"""Computes convex hulls with BMesh."""

from __future__ import annotations

from typing import Any

import bmesh
import numpy as np

from ..core.arrays import Floats, Ints


def triangles(points: Floats) -> Ints:
    """Returns the convex hull of (n, 3) points, as (t, 3) indices into the points."""
    hull: Any = bmesh.new()
    try:
        indices = {hull.verts.new(point): index for index, point in enumerate(points.tolist())}
        bmesh.ops.convex_hull(hull, input=list(indices))
        corners = [indices[loop.vert] for loops in hull.calc_loop_triangles() for loop in loops]
    finally:
        hull.free()
    return np.array(corners, np.int64).reshape(-1, 3)
