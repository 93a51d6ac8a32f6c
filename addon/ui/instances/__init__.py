"""The highlighted instances: their overlay, and the operators that choose or remove them."""

from __future__ import annotations

from ..registering import UiFeature
from . import framing, highlight, last_outlines, operators, overlay, show_removed, species_limit

_CLASSES = (*operators.CLASSES, *framing.CLASSES, *species_limit.CLASSES)
_FEATURE = UiFeature(_CLASSES, (highlight, overlay, show_removed, species_limit, last_outlines))

register, unregister = _FEATURE.register, _FEATURE.unregister
