"""Ray intersections, and the interfaces that ray casting needs from shapes and queries."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from ..core.arrays import Bools, Floats, Ints, Triple
from .rays import Ray, Rays


class Intersection(NamedTuple):
    """One intersection of a ray with the placement in `row` of `Placements`.

    `weights` are barycentric. `normal` is in world space, points outwards and has any length.
    """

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
        """The most placements that `intersect_one` takes in one call."""

    def intersect_one(self, ray: Ray, matrices: Floats, rows: list[int]) -> list[Intersection]:
        """Intersects one ray with placements that have (k, 3, 4) matrices, in any order."""

    def intersect_many(
        self, rays: Rays, matrices: Floats, only: Ints | None, nearest_only: bool = False
    ) -> Iterator[Intersections]:
        """Intersects ray i with the placement that has matrix i.

        Matrices are (3, 4, n) or (3, 4, 1). `only` gives a single triangle to test for each ray.
        With `nearest_only`, intersections behind a ray's nearest may be left out.
        """

    def share_a_vertex(self, first: int, second: int) -> bool: ...


# Takes triangles (n,), barycentric weights (3, n) and back-face flags (n,). Returns which
# intersections count as hits.
HitFilter = Callable[[Ints, Floats, Bools], Bools]


class Surface(NamedTuple):
    shape: Intersectable
    hit_filter: HitFilter | None = None


class Rules(Protocol):
    """Decides what a query may hit.

    `admits` is called before `surface`, so the mesh of a rejected owner is never read.
    """

    def admits(self, owner: int) -> bool: ...

    @property
    def filters_rows(self) -> bool:
        """Whether `keeps` can reject some rows of an admitted owner."""

    def keeps(self, rows: Ints) -> Bools: ...

    def surface(self, prototype: int) -> Surface | None: ...
