"""Gives an instance that is made real the collider that it had as an instance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...scene.parts import Part
from ..model.collider import Collider
from . import assign
from .instance_rules import InstanceRules
from .resolve import Assignments, can_collide


def colliders_of(scene: Any, instancer: Any, parts: Sequence[Part]) -> list[Collider | None]:
    """Returns the collider of each part, or None. `parts` must be all of the instancer's parts."""
    rules = InstanceRules(Assignments(scene))
    if not rules.may_collide(instancer):
        return [None] * len(parts)
    settled = rules.settle(instancer, [(part.source, part.shape) for part in parts])
    return [placed.collider if placed else None for placed in settled]


def give(scene: Any, colliders: dict[Any, Collider | None]) -> None:
    """Stores the colliders on objects that are already linked to their collections.

    Those collections' default groups may differ from the defaults of the objects' sources.
    """
    assignments = Assignments(scene)
    directory, found = assignments.directory, {obj: assignments.of(obj) for obj in colliders}
    for obj, wanted in colliders.items():
        if found[obj] == wanted or not can_collide(obj):
            continue
        if wanted is None:
            assign.write([obj], {"group": "", "opts_out": True})
        elif set(wanted.group_names) <= directory.table.by_name.keys():
            assign.assign(directory, [obj], wanted._asdict())
