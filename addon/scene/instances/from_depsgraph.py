"""Reads instances from `depsgraph.object_instances`, which has every type but is slow."""

from __future__ import annotations

import struct
from itertools import count, islice
from typing import Any

import numpy as np

from ...blender import limits
from ...blender.lookup import uid_of
from ...blender.progress import Progress
from ...core.arrays import Ints
from ..parts import Part, PartReader
from . import repeated_ids
from .contents import NO_ID, Contents, Reading

_ID_LEVELS = 8
_NO_IDS = (NO_ID,) * _ID_LEVELS
# A part's index, the ids and three rows of the matrix.
_ROW = struct.Struct(f"={1 + _ID_LEVELS}i12f")
_UNWANTED = ()
_BETWEEN_REPORTS = 4096
# The list's length is unknown until the end, so progress approaches 1 and is 0.5 at this length.
_TYPICAL_LENGTH = 300_000


class _Rows:
    """Collects one instancer's entries from Blender's list."""

    def __init__(self, instancer: Any) -> None:
        self.uid = uid_of(instancer)
        self.has_nodes = any(modifier.type == "NODES" for modifier in instancer.modifiers)
        self.has_particles = False
        self.parts: list[Part] = []
        self.part_index_of: dict[tuple[int, int], int | None] = {}
        self.packed = bytearray()
        self.depends_on: set[int] = set()
        self.depend_on(instancer)

    def depend_on(self, evaluated: Any) -> None:
        self.depends_on.add(uid_of(evaluated))
        collections = [evaluated.instance_collection]
        collections += [each.settings.instance_collection for each in evaluated.particle_systems]
        for collection in filter(None, collections):
            original = collection.original
            blocks = original, *original.children_recursive, *original.all_objects
            self.depends_on.update(block.session_uid for block in blocks)

    def part_index(
        self, entry: Any, parts: PartReader, made: dict[tuple[int, int], Part | None]
    ) -> int | None:
        """Returns the index of what an entry shows. All instancers share the parts in `made`."""
        instancer, source = entry.parent, entry.instance_object or entry.object
        data = entry.object.data
        key = source.as_pointer(), data.as_pointer() if data else 0
        if key not in self.part_index_of:
            if key not in made:
                is_itself = data == source.data
                made[key] = parts.of_object(source) if is_itself else parts.generated(data, source)
            part = made[key]
            self.part_index_of[key] = None if part is None else len(self.parts)
            if part:
                self.parts.append(part)
            self.depend_on(source)
            self.has_particles |= bool(
                instancer
                and instancer.is_instancer
                and instancer.particle_systems
                and entry.particle_system
            )
        return self.part_index_of[key]

    def finish(self) -> Reading:
        table = np.frombuffer(self.packed, np.int32).reshape(-1, _ROW.size // 4)
        part_indices, matrices = table[:, 0].copy(), np.zeros((len(table), 4, 4), np.float32)
        matrices[:, :, :3] = table[:, -12:].view(np.float32).reshape(-1, 3, 4).transpose(0, 2, 1)
        matrices[:, 3, 3] = 1
        paths = _outermost_first(table[:, 1:-12])
        made_here = np.array([part.source == self.uid for part in self.parts], bool)[part_indices]
        generated = made_here & (paths[:, 0] != NO_ID) & (paths[:, 1] == NO_ID)
        if generated.any():
            # Blender then puts the real instances one level deeper, to keep the numbers apart.
            paths = np.hstack([paths[:, 1:], np.full_like(paths[:, :1], NO_ID)])
        if self.has_particles:
            # The particle's number makes a better id than its system's, which Blender puts first.
            paths[:, :2] = paths[:, 1::-1].copy()
        ids: Ints = paths[:, 0]
        occurrences: Ints = np.zeros(len(part_indices), np.int32)
        if self.has_nodes and not self.has_particles:
            ids, occurrences = repeated_ids.without_substitutes(ids, matrices[:, 3, :3])
        keys = np.column_stack([ids, occurrences, paths[:, 1:]])
        depth = max(2, int((keys != NO_ID).any(axis=0).sum()))
        contents = Contents(self.parts, part_indices, matrices, keys[:, :depth].copy())
        return Reading(contents, frozenset(self.depends_on), is_listed=True)


def read_listed(
    depsgraph: Any, instancers: list[Any], parts: PartReader, progress: Progress
) -> dict[int, Reading]:
    """Reads the evaluated instancers in one pass over the list, and returns readings by uid."""
    wanted = {instancer.as_pointer(): _Rows(instancer) for instancer in instancers}
    made: dict[tuple[int, int], Part | None] = {}
    # Asking an entry for its data is the slowest step, and a plain mesh has only its own.
    plain: dict[tuple[Any, Any], tuple[bytearray, int] | tuple[()]] = {}
    pack, entries = _ROW.pack, iter(depsgraph.object_instances)
    for first in count(0, _BETWEEN_REPORTS):
        limits.check_instances(first)
        progress(first / (first + _TYPICAL_LENGTH))
        entry = None
        for entry in islice(entries, _BETWEEN_REPORTS):
            if not entry.show_self:
                continue
            instancer, instanced = pair = entry.parent, entry.instance_object
            if (known := plain.get(pair)) is None:
                rows = wanted.get((instancer or entry.object).as_pointer())
                if rows is None and instancer:
                    plain[pair] = _UNWANTED
                if rows is None or (index := rows.part_index(entry, parts, made)) is None:
                    continue
                known = rows.packed, index
                if instanced and instanced.type == "MESH" and not instanced.modifiers:
                    plain[pair] = known
            elif not known:
                continue
            matrix, ids = entry.matrix_world, entry.persistent_id[:] if instancer else _NO_IDS
            known[0].extend(pack(known[1], *ids, *matrix[0][:], *matrix[1][:], *matrix[2][:]))
        if entry is None:
            break
    return {rows.uid: rows.finish() for rows in wanted.values()}


def _outermost_first(ids: np.ndarray) -> np.ndarray:
    # Two spare columns leave room for the shifts that follow.
    width = min(int((ids != NO_ID).any(axis=0).sum()) + 2, _ID_LEVELS)
    depths = (ids[:, :width] != NO_ID).sum(axis=1, keepdims=True, dtype=np.int8)
    sources = depths - 1 - np.arange(width, dtype=np.int8)
    return np.where(sources >= 0, np.take_along_axis(ids, sources, axis=1), np.int32(NO_ID))
