"""Fits the matrix into a few bits, where any shared bit means that two bodies collide."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Bools, Ints


def assign(wanted: Bools, forbidden: Bools, bits: int) -> Ints:
    """Returns a mask for each of n body classes, from two symmetric (n, n) tables of pairs.

    No forbidden pair shares a bit, except a class with itself, which no mask can prevent. A greedy
    search gives a shared bit to as many wanted pairs as it can.
    """
    masks, missing = np.zeros(len(wanted), np.int64), wanted.copy()
    allowed = ~forbidden | np.eye(len(wanted), dtype=bool)
    for bit in range(bits):
        if not missing.any():
            break
        members = max(
            (_grown(int(seed), missing, allowed) for seed in np.flatnonzero(missing.any(axis=1))),
            key=lambda members: int(missing[np.ix_(members, members)].sum()),
        )
        masks[members] |= 1 << bit
        missing[np.ix_(members, members)] = False
    return masks


def _grown(seed: int, missing: Bools, allowed: Bools) -> list[int]:
    """Returns classes that may all share a bit, each chosen for the most pairs that it adds."""
    members, gains, is_open = [seed], missing[seed].astype(np.int64), allowed[seed].copy()
    is_open[seed] = False
    while (gains * is_open).any():
        best = int((gains * is_open).argmax())
        members.append(best)
        gains += missing[best]
        is_open &= allowed[best]
        is_open[best] = False
    return members
