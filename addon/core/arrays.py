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
    """Returns the unique values, sorted. Fast when the array has long runs of equal values."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return sorted({*values[:1].tolist(), *values.take(changes).tolist()})


def grouped(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Yields each unique key with the ascending indices at which the key occurs."""
    if not len(keys):
        return
    order = keys.argsort(kind="stable")
    ordered = keys.take(order)
    firsts = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist()]
    for first, end in zip(firsts, [*firsts[1:], len(keys)], strict=True):
        yield ordered.item(first), order[first:end]


def expand_runs(firsts: Ints, lengths: Ints) -> Ints:
    """Concatenates the index ranges firsts[i] : firsts[i] + lengths[i]."""
    shifts = np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths)
    shifts += np.arange(len(shifts))
    return shifts


def distinct_values(values: Ints) -> Ints:
    """Returns the unique values, sorted.

    From NumPy 2.3, `np.unique` hashes first, which takes twenty times as long.
    """
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def among(values: Ints, wanted: Ints) -> Ints:
    """Returns the indices of the `values` that are in `wanted`.

    A table of low bits rules most values out first, which is ten times as fast as `np.isin`.
    """
    if not len(wanted):
        return np.empty(0, np.intp)
    mask = 2 ** min(max(16, len(wanted).bit_length() + 6), 24) - 1
    is_listed, known = np.zeros(mask + 1, bool), np.sort(wanted)
    is_listed[known & mask] = True
    indices = np.flatnonzero(is_listed.take(values & mask))
    likely = values.take(indices)
    return indices.compress(known.take(known.searchsorted(likely), mode="clip") == likely)


def numbers(array: NDArray[Any]) -> memoryview:
    """Returns a view of a flat array whose items a Python loop reads quickly."""
    # A memoryview cannot index a format that names its byte order.
    return array.view(array.dtype.char).data
