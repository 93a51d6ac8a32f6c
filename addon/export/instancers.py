"""Reads each exported object's instances, and which of the instances a render shows."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import bpy
import numpy as np

from ..blender.temporary import TemporaryEdits
from ..collision.gather.followers import Followers
from ..core.arrays import Bools, Floats, Ints
from ..scene.instances import as_points, attributes, contents, hiding, reading
from ..scene.instances.contents import ID, NO_ID, OCCURRENCE, Contents, Reading
from ..scene.instances.ids import encoded
from ..scene.instances.sources import InstanceSources
from .prototypes import ExportPrototype, PrototypeReader


@dataclass(eq=False)
class ExportNode:
    """One object in the file. `number` identifies the object there, once a writer has set it.

    `properties` are Tussock's own, and `attributes` are the artist's instance attributes.
    """

    properties: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    number: int = -1


class Instancer:
    """One object's instances, with a row for each sub-instance.

    `prototype_indices` has each row's index in `prototypes`, or -1 for a row that is left out.
    `columns` has Tussock's (n, 4) data for each row by name, which is NaN where a row has none.
    """

    def __init__(
        self, obj: Any, found: Reading, shown: Bools, prototypes: PrototypeReader, is_written: bool
    ) -> None:
        self.object, self.depends_on, self.shown = obj, found.depends_on, shown
        self.is_listed, self.placement = found.is_listed, found.placement
        parts, indices, self.matrices, self.keys, self.attributes = found.contents
        self.prototypes: list[ExportPrototype | None] = list(map(prototypes.of, parts))
        # The exporters write the object itself, unless its type hides its mesh from them.
        is_mesh = np.array(
            [bool(prototype and prototype.is_mesh) for prototype in self.prototypes], bool
        )[indices]
        is_left_out = (self.keys[:, ID] == NO_ID) & (~is_mesh | is_written)
        is_strands = np.array([p.object_type in ("CURVES", "POINTCLOUD") for p in parts], bool)
        self.has_own_strands = bool((is_strands[indices] & is_left_out).any())
        self.prototype_indices: Ints = np.where(is_left_out, -1, indices)
        # The rows of colliders that only follow the object or its instances.
        self.is_follower: Bools = np.zeros(len(indices), bool)
        self.columns: dict[str, Floats] = {}
        self.nodes: dict[int, ExportNode] = {}
        self.top_level_nodes: dict[int, ExportNode] = {}

    def repeated(self, obj: Any, found: Reading) -> Instancer:
        """Returns this unused instancer's rows for another placement of the same collection."""
        other = copy.copy(self)
        other.object, other.placement, other.matrices = (
            obj,
            found.placement,
            found.contents.matrices,
        )
        other.prototypes, other.prototype_indices = (
            self.prototypes[:],
            self.prototype_indices.copy(),
        )
        other.columns, other.nodes, other.top_level_nodes = {}, {}, {}
        return other

    @cached_property
    def has_instances(self) -> bool:
        return bool(((self.prototype_indices >= 0) & ~self.is_follower).any())

    @cached_property
    def top_level_codes(self) -> Ints:
        """Gives each row a code that all the rows of one top-level instance share."""
        if reading.is_collection_instance(self.object):
            return np.zeros(len(self.keys), np.int64)
        return encoded(self.keys[:, ID], self.keys[:, OCCURRENCE])

    def node(self, row: int) -> ExportNode:
        """Returns a row's node. The row becomes an object, even if it is hidden from render."""
        return self.nodes.setdefault(row, ExportNode())

    def top_level_node(self, row: int) -> ExportNode:
        """Returns the node that holds all the rows of a row's top-level instance."""
        code = int(self.top_level_codes[row])
        if self._sizes[code] == 1:
            return self.node(row)
        return self.top_level_nodes.setdefault(code, ExportNode())

    @cached_property
    def _sizes(self) -> dict[int, int]:
        codes, counts = np.unique(
            self.top_level_codes[self.prototype_indices >= 0], return_counts=True
        )
        return dict(zip(codes.tolist(), counts.tolist(), strict=True))


def read(
    objects: list[Any],
    rendered: set[Any],
    sources: InstanceSources,
    prototypes: PrototypeReader,
    mesh_types: frozenset[str],
    followers: Followers | None,
) -> dict[Any, Instancer]:
    """Reads the objects' instances, including the hidden colliders that the plan has revealed."""
    revealed, followed = _read(objects, prototypes), {}
    if followers:
        for obj, found in revealed.items():
            followed[obj] = own = followers.attach(obj, found, prototypes)
            revealed[obj] = Reading(own.contents, found.depends_on, found.is_listed, own.placement)
        _read_prototypes(revealed, prototypes)
    hidden_among = cache(hiding.hidden_in_renders)
    hidden = {obj: hidden_among(sources(obj)) for obj in objects if obj in rendered}
    with TemporaryEdits() as changes:
        hiding.hide_as_in_renders(changes, set().union(*hidden.values()))
        as_rendered = _read([obj for obj in hidden if hidden[obj]], prototypes)
    instancers, models = {}, dict[Hashable, Instancer]()
    for obj, found in revealed.items():
        key = found.placement and (found.placement.first, obj in rendered)
        if key in models:
            instancers[obj] = models[key].repeated(obj, found)
            continue
        shown = np.full(len(found.contents.part_indices), obj in rendered)
        if obj in as_rendered:
            merged, shown = _merged(found.contents, as_rendered[obj].contents, prototypes)
            if len(shown) > len(found.contents.keys):
                found = found._replace(contents=merged, placement=None)
        instancers[obj] = made = Instancer(obj, found, shown, prototypes, obj.type in mesh_types)
        if obj in followed:
            rows = np.flatnonzero(followed[obj].is_follower)
            shown[rows], made.is_follower[rows] = False, True
        if found.placement and made.has_instances:
            models[key] = made
    return instancers


def of_parts(obj: Any, prototypes: PrototypeReader, followers: Followers) -> Instancer:
    """Returns the hidden rows of the parts of an object that has no instances."""
    prototypes.start_pass()
    rows = followers.attach(obj, Reading(contents.NOTHING, frozenset()), prototypes).contents
    made = Instancer(
        obj, Reading(rows, frozenset()), np.zeros(len(rows.keys), bool), prototypes, True
    )
    made.is_follower[:] = True
    return made


def add_missing_attributes(changes: TemporaryEdits, instancers: Iterable[Instancer]) -> None:
    """Reads top-level instances' attributes through nodes, as the depsgraph's list has none."""
    readers = {
        each: as_points.reader_of(changes, each.object)
        for each in instancers
        if each.is_listed and each.has_instances
        if any(modifier.type == "NODES" for modifier in each.object.modifiers)
    }
    for instancer, reader in readers.items():
        mesh = reader.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        if as_points.has_instances(mesh):
            vertices, is_found = as_points.find(as_points.codes_of(mesh), instancer.top_level_codes)
            instancer.attributes = {
                attribute: np.where(is_found[:, None], values[vertices], np.nan)
                for attribute, values in attributes.read(mesh).items()
            }


def _read(objects: list[Any], prototypes: PrototypeReader) -> dict[Any, Reading]:
    depsgraph = bpy.context.evaluated_depsgraph_get()
    prototypes.start_pass()
    found = dict(zip(objects, reading.read(depsgraph, objects, prototypes), strict=True))
    _read_prototypes(found, prototypes)
    return found


def _read_prototypes(readings: dict[Any, Reading], prototypes: PrototypeReader) -> None:
    """Copies the sources' meshes, which must happen while the sources are evaluated."""
    lists = {id(each.contents.parts): each.contents.parts for each in readings.values()}
    for parts in lists.values():
        for part in parts:
            prototypes.of(part)


def _merged(
    revealed: Contents, rendered: Contents, prototypes: PrototypeReader
) -> tuple[Contents, Bools]:
    """Returns the revealed rows followed by any other rendered rows, and which rows render."""
    numbers: dict[ExportPrototype | None, int] = {}

    def hashes(rows: Contents) -> Ints:
        shown = [numbers.setdefault(prototypes.of(part), len(numbers)) for part in rows.parts]
        return hiding.row_hashes(rows, shown)

    old, new = hashes(revealed), hashes(rendered)
    if np.array_equal(old, new):
        return revealed, np.ones(len(old), bool)
    # Particles choose among a collection's visible objects, so revealing an object moves the rest.
    missing = contents.taken(rendered, np.flatnonzero(~np.isin(new, old)))
    shown = np.concatenate([np.isin(old, new), np.ones(len(missing.part_indices), bool)])
    return contents.joined([revealed, missing]), shown
