"""Fits the shape that was asked for, or the cheapest that is near enough."""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.errors import TussockError
from . import decomposition, hulls, simplifying, trunks
from .gaps import Gaps, Ruler
from .model_mesh import ModelMesh
from .primitives import Primitives
from .solids import Solid

# In the order of their cost to an engine.
_SINGLE = ("sphere", "capsule", "box", "cylinder", "convex")
FITS = ("auto", "box", "sphere", "capsule", "cylinder", "convex", "decomposed", "trunk", "mesh")

# A tree's stem is at least this share of its height, and its cards this share of its area.
_STEM, _LEAVES = 0.1, 0.4
_WAYS = 5
# A dearer shape wins if it is within this share of the tolerance and a cheaper one is not.
_CLOSE = 0.25
# In tolerances. No few hulls follow anything larger, such as a terrain or a house.
_MAX_DECOMPOSED = 150


class FitLimits(NamedTuple):
    """Lengths are in world units. `up` is a unit vector in the mesh's frame."""

    tolerance: float
    thinnest: float
    max_parts: int
    max_points: int
    up: Floats
    allows_mesh: bool


class Choice(NamedTuple):
    shape: str
    solids: list[Solid]
    gaps: Gaps


class Chooser:
    def __init__(self, name: str, mesh: ModelMesh, limits: FitLimits) -> None:
        self._name, self._mesh, self._limits = name, mesh, limits
        self._primitives = Primitives(mesh.points, limits.thinnest)

    def fit(self, shape: str) -> Generator[float, None, Choice]:
        """Yields its progress."""
        mesh, limits = self._mesh, self._limits
        if shape == "auto":
            return (yield from self._cheapest())
        if shape in _SINGLE:
            return self._measured(shape, [self._single(shape)])
        if not mesh.areas.any():
            raise TussockError(
                f'"{self._name}" has no faces with any area. Choose a box or a hull.'
            )
        if shape == "trunk":
            if trunk := trunks.fit(mesh, limits.up, limits.max_parts):
                return self._of_trunk(trunk)
            raise TussockError(
                f'"{self._name}" has no solid stem at its foot. Stand it upright, or select the '
                "stem's faces in Edit Mode and fit a capsule."
            )
        if shape == "mesh" and not limits.allows_mesh:
            raise TussockError(
                f'"{self._name}" is a trigger or dynamic, and PhysX allows those no mesh. Choose '
                "Decomposed."
            )
        if shape == "mesh":
            return self._measured(shape, [(yield from simplifying.within(mesh, limits.tolerance))])
        return self._measured(shape, (yield from decomposition.of(mesh, *limits[:4])))

    def _single(self, shape: str) -> Solid:
        primitives, limits = self._primitives, self._limits
        if shape == "convex":
            return (
                hulls.of(primitives.hull.points, limits.thinnest, limits.max_points)
                if len(primitives.hull.points) > limits.max_points
                else primitives.hull
            )
        if shape == "cylinder":
            return primitives.cylinder(limits.max_points)
        solid: Solid = getattr(primitives, shape)()
        return solid

    def _cheapest(self) -> Generator[float, None, Choice]:
        mesh, limits, hull = self._mesh, self._limits, self._primitives.hull
        tried = [self._measured("convex", [self._single("convex")])]
        # No convex shape stands off the mesh by less than its hull does.
        if tried[0].gaps.standing_off <= limits.tolerance:
            near = []
            for shape in _SINGLE[:-1]:
                solid = self._single(shape)
                if solid.volume <= hull.volume + solid.mesh.areas.sum() * limits.tolerance:
                    near.append(self._measured(shape, [solid]))
                    if max(near[-1].gaps) <= _CLOSE * limits.tolerance:
                        return near[-1]
            if near := [each for each in near if max(each.gaps) <= limits.tolerance]:
                return near[0]
        if max(tried[0].gaps) <= limits.tolerance or not mesh.areas.any():
            return tried[0]
        if has_leaves(mesh):
            trunk = trunks.fit(mesh, limits.up, limits.max_parts)
            # Nobody should be caught on the cards of a bush.
            return self._of_trunk(trunk) if trunk and trunk.height >= _STEM else tried[0]
        is_small = mesh.size < _MAX_DECOMPOSED * limits.tolerance
        if (is_small or not limits.allows_mesh) and not decomposition.why_unavailable():
            tried.append((yield from self.fit("decomposed")))
        if limits.allows_mesh and max(tried[-1].gaps) > limits.tolerance:
            return (yield from self.fit("mesh"))
        return min(tried, key=lambda each: max(each.gaps))

    def _measured(self, shape: str, solids: list[Solid]) -> Choice:
        return Choice(shape, solids, Ruler(self._mesh, solids).largest())

    def _of_trunk(self, trunk: trunks.Trunk) -> Choice:
        gaps = Ruler(self._mesh, trunk.capsules, is_clipped=True).largest(trunk.bark)
        return Choice("trunk", trunk.capsules, gaps)


def has_leaves(mesh: ModelMesh) -> bool:
    """Tests whether much of the surface is in small, open pieces that face many ways.

    Planks whose hidden faces were deleted are open too, but they face only a few ways.
    """
    welded = mesh.welded
    numbers = welded.island_of_triangles
    a, b, c = welded.points[welded.triangles].transpose(1, 0, 2)
    facings = np.column_stack([np.bincount(numbers, each) for each in np.cross(b - a, c - a).T / 2])
    areas, flat_areas = np.bincount(numbers, welded.areas), np.linalg.norm(facings, axis=1)
    is_card = (flat_areas > areas / 3) & (areas < areas.sum() / 6)
    ways = np.unique((np.abs(facings[is_card]) / flat_areas[is_card, None] * 6).round(), axis=0)
    return bool(areas[is_card].sum() > _LEAVES * areas.sum() and len(ways) >= _WAYS)
