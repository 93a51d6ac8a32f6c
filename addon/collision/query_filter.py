"""Tests that keep only what a game's ray for some groups would hit."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import bpy

from ..scene.meshes import MeshSource
from ..spatial.wires import Wire
from .model.collider import Collider
from .settings.group_refs import Directory
from .settings.instance_rules import InstanceRules
from .settings.resolve import Assignments


def for_selecting(scene: Any) -> Callable[[], QueryFilter] | None:
    """What makes the filter for the Pick tool and the marquee, or None if they have no limit."""
    settings = scene.tussock_collision
    if not settings.limits_selecting:
        return None
    names = Directory(scene).names(settings.selecting_groups)
    return lambda: QueryFilter(bpy.context.scene, names)


class QueryFilter:
    """Holds Blender references, so make one for each use. Calling it tests an object."""

    def __init__(self, scene: Any, names: Iterable[str]) -> None:
        self._assignments = Assignments(scene)
        self._instance_rules, self._table = (
            InstanceRules(self._assignments),
            self._assignments.directory.table,
        )
        self._mask = self._table.mask(names)

    def __call__(self, obj: Any) -> bool:
        """Whether it, or anything that it may place, would be hit."""
        placed = (
            self._instance_rules.colliders(obj) if self._instance_rules.may_collide(obj) else []
        )
        return any(self._is_hit(self._assignments.own(each)) for each in (obj, *placed))

    def parts(
        self, obj: Any, parts: list[tuple[int, MeshSource | Wire]]
    ) -> tuple[bool, list[bool]]:
        """Whether its own surface would be hit, and each of these things that it places."""
        settled = (
            self._instance_rules.settle(obj, parts)
            if self._instance_rules.may_collide(obj)
            else None
        )
        placed = [self._is_hit(each and each.collider) for each in settled or [None] * len(parts)]
        return self._is_hit(self._assignments.own(obj)), placed

    def _is_hit(self, collider: Collider | None) -> bool:
        if collider is None or collider.group not in self._table.by_name:
            return False
        return bool(collider.query_mask(self._table) & self._mask)
