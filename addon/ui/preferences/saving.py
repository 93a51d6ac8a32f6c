"""The update callback that all the preferences share."""

from __future__ import annotations

from typing import Any

import bpy


def changed(settings: Any, context: Any) -> None:
    """Marks the preferences as unsaved and redraws the viewports."""
    # Operators share some of these properties.
    if not isinstance(settings, bpy.types.PropertyGroup):
        return
    context.preferences.is_dirty = True
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
