"""What queries return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from mathutils import Vector

from ..core.arrays import Floats, Ints
from ..scene.instances.ids import Instance, Instances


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
