"""Opens a scatter's edits, and stores them again in its Tussock Edits modifier."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np

from ..blender import compat
from ..blender.nodes import groups
from ..core.arrays import Ints
from ..core.errors import TussockError
from ..scene.foliage_marks import is_foliage
from ..scene.instances import edit_list, edit_order, edited, removal_list
from ..scene.instances.edit_list import COLLECTION, GROUND, OBJECT, OWN_MESH, Rows
from ..scene.instances.sources import InstanceSources
from .nodes import MAX_POINTS
from .nodes.modifier import SPEC, make_room

MAX_EDITS = 2_000_000
MAX_INPUTS = 128
_SCATTERING_TYPES = ("MESH", "CURVE", "CURVES", "POINTCLOUD", "FONT", "EMPTY")


def why_unavailable(obj: Any) -> str | None:
    """Returns a sentence on why this object's instances cannot be edited, or None."""
    name, kind, modifier = f'"{obj.name}"', obj.instance_type, SPEC.modifier_of(obj)
    if obj.library or obj.override_library:
        return f"{name} is linked from another file. Edit its instances there, or append it."
    if kind == "COLLECTION":
        return f"{name} places a collection. Edit the objects in that collection, or use Make Real."
    if kind != "NONE":
        return f"{name} places its children on its {kind.lower()}. Use Convert to Scatter first."
    if scattering_particles(obj):
        return f"{name} scatters with particles. Use Convert to Scatter first."
    has_nodes = any(each.type == "NODES" for each in obj.modifiers)
    if obj.type != "MESH" and not (has_nodes and obj.type in _SCATTERING_TYPES):
        return f"{name} is neither a mesh nor a Geometry Nodes scatter."
    if modifier and edit_list.is_newer(modifier):
        return f"{name} was edited by a newer Tussock. Update Tussock."
    if modifier and not modifier.show_viewport:
        return f'The modifier "{modifier.name}" of {name} is off in the viewport. Turn it on.'
    return None


def check(objects: Iterable[Any]) -> None:
    if reason := next(filter(None, map(why_unavailable, objects)), None):
        raise TussockError(reason)


def scattering_particles(obj: Any) -> list[Any]:
    """Returns the enabled particle modifiers that place objects."""
    return [
        each
        for each in obj.modifiers
        if each.type == "PARTICLE_SYSTEM" and (each.show_viewport or each.show_render)
        if each.particle_system.settings.render_type in {"OBJECT", "COLLECTION"}
    ]


def depends_on(block: Any, scatter: Any) -> bool:
    """Returns whether an object or collection reads the scatter, so that the scatter cannot."""
    sources, seen = InstanceSources(), {block}
    waiting = list(block.all_objects) if block.id_type == "COLLECTION" else [block]
    while waiting and scatter not in waiting:
        obj = waiting.pop()
        read = set(sources.objects(obj))
        for modifier in obj.modifiers:
            if modifier.type != "NODES":
                names = (each.identifier for each in modifier.bl_rna.properties)
                read.update(filter(_is_object, (getattr(modifier, name) for name in names)))
            elif modifier.node_group and not is_foliage(modifier):
                read.update(filter(_is_object, compat.modifier_id_inputs(modifier)))
        waiting += read - seen
        seen |= read
    return bool(waiting)


def _is_object(value: Any) -> bool:
    return isinstance(value, bpy.types.Object)


class Edits:
    """A copy of a scatter's edits, to change and then `store`. Keep it for one operation only.

    `removal_list` has the codes that stay in a list of the first release, or is None for no change.
    """

    def __init__(self, scatter: Any) -> None:
        check([scatter])
        modifier = SPEC.modifier_of(scatter)
        self.scatter, self.rows = scatter, edit_list.read(scatter)
        self.removal_list: Ints | None = None
        self.mask: Any = compat.modifier_input(modifier, edit_list.AREAS) if modifier else None
        self.inputs = {
            kind: edit_list.numbered_inputs(modifier, kind) if modifier else []
            for kind in (OBJECT, COLLECTION, GROUND)
        }

    def check_room(self, count: int) -> None:
        if len(self.rows) + count > MAX_EDITS:
            raise TussockError(
                f'"{self.scatter.name}" would have over {MAX_EDITS:,} edits. Use Keep Clear to '
                "remove many plants, or another scatter to place more."
            )

    def append(self, rows: Rows) -> Ints:
        """Returns the indices of the new rows."""
        self.check_room(len(rows))
        self.rows = np.concatenate([self.rows, rows])
        return np.arange(len(self.rows) - len(rows), len(self.rows))

    def source_number(self, source: Any) -> int:
        if depends_on(source, self.scatter):
            raise TussockError(
                f'"{self.scatter.name}" cannot place "{source.name}", which has or reads that '
                "scatter. Choose another source."
            )
        kind, sign = (OBJECT, 1) if _is_object(source) else (COLLECTION, -1)
        if number := self._number(kind, source):
            return sign * number
        raise TussockError(
            f'"{self.scatter.name}" already places {MAX_INPUTS} sources. Use another scatter.'
        )

    def ground_number(self, ground: Any) -> int:
        """Returns NO_GROUND for an object that the scatter cannot follow."""
        if ground == self.scatter:
            return OWN_MESH
        number = 0 if depends_on(ground, self.scatter) else self._number(GROUND, ground)
        return number + OWN_MESH if number else edit_list.NO_GROUND

    def used_numbers(self, kind: str) -> set[int]:
        rows = self.rows
        if kind == GROUND:
            numbers = np.concatenate([rows["from"]["ground"], rows["to"]["ground"]]) - OWN_MESH
        else:
            numbers = np.concatenate([rows["source"], rows["first_source"]])
        return set(np.unique(-numbers if kind == COLLECTION else numbers).tolist())

    def _number(self, kind: str, block: Any) -> int:
        """Returns the number of the input that has the data-block, or 0 if none is free."""
        given = self.inputs[kind]
        if block not in given:
            # The rows of a deleted source must not start to show another.
            used = self.used_numbers(kind)
            free = (i for i, each in enumerate(given) if each is None and i + 1 not in used)
            if (index := next(free, len(given))) >= MAX_INPUTS:
                return 0
            given[index : index + 1] = [block]
        return given.index(block) + 1


def check_size(scatter: Any, count: int) -> None:
    if 2 * count > MAX_POINTS:
        raise TussockError(
            f'"{scatter.name}" has over {MAX_POINTS // 2:,} instances. Split the scatter.'
        )


def store(every: Iterable[Edits], verify: Callable[[], None] | None = None) -> None:
    """Stores the edits of all scatters or, if anything or `verify` raises, of none."""
    finishing: list[Callable[[], None]] = []
    with ExitStack() as undo:
        for edits in every:
            finishing += [_store_removal_list(edits, undo), _store_rows(edits, undo)]
        if verify:
            verify()
        undo.pop_all()
    for finish in finishing:
        finish()


def _store_rows(edits: Edits, undo: ExitStack) -> Callable[[], None]:
    """Returns a function that deletes what is no longer needed."""
    scatter, rows = edits.scatter, edits.rows
    has_effect = rows["is_placed"] | rows["is_removed"] | rows["is_moved"]
    edits.rows = rows = rows[has_effect | (rows["source"] != 0) | (rows["ungroups"] != 0)]
    modifier, is_needed = SPEC.modifier_of(scatter), bool(len(rows) or edits.mask)
    if modifier is None and not is_needed:
        return lambda: None
    foliage = edit_order.foliage_after(scatter)
    if modifier is None:
        modifier = _new_modifier(scatter)
        undo.callback(_delete, modifier)
    edit_order.arrange(scatter, foliage)
    if modifier.node_group.library:
        modifier.node_group = SPEC.shared()
    if SPEC.is_older(modifier.node_group):
        SPEC.build_in(modifier.node_group)

    new = edit_list.new_storage_object(f"{scatter.name} Edits", rows) if len(rows) else None
    undo.callback(edited.drop_if_unused, new)
    old = edit_list.storage_object_of(modifier)
    wanted = {edit_list.LIST: new, edit_list.AREAS: edits.mask}
    for kind, given in edits.inputs.items():
        make_room(modifier.node_group, kind, len(given))
        used = edits.used_numbers(kind)
        wanted |= {f"{kind} {n}": each if n in used else None for n, each in enumerate(given, 1)}
    for name, value in wanted.items():
        _set_input(modifier, name, value, undo)

    def finish() -> None:
        edited.drop_if_unused(old)
        # Even the same name would have the scatter evaluated again.
        if new and {new.name, new.data.name} != {name := f"{scatter.name} Edits"}:
            new.name = new.data.name = name
        if not is_needed:
            _delete(modifier)

    return finish


def _store_removal_list(edits: Edits, undo: ExitStack) -> Callable[[], None]:
    modifier, codes = removal_list.GROUP.modifier_of(edits.scatter), edits.removal_list
    if modifier is None or codes is None:
        return lambda: None
    old, name = removal_list.storage_object_of(modifier), f"{edits.scatter.name} Removed"
    new = removal_list.new_storage_object(name, codes) if len(codes) else None
    undo.callback(edited.drop_if_unused, new)
    _set_input(modifier, removal_list.LIST_INPUT, new, undo)

    def finish() -> None:
        edited.drop_if_unused(old)
        if new:
            new.name = new.data.name = name
        else:
            _delete(modifier)

    return finish


def _set_input(modifier: Any, name: str, value: Any, undo: ExitStack) -> None:
    if (before := compat.modifier_input(modifier, name)) != value:
        undo.callback(compat.set_modifier_input, modifier, name, before)
        compat.set_modifier_input(modifier, name, value)


def _new_modifier(scatter: Any) -> Any:
    active, group = scatter.modifiers.active, SPEC.shared()
    modifier = scatter.modifiers.new(SPEC.name, "NODES")
    if modifier is None:
        raise TussockError(f'"{scatter.name}" cannot have a modifier. Choose a mesh.')
    modifier.node_group = group
    modifier.show_group_selector = modifier.show_expanded = False
    # So the node editor goes on showing the artist's own nodes.
    scatter.modifiers.active = active
    return modifier


def _delete(modifier: Any) -> None:
    scatter, group = modifier.id_data, modifier.node_group
    was_edits = SPEC.made(group)
    compat.remove_modifier(modifier)
    groups.drop_if_unused(group)
    for foliage in filter(is_foliage, scatter.modifiers[:] if was_edits else ()):
        foliage.use_pin_to_last = False
