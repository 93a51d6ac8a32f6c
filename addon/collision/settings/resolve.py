"""Which objects are colliders, with what settings, and on whose body."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import bpy

from ...scene.instances.edited import is_helper_object
from ...scene.instances.reading import is_collection_instance, is_instanced_on_parent
from ...scene.meshes import SURFACE_TYPES
from ..model.collider import Collider
from ..model.explanation import Side
from .children import ColliderChildren
from .group_refs import Directory
from .properties import stored

_BODY_TYPES = SURFACE_TYPES | {"EMPTY", "ARMATURE"}
# Past this many lookups, listing the collections' objects is cheaper than searching them.
_MAX_SEARCHES = 100


def can_collide(obj: Any) -> bool:
    return obj.type in _BODY_TYPES and not (stored(obj).is_region or is_helper_object(obj))


class _Marked:
    """The collections that have a setting, innermost first."""

    def __init__(self, scene: Any, has_setting: Callable[[Any], object]) -> None:
        found = [c for c in (*bpy.data.collections, scene.collection) if has_setting(stored(c))]
        self._collections = sorted(found, key=lambda c: (len(c.children_recursive), c.name_full))
        self._lookups_left = _MAX_SEARCHES

    @cached_property
    def _by_object(self) -> dict[Any, list[Any]]:
        found: dict[Any, list[Any]] = {}
        for collection in self._collections:
            for obj in collection.all_objects:
                found.setdefault(obj, []).append(collection)
        return found

    def holding(self, obj: Any) -> list[Any]:
        if self._lookups_left <= 0 or not self._collections:
            return self._by_object.get(obj, [])
        self._lookups_left -= 1
        key = obj.name
        # A linked object can share a local object's name.
        return [
            each
            for each in self._collections
            if (found := each.all_objects.get(key)) and (found == obj or obj in each.all_objects[:])
        ]


class Assignments:
    """Resolves objects' settings. Holds Blender references, so keep it for one operation only."""

    def __init__(self, scene: Any) -> None:
        self.directory = Directory(scene)
        self._scene = scene
        self._colliders: dict[Any, Collider | None] = {}
        self.children = ColliderChildren()

    @cached_property
    def _defaults(self) -> _Marked:
        return _Marked(self._scene, lambda settings: settings.group)

    @cached_property
    def _aggregates(self) -> _Marked:
        return _Marked(self._scene, lambda settings: settings.is_aggregate)

    def own(self, obj: Any) -> Collider | None:
        """Returns an object's settings, with its own body type even if it is part of a parent's.

        A part has none, as it collides only through its parent.
        """
        if obj not in self._colliders:
            self._colliders[obj] = self._read(obj)
        return self._colliders[obj]

    def of(self, obj: Any) -> Collider | None:
        """Returns an object's settings, with the body type of the body that it is part of."""
        if stored(obj).is_part:
            collider = self.of(obj.parent) if obj.parent else None
            return collider and as_part(collider, obj)
        collider, root = self.own(obj), self.root(obj)
        if collider is None or root is obj:
            return collider
        return collider._replace(body=stored(root).body.lower())

    def root(self, obj: Any) -> Any:
        """Returns the highest ancestor that is a collider, or else the object itself."""
        return [obj, *filter(self.own, ancestors(obj))][-1] if obj.parent else obj

    def group_collections(self, obj: Any) -> list[Any]:
        """Returns the collections that offer the object a default group. The first one wins."""
        settings = stored(obj)
        if settings.group or settings.opts_out:
            return []
        takes_one = obj.type in SURFACE_TYPES or is_collection_instance(obj)
        holding = self._defaults.holding(obj) if takes_one else []
        return [] if holding and obj in self.children.unreached else holding

    def aggregate(self, root: Any) -> Any:
        """Returns the innermost aggregate collection that holds a body, or None."""
        return next(iter(self._aggregates.holding(root)), None)

    def side(self, obj: Any) -> Side:
        root = self.root(obj)
        aggregate = self.aggregate(root)
        is_closed = aggregate and not stored(aggregate).self_collision
        closed = aggregate.name_full if is_closed else None
        return Side(obj.name_full, self.of(obj), root.name_full, closed)

    def _read(self, obj: Any) -> Collider | None:
        settings, directory = stored(obj), self.directory
        reference = settings.group or next(
            (stored(each).group for each in self.group_collections(obj)), ""
        )
        if not reference or settings.opts_out or settings.is_part or not can_collide(obj):
            return None
        ignores, queries = settings.ignores, settings.query_groups
        return Collider(
            directory.name(reference),
            settings.body.lower(),
            settings.shape.lower(),
            settings.trigger,
            directory.names(ignores) if ignores else (),
            directory.names(queries) if queries else None,
            settings.user_word % 2**32,
        )


def as_part(collider: Collider, part: Any) -> Collider:
    return collider._replace(shape=stored(part).shape.lower())


def ancestors(obj: Any) -> Iterator[Any]:
    """Yields an object's parents, upwards, as far as the hierarchy moves as one."""
    while obj.parent and not is_instanced_on_parent(obj):
        obj = obj.parent
        yield obj
