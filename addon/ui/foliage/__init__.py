"""The Foliage panel, its operators and its arrows."""

from __future__ import annotations

from ..registering import UiFeature
from . import (
    arrows,
    bake_operators,
    limbs,
    menu,
    near_view,
    operators,
    panels,
    source_operators,
    species_panel,
    wind_panel,
)

_CLASSES = (
    *operators.CLASSES,
    *source_operators.CLASSES,
    *bake_operators.CLASSES,
    *near_view.CLASSES,
    *menu.CLASSES,
    panels.TUSSOCK_PT_foliage,
    *wind_panel.CLASSES,
    *species_panel.CLASSES,
    *panels.SUBPANELS,
)
_FEATURE = UiFeature(
    _CLASSES, (menu.ENTRIES, arrows, wind_panel.PROPERTIES, species_panel.PROPERTIES, limbs.FEATURE)
)

register, unregister = _FEATURE.register, _FEATURE.unregister
