"""Says in a sentence how a pair is decided."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .collider import Collider
from .groups import GroupMatrix
from .rules import NO_AGGREGATE, Filter, Rule, decide


class Explanation(NamedTuple):
    """The result of `CollisionWorld.explain`.

    `outcome` is "ignore", "collide", "notify" or "trigger", and `sentence` gives the reason.
    """

    outcome: str
    sentence: str


class Side(NamedTuple):
    """One side of a pair.

    `root` names the object of the side's body. `aggregate` names the side's aggregate, but only if
    that aggregate has no self-collision.
    """

    name: str
    collider: Collider | None
    root: str = ""
    aggregate: str | None = None


_REASONS = {
    Rule.SAME_BODY: 'both are shapes of the body "{root}"',
    Rule.BOTH_STATIC: "both are static",
    Rule.AGGREGATE: 'both are in the aggregate "{aggregate}", which has no self-collision',
    Rule.BOTH_TRIGGERS: "both are triggers",
    Rule.NEITHER_DYNAMIC: "neither is dynamic",
    Rule.FIRST_IGNORES: '"{a}" itself ignores the group "{b_group}"',
    Rule.SECOND_IGNORES: '"{b}" itself ignores the group "{a_group}"',
}
_BY_MATRIX = 'the matrix sets "{a_group}" and "{b_group}" to {response}'
_OUTCOMES = {
    "ignore": '"{a}" and "{b}" ignore each other',
    "collide": '"{a}" and "{b}" collide',
    "notify": '"{a}" and "{b}" collide and notify',
    "trigger": '"{visitor}" fires the trigger "{trigger}"',
}


def explain(a: Side, b: Side, table: GroupMatrix, layout: str) -> Explanation:
    for side in a, b:
        if side.collider is None:
            return _ignored(a, b, f'"{side.name}" is no collider')
        if side.collider.group not in table.by_name:
            reason = f'"{side.name}" is in the group "{side.collider.group}", which is missing'
            return _ignored(a, b, reason)
    assert a.collider is not None
    assert b.collider is not None
    shared = 0 if a.aggregate is not None and a.aggregate == b.aggregate else NO_AGGREGATE
    # Python's integers would be narrowed to 32 bits on some systems.
    first, second = (
        Filter(
            *np.array(Filter.of(collider, table)._replace(actor=actor, aggregate=shared), np.int64)
        )
        for collider, actor in ((a.collider, 0), (b.collider, int(a.root != b.root)))
    )
    rule, intended = (Rule(int(decide(first, second, each))) for each in (layout, "mask"))
    reason = _REASONS.get(intended, _BY_MATRIX)
    if rule != intended:
        reason += f", but the {layout} layout cannot express that"
    sentence = f"{_OUTCOMES[rule.outcome]}: {reason}.".format(
        a=a.name,
        b=b.name,
        a_group=a.collider.group,
        b_group=b.collider.group,
        response=table.response(a.collider.group, b.collider.group),
        root=a.root,
        aggregate=a.aggregate,
        trigger=(a if a.collider.trigger else b).name,
        visitor=(b if a.collider.trigger else a).name,
    )
    return Explanation(rule.outcome, sentence)


def _ignored(a: Side, b: Side, reason: str) -> Explanation:
    return Explanation("ignore", f"{_OUTCOMES['ignore'].format(a=a.name, b=b.name)}: {reason}.")
