"""A level's collision, in Blender's units and axes but with no reference to Blender's data."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints
from . import fitting
from .collider import KINDS, Collider
from .groups import GroupMatrix
from .rules import NO_AGGREGATE, Filter

BROAD_PHASES = ("SAP", "MBP", "ABP", "PABP", "GPU")
OUT_OF_BOUNDS = ("delete", "disable", "move_back")
MAX_REGIONS = 256


class Problem(NamedTuple):
    """One finding of `CollisionWorld.check`.

    `severity` is "error" or "warning". `kind` is a short name for scripts, such as "lone_body", and
    `message` is for people. `objects` has the full names of the objects at fault.
    """

    severity: str
    kind: str
    message: str
    objects: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.message


@dataclass(eq=False)
class Geometry:
    """Local bounds (6,), with vertices (v, 3) and triangles (t, 3) if the shape needs them."""

    bounds: Floats
    vertices: Floats | None = None
    triangles: Ints | None = None


@dataclass(frozen=True, kw_only=True)
class PhysicsMaterial:
    """A named surface. `friction` is from 0 up, and `bounce` from 0 to 1."""

    name: str
    friction: float
    bounce: float


class ShapeTemplate(NamedTuple):
    """What all instances of one collider share. `collider.body` is the actor's body type.

    `object` names the object to select, `source` the object with the geometry, and `owner` the
    object with the settings.
    """

    object: str
    source: str
    owner: str
    collider: Collider
    kind: str
    geometry: Geometry
    material: PhysicsMaterial | None = None


class Shape(NamedTuple):
    id: str
    template: int
    actor: int


class Actor(NamedTuple):
    """A dynamic body may have a `mass` in kilograms, or a `density` in kilograms a cubic metre."""

    id: str
    object: str
    body: str
    aggregate: int | None
    mass: float | None = None
    density: float | None = None

    @property
    def weight(self) -> dict[str, float]:
        given = {"mass": self.mass, "density": self.density}
        return {name: value for name, value in given.items() if value is not None}


class Budget(NamedTuple):
    """The most that Check lets pass. Zero means no limit."""

    shapes: int = 0
    shapes_a_body: int = 0
    points_a_body: int = 0


class Aggregate(NamedTuple):
    id: str
    name: str
    self_collision: bool


class Region(NamedTuple):
    name: str
    box: Floats


def _no_matrices() -> Floats:
    return np.empty((0, 3, 4))


@dataclass
class Level:
    """A level's actors and shapes. Matrices are (n, 3, 4), in world space.

    `problems` were found while reading the scene. A collider that a problem leaves out has no shape
    here. `shape_rows` and `actor_rows` give each entry's row among its object's instances, or -1
    for the object itself. An actor's row comes with a flag, which is true if the actor is the row's
    entire top-level instance.
    """

    table: GroupMatrix
    broad_phase: str = "PABP"
    out_of_bounds: str = "disable"
    metres_per_unit: float = 1.0
    budget: Budget = field(default_factory=Budget)
    regions: list[Region] = field(default_factory=list)
    aggregates: list[Aggregate] = field(default_factory=list)
    actors: list[Actor] = field(default_factory=list)
    actor_matrices: Floats = field(default_factory=_no_matrices)
    templates: list[ShapeTemplate] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    shape_matrices: Floats = field(default_factory=_no_matrices)
    problems: list[Problem] = field(default_factory=list)
    shape_rows: list[int] = field(default_factory=list)
    actor_rows: list[tuple[int, bool]] = field(default_factory=list)

    @cached_property
    def materials(self) -> list[PhysicsMaterial]:
        used = {each.material for each in self.templates if each.material}
        return sorted(used, key=lambda each: each.name)

    @cached_property
    def shape_templates(self) -> Ints:
        return np.array([shape.template for shape in self.shapes], np.int64)

    @cached_property
    def filters(self) -> Filter:
        """The filters of all shapes, as arrays with an entry for each shape."""
        known = {each: Filter.of(each, self.table) for each in {p.collider for p in self.templates}}
        by_template = np.array([known[template.collider] for template in self.templates], np.int64)
        filters = Filter(
            *by_template.reshape(-1, len(Filter._fields)).T.take(self.shape_templates, 1)
        )
        actors = np.array([shape.actor for shape in self.shapes], np.int64)
        closed = {i: i for i, each in enumerate(self.aggregates) if not each.self_collision}
        aggregates = [
            NO_AGGREGATE if each.aggregate is None else closed.get(each.aggregate, NO_AGGREGATE)
            for each in self.actors
        ]
        return filters._replace(actor=actors, aggregate=np.array(aggregates, np.int64).take(actors))

    @cached_property
    def fit(self) -> fitting.Fit:
        shape_types = np.array(
            [KINDS.index(template.kind) for template in self.templates], np.int64
        )
        bounds = np.array([template.geometry.bounds for template in self.templates], np.float64)
        return fitting.fit(
            shape_types.take(self.shape_templates),
            bounds.reshape(-1, 6).take(self.shape_templates, 0),
            self.shape_matrices,
            fitting.THINNEST_METRES / self.metres_per_unit,
        )
