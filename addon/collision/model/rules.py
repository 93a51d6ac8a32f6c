"""The one predicate that decides a pair of shapes.

Two shapes meet if they are on different bodies that can meet, and each shape's mask holds the other
shape's bit. The layouts `sdk` and `notify` lose parts of the masks, and so decide some pairs
differently.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Ints, Number
from .collider import BODIES, Collider
from .groups import GroupMatrix

LAYOUTS = ("mask", "sdk", "notify")

STATIC, DYNAMIC = BODIES.index("static"), BODIES.index("dynamic")
NO_AGGREGATE = -1


class Rule(IntEnum):
    """The rules for a pair, in order. The first rule that applies decides."""

    SAME_BODY = 0
    BOTH_STATIC = 1
    AGGREGATE = 2
    BOTH_TRIGGERS = 3
    NEITHER_DYNAMIC = 4
    MATRIX = 5
    FIRST_IGNORES = 6
    SECOND_IGNORES = 7
    TRIGGER = 8
    NOTIFY = 9
    COLLIDE = 10

    @property
    def outcome(self) -> str:
        return "ignore" if self < Rule.TRIGGER else self.name.lower()


class Filter(NamedTuple):
    """What decides a shape's pairs. Each field is an integer, or an int64 array for many shapes.

    `row` and `notify_row` are the group's masks in the matrix, and `ignored` is the shape's own
    mask. `aggregate` is the index of the shape's aggregate only if the aggregate has no
    self-collision.
    """

    bit: Number
    row: Number
    notify_row: Number
    ignored: Number
    trigger: Number
    body: Number
    actor: Number = 0
    aggregate: Number = NO_AGGREGATE

    @classmethod
    def of(cls, collider: Collider, table: GroupMatrix) -> Filter:
        bit = table.group(collider.group).bit
        masks = table.collide_masks[bit], table.notify_masks[bit], table.mask(collider.ignores)
        return cls(bit, *masks, int(collider.trigger), BODIES.index(collider.body))

    @property
    def collide_mask(self) -> Number:
        return self.row & ~self.ignored

    @property
    def notify_mask(self) -> Number:
        return self.notify_row & ~self.ignored

    def at(self, index: Any) -> Filter:
        return Filter(*(field[index] for field in self))


def decide(a: Filter, b: Filter, layout: str = "mask") -> Ints:
    """Returns the `Rule` for each pair. The arrays of `a` and `b` broadcast."""
    has_trigger = (a.trigger | b.trigger) != 0
    is_solid = (a.trigger | b.trigger) == 0
    has_matrix = {"mask": True, "sdk": is_solid, "notify": False}[layout]
    has_exceptions = layout == "mask"
    notifies = _holds(a.notify_mask, b.bit) & _holds(b.notify_mask, a.bit)
    tests = {
        Rule.SAME_BODY: a.actor == b.actor,
        Rule.BOTH_STATIC: (a.body == STATIC) & (b.body == STATIC),
        Rule.AGGREGATE: (a.aggregate == b.aggregate) & (a.aggregate != NO_AGGREGATE),
        Rule.BOTH_TRIGGERS: (a.trigger & b.trigger) != 0,
        Rule.NEITHER_DYNAMIC: is_solid & (a.body != DYNAMIC) & (b.body != DYNAMIC),
        Rule.MATRIX: has_matrix & _holds(~a.row, b.bit),
        Rule.FIRST_IGNORES: has_exceptions & _holds(a.ignored, b.bit),
        Rule.SECOND_IGNORES: has_exceptions & _holds(b.ignored, a.bit),
        Rule.TRIGGER: has_trigger,
        Rule.NOTIFY: (layout != "sdk") & notifies,
    }
    return np.select(list(tests.values()), list(map(int, tests)), int(Rule.COLLIDE))


def _holds(mask: Number, bit: Number) -> Number:
    return (mask >> bit) & 1 == 1
