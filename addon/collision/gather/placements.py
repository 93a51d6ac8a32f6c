"""Adds the colliders of instancers, and repeats them for other placements of the same kit."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ..model.level import Actor, Level, Shape, ShapeTemplate
from ..settings import physics
from ..settings.properties import stored
from .followers import Followed
from .instances import add_instances
from .shapes import Bodies, is_in_reach


class _Counts(NamedTuple):
    templates: int
    actors: int
    shapes: int
    others: int

    @classmethod
    def of(cls, level: Level) -> _Counts:
        others = len(level.problems) + len(level.aggregates)
        return cls(len(level.templates), len(level.actors), len(level.shapes), others)


class _FirstPlacement:
    """What one placement has added to the level since `start`. Each id begins with its name."""

    def __init__(self, level: Level, start: _Counts, name: str) -> None:
        self._start, self._name = start, name
        self._templates = level.templates[start.templates :]
        self._actors, self._shapes = level.actors[start.actors :], level.shapes[start.shapes :]
        self._actor_rows, self._shape_rows = (
            level.actor_rows[start.actors :],
            level.shape_rows[start.shapes :],
        )
        self._is_a_body = any(row < 0 for row, _ in self._actor_rows)

    def repeat(self, bodies: Bodies, instancer: Any, followed: Followed) -> None:
        assert followed.placement is not None
        builder, name, cut = bodies.builder, instancer.name_full, len(self._name)
        builder.make_room(len(self._shapes), instancer)
        more_templates = len(builder.level.templates) - self._start.templates
        more_actors = len(builder.level.actors) - self._start.actors
        matrices = followed.contents.matrices
        if self._is_a_body:
            # Row -1 is the instancer itself.
            matrices = np.concatenate([matrices, followed.placement.to_world[None]])
        builder.extend(
            [
                ShapeTemplate(name, t.source, name if t.owner == self._name else t.owner, *t[3:])
                for t in self._templates
            ],
            [Actor(name + each.id[cut:], name, *each[2:]) for each in self._actors],
            [
                Shape(name + id[cut:], template + more_templates, actor + more_actors)
                for id, template, actor in self._shapes
            ],
            (self._actor_rows, self._shape_rows),
            matrices,
        )


def add_all(bodies: Bodies, instancers: Iterable[tuple[Any, Followed]]) -> None:
    level, patterns = bodies.builder.level, dict[Hashable, _FirstPlacement]()
    for instancer, followed in instancers:
        key = _settings_of(bodies, instancer, followed)
        if key in patterns:
            patterns[key].repeat(bodies, instancer, followed)
            continue
        start = _Counts.of(level)
        add_instances(bodies, instancer, followed)
        # Problems and aggregates name the placement in other ways.
        if key and start.others == _Counts.of(level).others and instancer not in bodies.rules.twins:
            patterns[key] = _FirstPlacement(level, start, instancer.name_full)


def _settings_of(bodies: Bodies, instancer: Any, followed: Followed) -> Hashable:
    """Returns all that a placement's colliders depend on, or None if they may be like no other."""
    if not followed.placement or instancer.parent or bodies.is_parent(instancer):
        return None
    if not is_in_reach(followed.contents.matrices):
        return None
    own, settings = bodies.assignments.own(instancer), stored(instancer)
    of_collider = own and (own, bool(settings.group), physics.weight_of(own.body, instancer))
    aggregate = bodies.assignments.aggregate(instancer)
    return followed.placement.first, settings.instances, settings.material, aggregate, of_collider
