"""Export Level, its panel, and the checkbox in Blender's glTF dialog."""

from __future__ import annotations

from ..registering import UiFeature
from . import entries, operator, panel

_FEATURE = UiFeature(
    (operator.TUSSOCK_OT_export_level, operator.TUSSOCK_OT_export_again, panel.TUSSOCK_PT_export),
    (entries,),
)

register, unregister = _FEATURE.register, _FEATURE.unregister
