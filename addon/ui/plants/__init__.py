"""Edits to the highlighted plants, the Plant Brush, Keep Clear areas and lost edits."""

from __future__ import annotations

from ..registering import UiFeature
from . import area_operators, brush, chosen, commands, keys, lost, numbers, panels, transform

_CLASSES = (
    *commands.CLASSES,
    *transform.CLASSES,
    *area_operators.CLASSES,
    *lost.CLASSES,
    *keys.CLASSES,
    *numbers.CLASSES,
    *panels.CLASSES,
)
_FEATURE = UiFeature(_CLASSES, (chosen, numbers, lost, brush, panels))

register, unregister = _FEATURE.register, _FEATURE.unregister
