"""The Pick tool and its panels."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import (
    click_operators,
    hover,
    index_operators,
    last_hit,
    menu,
    octree_overlay,
    panels,
    tool,
)

_CLASSES = (
    *click_operators.CLASSES,
    *hover.CLASSES,
    *index_operators.CLASSES,
    *panels.CLASSES,
    *menu.CLASSES,
)


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    for part in tool, menu, octree_overlay:
        part.register()
    bpy.app.handlers.load_pre.append(_forget)


def unregister() -> None:
    if _forget in bpy.app.handlers.load_pre:
        bpy.app.handlers.load_pre.remove(_forget)
    _forget()
    for part in octree_overlay, menu, tool:
        part.unregister()
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)


@persistent
def _forget(*_: Any) -> None:
    for part in hover, last_hit, octree_overlay:
        part.forget()
