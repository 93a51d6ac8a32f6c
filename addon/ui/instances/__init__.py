"""The highlighted instances: their overlay, their operators and their panel."""

from __future__ import annotations

import bpy

from . import highlight, operators, overlay, panel, showing

_CLASSES = (*operators.CLASSES, *panel.CLASSES)
_PARTS = (highlight, overlay, panel, showing)


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    for part in _PARTS:
        part.register()


def unregister() -> None:
    for part in reversed(_PARTS):
        part.unregister()
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
