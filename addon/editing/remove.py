"""Takes instances out of a Geometry Nodes scatter, and puts them back, by one last modifier."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..blender import compat, lookup
from ..blender.nodes import groups
from ..core.arrays import Ints, distinct_values
from ..core.errors import TussockError
from ..scene.index import registry
from ..scene.instances import removal_list
from ..scene.instances.ids import codes_of
from ..scene.instances.removal_list import LIST_INPUT
from . import thinning
from .nodes.removal import MAX_POINTS, SPEC
from .targets import InstanceRows
from .thinning import RenderOnly

# An id that repeats more often than this comes from restarted counts, not from shared points.
_MAX_REPEATS = 16


class Removal(NamedTuple):
    """The result of removing instances.

    `removed` counts top-level instances. `unstable` names the scatters whose ids may pass to other
    instances when the scatter changes.
    """

    removed: int
    unstable: list[str]


def why_unavailable(instancer: Any) -> str | None:
    """Returns a sentence on why this object's instances cannot be removed, or None."""
    name, kind = f'"{instancer.name}"', instancer.instance_type
    if instancer.library or instancer.override_library:
        return f"{name} is linked from another file. Remove its instances there."
    if kind == "COLLECTION":
        return f"{name} places a collection. Delete it, or edit the collection."
    if kind != "NONE":
        return f"{name} places its children on its {kind.lower()}. Delete those in Edit Mode."
    systems = instancer.particle_systems
    if any(each.settings.render_type in {"OBJECT", "COLLECTION"} for each in systems):
        return f"{name} scatters with particles. Only Geometry Nodes instances can be removed."
    if not any(modifier.type == "NODES" for modifier in instancer.modifiers):
        return f"{name} is no Geometry Nodes scatter. Only those can have instances removed."
    return None


def removable(rows: InstanceRows) -> list[Any]:
    """Returns the rows' scatters. Raises if any of them cannot have instances removed."""
    instancers = list(lookup.objects.many(rows).values())
    if reason := next(filter(None, map(why_unavailable, instancers)), None):
        raise TussockError(reason)
    return instancers


def remove(rows: InstanceRows, render_only: RenderOnly | None = None) -> Removal:
    """Removes the top-level instances that the rows belong to, from all scatters or from none."""
    instancers = {obj.session_uid: obj for obj in removable(rows)}
    extra, renumbered = render_only or thinning.compare(list(instancers.values()), None)
    records = registry.current().records
    count, unstable, expected = 0, [], {}
    with _all_or_nothing() as store:
        for uid, instancer in instancers.items():
            shown, chosen = codes_of(records[uid].keys), codes_of(records[uid].keys[rows[uid]])
            listed = distinct_values(
                np.concatenate([removed(instancer), extra.get(uid, shown[:0])])
            )
            if 2 * (len(shown) + len(listed)) > MAX_POINTS:
                raise TussockError(
                    f'"{instancer.name}" has over {MAX_POINTS // 2:,} instances. Split the scatter.'
                )
            count += len(np.setdiff1d(chosen, listed, True))
            listed = distinct_values(np.concatenate([listed, chosen]))
            is_stable = _look_stable(listed, distinct_values(np.concatenate([shown, listed])))
            is_stable &= instancer not in renumbered
            if not is_stable:
                unstable.append(instancer.name)
            expected[uid] = np.setdiff1d(shown, listed, True)
            store(instancer, listed, is_stable).show_viewport = True
        records = registry.current().records
        for uid, instancer in instancers.items():
            if not np.array_equal(codes_of(records[uid].keys), expected[uid]):
                raise TussockError(
                    f'The instances of "{instancer.name}" cannot be told apart by their ids, so '
                    "none was removed. Give each its own with a Set ID node."
                )
    return Removal(count, unstable)


def restore(chosen: dict[Any, Ints]) -> int:
    """Puts back the codes that are given for each scatter. Returns how many had been removed."""
    count = 0
    with _all_or_nothing() as store:
        for instancer, codes in chosen.items():
            listed = removed(instancer)
            kept = np.setdiff1d(listed, codes)
            modifier = SPEC.modifier_of(instancer)
            if modifier is None or (len(kept) and len(kept) == len(listed)):
                continue
            if instancer.library or instancer.override_library:
                raise TussockError(
                    f'"{instancer.name}" is linked. Restore its instances in its file.'
                )
            count += len(listed) - len(kept)
            store(instancer, kept, removal_list.summary(modifier)[1])
    return count


def removed(instancer: Any) -> Ints:
    modifier = SPEC.modifier_of(instancer)
    return removal_list.read(modifier) if modifier else removal_list.EMPTY


def _look_stable(listed: Ints, everyone: Ints) -> bool:
    """Guesses whether the listed ids will stay with their instances when the scatter changes.

    Distribute Points hashes its ids over all 32 bits, so small ids come from counting. Species on
    the same points share every id equally, and come and go together. If only some ids are shared,
    they come from separate layers, and a change to one layer shifts the other's occurrences.
    """
    ids = everyone >> 32
    firsts = np.flatnonzero(np.append(True, ids[1:] != ids[:-1]))
    ids, repeats = ids.take(firsts), np.diff(firsts, append=len(ids))
    limit, is_listed = 16 * len(everyone) + 1024, np.isin(ids, listed >> 32)
    for is_suspect, by_chance in (
        ((ids >= 0) & (ids < limit), len(ids) * limit / 2**32),
        (repeats > min(repeats.min(), _MAX_REPEATS), len(ids) ** 2 / 2**33),
    ):
        is_rare = is_suspect.sum() <= by_chance + 6 * by_chance**0.5
        if (is_suspect & is_listed).any() and not (is_rare and repeats.max() <= 2 * repeats.min()):
            return False
    return True


@contextmanager
def _all_or_nothing() -> Iterator[Callable[[Any, Ints, bool], Any]]:
    """Yields a function that gives a scatter a new list. Old lists are deleted only on success."""
    replaced: list[Any] = []
    emptied: list[Any] = []
    edited: list[Any] = []

    def store(instancer: Any, codes: Ints, is_stable: bool) -> Any:
        modifier = SPEC.modifier_of(instancer)
        if not len(codes):
            emptied.append(modifier)
            return modifier
        if modifier is None:
            modifier = _new_modifier(instancer)
            undo.callback(_delete, modifier)
        old = removal_list.storage_object_of(modifier)
        new = removal_list.new_storage_object(f"{instancer.name} Removed", codes, is_stable)
        replaced.append((old, new, instancer.name))
        undo.callback(removal_list.drop_if_unused, new)
        undo.callback(setattr, modifier, "show_viewport", modifier.show_viewport)
        undo.callback(compat.set_modifier_input, modifier, LIST_INPUT, old)
        compat.set_modifier_input(modifier, LIST_INPUT, new)
        _move_last(modifier)
        edited.append(modifier)
        return modifier

    with ExitStack() as undo:
        yield store
        undo.pop_all()
    for old in {old for old, _, _ in replaced}:
        removal_list.drop_if_unused(old)
    for _, new, name in replaced:
        new.name = new.data.name = f"{name} Removed"
    for modifier in emptied:
        _delete(modifier)
    for modifier in edited:
        # A linked group cannot be rebuilt, and goes on working as it is.
        if SPEC.is_older(modifier.node_group) and not modifier.node_group.library:
            SPEC.build_in(modifier.node_group)


def _new_modifier(instancer: Any) -> Any:
    active = instancer.modifiers.active
    modifier = instancer.modifiers.new(SPEC.name, "NODES")
    modifier.node_group = SPEC.shared()
    modifier.show_group_selector = modifier.show_expanded = False
    # So the node editor goes on showing the artist's own nodes.
    instancer.modifiers.active = active
    return modifier


def _move_last(modifier: Any) -> None:
    stack = modifier.id_data.modifiers
    modifier.use_pin_to_last = True
    if stack[-1] != modifier:
        stack.move(stack.find(modifier.name), len(stack) - 1)


def _delete(modifier: Any) -> None:
    group, storage = modifier.node_group, removal_list.storage_object_of(modifier)
    # Removing a modifier does not always release what its inputs hold.
    compat.set_modifier_input(modifier, LIST_INPUT, None)
    modifier.id_data.modifiers.remove(modifier)
    removal_list.drop_if_unused(storage)
    groups.drop_if_unused(group)
