"""Reads one object's collection and node instances as arrays, without visiting the others'.

The numbering follows Blender's `persistent_id`, so that `listed` gives the same identities.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...blender import compat, mesh_arrays
from ...blender.lookup import uid_of
from ...core.arrays import Ints, grouped
from ..meshes import mesh_of
from ..parts import CONVERTED_TYPES, PartReader
from . import repeated_ids
from .contents import (
    IDENTITY,
    NO_ID,
    NOTHING,
    Contents,
    Reading,
    joined,
    moved,
    nested,
    repeated,
    single,
    transposed,
)

# Blender cuts off deeper nesting, and breaks cycles, by rules of its own.
_DEEPEST = 6

# The kinds of geometry in Blender's order, with the types of object that show each as their own.
_COMPONENTS = {
    "mesh": ("MESH",),
    "volume": ("VOLUME",),
    "curves": ("CURVE", "FONT", "CURVES"),
    "pointcloud": ("POINTCLOUD",),
    "grease_pencil": ("GREASEPENCIL",),
}


class NeedsListingError(Exception):
    """Only Blender's own list has this object's instances."""


class DirectReader:
    """Serves one pass over one evaluated state of the scene."""

    def __init__(self, depsgraph: Any, parts: PartReader) -> None:
        self._depsgraph = depsgraph
        self._parts = parts
        self._depends_on: set[int] = set()
        self._depth = 0
        self._known: dict[int, tuple[Contents, Contents, set[int]]] = {}
        self._known_collections: dict[int, tuple[Contents, set[int]]] = {}

    def read(self, evaluated: Any) -> Reading:
        self._depends_on, self._depth = set(), 0
        placed = self._placed_by(evaluated, outermost=True)
        own = single(self._shown_part(evaluated, placed), NO_ID, 0)
        contents = joined([own, placed or NOTHING])
        if contents.keys.shape[1] - 1 > _DEEPEST:
            raise NeedsListingError
        in_world = moved(contents, transposed(evaluated.matrix_world))
        return Reading(in_world, frozenset(self._depends_on))

    def _shown_part(self, evaluated: Any, placed: Contents | None) -> Any:
        is_instancer = placed is not None or len(evaluated.particle_systems)
        if is_instancer and not evaluated.show_instancer_for_viewport:
            return None
        return self._parts.of_object(evaluated)

    def _placed_by(self, evaluated: Any, outermost: bool = False) -> Contents | None:
        """What an object generates or places, in its own space. None if it is no instancer."""
        if evaluated.is_instancer:
            if evaluated.type != "EMPTY" or evaluated.instance_type != "COLLECTION":
                raise NeedsListingError
            if evaluated.instance_collection is None:
                return NOTHING
            placed = self._empty_collection(evaluated.instance_collection.original)
            return _with_first_occurrence(placed) if outermost else placed
        groups = [each.node_group for each in evaluated.modifiers if each.type == "NODES"]
        if evaluated.type == "FONT" and evaluated.data.family:
            raise NeedsListingError
        if groups and compat.HAS_GEOMETRY_SETS:
            return self._geometry(evaluated.evaluated_geometry(), evaluated, True, outermost)
        if groups and (evaluated.type != "MESH" or any(map(compat.may_add_geometry, groups))):
            raise NeedsListingError
        if evaluated.type in CONVERTED_TYPES:
            with mesh_of(evaluated) as mesh:
                if mesh is not None and len(mesh.polygons):
                    key = (NO_ID, 0) if outermost else (0,)
                    return single(self._parts.generated(mesh, evaluated), *key)
        return None

    def _object(self, evaluated: Any) -> tuple[Contents, Contents]:
        """An instanced object: itself, and what it places."""
        uid = uid_of(evaluated)
        if uid not in self._known:
            with self._deeper(uid) as depends_on:
                placed = self._placed_by(evaluated)
                # A child that its parent instances shows nowhere else.
                parent = evaluated.parent
                is_template = parent and parent.instance_type in ("VERTS", "FACES")
                own = NOTHING if is_template else single(self._shown_part(evaluated, placed))
            shown = NOTHING if placed is None or evaluated.hide_viewport else placed
            self._known[uid] = own, shown, depends_on
        own, shown, depends_on = self._known[uid]
        self._depends_on |= depends_on
        return own, shown

    def _empty_collection(self, collection: Any) -> Contents:
        """A collection as an empty places it: members count whether they show or not."""
        uid = collection.session_uid
        if uid not in self._known_collections:
            with self._deeper(uid) as depends_on:
                contents = joined(
                    nested(moved(piece, matrix), place)
                    for place, member, matrix in self._members(collection)
                    for piece in self._object(member)
                )
            self._known_collections[uid] = contents, depends_on
        contents, depends_on = self._known_collections[uid]
        self._depends_on |= depends_on
        return contents

    def _node_collection(self, collection: Any, maker: Any) -> Contents:
        """A collection as nodes place it: each member that shows takes two numbers."""
        members = [each for each in self._members(collection) if each[1] != maker]
        return joined(
            nested(moved(piece, matrix), 2 * place + half)
            for place, (_, member, matrix) in enumerate(members)
            for half, piece in enumerate(self._object(member))
        )

    def _members(self, collection: Any) -> Iterator[tuple[int, Any, Any]]:
        """The place, evaluated object and matrix of each member that shows."""
        shown: set[int] = set()
        branches = [(collection, True)]
        while branches:
            branch, enabled = branches.pop()
            enabled = enabled and not branch.hide_viewport
            self._depends_on.add(branch.session_uid)
            branches += [(child, enabled) for child in branch.children]
            if enabled:
                shown.update(member.session_uid for member in branch.objects)
        offset = IDENTITY[0].copy()
        offset[3, :3] = -collection.instance_offset
        for place, member in enumerate(collection.all_objects):
            self._depends_on.add(member.session_uid)
            evaluated = member.evaluated_get(self._depsgraph)
            if member.session_uid in shown and not evaluated.hide_viewport:
                yield place, evaluated, transposed(evaluated.matrix_world) @ offset

    def _geometry(
        self, geometry: Any, maker: Any, is_makers_own: bool, outermost: bool = False
    ) -> Contents | None:
        components = [
            data
            for name, own_types in _COMPONENTS.items()
            if not (is_makers_own and maker.type in own_types)
            and (data := getattr(geometry, name)) is not None
        ]
        pieces = [
            single(self._parts.generated(data, maker), *((NO_ID, 0) if outermost else (place,)))
            for place, data in enumerate(components)
        ]
        cloud = geometry.instances_pointcloud()
        if cloud is not None:
            instances = self._instances(cloud, geometry.instance_references(), maker, outermost)
            is_nested = components and not outermost
            pieces.append(nested(instances, len(components)) if is_nested else instances)
        return joined(pieces) if pieces else None

    def _instances(self, cloud: Any, references: Any, maker: Any, outermost: bool) -> Contents:
        if not len(cloud.points):
            return NOTHING
        attributes = cloud.attributes
        matrices = mesh_arrays.read(attributes["instance_transform"].data, "value", 16, np.float32)
        matrices = matrices.reshape(-1, 4, 4)
        kinds = mesh_arrays.read(attributes[".reference_index"].data, "value", 1, np.int32)[:, 0]
        prefixes = _prefixes(attributes.get("id"), len(kinds), outermost)
        columns = self._parts.attributes_of(cloud)
        if (kinds == kinds[0]).all():
            shown = self._reference(references[kinds[0]], maker)
            return repeated(shown, matrices, prefixes, columns)
        return joined(
            repeated(
                self._reference(references[kind], maker),
                matrices.take(rows, 0),
                prefixes.take(rows, 0),
                {attribute: values.take(rows, 0) for attribute, values in columns.items()},
            )
            for kind, rows in grouped(kinds)
        )

    def _reference(self, reference: Any, maker: Any) -> Contents:
        if reference is None:
            return NOTHING
        if isinstance(reference, bpy.types.Object):
            return joined(list(self._object(reference)))
        with self._deeper():
            if isinstance(reference, bpy.types.Collection):
                return self._node_collection(reference.original, maker)
            return self._geometry(reference, maker, is_makers_own=False) or NOTHING

    @contextmanager
    def _deeper(self, *uids: int) -> Iterator[set[int]]:
        """Go one level in, and collect what that level depends on."""
        if self._depth > 2 * _DEEPEST:
            raise NeedsListingError
        outer, self._depends_on = self._depends_on, set(uids)
        self._depth += 1
        yield self._depends_on
        self._depth -= 1
        # In place, as the level above has yielded that set.
        outer |= self._depends_on
        self._depends_on = outer


def _prefixes(attribute: Any, count: int, outermost: bool) -> Ints:
    if attribute is None or attribute.data_type != "INT":
        ids: Ints = np.arange(count, dtype=np.int32)
        occurrences: Ints = np.zeros(count, np.int32)
    else:
        ids = mesh_arrays.read(attribute.data, "value", 1, np.int32)[:, 0]
        occurrences = repeated_ids.occurrences(ids)
    if outermost:
        return np.stack([ids, occurrences], axis=1)
    return repeated_ids.with_stand_ins(ids, occurrences)[:, None]


def _with_first_occurrence(contents: Contents) -> Contents:
    keys = contents.keys
    return contents._replace(keys=np.hstack([keys[:, :1], np.zeros_like(keys[:, :1]), keys[:, 1:]]))
