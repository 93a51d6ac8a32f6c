"""Reads one object's collection and node instances as arrays, without visiting other objects'.

The numbering follows Blender's `persistent_id`, so that `from_depsgraph` gives the same identities.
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
from ..meshes import CONVERTED_TYPES, mesh_of
from ..parts import PartReader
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
_MAX_DEPTH = 6

# The geometry components in Blender's order, each with the object types that show the component as
# their own data.
_COMPONENTS = {
    "mesh": ("MESH",),
    "volume": ("VOLUME",),
    "curves": ("CURVE", "FONT", "CURVES"),
    "pointcloud": ("POINTCLOUD",),
    "grease_pencil": ("GREASEPENCIL",),
}


class NeedsListingError(Exception):
    """Raised when an object's instances can only be read from `depsgraph.object_instances`."""


class DirectReader:
    """Reads objects' instances. Valid for one pass over one evaluated state of the scene."""

    def __init__(self, depsgraph: Any, parts: PartReader) -> None:
        self._depsgraph = depsgraph
        self._parts = parts
        self._depends_on: set[int] = set()
        self._depth = 0
        self._known: dict[int, tuple[Contents, Contents, set[int]]] = {}
        self._known_collections: dict[int, tuple[Contents, set[int]]] = {}

    def read(self, evaluated: Any) -> Reading:
        return in_world(self.read_local(evaluated), evaluated)

    def read_local(self, evaluated: Any) -> Reading:
        """Returns the rows in the object's own space."""
        return self.with_own(evaluated, self.instanced_by(evaluated))

    def instanced_by(self, evaluated: Any) -> Contents | None:
        """The first half of `read_local`. Call `with_own` before reading another object."""
        self._depends_on, self._depth = set(), 0
        return self._instanced_by(evaluated, outermost=True)

    def with_own(self, evaluated: Any, instanced: Contents | None) -> Reading:
        own = single(self._shown_part(evaluated, instanced), NO_ID, 0)
        contents = joined([own, instanced or NOTHING])
        if contents.keys.shape[1] - 1 > _MAX_DEPTH:
            raise NeedsListingError
        return Reading(contents, frozenset(self._depends_on))

    def _shown_part(self, evaluated: Any, instanced: Contents | None) -> Any:
        is_instancer = instanced is not None or len(evaluated.particle_systems)
        if is_instancer and not evaluated.show_instancer_for_viewport:
            return None
        return self._parts.of_object(evaluated)

    def _instanced_by(self, evaluated: Any, outermost: bool = False) -> Contents | None:
        """Returns what an object generates or instances, in local space.

        Returns None if the object is not an instancer.
        """
        if evaluated.is_instancer:
            if evaluated.type != "EMPTY" or evaluated.instance_type != "COLLECTION":
                raise NeedsListingError
            if evaluated.instance_collection is None:
                return NOTHING
            instanced = self._empty_collection(evaluated.instance_collection.original)
            return _with_first_occurrence(instanced) if outermost else instanced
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
        """Returns the rows of an instanced object itself, and the rows of its own instances."""
        uid = uid_of(evaluated)
        if uid not in self._known:
            with self._deeper(uid) as depends_on:
                instanced = self._instanced_by(evaluated)
                # A child that is instanced on its parent's vertices or faces shows nowhere else.
                parent = evaluated.parent
                is_template = parent and parent.instance_type in ("VERTS", "FACES")
                own = NOTHING if is_template else single(self._shown_part(evaluated, instanced))
            shown = NOTHING if instanced is None or evaluated.hide_viewport else instanced
            self._known[uid] = own, shown, depends_on
        own, shown, depends_on = self._known[uid]
        self._depends_on |= depends_on
        return own, shown

    def _empty_collection(self, collection: Any) -> Contents:
        """Reads a collection as an empty instances it. Hidden members use up an id too."""
        uid = collection.session_uid
        if uid not in self._known_collections:
            with self._deeper(uid) as depends_on:
                contents = joined(
                    nested(moved(table, matrix), index)
                    for index, member, matrix in self._members(collection)
                    for table in self._object(member)
                )
            self._known_collections[uid] = contents, depends_on
        contents, depends_on = self._known_collections[uid]
        self._depends_on |= depends_on
        return contents

    def _node_collection(self, collection: Any, generator: Any) -> Contents:
        """Reads a collection as nodes instance it. Each visible member uses up two ids."""
        members = [each for each in self._members(collection) if each[1] != generator]
        return joined(
            nested(moved(table, matrix), 2 * index + half)
            for index, (_, member, matrix) in enumerate(members)
            for half, table in enumerate(self._object(member))
        )

    def _members(self, collection: Any) -> Iterator[tuple[int, Any, Any]]:
        """Yields the index, evaluated object and matrix of each visible member."""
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
        for index, member in enumerate(collection.all_objects):
            self._depends_on.add(member.session_uid)
            evaluated = member.evaluated_get(self._depsgraph)
            if member.session_uid in shown and not evaluated.hide_viewport:
                yield index, evaluated, transposed(evaluated.matrix_world) @ offset

    def _geometry(
        self, geometry: Any, generator: Any, is_generators_own: bool, outermost: bool = False
    ) -> Contents | None:
        components = [
            data
            for name, own_types in _COMPONENTS.items()
            if not (is_generators_own and generator.type in own_types)
            and (data := getattr(geometry, name)) is not None
        ]
        tables = [
            single(self._parts.generated(data, generator), *((NO_ID, 0) if outermost else (index,)))
            for index, data in enumerate(components)
        ]
        cloud = geometry.instances_pointcloud()
        if cloud is not None:
            instances = self._instances(cloud, geometry.instance_references(), generator, outermost)
            is_nested = components and not outermost
            tables.append(nested(instances, len(components)) if is_nested else instances)
        return joined(tables) if tables else None

    def _instances(self, cloud: Any, references: Any, generator: Any, outermost: bool) -> Contents:
        if not len(cloud.points):
            return NOTHING
        attributes = cloud.attributes
        matrices = mesh_arrays.read(attributes["instance_transform"].data, "value", 16, np.float32)
        matrices = matrices.reshape(-1, 4, 4)
        reference_indices = mesh_arrays.read(
            attributes[".reference_index"].data, "value", 1, np.int32
        )[:, 0]
        prefixes = _prefixes(attributes.get("id"), len(reference_indices), outermost)
        columns = self._parts.attributes_of(cloud)
        if (reference_indices == reference_indices[0]).all():
            shown = self._reference(references[reference_indices[0]], generator)
            return repeated(shown, matrices, prefixes, columns)
        return joined(
            repeated(
                self._reference(references[reference_index], generator),
                matrices.take(rows, 0),
                prefixes.take(rows, 0),
                {attribute: values.take(rows, 0) for attribute, values in columns.items()},
            )
            for reference_index, rows in grouped(reference_indices)
        )

    def _reference(self, reference: Any, generator: Any) -> Contents:
        if reference is None:
            return NOTHING
        if isinstance(reference, bpy.types.Object):
            return joined(list(self._object(reference)))
        with self._deeper():
            if isinstance(reference, bpy.types.Collection):
                return self._node_collection(reference.original, generator)
            return self._geometry(reference, generator, is_generators_own=False) or NOTHING

    @contextmanager
    def _deeper(self, *uids: int) -> Iterator[set[int]]:
        """Enters a level of nesting, and yields the set of uids that the level depends on."""
        if self._depth > 2 * _MAX_DEPTH:
            raise NeedsListingError
        outer, self._depends_on = self._depends_on, set(uids)
        self._depth += 1
        yield self._depends_on
        self._depth -= 1
        # Updated in place, since the level above has already yielded this set.
        outer |= self._depends_on
        self._depends_on = outer


def in_world(local: Reading, evaluated: Any) -> Reading:
    return local._replace(contents=moved(local.contents, transposed(evaluated.matrix_world)))


def _prefixes(attribute: Any, count: int, outermost: bool) -> Ints:
    if attribute is None or attribute.data_type != "INT":
        ids: Ints = np.arange(count, dtype=np.int32)
        occurrences: Ints = np.zeros(count, np.int32)
    else:
        ids = mesh_arrays.read(attribute.data, "value", 1, np.int32)[:, 0]
        occurrences = repeated_ids.occurrences(ids)
    if outermost:
        return np.stack([ids, occurrences], axis=1)
    return repeated_ids.with_substitutes(ids, occurrences)[:, None]


def _with_first_occurrence(contents: Contents) -> Contents:
    keys = contents.keys
    return contents._replace(keys=np.hstack([keys[:, :1], np.zeros_like(keys[:, :1]), keys[:, 1:]]))
