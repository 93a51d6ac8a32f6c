"""What the readers of a scene must know about scatters with edits, or with a removal list."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ...blender import compat
from ...blender.nodes.groups import ROLE
from ...blender.temporary import TemporaryEdits
from ...core.arrays import Ints, among, distinct_values
from ...core.errors import TussockError
from .. import species_table
from . import edit_list, removal_list, repeated_ids
from .contents import ID, NO_ID, OCCURRENCE, Reading
from .ids import decoded, encoded

_HELPER_ROLES = (
    removal_list.LIST_ROLE,
    edit_list.LIST_ROLE,
    edit_list.AREA_ROLE,
    edit_list.MASK_ROLE,
    species_table.TABLE_ROLE,
)
_NAMING = ("plant_id", "occurrence", "detail", "source", "ungroups", "is_placed", "is_removed")


def is_helper_object(obj: Any) -> bool:
    """Returns whether an object is an area, or stores edits, and so is no part of the level.

    Appending a scatter links even its storage objects to the scene.
    """
    return bool(obj.type == "MESH" and obj.data.get(ROLE) in _HELPER_ROLES)


def drop_if_unused(helper: Any) -> None:
    if helper is not None and not helper.users and not helper.library:
        mesh = helper.data
        bpy.data.objects.remove(helper)
        if not mesh.users:
            bpy.data.meshes.remove(mesh)


def shows_removed(obj: Any) -> bool:
    edits, removal = edit_list.GROUP.modifier_of(obj), removal_list.GROUP.modifier_of(obj)
    is_shown = edits and compat.modifier_input(edits, edit_list.SHOW_REMOVED)
    return bool(is_shown or (removal and not removal.show_viewport))


def show_removed(obj: Any, is_shown: bool) -> None:
    edits, removal = edit_list.GROUP.modifier_of(obj), removal_list.GROUP.modifier_of(obj)
    if edits and bool(compat.modifier_input(edits, edit_list.SHOW_REMOVED)) != is_shown:
        compat.set_modifier_input(edits, edit_list.SHOW_REMOVED, is_shown)
    if removal and removal.show_viewport == is_shown:
        removal.show_viewport = not is_shown


def stop_showing(changes: TemporaryEdits, objects: Iterable[Any]) -> None:
    """Suspends Show Removed, and has the viewport apply the edits that a render does."""
    for obj in (each for each in objects if each.modifiers):
        edits, removal = edit_list.GROUP.modifier_of(obj), removal_list.GROUP.modifier_of(obj)
        for modifier in filter(None, (edits, removal)):
            changes.set(modifier, "show_viewport", modifier.show_render)
        if edits and compat.modifier_input(edits, edit_list.SHOW_REMOVED):
            compat.set_modifier_input(edits, edit_list.SHOW_REMOVED, False)
            changes.callback(compat.set_modifier_input, edits, edit_list.SHOW_REMOVED, True)


def with_names_kept(obj: Any, reading: Reading) -> Reading:
    """Numbers repeated ids as before the edits, so that every instance keeps its identity."""
    keys = reading.contents.keys
    if not obj.modifiers or not len(keys) or (len(keys) == 1 and keys[0, ID] == NO_ID):
        return reading
    rows, occurrences = first_occurrences(obj, keys[:, ID], keys[:, OCCURRENCE])
    if np.array_equal(keys[rows, OCCURRENCE], occurrences):
        return reading
    keys = keys.copy()
    keys[rows, OCCURRENCE] = occurrences
    return reading._replace(contents=reading.contents._replace(keys=keys))


def first_occurrences(obj: Any, ids: Ints, occurrences: Ints) -> tuple[Ints, Ints]:
    """Returns the indices whose occurrence the edits may have changed, and what it was before."""
    gaps, swapped = out_of_order(obj)
    indices = among(ids, decoded(gaps)[0])
    own, now = ids[indices], occurrences[indices]
    found = past_gaps(own, now, gaps)
    # The swapped instances come last among those with their id.
    swapped_ids, swapped_occurrences = decoded(swapped)
    shown = distinct_values(encoded(own, now))
    following = shown.searchsorted(encoded(own, np.full_like(own, NO_ID))) - 1
    following -= shown.searchsorted(encoded(own, now))
    places = swapped_ids.searchsorted(own, "right") - 1 - following
    is_swapped = places >= swapped_ids.searchsorted(own)
    found[is_swapped] = swapped_occurrences[places[is_swapped]]
    return indices, found


def past_gaps(ids: Ints, ranks: Ints, gaps: Ints) -> Ints:
    """Converts ranks among the survivors with an id to ranks among all. `gaps` are sorted codes."""
    gap_ids, gap_ranks = decoded(gaps)
    # A gap moves up each survivor that has at least this many survivors before it.
    before = encoded(gap_ids, gap_ranks - repeated_ids.occurrences(gap_ids))
    skipped = before.searchsorted(encoded(ids, ranks), "right") - gap_ids.searchsorted(ids)
    return (ranks + skipped).astype(np.int32)


def out_of_order(obj: Any) -> tuple[Ints, Ints]:
    """Returns the sorted codes that have left their place in the scatter's order.

    Also returns those that come back swapped: by id, then in the order that the nodes add them.
    """
    edits, removal = edit_list.GROUP.modifier_of(obj), removal_list.GROUP.modifier_of(obj)
    gaps = swapped = removal_list.EMPTY
    try:
        if removal and removal.show_viewport:
            gaps = removal_list.read(removal)
        if edits and edits.show_viewport:
            rows = edit_list.read(obj, *_NAMING)
            rows = rows[~rows["is_placed"] & (rows["detail"] != edit_list.IN_RENDERS)]
            codes, source = encoded(rows["plant_id"], rows["occurrence"]), rows["source"]
            is_shown = bool(compat.modifier_input(edits, edit_list.SHOW_REMOVED))
            is_gone = (rows["is_removed"] & (not is_shown)) | (rows["ungroups"] > 0)
            gaps = distinct_values(np.concatenate([gaps, codes[is_gone | (source != 0)]]))
            back = np.flatnonzero((source != 0) & ~is_gone)
            order = codes[back], np.abs(source[back]), source[back] < 0, codes[back] >> 32
            swapped = codes[back[np.lexsort(order)]]
    except TussockError:
        pass
    return gaps, swapped
