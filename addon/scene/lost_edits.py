"""Finds the edits whose plants are no longer in their scatter."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender import compat, mesh_arrays
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Bools, Floats
from . import render_detail, renumbering
from .instances import as_points, edit_list, edit_order, removal_list
from .instances.edit_list import GROUP


class EditReport(NamedTuple):
    """For each row of a list: whether it has no plant, and its plant's local (4, 4) matrix.

    `is_expected` is False for a row that was made for the other level of detail. `is_floating`
    says that a moved or placed plant is there, but the ground under it is gone.
    """

    is_unmatched: Bools
    is_floating: Bools
    is_expected: Bools
    matrices: Floats

    @property
    def is_lost(self) -> Bools:
        return (self.is_unmatched | self.is_floating) & self.is_expected


def report(scatter: Any, detail: str = "viewport") -> EditReport:
    """Has a copy of the scatter match its edits, at "viewport" or "render" detail."""
    context: Any = bpy.context
    rows = edit_list.read(scatter, "detail", "source", "is_removed")
    if not len(rows):
        return EditReport(
            np.zeros(0, bool), np.zeros(0, bool), np.zeros(0, bool), np.empty((0, 4, 4))
        )
    with TemporaryEdits() as changes:
        copy = changes.link(changes.own(scatter.copy()))
        modifier = GROUP.modifier_of(copy)
        for later in copy.modifiers[copy.modifiers.find(modifier.name) + 1 :]:
            copy.modifiers.remove(later)
        modifier.show_viewport = modifier.show_render = True
        compat.set_modifier_input(modifier, edit_list.REPORT, True)
        if detail == "render":
            copy.hide_render = False
            causes = renumbering.with_less_detail(context.scene, [copy])
            render_detail.apply(changes, context.scene, causes.get(copy, ()))
        reader = as_points.reader_of(changes, copy)
        found = reader.evaluated_get(context.evaluated_depsgraph_get()).data.attributes
        is_unmatched, matrices = np.ones(len(rows), bool), edit_list.read(scatter, "base")["base"]
        is_floating = np.zeros(len(rows), bool)
        # Nodes that the artist has changed may report nothing.
        if edit_list.FINAL in found and len(found[edit_list.FINAL].data) == len(rows):
            is_unmatched = mesh_arrays.values(found[edit_list.IS_LOST])[:, 0]
            if edit_list.IS_FLOATING in found:
                is_floating = mesh_arrays.values(found[edit_list.IS_FLOATING])[:, 0]
            matrices = mesh_arrays.values(found[edit_list.FINAL]).reshape(-1, 4, 4).swapaxes(1, 2)
    # Until then, the view layer lists None for each object that has gone.
    context.view_layer.update()
    has_source = np.isin(rows["source"], [0, *edit_list.sources(GROUP.modifier_of(scatter))])
    other = edit_list.IN_VIEWPORT if detail == "render" else edit_list.IN_RENDERS
    is_unmatched |= ~(has_source | rows["is_removed"])
    is_floating &= ~(is_unmatched | rows["is_removed"])
    return EditReport(is_unmatched, is_floating, rows["detail"] != other, matrices)


def warnings(scene: Any, objects: Collection[Any], detail: str) -> dict[Any, str]:
    """Returns a sentence for each scatter whose edits do not all take effect at this detail."""
    found = {}
    for obj in objects:
        modifier = GROUP.modifier_of(obj)
        if not (modifier and modifier.show_render) or edit_list.is_newer(modifier):
            continue
        if later := edit_order.later_scattering(obj):
            found[obj] = f'"{obj.name}" {misses_later(later)}'
        elif count := int(report(obj, detail).is_lost.sum()):
            edits = "1 lost edit" if count == 1 else f"{count:,} lost edits"
            found[obj] = (
                f'"{obj.name}" has {edits}, whose plants, sources or ground are gone. The panel '
                "lists them, unless only a render has other plants: then give the ground the same "
                "subdivision in the viewport and in renders."
            )
    renumbered = _renumbered_removals(scene, objects) if detail == "render" else set()
    for obj in renumbered:
        found[obj] = (
            f'"{obj.name}" numbers its instances differently in renders and exports, so the '
            "removed ones come back there. Clear them again with Keep Clear."
        )
    return dict(sorted(found.items(), key=lambda item: item[0].name))


def misses_later(later: list[Any]) -> str:
    """Returns the rest of a sentence that starts with a scatter's name."""
    return (
        f'has "{later[0].name}" after its edits, so the areas do not clear its plants. '
        "Move that modifier up."
    )


def _renumbered_removals(scene: Any, objects: Collection[Any]) -> set[Any]:
    """Returns the scatters whose removal list, which holds only ids, misses in a render."""
    modifiers = {obj: removal_list.GROUP.modifier_of(obj) for obj in objects}
    cleared = [obj for obj, modifier in modifiers.items() if modifier and modifier.show_render]
    return renumbering.in_renders(scene, cleared)
