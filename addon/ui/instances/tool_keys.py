"""The keys of Tussock's tools that go to the highlighted instances before any object.

The tools bind the keys of Blender's built-in keymaps. The artist's keymap decides which apply: in
the Industry Compatible keymap, for example, X switches snapping and F frames.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

_DELETING = ("X", "DEL", "BACK_SPACE")
_EDITING = ("G", "R", "S", "D", "F", "NUMPAD_PERIOD")
_HELD = ("shift", "ctrl", "alt", "oskey")
# Tussock's operator for each of Blender's.
_COUNTERPARTS = {
    "transform.translate": "move_instances",
    "transform.rotate": "rotate_instances",
    "transform.resize": "scale_instances",
    "object.duplicate_move": "duplicate_instances",
    "object.duplicate_move_linked": "duplicate_instances",
    "object.location_clear": "reset_instances",
    "object.select_grouped": "select_similar",
    "view3d.view_selected": "frame_instances",
}

ITEMS = (
    ("tussock.clear_highlight", {"type": "A", "value": "PRESS", "alt": True}, None),
    *(("tussock.delete_key", {"type": k, "value": "PRESS", "any": True}, None) for k in _DELETING),
    *(("tussock.plant_key", {"type": k, "value": "PRESS", "any": True}, None) for k in _EDITING),
)


def would_delete(context: Any, event: Any) -> bool:
    """Returns whether the event would delete objects in the artist's keymap."""
    # A plain Delete counts even if an add-on has bound the key to its own menu.
    is_plain_delete = event.type == "DEL" and not any(getattr(event, key) for key in _HELD)
    return is_plain_delete or any(
        "delete" in name for name in _bound(context, event, "Object Mode")
    )


def counterpart(context: Any, event: Any) -> str | None:
    """Returns the name of the operator that does to plants what the event does to objects."""
    names = _bound(context, event, "Object Mode", "3D View")
    return next(filter(None, map(_COUNTERPARTS.get, names)), None)


def _bound(context: Any, event: Any, *keymap_names: str) -> Iterator[str]:
    keymaps = context.window_manager.keyconfigs.user.keymaps
    for keymap in filter(None, map(keymaps.get, keymap_names)):
        for item in keymap.keymap_items:
            # -1 means that the modifier key may be held or not.
            is_held_alike = all(getattr(item, key) in {-1, getattr(event, key)} for key in _HELD)
            if item.type == event.type and item.active and is_held_alike:
                yield item.idname
