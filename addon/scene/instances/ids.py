"""What identifies an instance, in each of its forms.

A key is a row of int32s: the top-level instance's id, its occurrence, and the path to a
sub-instance. A code packs an id and an occurrence into one int64. `Instance` and `Instances` are
the public forms.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, overload

import numpy as np

from ...core.arrays import Ints, among, distinct_values
from .contents import ID, NO_ID, OCCURRENCE, PATH


class Instance(NamedTuple):
    """The identity of one instance.

    The identity stays equal while the scatter does, across saves and Blender versions.

    `placer` is the full name of the instancer: the object that creates the instance. `id` is the
    top-level instance's id, and `occurrence` counts the earlier top-level instances with the same
    id. `path` has the ids that lead from the top-level instance to the sub-instance that was hit,
    through nested instances and collections.
    """

    placer: str
    path: tuple[int, ...]
    id: int
    occurrence: int

    @classmethod
    def from_key(cls, placer: str, id: int, occurrence: int, *path: int) -> Instance:
        """Returns the `Instance` with these fields, without the padding (2**31 - 1) in `path`."""
        return cls(placer, tuple(step for step in path if step != NO_ID), id, occurrence)


@dataclass(frozen=True)
class Instances:
    """The identities of n instances, with each field of `Instance` as an array.

    `placers` lists the instancers' full names, and `placer` (n,) indexes that list. `id` and
    `occurrence` are (n,). `path` is (n, depth), and shorter paths are padded with 2**31 - 1.
    """

    placers: list[str]
    placer: Ints
    path: Ints
    id: Ints
    occurrence: Ints

    def __len__(self) -> int:
        """Returns the number of instances."""
        return len(self.id)

    @overload
    def __getitem__(self, index: int) -> Instance: ...

    @overload
    def __getitem__(self, index: slice | np.ndarray) -> Instances: ...

    def __getitem__(self, index: int | slice | np.ndarray) -> Instance | Instances:
        """Returns an `Instance` for an integer, or `Instances` for a slice, mask or index array."""
        if isinstance(index, slice) or np.ndim(index):
            columns = self.placer, self.path, self.id, self.occurrence
            return Instances(self.placers, *(column[index] for column in columns))
        key = int(self.id[index]), int(self.occurrence[index]), *self.path[index].tolist()
        return Instance.from_key(self.placers[self.placer[index]], *key)

    def __iter__(self) -> Iterator[Instance]:
        """Yields each `Instance` in order."""
        return (self[index] for index in range(len(self)))


def instances_of(keys: dict[str, Ints]) -> Instances:
    """Builds `Instances` from each instancer's full name and its (n, depth) keys."""
    names = sorted(keys)
    counts = [len(keys[name]) for name in names]
    depth = max((each.shape[1] for each in keys.values()), default=2)
    table, first = np.full((sum(counts), depth), NO_ID, np.int32), 0
    for name, count in zip(names, counts, strict=True):
        table[first : first + count, : keys[name].shape[1]] = keys[name]
        first += count
    name_indices = np.arange(len(names)).repeat(counts)
    return Instances(names, name_indices, table[:, PATH], table[:, ID], table[:, OCCURRENCE])


def encoded(ids: Ints, occurrences: Ints) -> Ints:
    """Packs ids and occurrences into int64 codes."""
    codes: Ints = ids.astype(np.int64) << 32 | occurrences
    return codes


def decoded(codes: Ints) -> tuple[Ints, Ints]:
    """Unpacks codes into their ids and occurrences."""
    return (codes >> 32).astype(np.int32), (codes & 0xFFFFFFFF).astype(np.int32)


def matching(keys: Ints, wanted: Ints) -> Ints:
    """Returns the indices of the (n, depth) `keys` that are also in `wanted`."""
    depth = max(keys.shape[1], wanted.shape[1])
    known, hashes = np.sort(_hashes(wanted, depth)), _hashes(keys, depth)
    if not len(known):
        return np.empty(0, np.intp)
    return np.flatnonzero(known.take(known.searchsorted(hashes), mode="clip") == hashes)


def with_codes(keys: Ints, codes: Ints) -> Ints:
    """Returns the indices of the keys whose top-level instances are among `codes`."""
    likely = among(keys[:, ID], decoded(codes)[0])
    return likely[np.isin(encoded(keys[likely, ID], keys[likely, OCCURRENCE]), codes)]


def followed(old_keys: Ints, indices: Ints, keys: Ints) -> Ints:
    """Converts indices into `old_keys` to indices into `keys`, by whole top-level instances.

    Missing instances are dropped, and a swapped instance may have other sub-instances.
    """
    if keys is old_keys or np.array_equal(keys, old_keys):
        return indices
    return matching(keys[:, :2], old_keys[:, :2].take(indices, 0))


def codes_of(keys: Ints) -> Ints:
    """Returns the distinct codes of the keys' top-level instances, as in a removal list."""
    return distinct_values(encoded(keys[:, ID], keys[:, OCCURRENCE])[keys[:, ID] != NO_ID])


def _hashes(keys: Ints, depth: int) -> Ints:
    """Hashes each key to 64 bits.

    Keys with no path never collide. Among a million keys with paths, the chance of any collision is
    1 in 30 million.
    """
    hashes = encoded(keys[:, ID], keys[:, OCCURRENCE]).view(np.uint64)
    for column in range(2, depth):
        hashes = (hashes ^ hashes >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
        hashes += keys[:, column].astype(np.uint64) if column < keys.shape[1] else np.uint64(NO_ID)
    return hashes


def count_distinct(keys: Ints) -> int:
    return len(distinct_values(_hashes(keys, keys.shape[1])))
