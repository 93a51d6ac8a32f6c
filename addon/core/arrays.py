"""Array types, and helpers that group and deduplicate integer arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# For arithmetic written once and run on floats (one ray) and on arrays (many).
Number = Any
Triple = tuple[Number, Number, Number]


def distinct(values: Ints) -> list[int]:
    """The different values of an array that repeats itself a lot."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return sorted({*values[:1].tolist(), *values.take(changes).tolist()})


def grouped(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each key with the places that hold it, in their order."""
    if not len(keys):
        return
    order = keys.argsort(kind="stable")
    ordered = keys.take(order)
    firsts = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist()]
    for first, end in zip(firsts, [*firsts[1:], len(keys)], strict=True):
        yield ordered.item(first), order[first:end]


def expand_runs(firsts: Ints, lengths: Ints) -> Ints:
    """The ranges firsts[i] : firsts[i] + lengths[i], end to end."""
    shifts = np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths)
    shifts += np.arange(len(shifts))
    return shifts


def distinct_values(values: Ints) -> Ints:
    """From NumPy 2.3, `np.unique` hashes first, which takes twenty times as long."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
