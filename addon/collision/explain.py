"""Computes one object's PhysX filter data, and whether two objects collide.

Neither needs the whole level to be gathered.
"""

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
    """Explains a pair. If an object has several colliders, the strongest outcome is given."""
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
        raise InvalidArgumentError(f'"{obj.name}" is not a collider, and places none.')
    if len(found) > 1:
        raise InvalidArgumentError(
            f'The colliders that "{obj.name}" places have different words. Ask for one of them.'
        )
    return found.pop()


def _sides(assignments: Assignments, obj: Any) -> list[Side]:
    """Returns a side for each distinct collider among the object and its instances."""
    own, sides = assignments.side(obj), dict[Collider, Side]()
    rules = InstanceRules(assignments)
    for source, _, collider in rules.expected(obj):
        side = own._replace(collider=collider)
        if source != obj:
            is_joined = rules.parent_body(obj) or rules.overrides_settings(obj)
            root = own.root if is_joined else f"{own.name}/{assignments.root(source).name_full}"
            side = side._replace(name=f"{own.name}/{source.name_full}", root=root)
        sides.setdefault(collider, side)
    return list(sides.values()) or [own._replace(collider=None)]
