"""Moves a click to the nearest pixel that shows something."""

from __future__ import annotations

import numpy as np

from ..spatial.crossings import Crossing
from ..spatial.projection import Patch
from . import methods
from .query import Query
from .view import View


def snap(
    query: Query, view: View, x: float, y: float, method: str, radius: float, prefer_thin: bool
) -> tuple[float, float, Crossing | None]:
    """The pixel to pick instead, with its nearest surface. If none is covered, the same pixel.

    With `prefer_thin`, what covers most of the circle yields to anything in front of it.
    """
    reach = int(radius)
    layer = methods.front_layer(query, view, Patch.around(x, y, reach), method)
    up, across = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    gaps = np.hypot(across, up)
    on_screen = (np.abs(2 * (x + across) - view.width) <= view.width) & (
        np.abs(2 * (y + up) - view.height) <= view.height
    )
    circle = (gaps <= radius) & on_screen
    choices = circle & (layer.rows >= 0)
    if prefer_thin and choices[reach, reach]:
        is_same = layer.rows == layer.rows[reach, reach]
        in_front = choices & ~is_same & (layer.depths < layer.depths[reach, reach])
        if in_front.any() and 2 * (is_same & circle).sum() > circle.sum():
            choices = in_front
    if not choices.any():
        return x, y, None
    lines, columns = np.nonzero(choices & (gaps == gaps[choices].min()))
    front = layer.depths[lines, columns].argmin()
    column, line = int(columns[front]), int(lines[front])
    x, y = x + column - reach, y + line - reach
    if query.against != "surface":
        return x, y, None
    return x, y, methods.crossing_at(query, view.clipped_ray(x, y), layer, column, line)
