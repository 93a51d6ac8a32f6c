"""The lie of the land: its height, its path, what grows where, and the hills around it."""

from __future__ import annotations

from typing import Any

import numpy as np
from mathutils import Vector

from ...core.arrays import Floats, Number
from . import paints, palette, shapes
from .palette import colors, gradient, mix

_CELLS, _PIXELS = 80, 384
_PATH_WIDTH = 1.0


def on_ground(x: float, y: float, lift: float = 0.0) -> Vector:
    return Vector((x, y, _height(x, y) + lift))


def path_x(y: Number) -> Number:
    """Returns where the middle of the path is."""
    return 1.5 + 1.0 * np.sin(0.5 * y + 3.2) + 0.06 * y


def mesh() -> Any:
    """Returns the ground, which has an attribute for each plant with its share of the density."""
    uvs = _square(np.linspace(0, 1, _CELLS + 1))
    x, y = _place(uvs)
    soil = paints.painted("Soil", _picture())
    data = shapes.mesh("Meadow", [shapes.sheet(np.dstack([x, y, _height(x, y)]), uvs)], soil)
    for name, share in _shares(x, y).items():
        shapes.set_attribute(data, name, share)
    return data


def hills(haze: Any) -> Any:
    """Returns rings of ridges, which hide the ground's edge from every side."""
    angles, rings = np.linspace(0, -2 * np.pi, 200, endpoint=False), []
    for name, radius, high in ("near", 58, 4.4), ("middle", 110, 11), ("far", 170, 25):
        x, y = radius * np.cos(angles), radius * np.sin(angles)
        ridge = high * (0.75 + 0.5 * _waves(x, y, radius / 7) + 0.1 * _waves(y, x, radius / 30))
        rows = np.stack([np.c_[0.8 * x, 0.8 * y, np.full_like(x, -4)], np.c_[x, y, ridge]])
        uvs = palette.uvs(f"{name} hills", 0.5, (rows[..., 2] + 0.2 * high) / (1.3 * high))
        rings.append(shapes.sheet(rows, uvs, is_ring=True))
    return shapes.mesh("Hills", rings, haze)


def _height(x: Number, y: Number) -> Number:
    # The meadow rises to a brow behind the gate, so its grass ends against the distance.
    brow = 0.9 * np.exp(-(((y - 7) / 6) ** 2)) * (1 - 0.5 * np.tanh(x / 7))
    # All of the ground is above zero, where it hides the viewport's grid.
    swell = 0.22 + 0.2 * np.sin(x / 2.6) * np.cos(y / 3.4)
    return brow + swell + _ease(np.hypot(x, y), 12, 35) * 0.5 * (1 + _waves(x, y, 9))


def _square(steps: Floats) -> Floats:
    return np.dstack(np.meshgrid(steps, steps))


def _place(uvs: Floats) -> tuple[Floats, Floats]:
    """Returns X and Y. Cells and pixels are small in the meadow, and grow towards the hills."""
    spread = 4.2 * np.sinh(6.8 * (uvs - 0.5))
    return spread[..., 0] + 1, spread[..., 1] - 2


def _from_path(x: Floats, y: Floats) -> Floats:
    """Returns the distance from the path's edge, which is negative on the path."""
    distance: Floats = np.abs(x - path_x(y)) - _PATH_WIDTH / 2
    return distance


def _shares(x: Floats, y: Floats) -> dict[str, Floats]:
    edge = _from_path(x, y)
    # Most plants go where the camera looks, and the rest thin out around that.
    aside = np.abs(x) - 0.55 * (y + 11.5)
    seen = _ease(aside, 2, 0) * _ease(y, -10, -8.5) * _ease(y, 9.5, 6) / (1 + (y + 8) ** 2 / 110)
    lush = np.maximum(seen, 0.13 * _ease(np.hypot(x, y + 1), 15, 8))
    verge = lush * _ease(edge, 0.1, 0.45)
    return {
        "Tuft": verge,
        "Plume Grass": 0.3 * verge * _ease(_waves(x + 4, y, 1.6) + 0.06 * np.abs(x), 0.35, 0.8),
        "Poppy": 0.4 * verge * _ease(_waves(x, y + 3, 1.1), 0.2, 0.6) * _ease(y, 4, -2),
        "Daisy": 0.4 * verge * _ease(edge, 1.5, 0.4) * _ease(y, 4, -2),
        "Lupin": 0.25 * verge * _ease(_waves(y + 9, x, 0.9), 0.45, 0.75) * _ease(y, 4, -2),
        "Pebble": 0.4 * lush * _ease(np.abs(edge), 0.35, 0.1),
    }


def _picture() -> Floats:
    x, y = _place(_square((np.arange(_PIXELS, dtype=np.float32) + 0.5) / _PIXELS))
    grain = np.random.default_rng(0).random(x.shape, np.float32) - 0.5
    away, patches = np.hypot(x, y + 2), _waves(x, y, 0.35)
    field = gradient("44601f 647828 8c8838", 0.5 + 0.5 * _waves(x, y, 3) + 0.15 * grain)
    under = gradient("2c481a 4c6c22", 0.5 + 0.4 * patches + 0.4 * grain)
    dirt = gradient("9c7044 c49c64 dcbc84", 0.55 + 0.25 * patches + 0.15 * grain)
    picture = mix(under, field, _ease(away, 6, 14))
    picture = mix(picture, dirt, _ease(_from_path(x, y) + 0.1 * patches + 0.15 * grain, 0.25, 0))
    return mix(picture, colors("a09c6c"), _ease(away, 16, 55))


def _waves(x: Number, y: Number, size: float) -> Number:
    """Returns smooth noise from about -1 to 1."""
    u, v = x / size, y / size
    return 0.6 * np.sin(u + 1.3 * np.sin(0.7 * v)) + 0.4 * np.sin(1.3 * v + 1.1 * np.cos(1.7 * u))


def _ease(value: Number, start: float, end: float) -> Number:
    """Goes smoothly from 0 at `start` to 1 at `end`."""
    share = np.clip((value - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)
