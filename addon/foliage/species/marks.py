"""The artist's corrections to a plant's limbs. They are stored on the mesh, and so follow it."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...blender import lookup, mesh_arrays
from ...core import arguments
from ...core.errors import InvalidArgumentError, TussockError
from ...scene import species_table
from ...spatial import islands
from .. import modifier as foliage_modifier
from ..rig.limbs import IS_PIVOT
from . import sync
from .survey import LIMB

# In the order of the stored marks.
LEVELS = ("auto", "trunk", "branch", "leaf")


def mark(obj: Any, vertices: Any, level: str | None) -> None:
    """Sets the level of the vertices' islands or, with no level, makes them their pivots."""
    mesh, chosen = _checked(obj, vertices)
    if level is not None:
        arguments.choice(level, "level", LEVELS)
    known = mesh.attributes.get(LIMB)
    is_ours = known and (known.domain, known.data_type) == ("POINT", "INT")
    marks = mesh_arrays.values(known)[:, 0] if is_ours else np.zeros(len(mesh.vertices), np.int32)
    # An exporter's seams split what the artist sees as one island.
    points = np.nan_to_num(mesh_arrays.positions(mesh).T) + 0.0
    welded = np.unique(points, axis=0, return_inverse=True)[1].ravel()
    island = islands.labels(len(points), welded[mesh_arrays.edges(mesh)])[welded]
    is_marked = np.isin(island, island[chosen])
    if level is None:
        marks[is_marked] %= IS_PIVOT
        marks[chosen] += IS_PIVOT
    else:
        kept = 0 if level == "auto" else marks[is_marked] & IS_PIVOT
        marks[is_marked] = kept + LEVELS.index(level)
    if known:
        mesh.attributes.remove(known)
    if marks.any():
        mesh_arrays.set_values(mesh.attributes.new(LIMB, "INT", "POINT"), marks)
    mesh.update()
    sync.refresh([each for each, _ in shown_by(obj)], foliage_modifier.scene_of(obj))


def shown_by(obj: Any) -> list[tuple[Any, int]]:
    """Returns each arching object that shows the mesh of `obj`, with the row of that species."""
    found = []
    for each in (each for each in bpy.data.objects if each.modifiers and sync.arches(each)):
        for row, about in list(enumerate(species_table.rows_of(each)))[1:]:
            sources = (
                [part.get("source") for part in about["parts"]] if "parts" in about else [each]
            )
            # Nodes that take an object's geometry leave no link to the object.
            if any(source is None or source.data == obj.data for source in sources):
                found.append((each, row))
    return found


def _checked(obj: Any, vertices: Any) -> tuple[Any, Any]:
    obj = lookup.checked_object(obj, "obj")
    if obj.type != "MESH" or obj.data.library or obj.data.is_editmode:
        raise TussockError(f'"{obj.name}" is no mesh, is linked, or is in Edit Mode.')
    chosen = np.asarray(vertices).ravel()
    count = len(obj.data.vertices)
    if (
        chosen.dtype.kind not in "iu"
        or not len(chosen)
        or chosen.min() < 0
        or chosen.max() >= count
    ):
        raise InvalidArgumentError(f"vertices must be some indices from 0 to {count - 1}.")
    return obj.data, np.unique(chosen)
