"""Reads chosen top-level instances of a scatter as its edits see them: before any foliage."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender import compat, lookup
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Bools, Floats, Ints, among
from ..core.errors import TussockError
from ..scene.index import registry
from ..scene.instances import as_points, edit_list, edit_order, edited, repeated_ids
from ..scene.instances.ids import codes_of, decoded, encoded
from . import stack
from .targets import InstanceRows

# An id that repeats more often than this comes from restarted counts, not from shared points.
_MAX_REPEATS = 16


class Plants(NamedTuple):
    """Some plants of the scatter with this uid, by ascending code. Valid until the scatter changes.

    `matrices` are (n, 4, 4), in the world. `rows` index the scatter's edits, with -1 for none.
    `levels` count how often a plant was ungrouped. Before the edits, `namesakes` plants had its id,
    and it was number `twin` of the `twins` on its point. The scatter shows `total` plants.
    """

    uid: int
    codes: Ints
    matrices: Floats
    rows: Ints
    levels: Ints
    namesakes: Ints
    twin: Ints
    twins: Ints
    has_stable_ids: bool
    total: int

    @property
    def scatter(self) -> Any:
        return lookup.objects.one(self.uid)

    def only(self, chosen: Ints | Bools) -> Plants:
        arrays = {k: v[chosen] for k, v in self._asdict().items() if isinstance(v, np.ndarray)}
        return self._replace(**arrays)  # type: ignore[arg-type]


def at_rows(rows: InstanceRows) -> list[Plants]:
    """Reads the top-level instances that rows of the index belong to."""
    records, scatters = registry.current().records, lookup.objects.many(rows)
    stack.check(scatters.values())
    codes = {uid: codes_of(records[uid].keys[rows[uid]]) for uid in scatters}
    return [every_one(scatter, codes[uid]) for uid, scatter in scatters.items()]


def every_one(scatter: Any, codes: Ints) -> Plants:
    found = read(scatter, codes)
    if len(found.codes) != len(codes):
        raise TussockError(
            f'The instances of "{scatter.name}" cannot be told apart by their ids. Give each its '
            "own with a Set ID node."
        )
    return found


def read(scatter: Any, codes: Ints, at_rest: bool = True) -> Plants:
    """Reads those of the plants that the scatter shows."""
    ids, matrices, (rows, levels) = _top_level(scatter, at_rest)
    stack.check_size(scatter, len(ids))
    likely = among(ids, decoded(codes)[0])
    occurrences = repeated_ids.occurrences(ids[likely])
    changed, before = edited.first_occurrences(scatter, ids[likely], occurrences)
    occurrences[changed] = before
    named = encoded(ids[likely], occurrences)
    found = np.flatnonzero(np.isin(named, codes))
    found = found[named[found].argsort()]
    chosen, (gaps, swapped) = likely[found], edited.out_of_order(scatter)
    counts = [_count_in(each, ids[chosen]) for each in (ids[likely], gaps >> 32, swapped >> 32)]
    return Plants(
        scatter.session_uid,
        named[found],
        np.array(scatter.matrix_world) @ matrices[chosen],
        rows[chosen] - 1,
        levels[chosen],
        counts[0] + counts[1] - counts[2],
        *_twins(scatter, matrices[:, :3, 3], rows, chosen),
        _look_stable(ids[chosen], np.concatenate([ids, decoded(np.setdiff1d(gaps, swapped))[0]])),
        len(ids),
    )


def _top_level(scatter: Any, at_rest: bool) -> tuple[Ints, Floats, list[Ints]]:
    foliage = edit_order.foliage_after(scatter) if at_rest else None
    with TemporaryEdits() as changes:
        if foliage and foliage.show_viewport:
            # Turning the scatter's own foliage off would lose its springs and trails.
            scatter = changes.link(changes.own(scatter.copy()))
            compat.remove_modifier(scatter.modifiers[foliage.name])
        found = as_points.top_level(scatter, edit_list.EDIT, edit_list.LEVEL)
    # Until then, the view layer lists None for each object that has gone.
    context: Any = bpy.context
    context.view_layer.update()
    return found


def _count_in(values: Ints, wanted: Ints) -> Ints:
    ordered = np.sort(values)
    return ordered.searchsorted(wanted, "right") - ordered.searchsorted(wanted)


def _twins(scatter: Any, roots: Floats, rows: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """Returns each chosen plant's place among those on its point, and how many those are."""
    own_x = roots[:, 0].view(np.int32)
    near = among(own_x, own_x[chosen])
    near = near[rows[near] <= 0]
    stored = edit_list.read(scatter, "base", "twin", "is_placed")
    stored = stored[~stored["is_placed"]]
    stored = stored[among(stored["base"][:, 0, 3].view(np.int32), own_x[chosen])]
    points = np.concatenate([roots[near], stored["base"][:, :3, 3], roots[chosen]]).view(np.uint32)
    hashes = (points * np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 1], np.uint64)).sum(axis=1)
    spots = np.unique(hashes, return_inverse=True)[1].astype(np.int32)
    shown, taken, own = np.split(spots, [len(near), len(near) + len(stored)])
    ranks = np.zeros(len(rows), np.int32)
    ranks[near] = repeated_ids.occurrences(shown)
    gaps = np.unique(encoded(taken, stored["twin"]))
    twins = _count_in(np.concatenate([shown, decoded(gaps)[0]]), own)
    return edited.past_gaps(own, ranks[chosen], gaps), twins


def _look_stable(chosen: Ints, everyone: Ints) -> bool:
    """Guesses whether the chosen ids will stay with their instances when the scatter changes.

    Distribute Points hashes its ids over all 32 bits, so small ids come from counting. Species on
    the same points share every id equally, and come and go together. If only some ids are shared,
    they come from separate layers, and a change to one layer shifts the other's occurrences.
    """
    if not len(chosen):
        return True
    ids = np.sort(everyone)
    firsts = np.flatnonzero(np.append(True, ids[1:] != ids[:-1]))
    ids, repeats = ids.take(firsts), np.diff(firsts, append=len(ids))
    limit, listed = 16 * len(everyone) + 1024, ids.searchsorted(chosen)
    for is_suspect, by_chance in (
        ((ids >= 0) & (ids < limit), len(ids) * limit / 2**32),
        (repeats > min(repeats.min(), _MAX_REPEATS), len(ids) ** 2 / 2**33),
    ):
        is_rare = is_suspect.sum() <= by_chance + 6 * by_chance**0.5
        if is_suspect[listed].any() and not (is_rare and repeats.max() <= 2 * repeats.min()):
            return False
    return True
