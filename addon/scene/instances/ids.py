"""What identifies an instance, in each of its forms.

A key is a row of int32s: the top-level instance's id, its occurrence, and the path to a
sub-instance. A code packs an id and an occurrence into one int64. `Instance` and `Instances` are
the public forms.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np

from ...core.arrays import Ints, distinct_values
from .contents import ID, NO_ID, OCCURRENCE, PATH


class Instance(NamedTuple):
    """One placed copy. It stays equal while the scatter does, across saves and Blender versions.

    `placer` is the full name of the object that placed it. `id` is the outermost instance's, and
    `occurrence` counts the earlier ones with that id. `path` leads from there to the piece that was
    hit, through nested instances and collections.
    """

    placer: str
    path: tuple[int, ...]
    id: int
    occurrence: int

    @classmethod
    def from_key(cls, placer: str, id: int, occurrence: int, *path: int) -> Instance:
        return cls(placer, tuple(step for step in path if step != NO_ID), id, occurrence)


@dataclass(frozen=True)
class Instances:
    """Identities as arrays. `placer` indexes `placers`. `path` (n, depth) pads with 2**31 - 1."""

    placers: list[str]
    placer: Ints
    path: Ints
    id: Ints
    occurrence: Ints

    def __len__(self) -> int:
        return len(self.id)

    @overload
    def __getitem__(self, place: int) -> Instance: ...

    @overload
    def __getitem__(self, place: slice | np.ndarray) -> Instances: ...

    def __getitem__(self, place: Any) -> Instance | Instances:
        """A slice, a mask or an array of places gives `Instances`."""
        if isinstance(place, slice) or np.ndim(place):
            columns = self.placer, self.path, self.id, self.occurrence
            return Instances(self.placers, *(column[place] for column in columns))
        key = int(self.id[place]), int(self.occurrence[place]), *self.path[place].tolist()
        return Instance.from_key(self.placers[self.placer[place]], *key)

    def __iter__(self) -> Iterator[Instance]:
        return (self[place] for place in range(len(self)))


def instances_of(keys: dict[str, Ints]) -> Instances:
    """From each placer's full name and its (n, depth) keys."""
    names = sorted(keys)
    counts = [len(keys[name]) for name in names]
    depth = max((each.shape[1] for each in keys.values()), default=2)
    table, first = np.full((sum(counts), depth), NO_ID, np.int32), 0
    for name, count in zip(names, counts, strict=True):
        table[first : first + count, : keys[name].shape[1]] = keys[name]
        first += count
    placer = np.arange(len(names)).repeat(counts)
    return Instances(names, placer, table[:, PATH], table[:, ID], table[:, OCCURRENCE])


def encoded(ids: Ints, occurrences: Ints) -> Ints:
    codes: Ints = ids.astype(np.int64) << 32 | occurrences
    return codes


def decoded(codes: Ints) -> tuple[Ints, Ints]:
    return (codes >> 32).astype(np.int32), (codes & 0xFFFFFFFF).astype(np.int32)


def matching(keys: Ints, wanted: Ints) -> Ints:
    """The places in (n, depth) keys of those that are wanted."""
    depth = max(keys.shape[1], wanted.shape[1])
    known, hashes = np.sort(_hashes(wanted, depth)), _hashes(keys, depth)
    if not len(known):
        return np.empty(0, np.intp)
    return np.flatnonzero(known.take(known.searchsorted(hashes), mode="clip") == hashes)


def followed(old_keys: Ints, places: Ints, keys: Ints) -> Ints:
    """Where some places of an earlier reading are now."""
    if keys is old_keys or np.array_equal(keys, old_keys):
        return places
    return matching(keys, old_keys.take(places, 0))


def whole(keys: Ints, places: Ints) -> Ints:
    """With the other pieces of the same outermost instances."""
    return matching(keys[:, :2], keys[places, :2])


def codes_of(keys: Ints) -> Ints:
    """The outermost instances that these pieces belong to, as a removal list has them."""
    return distinct_values(encoded(keys[:, ID], keys[:, OCCURRENCE])[keys[:, ID] != NO_ID])


def _hashes(keys: Ints, depth: int) -> Ints:
    """Exact for keys with no path. Otherwise two of a million agree once in 30 million scenes."""
    hashes = encoded(keys[:, ID], keys[:, OCCURRENCE]).view(np.uint64)
    for column in range(2, depth):
        hashes = (hashes ^ hashes >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
        hashes += keys[:, column].astype(np.uint64) if column < keys.shape[1] else np.uint64(NO_ID)
    return hashes


def count_distinct(keys: Ints) -> int:
    return len(distinct_values(_hashes(keys, keys.shape[1])))
