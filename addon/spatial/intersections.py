"""What it means for a ray to cross a placed shape, and what a shape must offer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from ..core.arrays import Bools, Floats, Ints, Triple
from .rays import Ray, Rays


class Intersection(NamedTuple):
    """`row` says which placement. `normal` is in world space, outwards, of any length."""

    distance: float
    row: int
    triangle: int
    weights: Triple
    normal: Triple


class Intersections(NamedTuple):
    """Many intersections: (n,), with weights and normals (3, n). `pairs` indexes the input."""

    distances: Floats
    pairs: Ints
    triangles: Ints
    weights: Floats
    normals: Floats


class Intersectable(Protocol):
    @property
    def batch_size(self) -> int:
        """How many placements `cross_one` takes in a call."""

    def cross_one(self, ray: Ray, matrices: Floats, rows: list[int]) -> list[Intersection]:
        """Where one ray crosses the placements with (k, 3, 4) matrices, in any order."""

    def cross_many(
        self, rays: Rays, matrices: Floats, only: Ints | None
    ) -> Iterator[Intersections]:
        """Where ray i crosses the placement with matrix i. Matrices are (3, 4, n) or (3, 4, 1).

        `only` names the one triangle to test for each ray.
        """

    def share_a_vertex(self, first: int, second: int) -> bool: ...


# Triangles (n,), their corner weights (3, n) and whether each is seen from behind: which count?
HitFilter = Callable[[Ints, Floats, Bools], Bools]


class Surface(NamedTuple):
    shape: Intersectable
    hit_filter: HitFilter | None = None


class Rules(Protocol):
    """What one query may hit. Owners are asked first, so a refused one's mesh is never read."""

    def admits(self, owner: int) -> bool: ...

    @property
    def sifts_rows(self) -> bool:
        """Whether `keeps` can refuse some rows of an owner that is admitted."""

    def keeps(self, rows: Ints) -> Bools: ...

    def surface(self, prototype: int) -> Surface | None: ...
