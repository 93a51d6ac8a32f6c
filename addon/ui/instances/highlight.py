"""The set of highlighted instances.

A million identities are too many for each undo step to copy. So the sets are kept here, and the
scene holds only the number of the current one. That number is left out of saved files.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender import lookup
from ...blender.handlers import Handlers
from ...core.arrays import Ints
from ...editing.targets import InstanceRows
from ...scene.index import registry
from ...scene.instances.ids import followed
from ..select_modes import combined

_KEY = "_tussock_highlight"
# Blender keeps at most this many undo steps.
_MAX_SETS = 256
_MAX_BYTES = 256 * 2**20


class _Chosen(NamedTuple):
    """Some places in a record's keys, as those were when last looked at."""

    keys: Ints
    places: Ints


class _Step(NamedTuple):
    """One change to a set. A marquee's `again` gives what it would take now. A click has none."""

    mode: str
    again: Callable[[], InstanceRows] | None


_sets: dict[int, dict[int, _Chosen]] = {}
_counts: dict[int, int] = {}
# What made each set, since it was last started afresh.
_steps: dict[int, tuple[_Step, ...]] = {}
_while_saving: dict[int, int] = {}


def token(scene: Any) -> int:
    """It changes whenever the set does, and is 0 for none."""
    number = scene.get(_KEY)
    return number if isinstance(number, int) and number in _sets else 0


def count(scene: Any) -> int:
    """Of whole instances, as last seen. This reads nothing, so drawing code may call it."""
    return _counts.get(token(scene), 0)


def instancers(scene: Any) -> list[int]:
    return list(_sets.get(token(scene), ()))


def exists(scene: Any) -> bool:
    """Even if its instances are hidden or gone for now, as long as a scatter of theirs is left."""
    return bool(lookup.objects.many(instancers(scene)))


def active_scatter(context: Any) -> Any:
    """The active object, if some of its instances are highlighted. A click leaves it unselected."""
    active = context.active_object
    return active if active and active.session_uid in instancers(context.scene) else None


def get(context: Any) -> InstanceRows:
    """Those that the scene still has."""
    number = token(context.scene)
    if not number:
        return {}
    records, chosen, found = registry.current().records, _sets[number], {}
    for uid in chosen.keys() & records.keys():
        keys = records[uid].keys
        places = followed(*chosen[uid], keys)
        # Those that are gone stay in the set, as an undo may bring them back.
        if len(places) == len(chosen[uid].places):
            chosen[uid] = _Chosen(keys, places)
        if len(places):
            found[uid] = places
    _counts[number] = whole_count(found)
    return found


def put(context: Any, places: InstanceRows) -> bool:
    """Returns whether that changed anything."""
    old, scene = get(context), context.scene
    places = {uid: each for uid, each in places.items() if len(each)}
    if not places:
        scene.pop(_KEY, None)
    elif old.keys() == places.keys() and all(np.array_equal(old[u], places[u]) for u in old):
        return False
    else:
        records, number = registry.current().records, secrets.randbelow(2**31 - 1) + 1
        _sets[number] = {u: _Chosen(records[u].keys, p.astype(np.int32)) for u, p in places.items()}
        _counts[number], scene[_KEY] = whole_count(places), number
        _trim()
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
    return bool(old or places)


def change(
    context: Any, mode: str, taken: InstanceRows, again: Callable[[], InstanceRows] | None = None
) -> bool:
    earlier = () if mode == "SET" else _steps.get(token(context.scene), ())
    has_changed = put(context, _combined(mode, get(context), taken))
    if number := token(context.scene):
        _steps[number] = (*earlier, _Step(mode, again))
    return has_changed


def marquees_again(scene: Any) -> Callable[[], InstanceRows] | None:
    """A function that repeats the marquees behind the set, for a scene with more instances."""
    steps = _steps.get(token(scene), ())

    def again() -> InstanceRows:
        places: InstanceRows = {}
        for step in steps:
            places = _combined(step.mode, places, step.again() if step.again else {})
        return places

    return again if any(step.again for step in steps) else None


def _combined(mode: str, old: InstanceRows, taken: InstanceRows) -> InstanceRows:
    records = registry.current().records
    new: InstanceRows = {}
    for uid in old.keys() | taken.keys():
        flags = np.zeros((2, len(records[uid].keys)), bool)
        flags[0, old.get(uid, [])] = flags[1, taken.get(uid, [])] = True
        new[uid] = np.flatnonzero(combined(mode, *flags))
    return new


def whole_count(places: InstanceRows) -> int:
    """The pieces of one instance follow one another, and count once."""
    records, total = registry.current().records, 0
    for uid, each in places.items():
        outermost = records[uid].keys[:, :2].take(each, 0)
        total += len(each) - int((outermost[1:] == outermost[:-1]).all(axis=1).sum())
    return total


def register() -> None:
    _HANDLERS.add()


def unregister() -> None:
    _HANDLERS.remove()
    for scene in getattr(bpy.data, "scenes", ()):
        scene.pop(_KEY, None)
    _forget()


def _trim() -> None:
    def size() -> int:
        arrays = {id(a): a.nbytes for each in _sets.values() for c in each.values() for a in c}
        return sum(arrays.values())

    while len(_sets) > _MAX_SETS or (len(_sets) > 2 and size() > _MAX_BYTES):
        oldest = next(iter(_sets))
        del _sets[oldest], _counts[oldest]
        _steps.pop(oldest, None)


def _forget(*_: Any) -> None:
    _sets.clear()
    _counts.clear()
    _steps.clear()


def _take_out(*_: Any) -> None:
    scene: Any
    for scene in bpy.data.scenes:
        if _KEY in scene:
            _while_saving[scene.session_uid] = scene.pop(_KEY)


def _put_back(*_: Any) -> None:
    for scene in bpy.data.scenes:
        if scene.session_uid in _while_saving:
            scene[_KEY] = _while_saving.pop(scene.session_uid)


_HANDLERS = Handlers(
    load_pre=_forget, save_pre=_take_out, save_post=_put_back, save_post_fail=_put_back
)
