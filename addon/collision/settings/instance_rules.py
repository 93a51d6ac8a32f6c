"""Which settings apply to the things that an object places or scatters."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender import lookup, mesh_arrays
from ...scene.instances.reading import may_place, places_a_collection
from ...scene.instances.sources import Reach
from ...scene.meshes import CopiedMesh, MeshSource, mesh_of
from ...scene.parts import SURFACE_TYPES
from ...spatial.wires import Wire
from ..model.collider import Collider
from .properties import stored
from .resolve import Assignments


class Placed(NamedTuple):
    """`source` has the geometry, and `owner` gives the settings."""

    source: Any
    owner: Any
    collider: Collider


class Placers:
    """Holds Blender references, so it must not outlive the call that made it."""

    def __init__(self, assignments: Assignments) -> None:
        self._assignments = assignments
        self._objects = lookup.Found()
        self.reach = Reach()
        # For each placer, objects with different settings that `settle` could not tell apart.
        self.twins: dict[Any, list[Any]] = {}
        self._sources: dict[frozenset[Any], list[Any]] = {}

    def colliders(self, placer: Any) -> list[Any]:
        """Those within its reach, by name."""
        reach = self.reach(placer)
        if reach not in self._sources:
            found = filter(self._assignments.own, self.reach.objects(placer))
            self._sources[reach] = sorted(found, key=lambda obj: obj.name_full)
        return [each for each in self._sources[reach] if each != placer]

    def may_collide(self, placer: Any) -> bool:
        """False if its instances need not be read."""
        settings = stored(placer)
        if not may_place(placer) or settings.instances == "NONE" or settings.opts_out:
            return False
        return bool(self._assignments.own(placer) or self.colliders(placer))

    def lends(self, placer: Any) -> bool:
        """Whether its own settings go to its instances."""
        settings = stored(placer)
        if not self._assignments.own(placer) or not may_place(placer):
            return False
        if settings.instances != "AUTO":
            return bool(settings.instances == "THESE")
        return bool(settings.group or not self.colliders(placer)) and not has_surface(placer)

    def settle(
        self, placer: Any, parts: Iterable[tuple[int, MeshSource | Wire]]
    ) -> list[Placed | None]:
        """For each of its parts, given as a source's uid and a shape. None does not collide."""
        own = self._assignments.own
        lenders = {each: lender for lender in self.lenders(placer) for each in self.lent_to(lender)}
        sources, found = [], []
        for uid, shape in parts:
            source = self._objects[uid]
            if isinstance(shape, CopiedMesh) and (source == placer or source.type == "MESH"):
                original = self._copied_collider(placer, shape)
                is_collider = original is not None
                source = original or source
            else:
                is_collider = own(source) is not None and not places_a_collection(source)
            is_usable = isinstance(shape, MeshSource) or source.type not in SURFACE_TYPES
            sources.append(source if is_usable and (is_collider or _has_faces(shape)) else None)
            collider = self._assignments.of(source) if is_collider else None
            found.append(Placed(source, source, collider) if collider else None)
        found = [
            self._lent(lenders[source], source, placed) if source in lenders else placed
            for source, placed in zip(sources, found, strict=True)
        ]
        if self.lends(placer):
            takes_all = not any(found)
            found = [
                self._lent(placer, source, placed) if placed or takes_all else None
                for source, placed in zip(sources, found, strict=True)
            ]
        found = [each if source else None for source, each in zip(sources, found, strict=True)]
        return self._carried(placer, found)

    def expected(self, obj: Any) -> list[Placed]:
        """An object's own shape, or else what it may place, without reading its instances."""
        of = self._assignments.of
        collider = of(obj)
        itself = [Placed(obj, obj, collider)] if collider else []
        if not may_place(obj) or (itself and has_surface(obj)):
            return itself
        if not self.may_collide(obj):
            return []
        sources = [each for each in self.colliders(obj) if not places_a_collection(each)]
        found: list[Placed | None] = [Placed(o, o, own) for o in sources if (own := of(o))]
        for lender in *self.lenders(obj), *[obj] * self.lends(obj):
            if not self.colliders(lender):
                found.append(self._lent(lender, lender, None))
            lent = self.lent_to(lender)
            found = [
                self._lent(lender, each.source, each) if each and each.source in lent else each
                for each in found
            ]
        return [p for p in self._carried(obj, found) if p and p.collider.shape != "none"]

    def carrier(self, placer: Any) -> Any:
        """The object of the moving body that its instances are shapes of, or None."""
        root = self._assignments.root(placer)
        collider = self._assignments.own(root)
        if collider is None or collider.body == "static":
            return None
        stand_alone = root == placer and (self.lends(root) or stored(root).instances == "OWN")
        return None if stand_alone else root

    def lenders(self, placer: Any) -> list[Any]:
        """The placers inside its instances that lend their settings."""
        return [each for each in self.colliders(placer) if self.lends(each)]

    def lent_to(self, lender: Any) -> list[Any]:
        return self.colliders(lender) or [lender, *self.reach.objects(lender)]

    def _copied_collider(self, placer: Any, shape: CopiedMesh) -> Any:
        """Nodes that take an object's geometry, not the object, leave no link to it."""
        if not self.colliders(placer):
            return None
        found = _originals(shape, [o for o in self.reach.objects(placer) if o != placer])
        if len(set(map(self._assignments.own, found))) > 1:
            self.twins[placer] = found
        return next(filter(self._assignments.own, found), None)

    def _carried(self, placer: Any, found: list[Placed | None]) -> list[Placed | None]:
        if (carrier := self.carrier(placer)) is None:
            return found
        body = stored(carrier).body.lower()
        return [
            each and each._replace(collider=each.collider._replace(body=body)) for each in found
        ]

    def _lent(self, lender: Any, source: Any, placed: Placed | None) -> Placed:
        collider = self._assignments.of(lender)
        assert collider is not None
        # A kit's own shapes and triggers are part of how it was modelled.
        if placed and (collider.shape in ("auto", "none") or placed.collider.shape == "none"):
            collider = collider._replace(shape=placed.collider.shape)
        elif collider.shape == "none":
            collider = collider._replace(shape="auto")
        is_trigger = collider.trigger or bool(placed and placed.collider.trigger)
        return Placed(source, lender, collider._replace(trigger=is_trigger))


def _has_faces(shape: MeshSource | Wire) -> bool:
    return isinstance(shape, MeshSource) and shape.has_faces


def has_surface(obj: Any) -> bool:
    if obj.type not in SURFACE_TYPES:
        return False
    with mesh_of(obj.evaluated_get(bpy.context.evaluated_depsgraph_get())) as mesh:
        return mesh is not None and len(mesh.polygons) > 0


def _originals(shape: CopiedMesh, objects: list[Any]) -> list[Any]:
    """Those with the very same vertices or else, as nodes may move them, the same edges."""
    same, alike, depsgraph = [], [], bpy.context.evaluated_depsgraph_get()
    for obj in (each for each in objects if each.type in SURFACE_TYPES):
        with mesh_of(obj.evaluated_get(depsgraph)) as mesh:
            if mesh is None or len(mesh.vertices) != shape.positions.shape[1]:
                continue
            if np.array_equal(mesh_arrays.positions(mesh), shape.positions):
                same.append(obj)
            elif np.array_equal(mesh_arrays.edges(mesh), shape.edges):
                alike.append(obj)
    return sorted(same or alike, key=lambda obj: obj.name_full)
