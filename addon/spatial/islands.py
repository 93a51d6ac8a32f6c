"""The connected pieces of a graph."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Ints


def labels(count: int, links: Ints) -> Ints:
    """Gives each of `count` nodes its piece's number. Each row of `links` joins its nodes."""
    found = np.arange(count)
    first, second = links[:, :-1].ravel(), links[:, 1:].ravel()
    while len(first):
        found[np.maximum(first, second)] = np.minimum(first, second)
        while not np.array_equal(higher := found[found], found):
            found = higher
        first, second = found[first], found[second]
        first, second = first[first != second], second[first != second]
    return np.unique(found, return_inverse=True)[1]
