"""The Collision panels, their operators and the overlay."""

from __future__ import annotations

from ..registering import UiFeature
from . import (
    collider_operators,
    collider_panels,
    fields,
    file_operators,
    fit_gaps,
    fit_operators,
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
    *fit_operators.CLASSES,
    *fit_gaps.CLASSES,
    *level_operators.CLASSES,
    *file_operators.CLASSES,
    *menus.CLASSES,
    *group_panels.CLASSES,
    *collider_panels.CLASSES,
    *level_panels.CLASSES,
)
_FEATURE = UiFeature(_CLASSES, (fields, menus.ENTRIES, overlay, fit_gaps))

register, unregister = _FEATURE.register, _FEATURE.unregister
