"""Moves, swaps, adds, resets and ungroups plants. Each changes all its scatters, or none."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints, among, grouped
from ..core.errors import TussockError
from ..scene.index import registry
from ..scene.instances import edit_list
from ..scene.instances.contents import ID, NO_ID
from ..scene.instances.edit_list import NO_GROUND, WITH_PLANT
from ..scene.instances.ids import encoded
from . import areas, records, species, stack
from .ground import Ground
from .nodes.ungrouping import MAX_LEVELS
from .plants import Plants
from .stack import Edits

_FARTHEST = 1e9
# A move by this share of the tolerance is only rounding.
_STILL = 0.05


class PlantChange(NamedTuple):
    """New (n, 4, 4) world matrices for some plants, a new object or collection, or both."""

    plants: Plants
    matrices: Floats | None = None
    source: Any = None


class Addition(NamedTuple):
    """Plants to place: plant i has the world matrix i, and shows `sources[choices[i]]`."""

    scatter: Any
    sources: Sequence[Any]
    choices: Ints
    matrices: Floats


def change(wanted: Sequence[PlantChange]) -> None:
    every, ground = [records.opened(each.plants.scatter) for each in wanted], Ground()
    for edits, (plants, matrices, source) in zip(every, wanted, strict=True):
        names, is_wrapped = species.looks_of(plants)
        indices = records.rows_of(edits, plants, ground)
        edits.rows["species"][indices], edits.rows["detail"][indices] = names, edit_list.EVERYWHERE
        edits.rows["is_wrapped"][indices] |= is_wrapped & (edits.rows["source"][indices] == 0)
        if matrices is not None:
            place(edits, indices, plants.matrices, _checked(matrices), ground)
        if source is not None:
            edits.rows["source"][indices] = edits.source_number(source)
    stack.store(every)


def place(edits: Edits, indices: Ints, now: Floats, wanted: Floats, ground: Ground) -> None:
    rows = edits.rows[indices]
    current, new = (records.to_local(edits.scatter, each) for each in (now, wanted))
    stored = np.where(
        (rows["is_moved"] | rows["is_placed"])[:, None, None], rows["matrix"], rows["base"]
    )
    # The scatter may have turned or scaled the plant since, and the edit is relative to that.
    is_own = ~rows["is_placed"]
    since = np.linalg.pinv(stored[is_own, :3, :3].astype(np.float64)) @ current[is_own, :3, :3]
    rows["base"][is_own, :3, :3] = rows["base"][is_own, :3, :3] @ since

    follows_plant = rows["to"]["ground"] == WITH_PLANT
    has_left = np.abs(new - current)[:, :3, 3].max(axis=1) > _STILL * rows["tolerance"]
    footed = np.flatnonzero(has_left | ~follows_plant)
    footings = ground.footings(edits, wanted[footed], is_anywhere=True)
    footings["ground"][follows_plant[footed] & (footings["ground"] == NO_GROUND)] = WITH_PLANT
    rows["to"][footed] = footings
    follows_plant = rows["to"]["ground"] == WITH_PLANT
    new[follows_plant, :3, 3] -= (current - stored)[follows_plant, :3, 3]
    rows["matrix"], rows["is_moved"] = new, True
    rows["order"][has_left] = areas.newest_at(edits.scatter, wanted[has_left, :3, 3])
    edits.rows[indices] = rows


def add(additions: Sequence[Addition]) -> list[Ints]:
    """Returns the codes of each addition's plants. Each scatter may come only once."""
    every = [records.opened(each.scatter) for each in additions]
    ground = Ground()
    codes = [append(edits, each, ground) for edits, each in zip(every, additions, strict=True)]
    stack.store(every)
    return codes


def append(edits: Edits, addition: Addition, ground: Ground) -> Ints:
    """Appends rows for placed plants, and returns their codes."""
    edits.check_room(len(addition.matrices))
    matrices = _checked(addition.matrices)
    rows = records.standing_at(edits, matrices)
    rows["matrix"], rows["is_placed"] = rows["base"], True
    rows["order"] = areas.newest_at(edits.scatter, matrices[:, :3, 3])
    rows["plant_id"] = _new_ids(edits, rows)
    indices = edits.append(rows)
    for choice, chosen in grouped(addition.choices):
        number = edits.source_number(addition.sources[choice])
        edits.rows["source"][indices[chosen]] = edits.rows["first_source"][indices[chosen]] = number
    footings = ground.footings(edits, matrices, is_anywhere=True)
    edits.rows["from"][indices] = edits.rows["to"][indices] = footings
    return encoded(rows["plant_id"], rows["occurrence"])


def _new_ids(edits: Edits, rows: edit_list.Rows) -> Ints:
    """Returns ids that the scatter does not use. The same edits always get the same ids."""
    record = registry.current().records.get(edits.scatter.session_uid)
    used = np.concatenate([edits.rows["plant_id"], record.keys[:, ID] if record else []])
    random = np.random.default_rng([zlib.crc32(rows["base"].tobytes()), len(edits.rows)])
    used, ids = used.astype(np.int32), np.empty(0, np.int32)
    while len(ids) < len(rows):
        drawn = np.concatenate([ids, random.integers(2**30, NO_ID, len(rows) - len(ids), np.int32)])
        drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
        ids = drawn[~np.isin(drawn, used[among(used, drawn)])]
    return ids


def reset(chosen: Sequence[Plants]) -> int:
    """Returns plants to what their nodes make, or placed plants to how they were first placed.

    Returns how many had been changed.
    """
    every, count = [], 0
    for plants in chosen:
        edits, indices = Edits(plants.scatter), plants.rows[plants.rows >= 0]
        rows = edits.rows[indices]
        is_changed = (
            rows["is_moved"] | rows["is_removed"] | (rows["source"] != rows["first_source"])
        )
        rows["matrix"], rows["source"], rows["to"] = (
            rows["base"],
            rows["first_source"],
            rows["from"],
        )
        rows["is_moved"] = rows["is_removed"] = False
        edits.rows[indices] = rows
        every += [edits] if is_changed.any() else []
        count += int(is_changed.sum())
    stack.store(every)
    return count


def discard_all(scatters: Sequence[Any]) -> None:
    """Discards every edit of the scatters, their placed plants too. The areas stay."""
    every = list(map(Edits, scatters))
    for edits in every:
        edits.rows, edits.removal_list = edits.rows[:0], np.empty(0, np.int64)
    stack.store(every)


def ungroup(chosen: Sequence[Plants]) -> None:
    """Replaces each instance with the instances inside it, which can then be edited singly."""
    for plants in chosen:
        name = plants.scatter.name
        if (plants.rows >= 0).any():
            raise TussockError(
                f'"{name}" cannot ungroup what was moved, swapped or placed. Reset it first, or '
                "use Make Real."
            )
        if plants.levels.max() >= MAX_LEVELS:
            raise TussockError(f'"{name}" can be ungrouped only {MAX_LEVELS} deep. Use Make Real.')
        if not species.group_depths(plants).all():
            raise TussockError(f'That instance of "{name}" has no instances inside it to ungroup.')
    every = [records.opened(plants.scatter) for plants in chosen]
    ground = Ground()
    for edits, plants in zip(every, chosen, strict=True):
        indices = records.rows_of(edits, plants, ground)
        edits.rows["ungroups"][indices] = plants.levels + 1
        edits.rows["depth"][indices] = species.group_depths(plants)
        edits.rows["from"]["ground"][indices] = NO_GROUND
    stack.store(every)


def _checked(matrices: Floats) -> Floats:
    if not (np.abs(matrices) < _FARTHEST).all():
        raise TussockError(f"A plant must stay within {_FARTHEST:g} units of the origin.")
    if not np.abs(matrices[:, :3, :3]).any(axis=(1, 2)).all():
        raise TussockError("A plant cannot have a size of zero. Remove it instead.")
    return matrices
