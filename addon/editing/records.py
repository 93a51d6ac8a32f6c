"""Makes the rows that record where plants stand, before they are edited."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ..blender import units
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Floats, Ints
from ..core.errors import TussockError
from ..scene.foliage_marks import is_foliage
from ..scene.instances import edit_list, edit_order, edited, removal_list
from ..scene.instances.edit_list import ROW, WITH_PLANT, Rows
from ..scene.instances.ids import decoded
from . import plants as reading
from . import species
from .ground import Ground
from .plants import Plants
from .stack import Edits

# In meters. A plant this near is at the same place, and one with the same id may be this far off.
_SAME_PLACE, _REACH = 0.001, 0.1
_ROUNDING, _ANYWHERE = 1e-6, 1e9


def opened(scatter: Any) -> Edits:
    """Opens a scatter's edits. The first time, they take over a removal list of release 0.1.

    Listed ids that name no plant at present stay in that list, which then goes ahead of the edits.
    """
    edits, removal = Edits(scatter), removal_list.GROUP.modifier_of(scatter)
    if removal and not edit_list.GROUP.modifier_of(scatter):
        codes, was_shown = removal_list.read(removal), edited.shows_removed(scatter)
        with TemporaryEdits() as changes:
            changes.set(removal, "show_viewport", False)
            found = reading.read(scatter, codes)
            rows = new_rows(edits, found, Ground())
        rows["is_removed"] = True
        # Plants that Show Removed shows may be about to get rows of their own.
        if not was_shown:
            edits.append(rows)
            edits.removal_list = np.setdiff1d(codes, found.codes)
    return edits


def rows_of(edits: Edits, plants: Plants, ground: Ground) -> Ints:
    """Returns the index of each plant's row. A plant that has none gets one."""
    indices, is_new = plants.rows.copy(), plants.rows < 0
    indices[is_new] = edits.append(new_rows(edits, plants.only(is_new), ground))
    return indices


def new_rows(edits: Edits, plants: Plants, ground: Ground) -> Rows:
    scatter, rows = edits.scatter, standing_at(edits, plants.matrices)
    rows["plant_id"], rows["occurrence"] = decoded(plants.codes)
    rows["namesakes"], rows["twin"], rows["twins"] = plants.namesakes, plants.twin, plants.twins
    if len(rows):
        rows["bulk"] = species.bulks_of(plants)
    rows["from"] = ground.footings(edits, plants.matrices, is_anywhere=False)
    rows["to"]["ground"] = WITH_PLANT
    if any(map(is_foliage, scatter.modifiers)) and not edit_order.foliage_after(scatter):
        # These instances grow on a bent mesh, and sway with it.
        rows["reach"] = _ANYWHERE
    elif plants.has_stable_ids:
        rows["reach"] = _REACH * _meter(scatter)
    return rows


def standing_at(edits: Edits, matrices: Floats) -> Rows:
    """Returns rows that hold only these (n, 4, 4) world matrices, and their tolerances."""
    rows = np.zeros(len(matrices), ROW)
    rows["base"] = to_local(edits.scatter, matrices)
    farthest = np.abs(rows["base"][:, :3, 3]).max(axis=1, initial=0)
    rows["tolerance"] = _SAME_PLACE * _meter(edits.scatter) + _ROUNDING * farthest
    return rows


def to_local(scatter: Any, matrices: Floats) -> Floats:
    to_world = np.array(scatter.matrix_world)
    if not np.isfinite(to_world).all() or np.linalg.matrix_rank(to_world[:3, :3]) < 3:
        raise TussockError(f'"{scatter.name}" has a scale of zero. Give it a size first.')
    return np.asarray(np.linalg.inv(to_world) @ matrices)


def _meter(scatter: Any) -> float:
    """Returns the length of a meter in the scatter's own space."""
    scale = abs(scatter.matrix_world.to_3x3().determinant()) ** (1 / 3)
    return float(1 / (units.metres_per_unit(bpy.context.scene) * scale))
