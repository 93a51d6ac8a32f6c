"""Settings for how collision is shown. Exported settings are stored in the .blend file."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from .saving import changed

LAYOUT_ITEMS: Any = (
    ("MASK", "Mask", "Own bit, collide mask, notify mask and user word. Supports every setting"),
    ("SDK", "SDK", "For PxDefaultSimulationFilterShader: a group's index, and a table"),
    ("NOTIFY", "Notify", "For the submarine sample's shader: all solids collide, and some report"),
)


class TussockCollisionSettings(bpy.types.PropertyGroup):
    show_overlay: BoolProperty(
        name="Show Colliders",
        description="Draw each collider's shape in its group's colour. Triggers are dashed",
        update=changed,
    )
    show_through: BoolProperty(
        name="In Front",
        description="Draw the shapes' outlines through whatever hides them",
        update=changed,
    )
    word_layout: EnumProperty(
        name="Layout",
        description="The filter shader that the words and explanations are for",
        items=LAYOUT_ITEMS,
        update=changed,
    )
