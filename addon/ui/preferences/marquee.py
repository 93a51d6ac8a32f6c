"""The marquee's settings. The operators have the same properties, and default to these values."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty

from .saving import changed

RULES = (
    ("TOUCH", "Touch", "Select items with any face that meets the outline"),
    ("ENCLOSE", "Enclose", "Select items that are entirely inside the outline"),
    ("CENTER", "Center", "Select items whose bounding box center is inside the outline"),
    ("ORIGIN", "Origin", "Select items whose origin is inside. Edges and faces use their centers"),
)
_BY_DIRECTION = "DIRECTION", "By Direction", "Start to the right to enclose, or the left to touch"


# An operator must not remember its last values, which would outlast a change of the settings.
_COMMON: dict[str, Any] = {"options": {"SKIP_SAVE"}, "update": changed}


def _targets(default: str) -> Any:
    return EnumProperty(
        name="Take",
        description="What the outline acts on in Object Mode",
        items=(
            ("AUTO", "Plants First", "Only the plants if there are any, and otherwise objects", 3),
            ("BOTH", "Both", "Select objects, and highlight scattered instances", 0),
            ("OBJECTS", "Objects", "Leave the highlighted instances alone", 1),
            ("INSTANCES", "Instances", "Leave the selected objects alone", 2),
        ),
        default=default,
        **_COMMON,
    )


def fill_in(operator: Any, settings: Any, names: Iterable[str], is_script: bool) -> None:
    """Gives an operator the settings that it was not given. A script takes both unless it asks."""
    for name in names:
        if not operator.properties.is_property_set(name):
            value = getattr(settings, name)
            setattr(operator, name, "BOTH" if is_script and value == "AUTO" else value)


class SharedSelectProperties:
    """The properties that the marquee shares with Select from Camera or Spot."""

    targets: _targets("BOTH")
    min_pixels: IntProperty(
        name="Least Pixels",
        description="How many pixels an item must show to count as visible",
        default=2,
        min=1,
        soft_max=100,
        **_COMMON,
    )


class MarqueeProperties(SharedSelectProperties):
    rule: EnumProperty(
        name="Rule",
        description="How much of an item must be inside to be selected",
        items=(*RULES, _BY_DIRECTION),
        **_COMMON,
    )
    visibility: EnumProperty(
        name="Depth",
        description="Whether to also select items that are behind others",
        items=(
            ("XRAY", "Follow X-Ray", "Through while X-Ray is on, and otherwise visible only"),
            ("VISIBLE", "Visible Only", "Only what shows inside the outline"),
            ("THROUGH", "Through", "Also what is behind other surfaces"),
        ),
        **_COMMON,
    )
    use_bounds: BoolProperty(
        name="Bounds Only",
        description="Test each item's bounding box, which is faster but not exact",
        **_COMMON,
    )
    skip_back_faces: BoolProperty(
        name="Skip Back Faces",
        description="In Edit Mode, leave out what belongs only to faces that look away",
        **_COMMON,
    )
    radius: IntProperty(
        name="Radius",
        description="The radius of the circle",
        default=25,
        min=1,
        max=2000,
        soft_max=300,
        subtype="PIXEL",
        **_COMMON,
    )


NAMES = (*SharedSelectProperties.__annotations__, *MarqueeProperties.__annotations__)


class TussockMarqueeSettings(MarqueeProperties, bpy.types.PropertyGroup):
    targets: _targets("AUTO")
    show_preview: BoolProperty(
        name="Preview",
        description="While dragging, tint what will be selected",
        default=True,
        update=changed,
    )
