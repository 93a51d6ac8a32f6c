"""Collects a level's actors and shapes as they are read, and gives each a distinct id."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from ...core.arrays import Floats
from ...core.errors import TussockError
from ..model.level import Actor, Aggregate, Level, Problem, Shape, ShapeTemplate
from ..settings.properties import stored

MAX_SHAPES = 1_000_000

_Entry = TypeVar("_Entry", Actor, Shape)


class _Ids:
    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def distinct(self, wanted: str) -> str:
        given = wanted
        while given in self._counts:
            self._counts[wanted] += 1
            given = f"{wanted}#{self._counts[wanted]}"
        self._counts[given] = 1
        return given

    def applied(self, entry: _Entry) -> _Entry:
        given = self.distinct(entry.id)
        return entry if given == entry.id else entry._replace(id=given)


class Builder:
    """Fills a level. Matrices are given as (n, 4, 4), transposed as Blender stores them."""

    def __init__(self, level: Level) -> None:
        self.level = level
        self._actor_matrices: list[Floats] = []
        self._shape_matrices: list[Floats] = []
        self._aggregates: dict[tuple[Any, str], int] = {}
        self._actor_ids, self._shape_ids, self._aggregate_ids = _Ids(), _Ids(), _Ids()

    def report(self, severity: str, kind: str, message: str, *objects: Any) -> None:
        names = tuple(dict.fromkeys(obj.name_full for obj in objects))
        self.level.problems.append(Problem(severity, kind, message, names))

    def make_room(self, count: int, instancer: Any) -> None:
        if len(self.level.shapes) + count > MAX_SHAPES:
            raise TussockError(
                f'"{instancer.name}" brings the level to over {MAX_SHAPES:,} collision shapes. Set '
                "its Instances to No Collision, or scatter fewer colliders."
            )

    def aggregate(self, collection: Any, placement: str = "") -> int | None:
        """Returns an aggregate's index. Each instance of a collection is a separate aggregate."""
        if collection is None:
            return None
        aggregates = self.level.aggregates
        if (collection, placement) not in self._aggregates:
            self._aggregates[collection, placement] = len(aggregates)
            name = collection.name_full
            given = self._aggregate_ids.distinct(f"{placement}/{name}" if placement else name)
            aggregates.append(Aggregate(given, name, stored(collection).self_collision))
        return self._aggregates[collection, placement]

    def add_actors(
        self,
        actors: list[Actor],
        matrices: Floats,
        rows: Sequence[int] = (-1,),
        is_top_level: bool = False,
    ) -> range:
        known = self.level.actors
        known += map(self._actor_ids.applied, actors)
        self._actor_matrices.append(matrices)
        self.level.actor_rows += [(row, is_top_level) for row in rows]
        return range(len(known) - len(actors), len(known))

    def add_shapes(
        self,
        template: ShapeTemplate,
        ids: list[str],
        actors: Any,
        matrices: Floats,
        rows: Sequence[int] = (-1,),
    ) -> None:
        level, index = self.level, len(self.level.templates)
        level.templates.append(template)
        level.shapes += [
            Shape(self._shape_ids.distinct(wanted), index, actor)
            for wanted, actor in zip(ids, actors, strict=True)
        ]
        self._shape_matrices.append(matrices)
        level.shape_rows += rows

    def extend(
        self,
        templates: list[ShapeTemplate],
        actors: list[Actor],
        shapes: list[Shape],
        rows: tuple[list[tuple[int, bool]], list[int]],
        matrices: Floats,
    ) -> None:
        """Adds entries that refer to each other. `rows`, of actors and shapes, index `matrices`."""
        level = self.level
        level.templates += templates
        level.actors += map(self._actor_ids.applied, actors)
        level.shapes += map(self._shape_ids.applied, shapes)
        level.actor_rows += rows[0]
        level.shape_rows += rows[1]
        self._actor_matrices.append(matrices.take([row for row, _ in rows[0]], 0))
        self._shape_matrices.append(matrices.take(rows[1], 0))

    def finish(self) -> Level:
        level = self.level
        level.problems = list(dict.fromkeys(level.problems))
        if level.shapes:
            level.actor_matrices, level.shape_matrices = (
                np.concatenate(each, dtype=np.float64).transpose(0, 2, 1)[:, :3]
                for each in (self._actor_matrices, self._shape_matrices)
            )
        return level
