"""Sorted sets of integers."""

from __future__ import annotations

import numpy as np

from .arrays import Ints


def distinct_values(values: Ints) -> Ints:
    """From NumPy 2.3, `np.unique` hashes first, which takes twenty times as long."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
