"""Which settings apply to the things that an object places or scatters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..scene import compat, lookup, mesh_arrays
from ..scene.meshes import CopiedMesh, MeshSource, mesh_of
from ..scene.nodes.groups import ROLE
from ..spatial.wires import Wire
from .assignments import SURFACE_TYPES, Assignments, is_instanced_on_parent, places_a_collection
from .model.collider import Collider
from .properties import stored


class Placed(NamedTuple):
    """`source` has the geometry, and `owner` gives the settings."""

    source: Any
    owner: Any
    collider: Collider


def may_place(obj: Any) -> bool:
    return obj.instance_type != "NONE" or any(
        each.type in ("NODES", "PARTICLE_SYSTEM") for each in obj.modifiers
    )


class Placers:
    """Holds Blender references, so it must not outlive the call that made it."""

    def __init__(self, assignments: Assignments) -> None:
        self._assignments = assignments
        self._objects = lookup.Found()
        self._reached: dict[Any, frozenset[Any]] = {}
        self._sources: dict[frozenset[Any], list[Any]] = {}

    def reach(self, placer: Any) -> frozenset[Any]:
        """The objects and collections that it names, at any depth, and so may place."""
        reached = [self._reach_from(each) for each in self._named_by(placer)]
        return reached[0] if len(reached) == 1 else frozenset().union(*reached)

    def colliders(self, placer: Any) -> list[Any]:
        """Those within its reach, by name."""
        reach = self.reach(placer)
        if reach not in self._sources:
            objects = (each for each in reach if isinstance(each, bpy.types.Object))
            found = filter(self._assignments.own, objects)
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
        colliders, own = self.colliders(placer), self._assignments.own
        lenders = {each: lender for lender in self.lenders(placer) for each in self.lent_to(lender)}
        sources, found = [], []
        for uid, shape in parts:
            source = self._objects[uid]
            if isinstance(shape, CopiedMesh) and (source == placer or source.type == "MESH"):
                # Nodes that take an object's geometry, not the object, leave no link to it.
                original = next((each for each in colliders if _is_copy(shape, each)), None)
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
        return [each if source else None for source, each in zip(sources, found, strict=True)]

    def lenders(self, placer: Any) -> list[Any]:
        """The placers inside its instances that lend their settings."""
        return [each for each in self.colliders(placer) if self.lends(each)]

    def lent_to(self, lender: Any) -> list[Any]:
        objects = (each for each in self.reach(lender) if isinstance(each, bpy.types.Object))
        return self.colliders(lender) or [lender, *objects]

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

    def _reach_from(self, start: Any) -> frozenset[Any]:
        if start not in self._reached:
            found, waiting = {start}, [start]
            while waiting:
                new = set(self._named_by(waiting.pop())) - found
                found |= new
                waiting += new
            self._reached[start] = frozenset(found)
        return self._reached[start]

    def _named_by(self, block: Any) -> Iterator[Any]:
        named: list[Any] = []
        kind = block.id_type
        if kind == "COLLECTION":
            named += [*block.objects, *block.children]
        elif kind == "NODETREE":
            for node in block.nodes:
                named += [
                    getattr(node, name, None) for name in ("node_tree", "object", "collection")
                ]
                named += [
                    s.default_value for s in node.inputs if s.type in ("OBJECT", "COLLECTION")
                ]
        elif kind == "OBJECT":
            named += [block.instance_collection] * places_a_collection(block)
            named += self._on_parents.get(block, ()) if block.instance_type != "NONE" else ()
            for settings in (each.settings for each in block.particle_systems):
                named += [settings.instance_object, settings.instance_collection]
            for modifier in block.modifiers:
                if modifier.type == "NODES" and _is_users(modifier.node_group):
                    named += [modifier.node_group, *compat.modifier_id_inputs(modifier)]
        return (each for each in named if isinstance(each, bpy.types.ID))

    @cached_property
    def _on_parents(self) -> dict[Any, list[Any]]:
        found: dict[Any, list[Any]] = {}
        for obj in filter(is_instanced_on_parent, bpy.data.objects):
            found.setdefault(obj.parent, []).append(obj)
        return found


def _is_users(group: Any) -> bool:
    """Tussock's own groups name pushers and fields, and place nothing."""
    return group is not None and ROLE not in group


def _has_faces(shape: MeshSource | Wire) -> bool:
    return isinstance(shape, MeshSource) and shape.has_faces


def has_surface(obj: Any) -> bool:
    if obj.type not in SURFACE_TYPES:
        return False
    with mesh_of(obj.evaluated_get(bpy.context.evaluated_depsgraph_get())) as mesh:
        return mesh is not None and len(mesh.polygons) > 0


def _is_copy(shape: CopiedMesh, obj: Any) -> bool:
    if obj.type not in SURFACE_TYPES:
        return False
    with mesh_of(obj.evaluated_get(bpy.context.evaluated_depsgraph_get())) as mesh:
        is_as_large = mesh is not None and len(mesh.vertices) == shape.positions.shape[1]
        return is_as_large and np.array_equal(mesh_arrays.positions(mesh), shape.positions)
