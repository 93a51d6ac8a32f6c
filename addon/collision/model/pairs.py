"""Counts the pairs that a broad phase would find in the level as it stands."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.errors import TussockError
from ...spatial import sweep_and_prune
from .level import Level
from .rules import Rule, decide

MAX_PAIRS = 50_000_000
_BUSIEST = 10


class Busy(NamedTuple):
    """An actor's id, the name of its object, and how many remaining pairs the actor is in."""

    actor: str
    object: str
    pairs: int


class PairReport(NamedTuple):
    """The result of `CollisionWorld.pair_report`.

    `overlapping` counts the pairs of shapes whose bounds overlap, and the next four counts add up
    to it. `never_tested` counts the pairs on one body, between triggers, or with no body that could
    respond. `busiest` lists the ten actors with the most `remaining` pairs.
    """

    shapes: int
    overlapping: int
    never_tested: int
    removed_by_aggregates: int
    removed_by_filter: int
    remaining: int
    busiest: list[Busy]


def report(level: Level) -> PairReport:
    filters = level.filters
    counts, by_actor = np.zeros(len(Rule), np.int64), np.zeros(len(level.actors), np.int64)
    for a, b in sweep_and_prune.overlapping(level.fit.bounds):
        rules = decide(filters.at(a), filters.at(b))
        counts += np.bincount(rules, minlength=len(Rule))
        if counts.sum() > MAX_PAIRS:
            raise TussockError(
                f"Over {MAX_PAIRS:,} pairs of colliders overlap. Look for copies in one place."
            )
        kept = rules >= Rule.TRIGGER
        actors = filters.actor.take(np.concatenate([a[kept], b[kept]]))
        by_actor += np.bincount(actors, minlength=len(by_actor))
    total, aggregated = int(counts.sum()), int(counts[Rule.AGGREGATE])
    filtered = int(counts[Rule.MATRIX : Rule.TRIGGER].sum())
    remaining = int(counts[Rule.TRIGGER :].sum())
    busiest = [
        Busy(level.actors[each].id, level.actors[each].object, int(by_actor[each]))
        for each in np.argsort(-by_actor, kind="stable")[:_BUSIEST].tolist()
        if by_actor[each]
    ]
    never = total - aggregated - filtered - remaining
    return PairReport(len(level.shapes), total, never, aggregated, filtered, remaining, busiest)
