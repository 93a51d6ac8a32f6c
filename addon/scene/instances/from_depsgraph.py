"""Reads instances from `depsgraph.object_instances`, which has every type but is slow."""

from __future__ import annotations

from array import array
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
        self.part_indices, self.ids, self.matrices = array("i"), array("i"), array("f")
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

    def finish(self) -> Reading:
        part_indices = np.array(self.part_indices, np.int32)
        matrices = np.frombuffer(self.matrices, np.float32).reshape(-1, 4, 4).transpose(0, 2, 1)
        paths = _outermost_first(np.frombuffer(self.ids, np.int32).reshape(-1, _ID_LEVELS))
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
    plain: dict[Any, tuple[int, int]] = {}
    for count, entry in enumerate(depsgraph.object_instances):
        if not count % _BETWEEN_REPORTS:
            limits.check_instances(count)
            progress(count / (count + _TYPICAL_LENGTH))
        instancer = entry.parent
        rows = wanted.get((instancer or entry.object).as_pointer())
        if rows is None or not entry.show_self:
            continue
        source = entry.instance_object or entry.object
        # Asking an entry for its data is the slowest step, and a plain mesh has only its own.
        if (key := plain.get(source)) is None:
            data = entry.object.data
            key = source.as_pointer(), data.as_pointer() if data else 0
            if key not in made and source.type == "MESH" and not source.modifiers:
                plain[source] = key
        if key not in rows.part_index_of:
            if key not in made:
                is_itself = data == source.data
                made[key] = parts.of_object(source) if is_itself else parts.generated(data, source)
            part = made[key]
            rows.part_index_of[key] = None if part is None else len(rows.parts)
            if part:
                rows.parts.append(part)
            rows.depend_on(source)
            rows.has_particles |= bool(
                instancer
                and instancer.is_instancer
                and instancer.particle_systems
                and entry.particle_system
            )
        if (part_index := rows.part_index_of[key]) is not None:
            rows.part_indices.append(part_index)
            rows.ids.fromlist([*entry.persistent_id[:]] if instancer else [NO_ID] * _ID_LEVELS)
            matrix = entry.matrix_world
            rows.matrices.fromlist(
                [*matrix[0][:], *matrix[1][:], *matrix[2][:], 0.0, 0.0, 0.0, 1.0]
            )
    return {rows.uid: rows.finish() for rows in wanted.values()}


def _outermost_first(ids: np.ndarray) -> np.ndarray:
    # Two spare columns leave room for the shifts that follow.
    width = min(int((ids != NO_ID).any(axis=0).sum()) + 2, _ID_LEVELS)
    depths = (ids[:, :width] != NO_ID).sum(axis=1, keepdims=True, dtype=np.int8)
    sources = depths - 1 - np.arange(width, dtype=np.int8)
    return np.where(sources >= 0, np.take_along_axis(ids, sources, axis=1), np.int32(NO_ID))
