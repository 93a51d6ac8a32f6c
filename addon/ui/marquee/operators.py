"""Box, lasso and circle selection, by the mouse or from a script."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntVectorProperty

from ..dragged import Dragged
from ..instances import last_outlines, overlay
from ..operator_base import run
from ..preferences import marquee_settings
from ..preferences.marquee import NAMES, MarqueeProperties, fill_in
from ..select_modes import mode_property
from . import gestures, pending_selection
from .drag import Drag, sweep
from .gestures import Gesture, Pixel

_RADIUS_STEPS = {
    **dict.fromkeys(("WHEELDOWNMOUSE", "NUMPAD_PLUS", "RIGHT_BRACKET"), 1.15),
    **dict.fromkeys(("WHEELUPMOUSE", "NUMPAD_MINUS", "LEFT_BRACKET"), 1 / 1.15),
}

_drags: set[Drag] = set()


def is_dragging() -> bool:
    return bool(_drags)


def end_all() -> None:
    while _drags:
        _drags.pop().end()


class _MarqueeOperator(Dragged, MarqueeProperties, bpy.types.Operator):
    bl_options = {"UNDO"}
    hints = "Release: Select      Space: Move      Esc: Cancel"

    mode: mode_property()
    wait_for_input: BoolProperty(
        name="Wait for Input",
        description="Let the next press of the mouse start the drag",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not (context.area and context.area.type == "VIEW_3D"):
            cls.poll_message_set("Use this in a 3D viewport")
        elif context.mode not in {"OBJECT", "EDIT_MESH"}:
            cls.poll_message_set("Switch to Object Mode, or to a mesh's Edit Mode")
        else:
            return True
        return False

    def gesture(self, path: list[Pixel]) -> Gesture:
        return Gesture(path)

    def stored_path(self) -> list[Pixel]:
        return [(point.loc[0], point.loc[1]) for point in self.properties.path]

    def store_path(self, path: list[Pixel]) -> None:
        self.properties.path.clear()
        for pixel in path:
            self.properties.path.add().loc = pixel

    def execute(self, context: Any) -> set[Any]:
        fill_in(self, marquee_settings(context), NAMES, is_script=True)
        gesture = self.gesture(self.stored_path())
        return run(
            self, lambda: self._select(context, pending_selection.start(context, self), gesture)
        )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._drag: Drag | None = None
        fill_in(self, marquee_settings(context), NAMES, is_script=False)
        if self.wait_for_input:
            context.window.cursor_modal_set("CROSSHAIR")
            context.workspace.status_text_set("Drag in the viewport. Esc cancels.")
        elif "FINISHED" not in run(self, lambda: self._begin(context, event)):
            return {"CANCELLED"}
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def is_release(self, event: Any) -> bool:
        return self._drag is not None and (event.type, event.value) == (self._button, "RELEASE")

    def on_release(self, context: Any, event: Any) -> object:
        drag = self._drag
        assert drag is not None
        self._follow(context, event, drag)
        self.store_path(drag.gesture.path)
        return self._select(context, drag.pending, drag.gesture)

    def cancel(self, context: Any) -> None:
        if self._drag in _drags:
            _drags.remove(self._drag)
            self._drag.end()
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)

    def _begin(self, context: Any, event: Any) -> None:
        start = event.mouse_x, event.mouse_y
        if event.value == "CLICK_DRAG":
            start = event.mouse_prev_press_x, event.mouse_prev_press_y
        self._button = event.type if event.type.endswith("MOUSE") else "LEFTMOUSE"
        self._mouse = start[0] - context.region.x, start[1] - context.region.y
        self._is_moving = False
        pending = pending_selection.start(context, self)
        self._drag = Drag(context, self.gesture([self._mouse]), pending, self.rule, self.mode)
        _drags.add(self._drag)
        context.workspace.status_text_set(self.hints)

    def on_event(self, context: Any, event: Any) -> None:
        if self._drag is None:
            if (event.type, event.value) == ("LEFTMOUSE", "PRESS"):
                self._begin(context, event)
            return
        if event.type == "SPACE":
            self._is_moving = event.value == "PRESS"
        elif event.type in {"MOUSEMOVE", "INBETWEEN_MOUSEMOVE"}:
            self._follow(context, event, self._drag)
        elif event.value == "PRESS" and event.type in _RADIUS_STEPS:
            self.resize(context, self._drag, _RADIUS_STEPS[event.type])
        if event.type != "INBETWEEN_MOUSEMOVE":
            self._drag.refresh()

    def resize(self, context: Any, drag: Drag, factor: float) -> None:
        """Does nothing, since only the circle has a radius."""

    def _follow(self, context: Any, event: Any, drag: Drag) -> None:
        x, y = event.mouse_x - context.region.x, event.mouse_y - context.region.y
        if not self._is_moving:
            drag.gesture.extend((x, y))
        else:
            if drag.gesture.paints:
                sweep(drag.pending, drag.gesture, self.rule)
            drag.gesture.shift(x - self._mouse[0], y - self._mouse[1])
        self._mouse = x, y
        drag.moved()

    def _select(
        self, context: Any, pending: pending_selection.PendingSelection, gesture: Gesture
    ) -> bool:
        sweep(pending, gesture, self.rule)
        has_changed = pending.apply(context, self.mode)
        if context.mode == "OBJECT":
            overlay.prepare(context)
            last_outlines.note(self.mode, pending.outline(gesture))
        context.area.tag_redraw()
        return has_changed


def _corner(name: str) -> Any:
    return IntVectorProperty(
        name=name,
        description="A corner, in pixels from the viewport's bottom left",
        size=2,
        options={"SKIP_SAVE"},
    )


def _path() -> Any:
    return CollectionProperty(
        name="Path",
        description="Pixels from the viewport's bottom left",
        type=bpy.types.OperatorMousePath,
        options={"SKIP_SAVE", "HIDDEN"},
    )


class TUSSOCK_OT_select_box(_MarqueeOperator):
    """Select exactly the objects, plants or faces in a box"""

    bl_idname = "tussock.select_box"
    bl_label = "Exact Box"

    start: _corner("Start")
    end: _corner("End")

    def gesture(self, path: list[Pixel]) -> Gesture:
        return gestures.Box(path)

    def stored_path(self) -> list[Pixel]:
        return [self.start[:], self.end[:]]

    def store_path(self, path: list[Pixel]) -> None:
        self.start, self.end = path[0], path[-1]


class TUSSOCK_OT_select_lasso(_MarqueeOperator):
    """Select exactly the objects, plants or faces that you draw around"""

    bl_idname = "tussock.select_lasso"
    bl_label = "Exact Lasso"

    path: _path()


class TUSSOCK_OT_select_circle(_MarqueeOperator):
    """Select exactly the objects, plants or faces that you paint over"""

    bl_idname = "tussock.select_circle"
    bl_label = "Exact Circle"
    hints = "Release: Select      Wheel: Radius      Space: Lift      Esc: Cancel"

    path: _path()

    def gesture(self, path: list[Pixel]) -> Gesture:
        return gestures.Circle(path, self.radius)

    def resize(self, context: Any, drag: Drag, factor: float) -> None:
        assert isinstance(drag.gesture, gestures.Circle)
        sweep(drag.pending, drag.gesture, self.rule)
        self.radius = round(self.radius * factor) + (1 if factor > 1 else -1)
        marquee_settings(context).radius = self.radius
        drag.gesture.resize(self.radius)
        drag.moved()


CLASSES = (TUSSOCK_OT_select_box, TUSSOCK_OT_select_lasso, TUSSOCK_OT_select_circle)
