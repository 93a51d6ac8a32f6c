"""The Collision panels, their operators and the overlay."""

from __future__ import annotations

import bpy

from . import (
    collider_operators,
    collider_panels,
    fields,
    file_operators,
    findings,
    group_operators,
    group_panels,
    level_operators,
    level_panels,
    matrix,
    menus,
    overlay,
)

_CLASSES = (
    *group_operators.CLASSES,
    *matrix.CLASSES,
    *collider_operators.CLASSES,
    *level_operators.CLASSES,
    *file_operators.CLASSES,
    *menus.CLASSES,
    *group_panels.CLASSES,
    *collider_panels.CLASSES,
    *level_panels.CLASSES,
)
_PARTS = (fields, findings, menus, overlay)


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
