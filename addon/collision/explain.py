"""An object's words and pairs as an export would have them, without reading the level."""

from __future__ import annotations

from itertools import product
from typing import Any

from ..core.errors import InvalidArgumentError
from .formats import filter_data
from .formats.filter_data import Words
from .model import explanation
from .model.collider import Collider
from .model.explanation import Explanation, Side
from .settings.instance_rules import InstanceRules
from .settings.resolve import Assignments

_WEAKEST_FIRST = ("ignore", "trigger", "collide", "notify")


def explain(scene: Any, a: Any, b: Any, layout: str) -> Explanation:
    """Where an object places several colliders, this is the pair that does the most."""
    assignments = Assignments(scene)
    pairs = product(_sides(assignments, a), _sides(assignments, b))
    found = (explanation.explain(*pair, assignments.directory.table, layout) for pair in pairs)
    return max(found, key=lambda each: _WEAKEST_FIRST.index(each.outcome))


def words(scene: Any, obj: Any, layout: str) -> tuple[Words, Words]:
    assignments = Assignments(scene)
    table = assignments.directory.table
    found = {
        (filter_data.simulation_words(each, table, layout), filter_data.query_words(each, table))
        for side in _sides(assignments, obj)
        if (each := side.collider)
    }
    if not found:
        raise InvalidArgumentError(f'"{obj.name}" is no collider, and places none.')
    if len(found) > 1:
        raise InvalidArgumentError(f'The colliders that "{obj.name}" places each have their words.')
    return found.pop()


def _sides(assignments: Assignments, obj: Any) -> list[Side]:
    """One for each different collider."""
    whole, sides = assignments.side(obj), dict[Collider, Side]()
    rules = InstanceRules(assignments)
    for source, _, collider in rules.expected(obj):
        side = whole._replace(collider=collider)
        if source != obj:
            is_joined = rules.parent_body(obj) or rules.overrides_settings(obj)
            root = whole.root if is_joined else f"{whole.name}/{assignments.root(source).name_full}"
            side = side._replace(name=f"{whole.name}/{source.name_full}", root=root)
        sides.setdefault(collider, side)
    return list(sides.values()) or [whole._replace(collider=None)]
