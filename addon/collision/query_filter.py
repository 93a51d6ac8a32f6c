"""Picker filters that keep only what a game's ray for some query groups would hit."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, cast

import bpy

from ..scene.meshes import MeshSource
from ..spatial.wires import Wire
from .model.collider import Collider
from .settings.group_refs import Directory
from .settings.instance_rules import InstanceRules
from .settings.resolve import Assignments


def for_selecting(scene: Any) -> Callable[[], QueryFilter] | None:
    """Returns a filter factory for the Pick tool and the marquee, or None if the limit is off."""
    settings = scene.tussock_collision
    if not settings.limits_selecting:
        return None
    names = Directory(scene).names(settings.selecting_groups)
    return lambda: QueryFilter(cast(bpy.types.Scene, bpy.context.scene), names)


class QueryFilter:
    """A picker's `include` that passes only the colliders in some query groups.

    The filter holds Blender references, so make a new one for each use.
    """

    def __init__(self, scene: bpy.types.Scene, names: Iterable[str]) -> None:
        self._assignments = Assignments(scene)
        self._instance_rules, self._table = (
            InstanceRules(self._assignments),
            self._assignments.directory.table,
        )
        self._mask = self._table.mask(names)

    def __call__(self, obj: bpy.types.Object) -> bool:
        """Returns whether the ray would hit the object, or any instance the object may have."""
        placed = (
            self._instance_rules.colliders(obj) if self._instance_rules.may_collide(obj) else []
        )
        return any(self._is_hit(self._assignments.own(each)) for each in (obj, *placed))

    def parts(
        self, obj: bpy.types.Object, parts: list[tuple[int, MeshSource | Wire]]
    ) -> tuple[bool, list[bool]]:
        """Returns whether the ray would hit the object's own surface, and each instanced part.

        Each of `parts` is a source object's `session_uid` with its shape.
        """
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
