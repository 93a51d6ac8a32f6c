"""Puts a plant's rig together: what the nodes and the shaders need to know of each vertex."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints
from . import bowing, limbs, presets
from .limbs import BRANCH, LEAF, TRUNK, Limbs
from .shape import PlantShape, lengths

BRANCH_PHASES, LEAF_PHASES = 8, 64
_GOLDEN = 0.6180339887


class Rig(NamedTuple):
    """An entry for each vertex.

    `arm` turns by `share` of the plant's bend, and `offset` corrects that where the plant curves.
    `branch` and `leaf` lead from those pivots, and are zero elsewhere. `phases` has the branch's
    phase, from 0 to 7, and 8 times the leaf's, from 0 to 63. `handle` is where a pusher takes hold
    of the vertex's stem. `limb` numbers the islands, each with its `level`, `pivot` and `parent`.
    """

    share: Floats
    arm: Floats
    offset: Floats
    branch: Floats
    leaf: Floats
    phases: Ints
    handle: Floats
    limb: Ints
    level: Ints
    parent: Ints
    pivot: Floats


def rigged(shape: PlantShape, preset: str) -> tuple[Rig, float]:
    """Rigs one plant, or many that are in one mesh.

    Also returns the share of a bend by which a rigid copy best follows the bowing plant.
    """
    kinds, still = presets.guessed(shape, 1.0), presets.NUMBERS[presets.STILL]
    # Rocks and ground stay still among the plants of a mesh, whatever those are.
    is_still = (kinds == still) & (kinds != still).any()
    chosen = presets.PRESETS[preset]
    bows = np.where(is_still[:, None], 0.0, chosen.bow)
    is_woody = np.full(len(kinds), chosen.is_woody)
    found = limbs.find(shape, is_woody)
    shares, moments = bowing.moments(shape, found, bows, is_woody)

    # Two turns, by half the share and by all of it, that together have both moments.
    half, whole = (bowing.weights(shares.clip(1e-4) * each) for each in (0.5, 1))
    undo = np.linalg.inv(np.stack([half, whole], axis=2))
    inner, offset = (undo @ moments.reshape(-1, 2, 3)).transpose(1, 0, 2)
    moves = (shares > 1e-4)[:, None]
    island = shape.island
    sways = _first_branches(found)
    is_alive = ~is_still[shape.plant][:, None]
    rig = Rig(
        shares / 2,
        (inner + 2 * offset) * moves,
        offset * moves,
        (shape.points - found.pivot[sways[island]]) * (sways[island] >= 0)[:, None] * is_alive,
        _leaves(shape, found) * is_alive,
        (
            _random(sways, BRANCH_PHASES)
            + BRANCH_PHASES * _random(np.arange(shape.count), LEAF_PHASES)
        )[island],
        _handles(shape, found, sways, chosen.is_woody)[island],
        island,
        found.level[island],
        found.parent[island],
        found.pivot[island],
    )
    lean = _lean(shape.points - shape.roots[shape.plant], moments[:, :3])
    return Rig._make(each[shape.twin] for each in rig), lean


def _first_branches(found: Limbs) -> Ints:
    """Returns the branch on the trunk that carries each island, or -1."""
    carriers = np.arange(len(found.level))
    for _ in range(int(found.depth.max())):
        carriers = np.where(found.depth[carriers] > 1, found.parent[carriers], carriers)
    return np.where(found.level[carriers] == BRANCH, carriers, -1)


def _leaves(shape: PlantShape, found: Limbs) -> Floats:
    return np.asarray(
        (shape.points - found.pivot[shape.island]) * (found.level == LEAF)[shape.island, None]
    )


def _handles(shape: PlantShape, found: Limbs, sways: Ints, is_woody: bool) -> Floats:
    """A bush opens branch by branch. Everything else follows the stem that it grows on."""
    stems = np.arange(shape.count)
    for _ in range(int(found.depth.max())):
        stems = np.where(found.level[stems] == TRUNK, stems, found.parent[stems])
    if is_woody:
        stems = np.where(
            sways >= 0, sways, np.where(found.level == LEAF, np.arange(shape.count), stems)
        )
    return np.asarray(shape.centers[stems])


def _random(numbers: Ints, count: int) -> Ints:
    return np.asarray((numbers * _GOLDEN % 1 * count).astype(np.int64))


def _lean(offsets: Floats, moments: Floats) -> float:
    some = slice(None, None, len(offsets) // 2000 + 1)
    leans = np.linspace(0, 1.5, 61)
    errors = [
        lengths(moments[some] - each * offsets[some]).max() for each in bowing.weights(leans)[:, 0]
    ]
    return float(leans[np.argmin(errors)])
