"""The set of highlighted instances.

A million identities are too many for each undo step to copy. So the sets are kept here, and the
scene holds only a token: the number of the current set. The token is left out of saved files.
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
from ...core.errors import TussockError
from ...editing.targets import InstanceRows
from ...scene.index import registry
from ...scene.instances.ids import decoded, followed
from ..select_modes import combined

_KEY = "_tussock_highlight"
# Blender keeps at most this many undo steps.
_MAX_SETS = 256
_MAX_BYTES = 256 * 2**20


class _Chosen(NamedTuple):
    """Indices into a record's keys, with the keys as they were last seen."""

    keys: Ints
    indices: Ints


class _Step(NamedTuple):
    """One change to a set. `again` repeats a marquee, and is None for a click."""

    mode: str
    again: Callable[[], InstanceRows] | None


_sets: dict[int, dict[int, _Chosen]] = {}
_counts: dict[int, int] = {}
# The steps that built each set, starting from the last one in SET mode.
_steps: dict[int, tuple[_Step, ...]] = {}
_while_saving: dict[int, int] = {}


def token(scene: Any) -> int:
    """Returns a number that changes whenever the set does, or 0 if nothing is highlighted."""
    number = scene.get(_KEY)
    return number if isinstance(number, int) and number in _sets else 0


def count(scene: Any) -> int:
    """Returns the last known number of top-level instances. Drawing code may call this."""
    return _counts.get(token(scene), 0)


def instancers(scene: Any) -> list[int]:
    """Returns the uids of the objects that have highlighted instances."""
    return list(_sets.get(token(scene), ()))


def exists(scene: Any) -> bool:
    """Returns whether a highlighted scatter exists, even if its instances are hidden or gone."""
    return bool(lookup.objects.many(instancers(scene)))


def active_scatter(context: Any) -> Any:
    """Returns the active object if some of its instances are highlighted, or else None.

    A click on an instance makes the scatter active but leaves it unselected.
    """
    active = context.active_object
    return active if active and active.session_uid in instancers(context.scene) else None


def get(context: Any) -> InstanceRows:
    """Returns the highlighted instances that are still in the scene."""
    number = token(context.scene)
    if not number:
        return {}
    records, chosen, found = registry.current().records, _sets[number], {}
    for uid in chosen.keys() & records.keys():
        keys = records[uid].keys
        indices = followed(*chosen[uid], keys)
        # Missing instances stay in the set, as an undo may bring them back.
        if len(indices) == len(chosen[uid].indices):
            chosen[uid] = _Chosen(keys, indices)
        if len(indices):
            found[uid] = indices
    _counts[number] = top_level_count(found)
    return found


def shown(context: Any) -> InstanceRows:
    """Returns the highlighted instances that this viewport shows. Raises an error if none."""
    rows = get(context)
    rows = {u: rows[u] for u, obj in lookup.objects.many(rows).items() if obj.visible_get()}
    if not rows:
        raise TussockError(
            "The highlighted instances are hidden or gone. Highlight some again, or clear the "
            "highlight with Alt+A."
        )
    return rows


def put(context: Any, indices: InstanceRows) -> bool:
    """Replaces the highlight, and returns whether anything changed."""
    old, scene = get(context), context.scene
    indices = {uid: each for uid, each in indices.items() if len(each)}
    if not indices:
        scene.pop(_KEY, None)
    elif old.keys() == indices.keys() and all(np.array_equal(old[u], indices[u]) for u in old):
        return False
    else:
        records = registry.current().records
        chosen = {uid: _Chosen(records[uid].keys, i.astype(np.int32)) for uid, i in indices.items()}
        _keep(scene, chosen, top_level_count(indices))
    _redraw(context)
    return bool(old or indices)


def put_codes(context: Any, codes: dict[int, Ints]) -> None:
    """Replaces the highlight with top-level instances by scatter, without reading the scene."""
    keys = {uid: np.column_stack(decoded(each)) for uid, each in codes.items() if len(each)}
    context.scene.pop(_KEY, None)
    if keys:
        chosen = {uid: _Chosen(each, np.arange(len(each))) for uid, each in keys.items()}
        _keep(context.scene, chosen, sum(map(len, keys.values())))
    _redraw(context)


def _keep(scene: Any, chosen: dict[int, _Chosen], count: int) -> None:
    number = scene[_KEY] = secrets.randbelow(2**31 - 1) + 1
    _sets[number], _counts[number] = chosen, count
    _trim()


def _redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def change(
    context: Any, mode: str, taken: InstanceRows, again: Callable[[], InstanceRows] | None = None
) -> bool:
    """Combines `taken` with the highlight by a select mode. Returns whether anything changed."""
    earlier = () if mode == "SET" else _steps.get(token(context.scene), ())
    has_changed = put(context, _combined(mode, get(context), taken))
    if number := token(context.scene):
        _steps[number] = (*earlier, _Step(mode, again))
    return has_changed


def marquees_again(scene: Any) -> Callable[[], InstanceRows] | None:
    """Returns a function that repeats the marquees behind the highlight, or None if there are none.

    The function is for a scene with more instances, such as the scene at render density.
    """
    steps = _steps.get(token(scene), ())

    def again() -> InstanceRows:
        indices: InstanceRows = {}
        for step in steps:
            indices = _combined(step.mode, indices, step.again() if step.again else {})
        return indices

    return again if any(step.again for step in steps) else None


def _combined(mode: str, old: InstanceRows, taken: InstanceRows) -> InstanceRows:
    records = registry.current().records
    new: InstanceRows = {}
    for uid in old.keys() | taken.keys():
        flags = np.zeros((2, len(records[uid].keys)), bool)
        flags[0, old.get(uid, [])] = flags[1, taken.get(uid, [])] = True
        new[uid] = np.flatnonzero(combined(mode, *flags))
    return new


def top_level_count(indices: InstanceRows) -> int:
    """Counts top-level instances, relying on an instance's sub-instances being adjacent."""
    records, total = registry.current().records, 0
    for uid, each in indices.items():
        top_level = records[uid].keys[:, :2].take(each, 0)
        total += len(each) - int((top_level[1:] == top_level[:-1]).all(axis=1).sum())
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
