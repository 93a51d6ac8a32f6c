"""Takes plants out of their scatters, and puts them back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender import lookup
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Ints, distinct_values
from ..core.errors import TussockError
from ..scene import renumbering
from ..scene.instances import as_points, edit_list, edited, removal_list
from ..scene.instances.edit_list import EVERYWHERE, IN_RENDERS, IN_VIEWPORT
from ..scene.instances.ids import encoded
from . import plants as reading
from . import records, stack
from .ground import Ground
from .plants import Plants
from .stack import Edits
from .targets import InstanceRows


class Removal(NamedTuple):
    """The result of removing instances.

    `removed` counts top-level instances. `unstable` names the scatters whose ids may pass to other
    instances when the scatter changes. Removals follow their plants by place there. It also
    names those that have other plants in a render, which then stay.
    """

    removed: int
    unstable: list[str]


def remove(
    rows: InstanceRows, again: Callable[[], InstanceRows] | None = None, is_final: bool = False
) -> tuple[Removal, int]:
    """Removes the top-level instances that the rows belong to, from all scatters or from none.

    Where the viewport is thinned, `again` is called at render detail, to make the same choice
    there. Also returns how many plants that added. With `is_final`, placed plants are deleted.
    """
    chosen = reading.at_rows(rows)
    every = {plants.uid: records.opened(plants.scatter) for plants in chosen}
    ground, count, indices = Ground(), 0, {}
    for plants in chosen:
        edits = every[plants.uid]
        indices[plants.uid] = own = records.rows_of(edits, plants, ground)
        count += int((~edits.rows["is_removed"][own]).sum())
        edits.rows["is_removed"][own] = True
    in_renders = _remove_in_renders(chosen, every, indices, again) if again else 0
    if is_final:
        for uid, edits in every.items():
            edits.rows = np.delete(edits.rows, indices[uid][edits.rows["is_placed"][indices[uid]]])

    def verify() -> None:
        for plants in chosen:
            edited.show_removed(plants.scatter, False)
            if _are_all_there(plants):
                raise TussockError(
                    f'The plants of "{plants.scatter.name}" do not keep their ids or places, '
                    "so none was removed. Give each a lasting id with a Set ID node."
                )

    stack.store(every.values(), verify)
    scatters = [plants.scatter for plants in chosen]
    renumbered = set() if again else renumbering.in_renders(bpy.context.scene, scatters)
    unstable = [p.scatter.name for p in chosen if not p.has_stable_ids or p.scatter in renumbered]
    return Removal(count, unstable), in_renders


def _are_all_there(plants: Plants) -> bool:
    """Tests whether the scatter still has as many plants as before."""
    return as_points.count_of(plants.scatter) >= plants.total


def _remove_in_renders(
    chosen: list[Plants],
    every: dict[int, Edits],
    indices: dict[int, Ints],
    again: Callable[[], InstanceRows],
) -> int:
    scene, count = bpy.context.scene, 0
    thinned = renumbering.with_less_detail(scene, lookup.objects.many(every).values())
    if not thinned:
        return 0
    seen = {plants.uid: plants for plants in chosen}
    with TemporaryEdits() as changes:
        renumbered = renumbering.at_render_detail(changes, scene, thinned)
        uids = {obj.session_uid for obj in thinned}
        found = reading.at_rows({uid: rows for uid, rows in again().items() if uid in uids})
        ground = Ground()
        for plants in found:
            edits, own = every[plants.uid], indices[plants.uid]
            is_new = plants.rows < 0
            if plants.scatter in renumbered:
                is_plain = ~edits.rows["is_placed"][own]
                edits.rows["detail"][own[is_plain]] = IN_VIEWPORT
                # A plant with the same id and place in both needs only the one row.
                shown = seen[plants.uid]
                _, here, there = np.intersect1d(shown.codes, plants.codes, return_indices=True)
                is_same = np.isclose(shown.matrices[here], plants.matrices[there]).all(axis=(1, 2))
                edits.rows["detail"][own[here[is_same]]], is_new[there[is_same]] = EVERYWHERE, False
            else:
                is_new &= ~np.isin(plants.codes, seen[plants.uid].codes)
            rows = records.new_rows(edits, plants.only(is_new), ground)
            rows["is_removed"], rows["detail"] = True, IN_RENDERS
            count += len(edits.append(rows))
    return count


def restore(chosen: dict[Any, Ints]) -> int:
    """Puts back the codes that are given for each scatter. Returns how many had been removed."""
    every, count = [], 0
    for scatter, codes in chosen.items():
        if restored := int(np.isin(removed(scatter), codes).sum()):
            every.append(edits := Edits(scatter))
            edits.rows["is_removed"] &= ~np.isin(_codes(edits.rows), codes)
            edits.removal_list = np.setdiff1d(_listed(scatter), codes)
            count += restored
    stack.store(every)
    return count


def removed(scatter: Any) -> Ints:
    rows = edit_list.read(scatter, "plant_id", "occurrence", "is_removed")
    return distinct_values(np.concatenate([_listed(scatter), _codes(rows[rows["is_removed"]])]))


def _codes(rows: edit_list.Rows) -> Ints:
    return encoded(rows["plant_id"], rows["occurrence"])


def _listed(scatter: Any) -> Ints:
    modifier = removal_list.GROUP.modifier_of(scatter)
    return removal_list.read(modifier) if modifier else removal_list.EMPTY
