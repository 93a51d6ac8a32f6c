"""What one stroke of the Plant Brush paints or reaches. Nothing changes until it is stored."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints, expand_runs
from ..scene.index import registry
from ..scene.instances import edit_list
from ..scene.instances.contents import ID, NO_ID
from ..scene.instances.ids import encoded, with_codes
from . import moves, species
from .ground import UP, Ground
from .targets import InstanceRows

# More tries in one step would hold the mouse up. A larger brush fills in as it goes on.
_MAX_TRIES = 400
_NEIGHBOURS = tuple(product((0, -1, 1), repeat=3))
# How much a plant in the middle of the brush grows while the brush passes over it once.
_GROWTH = 0.35
# In radii, from one dab to the next.
DAB_SPACING = 0.25


class Dabs(NamedTuple):
    """Places of the brush: (n, 3) points, (n, 3) unit normals that face the view, and pressures."""

    points: Floats
    normals: Floats
    pressures: Floats


class Planting(NamedTuple):
    """How plants are painted. Angles are in radians. `align` leans plants towards the normal."""

    sources: Sequence[Any]
    radius: float
    spacing: float
    max_slope: float
    align: float
    turn: float
    tilt: float
    sizes: tuple[float, float]
    sink: float


class Painting:
    """Collects new plants, which keep their distance from the scatter's like placed plants too."""

    def __init__(self, ground: Ground, scatter: Any, planting: Planting, seed: int) -> None:
        self._ground, self._planting = ground, planting
        self._random = np.random.default_rng(seed)
        self._stances = np.array([moves.stance(each) for each in planting.sources])
        self._cells: dict[tuple[int, ...], list[list[float]]] = defaultdict(list)
        self._earlier = _placed_roots(scatter, planting.sources)
        self.choices: Ints = np.empty(0, np.intp)
        self.matrices: Floats = np.empty((0, 4, 4))

    def place_one(self, dabs: Dabs) -> None:
        """Places a plant exactly at the first dab, whatever the spacing and slope."""
        self._add(dabs.points[:1], dabs.normals[:1])

    def paint(self, dabs: Dabs) -> None:
        radius, spacing = self._planting.radius, self._planting.spacing
        tries = min(math.ceil(2 * (radius / spacing) ** 2 + 1) * len(dabs.points), _MAX_TRIES)
        points, normals, pressures = (each[np.arange(tries) % len(dabs.points)] for each in dabs)
        headings, lengths = self._random.random((2, tries))
        flat = np.c_[np.cos(2 * np.pi * headings), np.sin(2 * np.pi * headings), np.zeros(tries)]
        to_surface = moves.leaning(np.tile(UP, (tries, 1)), normals)
        offsets = (to_surface @ flat[:, :, None])[:, :, 0] * (radius * np.sqrt(lengths))[:, None]
        found = self._ground.nearest(points + offsets, normals)
        facing = found.normals * np.sign((found.normals * normals).sum(axis=1, keepdims=True))
        is_allowed = found.distances <= radius
        is_allowed &= facing[:, 2] >= math.cos(self._planting.max_slope) - 1e-6
        self._remember_near(dabs.points, 2 * radius + spacing)
        # Light pressure leaves whole cells of the ground empty, so that passing again adds no more.
        cells = np.floor(found.points / spacing) @ (12.9898, 78.233, 37.719)
        is_allowed &= np.sin(cells) * 43758.5453 % 1 < pressures
        kept = [i for i in np.flatnonzero(is_allowed) if self._claims(found.points[i].tolist())]
        self._add(found.points[kept], facing[kept])

    def _add(self, points: Floats, normals: Floats) -> None:
        planting, count = self._planting, len(points)
        choices = self._random.integers(len(planting.sources), size=count)
        looks = moves.random_looks(
            self._random, count, planting.turn, planting.tilt, planting.sizes
        )
        leaning = moves.leaning(np.tile(UP, (count, 1)), normals, planting.align)
        matrices = np.tile(np.eye(4), (count, 1, 1))
        matrices[:, :3, :3] = leaning @ looks @ self._stances[choices]
        matrices[:, :3, 3] = points - leaning[:, :, 2] * planting.sink
        self.choices = np.concatenate([self.choices, choices])
        self.matrices = np.concatenate([self.matrices, matrices])

    def _remember_near(self, points: Floats, reach: float) -> None:
        low, high = points.min(axis=0) - reach, points.max(axis=0) + reach
        is_near = ((self._earlier >= low) & (self._earlier <= high)).all(axis=1)
        for point in self._earlier[is_near].tolist():
            self._cells[self._cell(point)].append(point)
        self._earlier = self._earlier[~is_near]

    def _cell(self, point: list[float]) -> tuple[int, ...]:
        return tuple(math.floor(each / self._planting.spacing) for each in point)

    def _claims(self, point: list[float]) -> bool:
        """Takes the point, unless a plant is within the spacing."""
        x, y, z = cell = self._cell(point)
        for dx, dy, dz in _NEIGHBOURS:
            for other in self._cells.get((x + dx, y + dy, z + dz), ()):
                if math.dist(point, other) < self._planting.spacing:
                    return False
        self._cells[cell].append(point)
        return True


def _placed_roots(scatter: Any, sources: Sequence[Any]) -> Floats:
    modifier = scatter and edit_list.GROUP.modifier_of(scatter)
    index = registry.current()
    if not modifier or scatter.session_uid not in index.placements.spans:
        return np.empty((0, 3))
    numbers = [number for number, each in edit_list.sources(modifier).items() if each in sources]
    rows = edit_list.read(scatter, "plant_id", "occurrence", "source", "is_placed")
    rows = rows[rows["is_placed"] & np.isin(rows["source"], numbers)]
    keys = index.records[scatter.session_uid].keys
    shown = with_codes(keys, encoded(rows["plant_id"], rows["occurrence"]))
    return index.placements.matrices[
        shown + index.placements.spans[scatter.session_uid].start, :, 3
    ]


class _Crowd(NamedTuple):
    """A scatter's plants: their (3, n) roots, their runs of rows, and how much each was brushed."""

    roots: Floats
    starts: Ints
    sizes: Ints
    amounts: Floats


class Reaching:
    """Collects the plants under a brush. `names` limits them to some species, if it has any."""

    def __init__(self, scatters: Collection[Any], names: Collection[str], radius: float) -> None:
        index, self._radius = registry.current(), radius
        self._crowds: dict[int, _Crowd] = {}
        self._reached: dict[int, Ints] = {}
        for uid in {obj.session_uid for obj in scatters} & index.placements.spans.keys():
            record = index.records[uid]
            rows: Ints = np.flatnonzero(record.keys[:, ID] != NO_ID)
            if len(rows := species.limited({uid: rows}, names).get(uid, rows[:0])):
                starts, sizes = species.plants_in(record, rows)
                firsts = rows.take(starts)
                span = index.placements.spans[uid]
                origins = index.placements.matrices[span.start : span.stop, :, 3]
                roots = np.ascontiguousarray(origins.take(firsts, 0).T)
                self._crowds[uid] = _Crowd(roots, firsts, sizes, np.zeros(len(firsts), np.float32))
                self._reached[uid] = firsts[:0]

    def erase(self, dabs: Dabs) -> None:
        self._brush(dabs.points, self._radius * dabs.pressures, np.zeros(len(dabs.points)))

    def grow(self, dabs: Dabs, sign: int) -> None:
        radii = np.full(len(dabs.points), self._radius)
        self._brush(dabs.points, radii, dabs.pressures * (sign * _GROWTH * DAB_SPACING))

    def rows(self) -> InstanceRows:
        return {
            uid: expand_runs(crowd.starts[reached], crowd.sizes[reached])
            for uid, crowd in self._crowds.items()
            if len(reached := self._reached[uid])
        }

    def count(self) -> int:
        return sum(map(len, self._reached.values()))

    def factors(self, uid: int) -> Floats:
        """Returns by how much to scale each of a scatter's `rows`."""
        crowd, reached = self._crowds[uid], self._reached[uid]
        return np.exp(crowd.amounts[reached]).repeat(crowd.sizes[reached])

    def _brush(self, points: Floats, radii: Floats, amounts: Floats) -> None:
        low, high = points.min(axis=0) - radii.max(), points.max(axis=0) + radii.max()
        for uid, crowd in self._crowds.items():
            x, y, _ = crowd.roots
            near = np.flatnonzero((x >= np.float32(low[0])) & (x <= np.float32(high[0])))
            near = near[(y[near] >= low[1]) & (y[near] <= high[1])]
            roots, is_reached = crowd.roots[:, near].T, np.zeros(len(near), bool)
            for point, radius, amount in zip(points, radii, amounts, strict=True):
                shares = ((roots - point) ** 2).sum(axis=1) / max(radius, 1e-9) ** 2
                is_reached |= shares <= 1
                crowd.amounts[near] += amount * (1 - shares).clip(0, 1)
            self._reached[uid] = np.union1d(self._reached[uid], near[is_reached])
