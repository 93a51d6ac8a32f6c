"""Play Near View, which has the window until it ends, as the scene holds stand-ins meanwhile."""

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty
from mathutils import Vector

from ...blender.temporary import TemporaryEdits
from ...foliage import modifier
from ...foliage.near_view import NearView
from .. import other_windows
from ..operator_base import InObjectMode, amount, run
from ..playback import is_playing, set_playing

_ENDING = {"ESC", "RET", "NUMPAD_ENTER", "RIGHTMOUSE", "LEFTMOUSE"}
_NAVIGATION = (
    "MIDDLEMOUSE",
    "WHEEL",
    "TRACKPAD",
    "NDOF_MOTION",
    "MOUSE",
    *(f"NUMPAD_{n}" for n in range(10)),
)
_RESIZING = {"LEFT_BRACKET": 1 / 1.4, "RIGHT_BRACKET": 1.4}
# In radii. Choosing the plants again restarts their springs, so the view may stray a little first.
_STRAY = 0.3


class TUSSOCK_OT_play_near_view(InObjectMode):
    """Play the animation, moving only the scattered plants near the view. For large levels"""

    bl_idname = "tussock.play_near_view"
    bl_label = "Play Near View"
    bl_options = {"REGISTER"}

    radius: FloatProperty(
        name="Radius",
        description="Plants move within this distance of the place that the view looks at",
        default=20,
        min=0.01,
        max=1e6,
        subtype="DISTANCE",
    )
    hide_far: BoolProperty(
        name="Hide Far Plants",
        description="Leave out the plants that stand still, as Blender is slow to draw a million",
        default=True,
    )

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        if not modifier.is_in_use():
            return "Add Foliage to a scatter first"
        is_in_view = context.area and context.area.type == "VIEW_3D" and not bpy.app.background
        return None if is_in_view else "Use it in a 3D viewport"

    def execute(self, context: Any) -> set[Any]:
        self._view = context.space_data.region_3d
        with ExitStack() as stack:
            stack.callback(context.view_layer.update)
            changes = stack.enter_context(TemporaryEdits())
            if run(self, lambda: setattr(self, "_near", NearView(changes))) == {"CANCELLED"}:
                return {"CANCELLED"}
            stack.enter_context(other_windows.waiting(context, self._let_go))
            self._choose(context)
            self._held: ExitStack | None = stack.pop_all()
        set_playing(context, True)
        self._timer = context.window_manager.event_timer_add(0.2, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        is_press, is_orbit = event.value == "PRESS", event.type == "LEFTMOUSE" and event.alt
        is_orbit &= context.preferences.inputs.use_mouse_emulate_3_button
        if not self._held or (is_press and event.type in _ENDING and not is_orbit):
            self.cancel(context)
            return {"FINISHED"}
        if event.type == "TIMER" and (self._focus() - self._center).length > _STRAY * self.radius:
            self._choose(context)
        elif is_press and event.type == "SPACE":
            set_playing(context, not is_playing(context))
        elif is_press and event.type in ("H", *_RESIZING):
            self.hide_far ^= event.type == "H"
            self.radius *= _RESIZING.get(event.type, 1)
            self._choose(context)
        # Ctrl and the wheel would change the setting under the mouse.
        is_edit = event.ctrl and event.type.startswith(("WHEEL", "TRACKPAD"))
        passes = is_orbit or event.type.startswith(("TIMER", *_NAVIGATION))
        return {"PASS_THROUGH"} if passes and not is_edit else {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        set_playing(context, False)
        context.window_manager.event_timer_remove(self._timer)
        context.workspace.status_text_set(None)
        self._let_go()

    def _let_go(self) -> None:
        if held := self._held:
            self._held = None
            held.close()

    def _focus(self) -> Vector:
        """Returns the view's pivot from above or, through a camera, a place ahead of it."""
        if self._view.view_perspective != "CAMERA":
            return Vector(self._view.view_location.xy)
        return Vector((self._view.view_matrix.inverted() @ Vector((0, 0, -0.8 * self.radius))).xy)

    def _choose(self: Any, context: Any) -> None:
        self._center = self._focus()
        count = self._near.move_to((self._center.x, self._center.y), self.radius, self.hide_far)
        far = "Show" if self.hide_far else "Hide"
        keys = f"[ ]: Radius      H: {far} Far Plants      Space: Pause      Esc: Stop"
        context.workspace.status_text_set(f"Moving {amount(count, 'plant')}      {keys}")


CLASSES = (TUSSOCK_OT_play_near_view,)
