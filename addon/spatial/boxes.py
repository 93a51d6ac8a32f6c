"""Axis-aligned boxes as six numbers: the low corner, then the high corner. NaN means no box."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Floats

_CORNERS = np.array([(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)])
_EDGES = np.array([(a, a | bit) for bit in (1, 2, 4) for a in range(8) if not a & bit])
QUADS = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)
# Indices into the result of `corners`, wound outwards.
TRIANGLES = QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(np.int32)


def around(points: Floats) -> Floats:
    """Returns the bounding box (6,) of (3, n) points, ignoring NaN."""
    low = np.fmin.reduce(points, axis=1, initial=np.nan)
    return np.concatenate([low, np.fmax.reduce(points, axis=1, initial=np.nan)])


def corners(boxes: Floats) -> Floats:
    """Returns the corners (..., 8, 3) of (..., 6) boxes."""
    return boxes[..., _CORNERS]


def edges(boxes: Floats) -> Floats:
    """Returns the edges (..., 12, 2, 3) of (..., 6) boxes."""
    return boxes[..., _CORNERS[_EDGES]]
