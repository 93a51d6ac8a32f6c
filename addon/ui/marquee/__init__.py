"""The box, lasso and circle tools, and selection from a cone."""

from __future__ import annotations

from ..registering import UiFeature
from . import cone_operator, operators, panel, tools

_CLASSES = (*operators.CLASSES, *cone_operator.CLASSES, *panel.CLASSES)
_FEATURE = UiFeature(_CLASSES, (tools, panel))

register = _FEATURE.register


def unregister() -> None:
    operators.end_all()
    _FEATURE.unregister()
