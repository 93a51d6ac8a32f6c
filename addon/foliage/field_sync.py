"""Syncs foliage with the scene when force fields come and go in the viewport."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Any

import bpy

from ..blender import lookup
from ..blender.handlers import Handlers, is_scene_locked
from ..core.errors import TussockError
from . import bake_inputs, force_fields, scene_sync
from .nodes.modifier import SPEC
from .species import following

# The fields that the last sync found, so that moving a known field starts no new sync.
_known: set[int] = set()
# The same fields, by the address of each view layer that a window shows.
_fields: dict[int, list[int]] = {}
# The objects that had foliage at the last sync, so that drawing need not search a whole level.
with_foliage: set[int] = set()


def fields_in(view_layer: Any) -> list[Any]:
    """Returns the fields as of the last sync, so that drawing need not search the level."""
    uids = _fields.get(view_layer.as_pointer())
    if uids is None or bpy.app.timers.is_registered(_sync):
        return force_fields.in_view_layer(view_layer)
    return list(lookup.objects.many(uids).values())


def register() -> None:
    _HANDLERS.add()
    sync_soon()


def unregister() -> None:
    _HANDLERS.remove()
    _UPDATES.remove()
    bake_inputs.stop_caching()
    following.stop_waiting()
    if bpy.app.timers.is_registered(_sync):
        bpy.app.timers.unregister(_sync)


def _on_update(_scene: Any, depsgraph: Any) -> None:
    if depsgraph.mode != "VIEWPORT":
        return
    reshaped = {u.id.original.session_uid for u in depsgraph.updates if u.is_updated_geometry}
    is_repainted = depsgraph.id_type_updated("MATERIAL")
    following.note(with_foliage if is_repainted else reshaped & with_foliage)
    if any(map(depsgraph.id_type_updated, ("SCENE", "COLLECTION", "NODETREE"))):
        sync_soon()
        return
    objects: Any = (u.id.original for u in depsgraph.updates if isinstance(u.id, bpy.types.Object))
    if any(o.field and o.field.type != "NONE" and o.session_uid not in _known for o in objects):
        sync_soon()


def sync_soon(*_: Any) -> None:
    """Schedules a sync on a timer, since a handler must not change the scene."""
    if not bpy.app.background and not bpy.app.timers.is_registered(_sync):
        bpy.app.timers.register(_sync, first_interval=0.05)


def _sync() -> float | None:
    context: Any = bpy.context
    if is_scene_locked():
        return 0.5
    seen: set[Any] = set()
    _known.clear()
    _fields.clear()
    with_foliage.clear()
    has_foliage = any(map(SPEC.made, bpy.data.node_groups))
    (_UPDATES.add if has_foliage else _UPDATES.remove)()
    if not has_foliage:
        bake_inputs.stop_caching()
        return None
    every = filter(None, map(SPEC.modifier_of, bpy.data.objects))
    modifiers = {modifier.id_data: modifier for modifier in every}
    # An object that is in no scene can still be instanced in one.
    sceneless = set(modifiers)
    if modifiers:
        sceneless.difference_update(*(scene.objects for scene in bpy.data.scenes))
    for window in context.window_manager.windows:
        present = sceneless.union(modifiers.keys() & set(window.scene.objects))
        with_foliage.update(obj.session_uid for obj in present)
        fields = force_fields.in_view_layer(window.view_layer)
        _known.update(obj.session_uid for obj in fields)
        _fields[window.view_layer.as_pointer()] = [obj.session_uid for obj in fields]
        users: dict[Any, list[Any]] = defaultdict(list)
        for obj in (each for each in present - seen if not each.library):
            users[modifiers[obj].node_group].append(obj)
        seen |= present
        for objects in users.values():
            # The panel reports a group that was taken apart, or is newer.
            with suppress(TussockError):
                scene_sync.sync(objects, window.scene, fields)
    return None


_EVENTS = ("undo_post", "redo_post", "load_post", "blend_import_post")
# Blender 4.2 does not report appending, so the panel asks for a sync too.
_HANDLERS = Handlers(**{name: sync_soon for name in _EVENTS if hasattr(bpy.app.handlers, name)})
# Registered only while the file has foliage.
_UPDATES = Handlers(depsgraph_update_post=_on_update)
