"""The box, lasso and circle tools, and selection from a cone."""

from __future__ import annotations

import bpy

from . import cone_operator, operators, panel, tools

_CLASSES = (*operators.CLASSES, *cone_operator.CLASSES, *panel.CLASSES)


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    tools.register()
    panel.register()


def unregister() -> None:
    operators.end_all()
    panel.unregister()
    tools.unregister()
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
