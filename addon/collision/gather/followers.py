"""Adds rows for the parts and hidden colliders that follow an object and its instances.

The level and the export each read the instances, and must number these rows alike: first the
instancer's own parts, then its instances, then what follows those.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender import lookup, mesh_arrays
from ...core.arrays import Bools, Floats
from ...scene import wire_shapes
from ...scene.instances import contents as tables
from ...scene.instances.contents import ID, NO_ID, Contents, Placement, Reading, transposed
from ...scene.meshes import CopiedMesh, mesh_of, originals_of
from ...scene.parts import Display, Part, PartReader
from ...spatial import affine
from ..settings.children import relative_matrix
from ..settings.instance_rules import InstanceRules
from ..settings.resolve import Assignments


class Followed(NamedTuple):
    """A table with followers. `leaders` maps the index of a follower's part to its leader's.

    The first `own_count` rows and parts are the instancer's own parts.
    """

    contents: Contents
    leaders: dict[int, int]
    own_count: int
    placement: Placement | None = None

    @property
    def is_follower(self) -> Bools:
        indices = self.contents.part_indices
        return np.isin(indices, list(self.leaders)) | (np.arange(len(indices)) < self.own_count)


class Followers:
    """Holds Blender references, so keep it for one operation only."""

    def __init__(self, assignments: Assignments, rules: InstanceRules) -> None:
        self._assignments, self._rules = assignments, rules
        self._objects = lookup.ObjectsByUid()
        self._shared: dict[tuple[int, bool], tuple[int, Followed]] = {}

    def own(self, obj: Any) -> list[Any]:
        return self._assignments.children.parts(obj) if self._assignments.own(obj) else []

    def parts_involved(self, objects: Any) -> set[Any]:
        """Returns the parts that may be needed for these objects or their instances."""
        return {part for obj in objects for part in self._assignments.children.parts(obj)}

    def attach(self, instancer: Any, reading: Reading, reader: PartReader) -> Followed:
        own, placement = self.own(instancer), reading.placement
        if own or placement is None:
            return self._attached(instancer, own, reading.contents, reader)
        if (key := (placement.first, self._rules.may_collide(instancer))) not in self._shared:
            self._shared[key] = (
                instancer.session_uid,
                self._attached(instancer, [], placement.local, reader),
            )
        first, (local, leaders, *_) = self._shared[key]
        contents = tables.moved(local, placement.to_world) if leaders else reading.contents
        return Followed(contents, leaders, 0, Placement(first, local, placement.to_world))

    def _attached(
        self, instancer: Any, own: list[Any], contents: Contents, reader: PartReader
    ) -> Followed:
        depsgraph = bpy.context.evaluated_depsgraph_get()
        to_world = transposed(instancer.evaluated_get(depsgraph).matrix_world)

        def table(obj: Any, matrices: Floats, keys: np.ndarray) -> Contents:
            part = reader.of_object(obj.evaluated_get(depsgraph))
            part = part or Part(wire_shapes.ORIGIN, (), Display.WIRE, "MESH", obj.session_uid)
            return Contents(
                [part], np.zeros(len(keys), np.int32), matrices.astype(np.float32), keys
            )

        every = [
            table(
                part,
                (self._assignments.children.offset(instancer, part).T @ to_world)[None],
                np.array([(NO_ID - n, 0)], np.int32),
            )
            for n, part in enumerate(own, 1)
        ]
        every.append(contents)
        leaders, first = {}, len(own) + len(contents.parts)
        for number, (leader, obj, offset) in enumerate(self._of_instances(instancer, contents)):
            rows = (contents.part_indices == leader) & (contents.keys[:, ID] != NO_ID)
            keys = np.c_[contents.keys[rows], np.full(rows.sum(), number)].astype(np.int32)
            every.append(table(obj, offset.T @ contents.matrices[rows], keys))
            leaders[first + number] = len(own) + leader
        return Followed(tables.joined(every), leaders, len(own))

    def _of_instances(
        self, instancer: Any, contents: Contents
    ) -> Iterator[tuple[int, Any, Floats]]:
        """Yields a part's index, an object that follows it, and their offset, in row order."""
        if not len(contents.keys) or not self._rules.may_collide(instancer):
            return
        placed = set(self._rules.reach.objects(instancer)) - {instancer}
        following = {obj: found for obj in placed if (found := self._following(obj, placed))}
        if not following:
            return
        indices, firsts = np.unique(contents.part_indices[contents.keys[:, ID] != NO_ID], True)
        for index in indices[firsts.argsort()].tolist():
            part = contents.parts[index]
            source = self._objects[part.source]
            change: Floats = np.eye(4)
            if isinstance(part.shape, CopiedMesh) and (
                source == instancer or source.type == "MESH"
            ):
                same, alike = originals_of(part.shape, list(following))
                source = next(iter(same or alike), source)
                change = change if same or not alike else _moved_by(source, part.shape)
            for obj, offset in following.get(source, ()):
                yield index, obj, change @ offset

    def _following(self, source: Any, placed: set[Any]) -> list[tuple[Any, Floats]]:
        children = self._assignments.children
        found = [(part, children.offset(source, part)) for part in children.parts(source)]
        for child in self._rules.hidden_colliders(source):
            nearest = child
            while nearest not in placed:
                nearest = nearest.parent
            if nearest == source:
                found.append((child, relative_matrix(child, source)))
        return found


def _moved_by(source: Any, copy: CopiedMesh) -> Floats:
    """Returns the transform that nodes have applied to a copy of a mesh, as Object Info may."""
    with mesh_of(source.evaluated_get(bpy.context.evaluated_depsgraph_get())) as mesh:
        before = mesh_arrays.positions(mesh).T
    change = affine.between(before, copy.positions.T)
    return np.eye(4) if change is None else change
