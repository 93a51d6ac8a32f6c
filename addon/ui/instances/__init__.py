"""The highlighted instances: their overlay, their operators and their panel."""

from __future__ import annotations

from ..registering import UiFeature
from . import highlight, operators, overlay, panel, show_removed

_CLASSES = (*operators.CLASSES, *panel.CLASSES)
_FEATURE = UiFeature(_CLASSES, (highlight, overlay, panel, show_removed))

register, unregister = _FEATURE.register, _FEATURE.unregister
