"""Selects from the active camera or spot light."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ...blender import lookup
from ...core.errors import TussockError
from ...picking.marquee import cones
from ...picking.marquee.search import NOTHING, MarqueeOptions, MarqueeResult
from ..operator_base import run
from ..preferences import marquee_settings, pick_settings, selecting_options
from ..preferences.marquee import RULES, SharedSelectProperties, fill_in
from ..select_modes import mode_property
from . import pending_selection


def source_of(context: Any) -> Any:
    active = context.active_object
    return active if cones.has_a_cone(active) else context.scene.camera


class TUSSOCK_OT_select_in_cone(SharedSelectProperties, bpy.types.Operator):
    """Select what the active camera or spot light has in view, or else the scene's camera"""

    bl_idname = "tussock.select_in_cone"
    bl_label = "Select from Camera or Spot"
    bl_options = {"REGISTER", "UNDO"}

    mode: mode_property()
    rule: EnumProperty(
        name="Rule", description="How much of an item must be inside to be selected", items=RULES
    )
    visible_only: BoolProperty(
        name="Seen or Lit Only",
        description="Leave out what the camera cannot see, or what is in the light's shadow",
        default=True,
    )
    resolution: IntProperty(
        name="Resolution",
        description="Pixels across the depth pass. Smaller objects need more",
        default=1024,
        min=16,
        max=8192,
        subtype="PIXEL",
    )
    source: StringProperty(
        name="Source",
        description="The name of a camera or spot light to use instead of the active object",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return bool(context.mode == "OBJECT")

    def execute(self, context: Any) -> set[Any]:
        return run(self, lambda: self._select(context))

    def _select(self, context: Any) -> None:
        source: Any = bpy.data.objects.get(self.source) if self.source else source_of(context)
        if not cones.has_a_cone(source):
            raise TussockError(
                f'"{self.source}" is not a camera or spot light.'
                if self.source
                else "Make a camera or a spot light the active object, or give the scene a camera."
            )
        names = SharedSelectProperties.__annotations__
        fill_in(self, marquee_settings(context), names, is_script=True)
        marquee_options = MarqueeOptions(
            self.rule.lower(), self.visible_only, self.min_pixels, True
        )
        options, method = selecting_options(context, None), pick_settings(context).method.lower()
        uid, resolution = source.session_uid, self.resolution

        def take() -> MarqueeResult:
            cone = lookup.objects.one(uid)
            return (
                cones.find(cone, options, marquee_options, method, resolution) if cone else NOTHING
            )

        result = take()
        pending_selection.select(context, result, self.mode, self.targets, take)
        self.report(
            {"INFO"}, f"From {source.name}: {pending_selection.summary_of(result, self.targets)}"
        )


CLASSES = (TUSSOCK_OT_select_in_cone,)
