"""The Foliage panel, its operators and its arrows."""

from __future__ import annotations

from ..registering import UiFeature
from . import arrows, bake_operators, menu, operators, panels, source_operators

_CLASSES = (
    *operators.CLASSES,
    *source_operators.CLASSES,
    *bake_operators.CLASSES,
    *menu.CLASSES,
    *panels.CLASSES,
)
_FEATURE = UiFeature(_CLASSES, (menu.ENTRIES, arrows))

register, unregister = _FEATURE.register, _FEATURE.unregister
