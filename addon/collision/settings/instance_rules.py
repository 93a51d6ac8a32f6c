"""Decides which collision settings apply to an object's instances."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy

from ...blender import lookup
from ...scene.instances.reading import is_collection_instance, may_instance
from ...scene.instances.sources import InstanceSources
from ...scene.meshes import SURFACE_TYPES, CopiedMesh, MeshSource, mesh_of, originals_of
from ...spatial.wires import Wire
from ..model.collider import Collider
from .properties import stored
from .resolve import Assignments


class PlacedCollider(NamedTuple):
    """An instanced collider. The object `source` has the geometry, and `owner` the settings."""

    source: Any
    owner: Any
    collider: Collider


class InstanceRules:
    """Resolves instances' settings. Holds Blender references, so keep it for one operation only."""

    def __init__(self, assignments: Assignments) -> None:
        self._assignments = assignments
        self._objects = lookup.ObjectsByUid()
        self.reach = InstanceSources()
        # For each instancer, objects with different settings that `settle` could not tell apart.
        self.twins: dict[Any, list[Any]] = {}
        self._sources: dict[frozenset[Any], list[Any]] = {}
        self._may_collide: dict[Any, bool] = {}

    def colliders(self, instancer: Any) -> list[Any]:
        """Returns the colliders that an instancer may use as sources, sorted by name."""
        reach = self.reach(instancer)
        if reach not in self._sources:
            objects = self.reach.objects(instancer)
            hidden = (child for each in objects for child in self.hidden_colliders(each))
            every = {*filter(self._assignments.own, objects), *hidden}
            self._sources[reach] = sorted(every, key=lambda obj: obj.name_full)
        found = self._sources[reach]
        return [each for each in found if each != instancer] if instancer in found else found

    def hidden_colliders(self, source: Any) -> list[Any]:
        """Returns the colliders under an object that no render shows. They follow its instances."""
        below = self._assignments.children.below(source)
        hidden = (each for each in below if each.hide_render and each.type in ("MESH", "EMPTY"))
        return sorted(filter(self._assignments.own, hidden), key=lambda obj: obj.name_full)

    def may_collide(self, instancer: Any) -> bool:
        """Returns False if no instance can collide, so that the instances need not be read."""
        if (found := self._may_collide.get(instancer)) is None:
            settings = stored(instancer)
            is_on = (
                may_instance(instancer) and settings.instances != "NONE" and not settings.opts_out
            )
            found = is_on and bool(self._assignments.own(instancer) or self.colliders(instancer))
            self._may_collide[instancer] = found
        return found

    def overrides_settings(self, instancer: Any) -> bool:
        """Returns whether the instancer's own settings apply to its instances."""
        if not self._assignments.own(instancer) or not may_instance(instancer):
            return False
        settings = stored(instancer)
        if settings.instances != "AUTO":
            return bool(settings.instances == "THESE")
        return bool(settings.group or not self.colliders(instancer)) and not has_surface(instancer)

    def settle(
        self, instancer: Any, parts: Iterable[tuple[int, MeshSource | Wire]]
    ) -> list[PlacedCollider | None]:
        """Returns each part's collider, or None. A part is a source's uid and a shape."""
        own = self._assignments.own
        sources, found = [], []
        for uid, shape in parts:
            source = self._objects[uid]
            if isinstance(shape, CopiedMesh) and (source == instancer or source.type == "MESH"):
                original = self._copied_collider(instancer, shape)
                is_collider = original is not None
                source = original or source
            else:
                is_collider = own(source) is not None and not is_collection_instance(source)
            is_usable = isinstance(shape, MeshSource) or source.type not in SURFACE_TYPES
            is_usable &= not stored(source).is_part
            sources.append(source if is_usable and (is_collider or _has_faces(shape)) else None)
            collider = self._assignments.of(source) if is_collider else None
            found.append(PlacedCollider(source, source, collider) if collider else None)
        return self._apply_overrides(instancer, sources, found)

    def expected(self, obj: Any) -> list[PlacedCollider]:
        """Returns an object's own collider, or else its likely instanced colliders.

        The instances are not read.
        """
        of = self._assignments.of
        collider = of(obj)
        itself = [PlacedCollider(obj, obj, collider)] if collider else []
        if not may_instance(obj) or (itself and has_surface(obj)):
            return itself
        if not self.may_collide(obj):
            return []
        sources = [each for each in self.colliders(obj) if not is_collection_instance(each)]
        found = [PlacedCollider(o, o, own) if (own := of(o)) else None for o in sources]
        overriders = self.overriders(obj) + ([obj] if self.overrides_settings(obj) else [])
        # An overrider that places no colliders stands here for the plain meshes that it places.
        plain = [each for each in overriders if not self.colliders(each)]
        found = self._apply_overrides(obj, sources + plain, found + [None] * len(plain))
        return [each for each in found if each and each.collider.shape != "none"]

    def parent_body(self, instancer: Any) -> Any:
        """Returns the moving body's object, if the instances are shapes of such a body."""
        root = self._assignments.root(instancer)
        collider = self._assignments.own(root)
        if collider is None or collider.body == "static":
            return None
        stand_alone = root == instancer and (
            self.overrides_settings(root) or stored(root).instances == "OWN"
        )
        return None if stand_alone else root

    def overriders(self, instancer: Any) -> list[Any]:
        """Returns the nested instancers that override their instances' settings."""
        return [each for each in self.colliders(instancer) if self.overrides_settings(each)]

    def overridden_by(self, overrider: Any) -> list[Any]:
        return self.colliders(overrider) or [overrider, *self.reach.objects(overrider)]

    def _apply_overrides(
        self, instancer: Any, sources: list[Any], found: list[PlacedCollider | None]
    ) -> list[PlacedCollider | None]:
        """Applies nested instancers' overrides, then this instancer's, then its parent body.

        `found` has each source's own collider. A source of None never collides.
        """
        overriders = {
            each: overrider
            for overrider in self.overriders(instancer)
            for each in self.overridden_by(overrider)
        }
        found = [
            self._overridden(overriders[source], source, placed) if source in overriders else placed
            for source, placed in zip(sources, found, strict=True)
        ]
        if self.overrides_settings(instancer):
            takes_all = not any(found)
            found = [
                self._overridden(instancer, source, placed) if placed or takes_all else None
                for source, placed in zip(sources, found, strict=True)
            ]
        found = [each if source else None for source, each in zip(sources, found, strict=True)]
        return self._with_parent_body(instancer, found)

    def _copied_collider(self, instancer: Any, shape: CopiedMesh) -> Any:
        """Finds the collider that a mesh is a copy of. Nodes leave no link to the original."""
        if not self.colliders(instancer):
            return None
        same, alike = originals_of(
            shape, [o for o in self.reach.objects(instancer) if o != instancer]
        )
        found = same or alike
        if len(set(map(self._assignments.own, found))) > 1:
            self.twins[instancer] = found
        return next(filter(self._assignments.own, found), None)

    def _with_parent_body(
        self, instancer: Any, found: list[PlacedCollider | None]
    ) -> list[PlacedCollider | None]:
        if (parent_body := self.parent_body(instancer)) is None:
            return found
        body = stored(parent_body).body.lower()
        return [
            each and each._replace(collider=each.collider._replace(body=body)) for each in found
        ]

    def _overridden(
        self, overrider: Any, source: Any, placed: PlacedCollider | None
    ) -> PlacedCollider:
        collider = self._assignments.of(overrider)
        assert collider is not None
        # A source keeps its own shape and trigger setting, which are part of how it was modelled.
        if placed and (collider.shape in ("auto", "none") or placed.collider.shape == "none"):
            collider = collider._replace(shape=placed.collider.shape)
        elif collider.shape == "none":
            collider = collider._replace(shape="auto")
        is_trigger = collider.trigger or bool(placed and placed.collider.trigger)
        return PlacedCollider(source, overrider, collider._replace(trigger=is_trigger))


def _has_faces(shape: MeshSource | Wire) -> bool:
    return isinstance(shape, MeshSource) and shape.has_faces


def has_surface(obj: Any) -> bool:
    if obj.type not in SURFACE_TYPES:
        return False
    with mesh_of(obj.evaluated_get(bpy.context.evaluated_depsgraph_get())) as mesh:
        return mesh is not None and len(mesh.polygons) > 0
