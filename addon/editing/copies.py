"""Places copies of plants, and swaps plants so that the new source stands as the old one did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints, grouped
from ..scene.instances import edit_list
from . import changes, moves, species
from .plants import Plants


def duplicate(chosen: Sequence[Plants], matrices: Sequence[Floats]) -> dict[int, Ints]:
    """Places a copy of each plant at its new matrix. Returns the copies' codes, by scatter."""
    additions = []
    with species.made_sources() as made:
        for plants, wanted in zip(chosen, matrices, strict=True):
            sources, choices, placed = list[Any](), np.zeros(len(wanted), int), wanted.copy()
            for indices in _alike(plants):
                source, offset = species.template_of(plants.scatter, plants.codes[indices[0]], made)
                choices[indices], placed[indices] = len(sources), wanted[indices] @ offset
                sources.append(source)
            additions.append(changes.Addition(plants.scatter, sources, choices, placed))
        codes = changes.add(additions)
    return {plants.uid: each for plants, each in zip(chosen, codes, strict=True)}


def swap_standing(chosen: Sequence[Plants], source: Any) -> None:
    """Swaps plants, and allows for the rotation and scale of the old and the new source."""
    wanted = []
    for plants in chosen:
        matrices = plants.matrices.copy()
        for indices in _alike(plants):
            old = species.object_of(plants.only(indices[:1]))
            matrices[indices] = moves.restanced(matrices[indices], old, source)
        is_same = np.allclose(matrices, plants.matrices, rtol=1e-6, atol=1e-9)
        wanted.append(changes.PlantChange(plants, None if is_same else matrices, source))
    changes.change(wanted)


def _alike(plants: Plants) -> list[Ints]:
    """Groups plants that show one species, in one way: by the scatter's nodes or by an edit."""
    sources = np.append(edit_list.read(plants.scatter, "source")["source"], 0)[plants.rows]
    keys = species.looks_of(plants)[0].astype(np.int64) << 16 | sources & 0xFFFF
    return [indices for _, indices in grouped(keys)]
