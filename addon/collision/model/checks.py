"""Finds what would go wrong in the engine."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...core.arrays import Bools, Ints, distinct_values
from ...spatial import sweep_and_prune
from .fitting import CONVEX, MAX_HULL_POINTS
from .level import MAX_REGIONS, Level, Problem, ShapeTemplate
from .rules import DYNAMIC, NO_AGGREGATE, Filter, Rule, decide

_PAIRS_AT_ONCE = 1_000_000
# Regions that share a wall overlap by this share of their distance from the origin, in float32.
_ROUNDING = 1e-6


def check(level: Level) -> list[Problem]:
    """Returns the level's problems, with the errors first."""
    found = [*of_export(level), *_never_meeting(level), *_of_regions(level), *_over_budget(level)]
    return sorted(dict.fromkeys(found), key=lambda problem: problem.severity != "error")


def of_export(level: Level) -> Iterator[Problem]:
    """Yields the problems that make an export differ from what the artist set up."""
    yield from level.problems
    for template in level.templates:
        if template.collider.shape == "mesh" and template.kind == "convex":
            kind, noun = (
                ("mesh_trigger", "A trigger")
                if template.collider.trigger
                else ("dynamic_mesh", "A dynamic body")
            )
            message = f"has a mesh shape. {noun} cannot, so it exports as convex. Choose a shape"
            yield _problem("error", kind, template, message)
    for template in _templates(level, level.fit.is_sheared & (level.fit.shape_types < CONVEX)):
        message = f"is sheared, so its {template.kind} is too large. Use convex, or apply the scale"
        yield _problem("warning", "sheared", template, message)


def _never_meeting(level: Level) -> Iterator[Problem]:
    filters = level.filters
    is_trigger = filters.trigger != 0
    is_dynamic: Bools = (filters.body == DYNAMIC) & ~is_trigger
    has_mask = filters.collide_mask != 0

    def for_the_whole_body(flags: Bools) -> Bools:
        return is_dynamic & ~np.isin(filters.actor, filters.actor[flags & is_dynamic])

    fires = _meets_a_solid(filters, is_trigger)
    for template in _templates(level, is_trigger & ~has_mask):
        message = "is a trigger that can never fire: it ignores every group. Change the matrix"
        yield _problem("error", "idle_trigger", template, message)
    for template in _templates(level, is_trigger & has_mask & ~fires):
        message = "is a trigger that can never fire in this level, unless the game adds a body"
        yield _problem("warning", "idle_trigger", template, message)

    ignores_all = for_the_whole_body(has_mask)
    for template in _templates(level, ignores_all):
        message = "is dynamic and collides with nothing: it ignores every group. Change the matrix"
        yield _problem("error", "lone_body", template, message)
    is_lone = for_the_whole_body(_meets_a_solid(filters, is_dynamic)) & ~ignores_all
    for template in _templates(level, is_lone):
        message = "is dynamic and collides with nothing in this level, so it would fall for ever"
        yield _problem("warning", "lone_body", template, message)


def _meets_a_solid(filters: Filter, is_asked: Bools) -> Bools:
    meets = np.zeros(len(is_asked), bool)
    (asked,), (solids,) = is_asked.nonzero(), (filters.trigger == 0).nonzero()
    if len(asked) and len(solids):
        others = filters.at(solids[_representatives(filters.at(solids))])
        for rows in np.array_split(asked, len(asked) * len(others.bit) // _PAIRS_AT_ONCE + 1):
            meets[rows] = (decide(filters.at(rows[:, None]), others) >= Rule.TRIGGER).any(axis=1)
    return meets


def _representatives(filters: Filter) -> Ints:
    """Picks two shapes for each distinct filter, on different bodies where possible.

    A shape that meets any shape with that filter also meets one of the two.
    """
    family = np.where(filters.aggregate == NO_AGGREGATE, filters.actor, -1 - filters.aggregate)
    keys = filters.ignored << 7 | filters.bit << 2 | filters.body
    order: Ints = np.lexsort((family, keys))
    (cuts,) = np.diff(keys.take(order)).nonzero()
    return order.take(distinct_values(np.concatenate([[0, len(order) - 1], cuts, cuts + 1])))


def _over_budget(level: Level) -> Iterator[Problem]:
    budget, actors = level.budget, np.asarray(level.filters.actor)
    if 0 < budget.shapes < len(level.shapes):
        counts = Counter(level.templates[each.template].object for each in level.shapes)
        ((worst, count),) = counts.most_common(1)
        message = (
            f"The level has {len(level.shapes):,} shapes, and its budget is {budget.shapes:,}. "
            f'"{worst}" has the most, with {count:,}.'
        )
        yield Problem("warning", "over_budget", message, (worst,))
    for limit, noun, costs in (
        (budget.shapes_a_body, "shapes", np.ones(len(level.templates))),
        (budget.points_a_body, "points", np.array(list(map(_points_of, level.templates)))),
    ):
        if limit:
            totals = np.bincount(actors, costs[level.shape_templates])
            firsts = np.unique(actors, return_index=True)[1]
            over = firsts[totals[actors[firsts]] > limit]
            over = over[np.unique(level.shape_templates[over], return_index=True)[1]]
            for shape in over.tolist():
                template = level.templates[level.shapes[shape].template]
                total = int(totals[actors[shape]])
                message = (
                    f"is on a body of {total:,} {noun}, past the budget of {limit:,}. Fit fewer"
                )
                yield _problem("warning", "over_budget", template, message)


def _points_of(template: ShapeTemplate) -> int:
    count = 0 if template.geometry.vertices is None else len(template.geometry.vertices)
    return min(count, MAX_HULL_POINTS) if template.kind == "convex" else count


def _of_regions(level: Level) -> Iterator[Problem]:
    if level.broad_phase != "MBP":
        return
    names = tuple(region.name for region in level.regions)
    if len(names) > MAX_REGIONS:
        message = f"There are {len(names)} regions, and PhysX allows {MAX_REGIONS}. Use fewer."
        yield Problem("error", "too_many_regions", message, names[MAX_REGIONS:])
    boxes = np.array([region.box for region in level.regions]).reshape(-1, 6).T
    yield from _overlaps(names, boxes)
    bounds, outside = level.fit.bounds, np.arange(len(level.shapes))
    for box in boxes.T[:, :, None]:
        is_apart = ((bounds[:3] > box[3:]) | (bounds[3:] < box[:3])).any(axis=0)
        bounds, outside = bounds.compress(is_apart, 1), outside[is_apart]
    for template in _templates(level, outside):
        message = "is outside every region, where nothing collides. Move a region, or make a grid"
        yield _problem("error", "outside_regions", template, message)


def _overlaps(names: tuple[str, ...], boxes: np.ndarray) -> Iterator[Problem]:
    margin = np.abs(boxes).max(axis=0, initial=0) * _ROUNDING
    low = boxes[:3] + margin
    first_partners: dict[int, int] = {}
    for a, b in sweep_and_prune.overlapping(
        np.concatenate([low, np.maximum(boxes[3:] - margin, low)])
    ):
        pairs = zip(np.maximum(a, b).tolist(), np.minimum(a, b).tolist(), strict=True)
        first_partners.update(sorted(pairs, reverse=True))
    for later, earlier in sorted(first_partners.items()):
        culprits = names[earlier], names[later]
        message = 'The regions "{}" and "{}" overlap, which costs time. Move one.'.format(*culprits)
        yield Problem("warning", "overlapping_regions", message, culprits)


def _templates(level: Level, shapes: Bools | Ints) -> list[ShapeTemplate]:
    return [
        level.templates[each] for each in distinct_values(level.shape_templates[shapes]).tolist()
    ]


def _problem(severity: str, kind: str, template: ShapeTemplate, message: str) -> Problem:
    if template.source == template.object:
        return Problem(severity, kind, f'"{template.object}" {message}.', (template.object,))
    culprits = template.object, template.source
    return Problem(
        severity, kind, f'"{template.source}" in "{template.object}" {message}.', culprits
    )
