"""In Tussock's tools, the keys that delete objects go to the highlighted instances first."""

from __future__ import annotations

from typing import Any

# The delete keys of Blender's built-in keymaps. The artist's keymap decides which ones apply.
TOOL_KEYS = tuple(
    ("tussock.delete_key", {"type": key, "value": "PRESS", "any": True}, None)
    for key in ("X", "DEL", "BACK_SPACE")
)
_HELD = ("shift", "ctrl", "alt", "oskey")


def would_delete(context: Any, event: Any) -> bool:
    """Returns whether the event would delete objects in the artist's keymap.

    In the Industry Compatible keymap, for example, X switches snapping instead.
    """
    keymap = context.window_manager.keyconfigs.user.keymaps.get("Object Mode")
    items = keymap.keymap_items if keymap else ()
    # A plain Delete counts even if an add-on has bound the key to its own menu.
    is_plain_delete = event.type == "DEL" and not any(getattr(event, key) for key in _HELD)
    return is_plain_delete or any("delete" in i.idname and _matches(i, event) for i in items)


def _matches(item: Any, event: Any) -> bool:
    # -1 means that the modifier key may be held or not.
    is_held_alike = all(getattr(item, key) in {-1, getattr(event, key)} for key in _HELD)
    return bool(item.active and item.type == event.type and is_held_alike)
