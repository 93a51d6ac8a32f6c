"""Keeps or discards the edits that have lost their plants."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..blender import lookup
from ..core.arrays import Bools, Floats, grouped
from ..scene import lost_edits, renumbering
from ..scene.index import registry
from ..scene.instances import edit_list
from ..scene.instances.contents import ID, NO_ID
from ..scene.instances.edit_list import EVERYWHERE, IN_RENDERS
from ..scene.instances.ids import codes_of, with_codes
from . import changes, species, stack
from .ground import Ground
from .stack import Edits


@dataclass(frozen=True, kw_only=True)
class LostEdits:
    """The edits of `scatter` whose plants are gone, as they were when asked for.

    `matrices` (n, 4, 4) say where each plant would stand in the world, and `is_removal` (n,) which
    of them had been removed.
    """

    scatter: bpy.types.Object
    matrices: Floats
    is_removal: Bools

    def __len__(self) -> int:
        """Returns the number of lost edits."""
        return len(self.matrices)

    def keep_as_placed(self) -> int:
        """Turns the lost moves and swaps into placed plants, and returns how many.

        The removals stay lost. So does a plant whose species is no longer in the scatter.
        """
        return keep_as_placed([lookup.checked_object(self.scatter, "scatter")])

    def discard(self) -> int:
        """Forgets the lost edits, and returns how many."""
        return discard([lookup.checked_object(self.scatter, "scatter")])


def find(scatter: Any) -> LostEdits:
    is_lost, _, matrices = _sorted_out(scatter)
    is_removal = edit_list.read(scatter, "is_removed")["is_removed"][is_lost]
    return LostEdits(scatter=scatter, matrices=matrices[is_lost], is_removal=is_removal)


def discard(scatters: Iterable[Any]) -> int:
    every, count = [], 0
    for edits, is_lost, _ in map(_opened, scatters):
        edits.rows, count = edits.rows[~is_lost], count + int(is_lost.sum())
        every.append(edits)
    stack.store(every)
    return count


def keep_as_placed(scatters: Iterable[Any]) -> int:
    opened = list(map(_opened, scatters))
    with species.made_sources() as made:
        count = sum(_keep(*each, made) for each in opened)
        stack.store(edits for edits, _, _ in opened)
    return count


def _keep(edits: Edits, is_lost: Bools, matrices: Floats, made: list[Any]) -> int:
    rows, scatter = edits.rows, edits.scatter
    is_floating = is_lost & lost_edits.report(scatter).is_floating
    floating = np.flatnonzero(is_floating)
    changes.place(edits, floating, matrices[floating], matrices[floating], Ground())
    wanted = np.flatnonzero(is_lost & ~is_floating & ~rows["is_removed"] & (rows["ungroups"] == 0))
    if not len(wanted):
        return len(floating)
    known = edit_list.sources(edit_list.GROUP.modifier_of(scatter))
    sources, choices = list(known.values()), np.full(len(rows), -1)
    for choice, number in enumerate(known):
        choices[wanted[rows["source"][wanted] == number]] = choice
    own = wanted[rows["source"][wanted] == 0]
    examples = _examples(scatter) if len(own) else {}
    for key, indices in grouped(rows["species"][own]):
        # A species that was renamed still has its bulk.
        bulk = rows["bulk"][own[indices[0]]]
        alike = [each for each in examples.values() if np.isclose(each[1], bulk, rtol=1e-3)]
        if example := examples.get(key) or (alike[0] if len(alike) == 1 else None):
            source, offset = species.template_of(scatter, example[0], made)
            choices[own[indices]] = len(sources)
            matrices[own[indices]] = matrices[own[indices]] @ offset
            sources.append(source)
    kept = np.flatnonzero(choices >= 0)
    changes.append(
        edits, changes.Addition(scatter, sources, choices[kept], matrices[kept]), Ground()
    )
    edits.rows["order"][len(rows) :] = rows["order"][kept]
    edits.rows = np.delete(edits.rows, kept)
    return len(kept) + len(floating)


def _examples(scatter: Any) -> dict[int, tuple[int, float]]:
    """Returns the code and bulk of one plant of each species, by the species' key."""
    record = registry.current().records.get(scatter.session_uid)
    if record is None:
        return {}
    rows = np.flatnonzero(record.keys[:, ID] != NO_ID)
    found = species.of_rows(scatter, rows)
    indices, firsts = np.unique(found.indices, return_index=True)
    bulks, examples = species.bulks_in(record)[record.prototype_indices], {}
    for index, first in zip(indices, firsts, strict=True):
        code = codes_of(record.keys[rows[first : first + 1]])
        bulk = bulks[with_codes(record.keys, code)].sum()
        examples[species.key(found.names[index])] = code.item(), bulk
    return examples


def _opened(scatter: Any) -> tuple[Edits, Bools, Floats]:
    edits = Edits(scatter)
    is_lost, is_in_renders, matrices = _sorted_out(scatter)
    edits.rows["detail"][is_in_renders & (edits.rows["detail"] == EVERYWHERE)] = IN_RENDERS
    return edits, is_lost, matrices


def _sorted_out(scatter: Any) -> tuple[Bools, Bools, Floats]:
    """Returns which rows are lost, which have a plant only in renders, and their world matrices."""
    in_render = in_viewport = lost_edits.report(scatter)
    is_thinned = renumbering.with_less_detail(bpy.context.scene, [scatter])
    if in_viewport.is_unmatched.any() and is_thinned:
        in_render = lost_edits.report(scatter, "render")
    is_lost = (in_viewport.is_unmatched & in_render.is_unmatched) | in_viewport.is_floating
    matrices = np.array(scatter.matrix_world) @ in_viewport.matrices
    return is_lost, in_viewport.is_unmatched & ~is_lost, matrices
