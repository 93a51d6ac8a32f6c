"""The Foliage panel, its operators and its arrows."""

from __future__ import annotations

import bpy

from . import arrows, menu, operators, panels, source_operators

_CLASSES = (*operators.CLASSES, *source_operators.CLASSES, *menu.CLASSES, *panels.CLASSES)


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    menu.register()
    arrows.register()


def unregister() -> None:
    arrows.unregister()
    menu.unregister()
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
