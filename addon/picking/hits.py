"""What queries return."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np
from mathutils import Vector

from ..core.arrays import Floats, Ints
from ..scene.instances.contents import NO_ID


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


@dataclass(frozen=True, slots=True)
class Hit:
    """Like any Blender reference, the objects and the material are invalid after an undo."""

    object: Any
    """The object to select: for an instance, the one that placed it."""
    source: Any
    """The object whose geometry was hit. None for an instance that the placer's nodes made."""
    instance: Instance | None
    location: Vector
    normal: Vector
    """The triangle's outward unit normal, whichever side was hit."""
    distance: float
    face: int = -1
    """A polygon of the evaluated mesh. -1 for a wire, a box or a sphere."""
    uv: Vector | None = None
    material_index: int = -1
    material: Any = None
    vertex_group: str | None = None
    """The group with the most weight at the hit."""
    bone: str | None = None
    """The bone that was hit, or the one that most deforms the surface there."""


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


@dataclass(frozen=True)
class Hits:
    """`Hit` as arrays, one entry a ray. What is absent is -1, or NaN in an array of floats.

    `object` and `source` index `objects`, and `instance` indexes `instances`. `location` and
    `normal` are (n, 3) and `uv` is (n, 2). `distance` is inf for a miss.
    """

    objects: list[Any]
    instances: Instances
    object: Ints
    source: Ints
    instance: Ints
    location: Floats
    normal: Floats
    distance: Floats
    face: Ints
    uv: Floats
    material_index: Ints

    def __len__(self) -> int:
        return len(self.distance)
