"""Finds the plants of a scatter that stands inside a placed collection, such as a kit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...scene.instances import as_points, reading, repeated_ids
from ...scene.instances.contents import NO_ID, OCCURRENCE
from ...scene.instances.ids import decoded
from ...scene.instances.sources import InstanceSources
from ...spatial import affine
from ..instancers import Instancer
from .scatters import TopLevelPlants

# Blender places nothing from deeper inside collection instances.
_MAX_DEPTH = 8


def _placed_by(
    obj: Any, wanted: set[Any], sources: InstanceSources
) -> Iterator[tuple[Any, tuple[int, ...], Floats]]:
    """Yields the objects inside a collection instance, down the branches that lead to `wanted`.

    Each comes with its path of member indices, and the matrix from its own world to the level's.
    """
    waiting = [(obj, tuple[int, ...](), np.eye(4))]
    for placer, path, above in waiting:
        may_descend = reading.is_collection_instance(placer) and len(path) < _MAX_DEPTH
        if may_descend and not wanted.isdisjoint(sources(placer)):
            collection, offset = placer.instance_collection, np.eye(4)
            offset[:3, 3] = -collection.instance_offset
            matrix = above @ np.array(placer.matrix_world) @ offset
            waiting += ((o, (*path, i), matrix) for i, o in enumerate(collection.all_objects))
    yield from waiting[1:]


def plants_in(
    instancer: Instancer, known: Mapping[Any, TopLevelPlants], sources: InstanceSources
) -> Iterator[tuple[Any, TopLevelPlants, Ints, Bools]]:
    """Yields each placed scatter and its plants, with each row's plant and whether it has one."""
    paths = np.delete(instancer.keys, OCCURRENCE, axis=1)
    for obj, path, matrix in _placed_by(instancer.object, set(known), sources):
        if (plants := known.get(obj)) is None or len(path) >= paths.shape[1]:
            continue
        is_inside = (paths[:, : len(path)] == path).all(axis=1) & (paths[:, len(path)] != NO_ID)
        ids = repeated_ids.with_substitutes(*decoded(plants.codes))
        owners, is_found = as_points.find(ids, paths[:, len(path)])
        roots, axes = affine.transform_points(matrix, plants.roots), plants.axes @ matrix[:3, :3].T
        frames = None if plants.frames is None else plants.frames @ matrix[:3, :3].T
        placed = plants._replace(roots=roots, axes=axes, frames=frames)
        yield obj, placed, owners, is_inside & is_found
