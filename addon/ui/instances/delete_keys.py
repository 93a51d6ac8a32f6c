"""In Tussock's tools, the keys that delete objects go to the highlighted instances first."""

from __future__ import annotations

from typing import Any

# Those of Blender's own keymaps. The artist's keymap says which of them do delete.
TOOL_KEYS = tuple(
    ("tussock.delete_key", {"type": key, "value": "PRESS", "any": True}, None)
    for key in ("X", "DEL", "BACK_SPACE")
)
_HELD = ("shift", "ctrl", "alt", "oskey")


def would_delete(context: Any, event: Any) -> bool:
    """In the Industry Compatible keymap X does not: there it switches snapping."""
    keymap = context.window_manager.keyconfigs.user.keymaps.get("Object Mode")
    items = keymap.keymap_items if keymap else ()
    # A plain Delete also counts where an add-on has put a menu of its own on it.
    is_plain_delete = event.type == "DEL" and not any(getattr(event, key) for key in _HELD)
    return is_plain_delete or any("delete" in i.idname and _matches(i, event) for i in items)


def _matches(item: Any, event: Any) -> bool:
    # -1 stands for held or not.
    is_held_alike = all(getattr(item, key) in {-1, getattr(event, key)} for key in _HELD)
    return bool(item.active and item.type == event.type and is_held_alike)
