"""Reads the scene's fields again when they come and go in the viewport."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Any

import bpy

from ..scene.handlers import Handlers, is_scene_locked
from ..spatial.errors import TussockError
from . import force_fields, sources
from .nodes.modifier import RECIPE

# The fields that the last look found, so that moving one starts no new look.
_known: set[int] = set()
# The objects that had foliage then, so that drawing need not search a whole level.
with_foliage: set[int] = set()


def register() -> None:
    _HANDLERS.add()
    look_soon()


def unregister() -> None:
    _HANDLERS.remove()
    _UPDATES.remove()
    if bpy.app.timers.is_registered(_look):
        bpy.app.timers.unregister(_look)


def _on_update(_scene: Any, depsgraph: Any) -> None:
    if depsgraph.mode != "VIEWPORT":
        return
    if any(map(depsgraph.id_type_updated, ("SCENE", "COLLECTION", "NODETREE"))):
        look_soon()
        return
    objects: Any = (u.id.original for u in depsgraph.updates if isinstance(u.id, bpy.types.Object))
    if any(o.field and o.field.type != "NONE" and o.session_uid not in _known for o in objects):
        look_soon()


def look_soon(*_: Any) -> None:
    """A handler must not change the scene that is being evaluated."""
    if not bpy.app.background and not bpy.app.timers.is_registered(_look):
        bpy.app.timers.register(_look, first_interval=0.05)


def _look() -> float | None:
    context: Any = bpy.context
    if is_scene_locked():
        return 0.5
    seen: set[Any] = set()
    _known.clear()
    with_foliage.clear()
    has_foliage = any(map(RECIPE.made, bpy.data.node_groups))
    (_UPDATES.add if has_foliage else _UPDATES.remove)()
    for window in context.window_manager.windows if has_foliage else ():
        layer = window.view_layer
        modifiers = list(
            filter(None, (obj and RECIPE.modifier_of(obj) for obj in window.scene.objects))
        )
        with_foliage.update(modifier.id_data.session_uid for modifier in modifiers)
        fields = force_fields.in_view_layer(layer)
        _known.update(obj.session_uid for obj in fields)
        users: dict[Any, list[Any]] = defaultdict(list)
        for modifier in modifiers:
            if RECIPE.is_current(modifier.node_group) and modifier.id_data not in seen:
                seen.add(modifier.id_data)
                users[modifier.node_group].append(modifier.id_data)
        for group, objects in users.items():
            # The panel reports a group that was taken apart.
            with suppress(TussockError):
                sources.drop_deleted(group)
                force_fields.sync(objects, fields, force_fields.collection_of(group))
    return None


_EVENTS = ("undo_post", "redo_post", "load_post", "blend_import_post")
# Blender 4.2 does not report appending, so the panel asks for a look too.
_HANDLERS = Handlers(**{name: look_soon for name in _EVENTS if hasattr(bpy.app.handlers, name)})
# Only while the file has foliage.
_UPDATES = Handlers(depsgraph_update_post=_on_update)
