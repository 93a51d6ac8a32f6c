"""The meshes of the things that stand in the meadow."""

from __future__ import annotations

from itertools import pairwise, product
from typing import Any

import numpy as np

from . import leaves, paints, shapes
from .shapes import beam, tube

GATE_WIDTH = 1.9


def rock(stone: Any) -> Any:
    boulder = shapes.lump((1.9, 1.3, 1.8), 7, 9, seed=3)
    return shapes.mesh("Rock", [boulder], stone, is_smooth=False)


def leaf_card() -> Any:
    uvs = np.dstack(np.meshgrid((0.0, 1.0), (0.0, 1.0)))
    card = shapes.sheet(np.dstack([3 * uvs - 1.5, np.zeros((2, 2))]), uvs)
    return shapes.mesh("Leaf Card", [card], paints.painted("Leaves", leaves.bush(), glow=0.3))


def crate(size: float, wood: Any) -> Any:
    half, frame = 0.43 * size, 0.14 * size
    pieces = [beam((0, 0, -half), (0, 0, half), 2.1 * half, (0.3, 0.45))]
    for axis, first, second in product(range(3), (-half, half), (-half, half)):
        # Bars that overlap differ in width, as faces in one plane would flicker.
        ends = np.roll([(-half, first, second), (half, first, second)], axis, axis=1)
        ends[:, axis] *= 1.15
        pieces.append(beam(ends[0], ends[1], frame * (1 - 0.03 * axis), (0.75, 0.95)))
    for side in -half, half:
        pieces.append(beam((-half, side, -half), (half, side, half), 0.8 * frame, (0.7, 0.8)))
        pieces.append(beam((side, -half, half), (side, half, -half), 0.8 * frame, (0.7, 0.8)))
    return shapes.mesh("Crate", pieces, wood, is_smooth=False)


def gateway(wood: Any) -> Any:
    """Returns two posts under a lintel whose ends sweep up."""
    post = GATE_WIDTH / 2 + 0.1
    x = np.array([-1, -1, -0.7, -0.35, 0, 0.35, 0.7, 1, 1]) * (post + 0.6)
    lintel = np.c_[x, 0 * x, 2.7 + 0.055 * x**2]
    pieces = [
        tube(lintel, (0, *[0.15] * 7, 0), 4, "wood", (0.3, 0.5)),
        beam((-post - 0.35, 0, 2.25), (post + 0.35, 0, 2.25), 0.13),
        beam((0, 0, 2.25), (0, 0, 2.7), 0.11),
        *(beam((x, 0, -0.4), (0.95 * x, 0, 2.72), 0.19, (0.1, 0.8)) for x in (-post, post)),
    ]
    return shapes.mesh("Gateway", pieces, wood, is_smooth=False)


def gate(wood: Any) -> Any:
    """Returns a barred gate whose hinge is at the origin."""
    end = GATE_WIDTH - 0.1
    pieces = [
        *(beam((0, 0, z), (end, 0, z), 0.07, (0.7, 1)) for z in (0.25, 0.53, 0.81, 1.1)),
        *(beam((x, 0, 0.12), (x, 0, 1.28), 0.1) for x in (0.05, end)),
        beam((0.05, -0.03, 0.25), (end, -0.03, 1.1), 0.06, (0.6, 0.8)),
    ]
    return shapes.mesh("Gate", pieces, wood, is_smooth=False)


def fence(feet: Any, wood: Any) -> Any:
    """Returns rails that run from the first foot, and a post on each of the others."""
    random, pieces, up = np.random.default_rng(0), [], np.array([0, 0, 1.0])
    for last, foot in pairwise(feet):
        pieces.append(beam(foot - 0.3 * up, foot + 1.3 * up + random.normal(0, 0.05, 3), 0.13))
        for height in 0.6, 1.05:
            start, end = np.outer(random.normal(height, 0.04, 2), up) + np.array([last, foot])
            pieces.append(beam(start, end, 0.08, (0.5, 0.9)))
    return shapes.mesh("Fence", pieces, wood, is_smooth=False)
