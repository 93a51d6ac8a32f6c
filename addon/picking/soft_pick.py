"""Moves a click that just misses to the nearest covered pixel."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.arrays import Bools, Floats, Ints
from ..spatial.projection import Patch
from . import backends
from .hits import Hit
from .id_buffer import IdBuffer
from .query import Query
from .view import View

# A pixel is thin unless it lies in a square this wide that shows a single row of the index.
_BROAD_PIXELS = 7
# How far a thin object must rise above the clicked surface, as a fraction of its depth.
_MIN_HEIGHT = 1e-4


class Snap(NamedTuple):
    x: float
    y: float
    row: int
    triangle: int


def snap(
    query: Query, view: View, x: float, y: float, method: str, radius: float, clicked: Hit | None
) -> Snap | None:
    """Returns the nearest covered pixel within `radius`, or None.

    If a surface was `clicked`, only thin objects in front of that surface count.
    """
    half = int(radius) + (_BROAD_PIXELS if clicked else 0)
    layer = backends.front_layer(query, view, Patch.around(x, y, half), method)
    up, across = np.mgrid[-half : half + 1, -half : half + 1]
    gaps, xs, ys = np.hypot(across, up), x + across, y + up
    on_screen = (xs >= 0) & (xs <= view.width) & (ys >= 0) & (ys <= view.height)
    choices = (gaps <= radius) & on_screen & (layer.rows >= 0)
    if clicked:
        is_same, is_thin = layer.rows == layer.rows[half, half], _is_thin(layer.rows)
        # A click that is already on a blade stays there.
        if is_thin[half, half] and 2 * is_same[gaps <= radius].mean() < 1:
            return None
        choices &= is_thin & ~is_same & _is_in_front(clicked, view, layer, xs, ys)
    if not choices.any():
        return None
    (nearest,) = np.nonzero((choices & (gaps == gaps[choices].min())).ravel())
    best = nearest[layer.depths.take(nearest).argmin()]
    return Snap(*(each.item(best) for each in (xs, ys, layer.rows, layer.triangles)))


def _is_thin(rows: Ints) -> Bools:
    def over_squares(values: np.ndarray, reduce: np.ufunc) -> np.ndarray:
        for axis in 0, 1:
            values = reduce.reduce(sliding_window_view(values, _BROAD_PIXELS, axis), axis=-1)
        return values

    is_uniform = over_squares(rows, np.minimum) == over_squares(rows, np.maximum)
    return ~over_squares(np.pad(is_uniform, _BROAD_PIXELS - 1), np.logical_or)


def _is_in_front(clicked: Hit, view: View, layer: IdBuffer, xs: Floats, ys: Floats) -> Bools:
    """Returns which pixels show a point in front of the clicked face's plane.

    Comparing depths would fail: the ground below a blade on screen is nearer than the blade.
    """
    projection = view.projection
    depths = np.where(layer.rows >= 0, layer.depths, 0).astype(np.float64)
    spread = depths if projection.is_perspective else 1.0
    across, up = projection.sideways(xs, ys)
    points = np.dstack([across * spread, up * spread, -depths])
    centre = points[len(points) // 2, len(points) // 2]
    normal = np.array(clicked.normal[:]) @ projection.to_world[:3, :3]
    towards_eye = -centre if projection.is_perspective else (0, 0, 1)
    heights = (points - centre) @ normal * np.sign(normal @ towards_eye)
    in_front: Bools = heights > _MIN_HEIGHT * np.abs(depths)
    return in_front
