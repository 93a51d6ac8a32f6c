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
    found = _reports([scatter], detail)[scatter]
    _forget_the_copies()
    return found


def _forget_the_copies() -> None:
    """Until this, the view layer lists None for each object that has gone."""
    context: Any = bpy.context
    context.view_layer.update()


def _reports(scatters: list[Any], detail: str) -> dict[Any, EditReport]:
    """Evaluates all the copies at once, as each change of objects costs a pass over the level."""
    lists = {obj: edit_list.read(obj, "detail", "source", "is_removed") for obj in scatters}
    with TemporaryEdits() as changes:
        readers = {obj: _reader(changes, obj, detail) for obj in scatters if len(lists[obj])}
        return {obj: _read(obj, rows, readers.get(obj), detail) for obj, rows in lists.items()}


def _reader(changes: TemporaryEdits, scatter: Any, detail: str) -> Any:
    scene, copy = bpy.context.scene, changes.link(changes.own(scatter.copy()))
    modifier = GROUP.modifier_of(copy)
    compat.keep_first_modifiers(copy, copy.modifiers.find(modifier.name) + 1)
    modifier.show_viewport = modifier.show_render = True
    compat.set_modifier_input(modifier, edit_list.REPORT, True)
    if detail == "render":
        copy.hide_render = False
        render_detail.apply(
            changes, scene, renumbering.with_less_detail(scene, [copy]).get(copy, ())
        )
    return as_points.reader_of(changes, copy)


def _read(scatter: Any, rows: edit_list.Rows, reader: Any, detail: str) -> EditReport:
    is_unmatched, is_floating = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    if reader is None:
        return EditReport(is_unmatched, is_floating, is_floating, np.empty((0, 4, 4)))
    found = reader.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.attributes
    matrices = edit_list.read(scatter, "base")["base"]
    # Nodes that the artist has changed may report nothing.
    if edit_list.FINAL in found and len(found[edit_list.FINAL].data) == len(rows):
        is_unmatched = mesh_arrays.values(found[edit_list.IS_LOST])[:, 0]
        if edit_list.IS_FLOATING in found:
            is_floating = mesh_arrays.values(found[edit_list.IS_FLOATING])[:, 0]
        matrices = mesh_arrays.values(found[edit_list.FINAL]).reshape(-1, 4, 4).swapaxes(1, 2)
    has_source = np.isin(rows["source"], [0, *edit_list.sources(GROUP.modifier_of(scatter))])
    other = edit_list.IN_VIEWPORT if detail == "render" else edit_list.IN_RENDERS
    is_unmatched |= ~(has_source | rows["is_removed"])
    is_floating &= ~(is_unmatched | rows["is_removed"])
    return EditReport(is_unmatched, is_floating, rows["detail"] != other, matrices)


def warnings(scene: Any, objects: Collection[Any], detail: str) -> dict[Any, str]:
    """Returns a sentence for each scatter whose edits do not all take effect at this detail."""
    found = of_edits(objects, detail)
    _forget_the_copies()
    return in_order(found | of_removal_lists(scene, objects, detail))


def in_order(sentences: dict[Any, str]) -> dict[Any, str]:
    return dict(sorted(sentences.items(), key=lambda item: item[0].name))


def of_edits(objects: Collection[Any], detail: str) -> dict[Any, str]:
    """The caller must update the view layer before it lists its objects."""
    found, edited = {}, []
    for obj in (each for each in objects if each.modifiers):
        modifier = GROUP.modifier_of(obj)
        if not (modifier and modifier.show_render) or edit_list.is_newer(modifier):
            continue
        if later := edit_order.later_scattering(obj):
            found[obj] = f'"{obj.name}" {misses_later(later)}'
        else:
            edited.append(obj)
    for obj, each in _reports(edited, detail).items():
        if count := int(each.is_lost.sum()):
            edits = "1 lost edit" if count == 1 else f"{count:,} lost edits"
            found[obj] = (
                f'"{obj.name}" has {edits}, whose plants, sources or ground are gone. The panel '
                "lists them, unless only a render has other plants: then give the ground the same "
                "subdivision in the viewport and in renders."
            )
    return found


def of_removal_lists(scene: Any, objects: Collection[Any], detail: str) -> dict[Any, str]:
    """The viewport must still have its own detail, which this compares with a render's."""
    if detail != "render":
        return {}
    return {
        obj: f'"{obj.name}" numbers its instances differently in renders and exports, so the '
        "removed ones come back there. Clear them again with Keep Clear."
        for obj in _renumbered_removals(scene, objects)
    }


def misses_later(later: list[Any]) -> str:
    """Returns the rest of a sentence that starts with a scatter's name."""
    return (
        f'has "{later[0].name}" after its edits, so the areas do not clear its plants. '
        "Move that modifier up."
    )


def _renumbered_removals(scene: Any, objects: Collection[Any]) -> set[Any]:
    """Returns the scatters whose removal list, which holds only ids, misses in a render."""
    modifiers = {obj: removal_list.GROUP.modifier_of(obj) for obj in objects if obj.modifiers}
    cleared = [obj for obj, modifier in modifiers.items() if modifier and modifier.show_render]
    return renumbering.in_renders(scene, cleared)
