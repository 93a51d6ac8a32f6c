"""The marquee's settings. Its operators have the same ones, and take these where none is given."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty

from .saving import changed

RULES = (
    ("TOUCH", "Touch", "Any of its faces meets the outline"),
    ("ENCLOSE", "Enclose", "All of it is inside the outline"),
    ("CENTER", "Center", "The center of its bounds is inside the outline"),
    ("ORIGIN", "Origin", "Its origin is inside the outline. Edges and faces use their centers"),
)
_BY_DIRECTION = "DIRECTION", "By Direction", "Start to the right to enclose, or the left to touch"


# An operator must not remember its last values, which would outlast a change of the settings.
_COMMON: dict[str, Any] = {"options": {"SKIP_SAVE"}, "update": changed}


class CatchProperties:
    """Those that selection from a cone has too."""

    targets: EnumProperty(
        name="Take",
        description="What the outline acts on in Object Mode",
        items=(
            ("BOTH", "Both", "Select objects, and highlight scattered instances"),
            ("OBJECTS", "Objects", "Leave the highlighted instances alone"),
            ("INSTANCES", "Instances", "Leave the selected objects alone"),
        ),
        **_COMMON,
    )
    min_pixels: IntProperty(
        name="Least Pixels",
        description="How many pixels of a thing must show for it to count as visible",
        default=2,
        min=1,
        soft_max=100,
        **_COMMON,
    )


class MarqueeProperties(CatchProperties):
    rule: EnumProperty(
        name="Rule",
        description="How a thing must lie to be taken",
        items=(*RULES, _BY_DIRECTION),
        **_COMMON,
    )
    visibility: EnumProperty(
        name="Depth",
        description="Whether hidden things are taken too",
        items=(
            ("XRAY", "Follow X-Ray", "Through while X-Ray is on, and otherwise visible only"),
            ("VISIBLE", "Visible Only", "Only what shows inside the outline"),
            ("THROUGH", "Through", "What is hidden too"),
        ),
        **_COMMON,
    )
    use_bounds: BoolProperty(
        name="Bounds Only",
        description="Judge each thing's bounding box, which is faster but not exact",
        **_COMMON,
    )
    skip_back_faces: BoolProperty(
        name="Skip Back Faces",
        description="In Edit Mode, leave out what belongs only to faces that look away",
        **_COMMON,
    )
    radius: IntProperty(
        name="Radius",
        description="Of the circle",
        default=25,
        min=1,
        max=2000,
        soft_max=300,
        subtype="PIXEL",
        **_COMMON,
    )


NAMES = (*CatchProperties.__annotations__, *MarqueeProperties.__annotations__)


class TussockMarqueeSettings(MarqueeProperties, bpy.types.PropertyGroup):
    show_preview: BoolProperty(
        name="Preview",
        description="While dragging, tint what the outline takes",
        default=True,
        update=changed,
    )
