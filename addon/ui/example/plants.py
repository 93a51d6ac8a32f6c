"""What the meadow scatters. Each plant has its root at the origin and grows along +Z."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import shapes
from .paints import Paints
from .shapes import Piece, arc, ribbon, tube

# Turning by this angle again and again spreads blades evenly, and never in a row.
_GOLDEN_ANGLE = 2.39996
_ROOT = (0, 0, 0)
_BLADE, _LEAF = np.array([0.7, 1, 0.95, 0.78, 0.48, 0]), np.array([0.2, 1, 0.8, 0])


def meshes(paints: Paints) -> dict[str, Any]:
    plants = {
        "Tuft": _blades(10, 0.68, ("grass", "lush grass", "grass", "dry grass", "grass")),
        "Plume Grass": _plume_grass(),
        "Poppy": _poppy(),
        "Daisy": _daisy(),
        "Lupin": _lupin(),
    }
    made = {name: shapes.mesh(name, pieces, paints.grass) for name, pieces in plants.items()}
    pebble = shapes.lump((0.13, 0.1, 0.075), 5, 6, seed=2)
    return made | {"Pebble": shapes.mesh("Pebble", [pebble], paints.stone, is_smooth=False)}


def _blades(count: int, length: float, gradients: tuple[str, ...]) -> list[Piece]:
    """The first blade stands upright in the middle, and later ones lean out ever more."""
    random, blades = np.random.default_rng(count), []
    for index in range(count):
        turn, out = index * _GOLDEN_ANGLE, np.sqrt(index / (count - 1))
        foot = 0.11 * out * np.array([np.cos(turn), np.sin(turn), 0])
        turn += random.uniform(-0.6, 0.6)
        size = random.uniform(0.75, 1.1)
        tilts = out * np.array([0.15, 0.4, random.uniform(0.7, 1.4)])
        line = arc(foot, turn, length * size, tilts, 5)
        gradient = gradients[index % len(gradients)]
        blades.append(ribbon(line, turn + 0.5, 0.034 * _BLADE, gradient, size))
    return blades


def _plume_grass() -> list[Piece]:
    pieces = _blades(5, 0.85, ("dry grass",))
    for turn, length in (0.2, 1.0), (1.3, 0.82):
        stalk = arc(_ROOT, turn, length, (0.02, 0.1, 0.3), 5)
        pieces.append(ribbon(stalk, turn + 1, (0.016, 0.009), "dry grass"))
        for strand in range(4):
            heading = turn + 0.45 * (strand - 1.5)
            line = arc(stalk[-1], heading, 0.34 - 0.04 * strand, (0.15 + 0.2 * strand, 1.5), 3)
            pieces.append(ribbon(line, heading + 1.2, 0.04 * _LEAF, "plume"))
    return pieces


def _stem(length: float, nod: float) -> tuple[Any, list[Piece]]:
    """Returns a stem's line, and the stem with two leaves."""
    line = arc(_ROOT, 0, length, (0, 0.05, nod), 5)
    pieces = [tube(line, (0.008, 0.005), 3, "stem")]
    for joint, turn in (1, 1.0), (2, 4.0):
        pieces.append(
            ribbon(arc(line[joint], turn, 0.2, (0.5, 1.2), 3), turn, 0.04 * _LEAF, "stem")
        )
    return line, pieces


def _petals(at: Any, count: int, length: float, tilts: Any, widths: Any, color: str) -> list[Piece]:
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return [
        ribbon(arc(at, turn, length, tilts, len(widths) - 1), turn, widths, color) for turn in turns
    ]


def _poppy() -> list[Piece]:
    line, pieces = _stem(0.7, 0.3)
    return pieces + _petals(line[-1], 5, 0.095, (1.35, 0.35), (0, 0.075, 0.095, 0.055), "poppy")


def _daisy() -> list[Piece]:
    line, pieces = _stem(0.6, 0.25)
    eye = tube(line[-1] + np.outer((0, 0.014, 0.03), (0, 0, 1)), (0, 0.024, 0), 5, "pollen")
    return [*pieces, eye, *_petals(line[-1], 9, 0.075, (1.1, 1.4), (0, 0.032, 0.018), "daisy")]


def _lupin() -> list[Piece]:
    line, pieces = _stem(0.9, 0.1)
    for index, up in enumerate(np.linspace(0, 1, 22)):
        at, turn = line[-1] + (line[3] - line[-1]) * 0.85 * (1 - up), index * _GOLDEN_ANGLE
        petal = arc(at, turn, 0.075 - 0.035 * up, (1.2 - up, 0.6), 2)
        pieces.append(ribbon(petal, turn, (0, 0.055 - 0.025 * up, 0), "lupin", 0.6 + 0.4 * up))
    return pieces
