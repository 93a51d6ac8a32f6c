"""The cut-out images of leaves, which are drawn here so that the zip needs none."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats
from . import palette, shapes

# A tree's image has this many sprays side by side, from shaded to sunlit.
SHADES = 4
# How each shoot of the bush tilts along its way, and its length.
_SHOOTS = (
    *(((-0.6, -0.15, 0.1), 0.86), ((-0.6, -0.4, -0.4), 0.78), ((-0.7, -0.5, -1.0), 0.58)),
    *(((-0.8, -1.2), 0.36), ((-0.1, -0.2), 0.28), ((0.2, 0.3), 0.3), ((0.7, 1.2), 0.38)),
    *(((0.6, 0.2, 0.3), 0.72), ((0.55, 0.45, 0.7), 0.66), ((0.7, 0.6, 0.9), 0.52)),
)


def sprays(colors: str) -> Floats:
    """Returns twigs full of leaves. Each twig grows from the lower left corner of its square."""
    canvas, random = np.zeros((128, 128), np.float32), np.random.default_rng(1)
    for angle in np.pi / 4 + np.array([-0.52, 0.52, -0.24, 0.24, 0]):
        length = 0.98 - 0.45 * abs(angle - np.pi / 4)
        for index, out in enumerate(np.linspace(0.2, length, 8)):
            at = 0.04 + out * np.cos(angle), 0.04 + out * np.sin(angle)
            turn = angle + (-1) ** index * random.uniform(0.3, 0.9)
            _draw(canvas, at, turn, 0.15, 0.04, random.uniform(0.1, 1))
    shade = np.hstack([(1.4 * canvas + step) / (SHADES + 0.4) for step in range(SHADES)])
    return np.dstack([palette.gradient(colors, shade), np.tile(canvas > 0, SHADES)])


def bush() -> Floats:
    """Returns shoots that fan out from the ground, and leave a gap in the middle."""
    canvas, random = np.zeros((256, 256), np.float32), np.random.default_rng(2)
    for tilts, length in _SHOOTS:
        line = shapes.arc((0.5 + 0.12 * tilts[0], 0, 0), 0, length, tilts, int(26 * length))[:, ::2]
        for index, (at, step) in enumerate(zip(line, np.diff(line, axis=0), strict=False)):
            heading = np.arctan2(step[1], step[0])
            _draw(canvas, at - 0.4 * step, heading, 0.07, 0.005, 0.02)
            turn = heading + (-1) ** index * random.uniform(0.4, 1.0)
            _draw(canvas, at, turn, 0.085, 0.02, 0.1 + 0.8 * at[1] + random.uniform(0, 0.35))
    return np.dstack([palette.gradient("283018 3c6424 90a830 f0cc48", canvas), canvas > 0])


def _draw(
    canvas: Floats,
    at: Floats | tuple[float, float],
    turn: float,
    length: float,
    width: float,
    shade: float,
) -> None:
    """Draws one leaf from its stalk. Lengths are shares of the square canvas."""
    size = len(canvas)
    columns, rows = (
        slice(max(int((each - length) * size), 0), min(int((each + length) * size) + 1, size))
        for each in at
    )
    x = np.arange(columns.start, columns.stop, dtype=np.float32) / size - at[0]
    y = np.arange(rows.start, rows.stop, dtype=np.float32)[:, None] / size - at[1]
    along = (x * np.cos(turn) + y * np.sin(turn)) / length
    across = np.abs(y * np.cos(turn) - x * np.sin(turn))
    canvas[rows, columns][across < 4 * width * along * (1 - along)] = shade
