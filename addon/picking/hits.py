"""The results of ray and pixel queries."""

from __future__ import annotations

from dataclasses import dataclass

import bpy
from mathutils import Vector

from ..core.arrays import Floats, Ints
from ..scene.instances.ids import Instance, Instances


@dataclass(frozen=True, slots=True)
class Hit:
    """The point where a ray or a click meets an object.

    Like any Blender reference, `object`, `source` and `material` are invalid after an undo.
    """

    object: bpy.types.Object
    """The object to select. For an instance, this is the instancer."""
    source: bpy.types.Object | None
    """The object whose geometry was hit. None for geometry made by the instancer's nodes."""
    instance: Instance | None
    location: Vector
    """In world space."""
    normal: Vector
    """The triangle's outward unit normal, whichever side was hit."""
    distance: float
    face: int = -1
    """A polygon of the evaluated mesh. -1 for a wire, a box or a sphere."""
    uv: Vector | None = None
    """In the UV map that renders."""
    material_index: int = -1
    material: bpy.types.Material | None = None
    vertex_group: str | None = None
    """The group with the most weight at the hit."""
    bone: str | None = None
    """The bone that was hit, or the deforming bone with the most weight at the hit."""


@dataclass(frozen=True)
class Hits:
    """The fields of `Hit` as arrays, with one entry per ray.

    A missing value is -1, or NaN in an array of floats. `distance` is inf for a miss. `object` and
    `source` index `objects`, and `instance` indexes `instances`. `location` and `normal` are
    (n, 3), and `uv` is (n, 2).
    """

    objects: list[bpy.types.Object]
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
        """Returns the number of rays, including misses."""
        return len(self.distance)
