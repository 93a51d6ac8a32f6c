"""The Plant Brush tool."""

from __future__ import annotations

from ...registering import UiFeature
from . import cursor, operator, settings, tool

_CLASSES = (*settings.CLASSES, *cursor.CLASSES, *operator.CLASSES)
_FEATURE = UiFeature(_CLASSES, (settings, tool))

register, unregister = _FEATURE.register, _FEATURE.unregister
