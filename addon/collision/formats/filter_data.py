"""The four words of `PxFilterData` in each layout, and what each layout loses."""

from __future__ import annotations

from itertools import combinations_with_replacement

from ...core.messages import listed
from ..model.collider import Collider
from ..model.groups import GroupMatrix
from ..model.level import Level
from ..model.rules import Filter

Words = tuple[int, int, int, int]


def simulation_words(collider: Collider, table: GroupMatrix, layout: str) -> Words:
    own = Filter.of(collider, table)
    return {
        "mask": (1 << own.bit, own.collide_mask, own.notify_mask, collider.user_word),
        "sdk": (own.bit, 0, 0, 0),
        "notify": (1 << own.bit, own.notify_mask, 0, 0),
    }[layout]


def query_words(collider: Collider, table: GroupMatrix) -> Words:
    return collider.query_mask(table), 0, 0, 0


def losses(level: Level, layout: str) -> list[str]:
    """Returns a sentence for each thing in the level that the layout cannot express."""
    if layout == "mask":
        return []
    table = level.table
    lost_response = "notify" if layout == "sdk" else "ignore"
    pairs = [
        f'"{a}" with "{b}"'
        for a, b in combinations_with_replacement(table.by_name, 2)
        if table.response(a, b) == lost_response
    ]
    everything = table.mask(table.by_name)
    excepting, triggers, with_words = [], [], []
    for template in level.templates:
        own, name = Filter.of(template.collider, table), f'"{template.owner}"'
        if own.ignored & own.row:
            excepting.append(name)
        if own.trigger and own.collide_mask != everything:
            triggers.append(name)
        if template.collider.user_word:
            with_words.append(name)
    found = {
        f"cannot {lost_response}, so these only collide": pairs,
        "cannot let one collider ignore a group": excepting,
        "fires a trigger for every group": triggers,
        "has no room for a user word": with_words,
    }
    return [
        f"The {layout} layout {what}: {listed(names)}." for what, names in found.items() if names
    ]
