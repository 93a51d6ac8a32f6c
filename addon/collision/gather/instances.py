"""Gives each instance of a collider its shape, its actor and its aggregate."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...blender import lookup
from ...core.arrays import Floats, Ints
from ...scene.instances.contents import ID, NO_ID, OCCURRENCE
from ...scene.instances.reading import is_collection_instance
from ..model.level import Actor, ShapeTemplate
from ..settings import physics
from ..settings.instance_rules import PlacedCollider
from ..settings.properties import stored
from ..settings.resolve import as_part
from .followers import Followed
from .shapes import Bodies


class _Run(NamedTuple):
    """All instances of one source, in the order of their keys. A bare body has no template.

    Each of the `followers` has a shape for each instance, on that instance's body.
    """

    placed: PlacedCollider
    template: ShapeTemplate | None
    labels: list[str]
    matrices: Floats
    rows: list[int]
    followers: list[_Run]

    @property
    def has_shapes(self) -> bool:
        return any(each.template for each in (self, *self.followers))

    def ids(self) -> list[str]:
        name = self.placed.source.name_full
        return [f"{label}/{name}" for label in self.labels]

    def add_shapes(self, bodies: Bodies, actors: Any) -> None:
        for run in self, *self.followers:
            if run.template:
                bodies.builder.add_shapes(run.template, run.ids(), actors, run.matrices, run.rows)


def add_instances(bodies: Bodies, instancer: Any, followed: Followed) -> None:
    runs = _runs(bodies, instancer, followed)
    if bodies.rules.parent_body(instancer):
        for run in runs:
            if run.has_shapes:
                run.add_shapes(bodies, [bodies.actor(instancer)] * len(run.labels))
        return
    if bodies.rules.overrides_settings(instancer):
        _add_as_the_instancers(bodies, instancer, runs)
        return
    _report_rival_overriders(bodies, instancer)
    families: dict[Any, list[_Run]] = {}
    for run in runs:
        is_overridden = run.placed.owner != run.placed.source
        root = run.placed.source if is_overridden else bodies.assignments.root(run.placed.source)
        families.setdefault(root, []).append(run)
    for root, family in families.items():
        head = next((run for run in family if run.placed.source == root), None)
        is_one_body = head and all(_follows(bodies, run, head) for run in family if run is not head)
        for lead, members in (
            [(head, family)] if head and is_one_body else [(r, [r]) for r in family]
        ):
            if any(run.has_shapes for run in members):
                actors = _add_actors(bodies, instancer, lead)
                for run in members:
                    run.add_shapes(bodies, actors)


def _runs(bodies: Bodies, instancer: Any, followed: Followed) -> list[_Run]:
    parts, prototype_indices, matrices, keys, _ = followed.contents
    settled = bodies.rules.settle(instancer, [(part.source, part.shape) for part in parts])
    # One source can come as several parts, such as through two branches of a node tree.
    part_indices: dict[tuple[PlacedCollider, object], list[int]] = {}
    following: dict[int, dict[PlacedCollider, int]] = {}
    covered = bodies.assignments.children.covered({each.source for each in settled if each})
    for index, placed in enumerate(settled):
        if placed and placed.source in covered:
            continue
        leader = followed.leaders.get(index)
        if leader is not None and (lead := settled[leader]):
            obj = lookup.objects.one(parts[index].source)
            if stored(obj).is_part:
                placed = PlacedCollider(obj, lead.owner, as_part(lead.collider, obj))
            if placed:
                following.setdefault(leader, {})[placed] = index
        elif placed:
            is_generated = placed.source == placed.owner and bodies.rules.overrides_settings(
                placed.source
            )
            part_indices.setdefault((placed, index if is_generated else None), []).append(index)
    order = np.lexsort(keys.T[::-1])
    order = order[keys[order, ID] != NO_ID]
    ordered_prototypes, total = prototype_indices.take(order), 0

    def run_of(placed: PlacedCollider, found: list[int], leader: Any = None) -> _Run | None:
        nonlocal total
        is_wanted = np.zeros(len(parts), bool)
        is_wanted[found] = True
        rows = order[is_wanted.take(ordered_prototypes)]
        if not len(rows) or not bodies.is_finite(instancer, placements := matrices.take(rows, 0)):
            return None
        template = bodies.template(instancer, placed, parts[found[0]].shape, leader)
        bodies.builder.make_room(total := total + (len(rows) if template else 0), instancer)
        labels = _labels(instancer, keys.take(rows, 0))
        return _Run(placed, template, labels, placements, rows.tolist(), [])

    runs = []
    for (placed, _), found in sorted(part_indices.items(), key=lambda e: e[0][0].source.name_full):
        if run := run_of(placed, found):
            runs.append(run)
            for each in following.get(found[0], ()):
                indices = [following[i][each] for i in found if each in following.get(i, ())]
                follower = run_of(each, indices, placed.source)
                if follower and len(follower.rows) == len(run.rows):
                    run.followers.append(follower)
    return runs


def _labels(instancer: Any, keys: Ints) -> list[str]:
    """Labels a scatter's instances by their ids, and a collection instance by its name alone."""
    name = instancer.name_full
    if is_collection_instance(instancer):
        return [name] * len(keys)
    numbers = keys[:, [ID, OCCURRENCE]].tolist()
    return [f"{name}/{id}.{repeat}" if repeat else f"{name}/{id}" for id, repeat in numbers]


def _add_as_the_instancers(bodies: Bodies, instancer: Any, runs: list[_Run]) -> None:
    """Adds instances that take the instancer's settings. Each top-level instance is one body."""
    builder, actors = bodies.builder, {}
    for run in runs:
        if not run.has_shapes:
            continue
        if is_collection_instance(instancer):
            actors[instancer.name_full] = bodies.actor(instancer)
        new = {label: row for row, label in enumerate(run.labels) if label not in actors}
        aggregate = builder.aggregate(bodies.assignments.aggregate(instancer)) if new else None
        body = run.placed.collider.body
        weight = physics.weight_of(body, instancer, run.placed.source)
        added = [Actor(label, instancer.name_full, body, aggregate, *weight) for label in new]
        rows = [run.rows[index] for index in new.values()]
        numbers = builder.add_actors(
            added, run.matrices[list(new.values())], rows, is_top_level=True
        )
        actors.update(zip(new, numbers, strict=True))
        run.add_shapes(bodies, [actors[each] for each in run.labels])


def _add_actors(bodies: Bodies, instancer: Any, run: _Run) -> range:
    assignments, builder = bodies.assignments, bodies.builder
    outer, inner = assignments.aggregate(instancer), assignments.aggregate(run.placed.source)
    if outer is None and inner in bodies.rules.reach(instancer):
        aggregates, seen = [], dict.fromkeys(run.labels, 0)
        for label in run.labels:
            seen[label] += 1
            placement = label if seen[label] == 1 else f"{label}#{seen[label]}"
            aggregates.append(builder.aggregate(inner, placement))
    else:
        aggregates = [builder.aggregate(outer)] * len(run.labels)
    body = run.placed.collider.body
    weight = physics.weight_of(body, run.placed.owner, run.placed.source)
    actors = [
        Actor(wanted, instancer.name_full, body, aggregate, *weight)
        for wanted, aggregate in zip(run.ids(), aggregates, strict=True)
    ]
    return builder.add_actors(actors, run.matrices, run.rows)


def _follows(bodies: Bodies, child: _Run, parent: _Run) -> bool:
    """Returns whether every instance of `child` keeps its modelled pose relative to `parent`."""
    if child.labels != parent.labels:
        return False
    own, parents = (bodies.matrix(run.placed.source).astype(np.float64) for run in (child, parent))
    expected = own @ np.linalg.pinv(np.nan_to_num(parents)) @ parent.matrices
    return bool(np.allclose(child.matrices, expected, rtol=1e-4, atol=1e-2))


def _report_rival_overriders(bodies: Bodies, instancer: Any) -> None:
    """Reports nested instancers that override the same source with different settings.

    Blender says what a nested instance shows, but not which inner instancer it came through.
    """
    first: dict[Any, Any] = {}
    for overrider in bodies.rules.overriders(instancer):
        for source in bodies.rules.overridden_by(overrider):
            rival = first.setdefault(source, overrider)
            if bodies.assignments.of(rival) != bodies.assignments.of(overrider):
                message = (
                    f'Inside "{instancer.name_full}", "{rival.name_full}" and '
                    f'"{overrider.name_full}" place the same objects with different settings, and '
                    "only the second's are used. Make one of them real."
                )
                bodies.builder.report(
                    "error", "rival_placers", message, instancer, rival, overrider
                )
