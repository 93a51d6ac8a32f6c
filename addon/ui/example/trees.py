"""Trees, each one mesh whose trunk, branches and leaf cards are separate islands."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats
from . import leaves, paints, shapes
from .shapes import Piece, arc, tube, unit


class _Habit(NamedTuple):
    height: float
    radius: float
    # The length of the longest branch, and how far the lowest tilts from upright.
    spread: float
    tilt: float
    bark: str
    colors: str


_HABITS = {
    "Maple": _Habit(4.6, 0.24, 2.9, 1.45, "bark", "5c1812 a82c14 e05a1c f89c38"),
    "Birch": _Habit(5.8, 0.14, 1.7, 1.05, "birch bark", "786c18 c09c20 ecbc30 fcdc68"),
}
_SIDES, _BRANCHES, _CARDS_A_BRANCH = 8, 16, 26


def meshes(wood: Any) -> dict[str, Any]:
    made = {}
    for name, habit in _HABITS.items():
        crown = paints.painted(f"{name} Leaves", leaves.sprays(habit.colors), glow=0.3)
        made[name] = shapes.mesh(name, _tree(habit), wood, crown)
    return made


def trunk_capsule(tree: Any) -> dict[str, Any]:
    """Returns the radius, height and offset of a capsule around the trunk below the branches."""
    points = np.array([vertex.co for vertex in tree.data.vertices[: 6 * _SIDES]])
    low, high, bounds = points.min(axis=0), points.max(axis=0), np.array(tree.bound_box)
    offset = (low + high) / 2 - bounds.mean(axis=0)
    return {"radius": (high - low)[:2].mean() / 2, "height": (high - low)[2], "offset": (*offset,)}


def _tree(habit: _Habit) -> list[Piece]:
    random = np.random.default_rng(4)
    trunk = arc((0, 0, 0), 0, habit.height, (0.02, 0.2, -0.12, 0.1), 11)
    radii = habit.radius * np.array(
        [1.45, 1, 0.9, 0.83, 0.75, 0.67, 0.58, 0.5, 0.4, 0.3, 0.22, 0.14]
    )
    pieces, joints = [tube(trunk, radii, _SIDES, habit.bark)], []
    for index, up in enumerate(np.linspace(0, 1, _BRANCHES)):
        ring = round(4.6 + 5.6 * up)
        length = habit.spread * (1 - 0.55 * up**1.5) * random.uniform(0.8, 1.1)
        tilt = habit.tilt * (1 - 0.8 * up**1.5)
        line = arc(trunk[ring], 2.4 * index, length, (0.6 * tilt, tilt, 0.9 * tilt), 6)
        pieces.append(tube(line, (0.55 * radii[ring], 0.012), 4, habit.bark, (0.5, 1)))
        joints.append(line[random.choice([3, 4, 5, 5, 6, 6], _CARDS_A_BRANCH)])
    return [*pieces, _cards(np.concatenate(joints), random)]


def _cards(joints: Floats, random: np.random.Generator) -> Piece:
    """Returns a card for each joint of a branch, with one corner on that joint."""
    count, outwards = len(joints), unit(joints - joints.mean(axis=0))
    ahead = unit(0.8 * outwards + random.normal(size=(count, 3)) * (0.7, 0.7, 0.45))
    side = unit(np.cross(ahead, random.normal((0, 0, 0.7), 1, (count, 3))))
    sizes = random.uniform(0.42, 0.62, (count, 1))
    offsets = np.stack([0 * ahead, ahead + side, 2 * ahead, ahead - side], 1) * sizes[:, None]
    # Cards that point up and out take the lighter sprays, which shades the crown in Solid view.
    light = 0.5 + 0.25 * (ahead[:, 2] + outwards[:, 2]) + random.uniform(-0.22, 0.22, count)
    spray = (light * leaves.SHADES).astype(int).clip(0, leaves.SHADES - 1)
    uvs = (
        np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * 0.98 + 0.01 + np.outer(spray, (1, 0))[:, None]
    )
    return Piece(
        (joints[:, None] + offsets).reshape(-1, 3),
        np.arange(4 * count).reshape(-1, 4),
        uvs.reshape(-1, 2) / (leaves.SHADES, 1),
        material_index=1,
    )
