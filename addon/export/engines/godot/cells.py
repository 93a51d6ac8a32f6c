"""Sorts things into the squares of a grid on the ground."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....core.arrays import Floats, Ints, grouped

_MAX_CELLS = 1024
_FARTHEST_CELL = 2**30


def of(positions: Floats, size: float, usual_count: int = 0) -> Iterator[tuple[str, Ints]]:
    """Yields each square's column and row as text, with the indices of its (n, 2) positions.

    The size doubles until the squares are few enough, and hold `usual_count` things on average.
    """
    cells = np.floor(positions / size).clip(-_FARTHEST_CELL, _FARTHEST_CELL).astype(np.int64)
    known, numbers = np.unique(_codes(cells), return_inverse=True)
    coarse = np.column_stack([known >> 32, (known & 0xFFFFFFFF) - _FARTHEST_CELL])
    # Squares of any size meet at the origin, so four may always be left.
    limit = max(4, min(_MAX_CELLS, len(positions) // usual_count if usual_count else _MAX_CELLS))
    while len(np.unique(_codes(coarse))) > limit:
        coarse >>= 1
    for _, indices in grouped(_codes(coarse)[numbers]):
        column, row = coarse[numbers[indices[0]]].tolist()
        yield f"{column}_{row}", indices


def _codes(cells: Ints) -> Ints:
    return (cells[:, 0] << 32) + (cells[:, 1] + _FARTHEST_CELL)
