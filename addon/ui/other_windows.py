"""Keeps Blender's other windows from editing a scene that holds temporary edits.

A modal operator gets only its own window's events, and an edit elsewhere would put the temporary
edits into the undo history.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..blender import handlers
from .registering import UiFeature


class TUSSOCK_OT_wait(bpy.types.Operator):
    """Wait for Tussock's work in another window"""

    bl_idname = "tussock.wait"
    bl_label = "Wait"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        self._timer = context.window_manager.event_timer_add(0.1, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if not handlers.is_scene_held():
            self.cancel(context)
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "ESC":
            handlers.interrupt()
        return {"PASS_THROUGH"} if event.type.startswith("TIMER") else {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)


@contextmanager
def waiting(context: Any, let_go: Callable[[], None]) -> Iterator[None]:
    """Holds the scene as `handlers.holding_the_scene` does. Esc in any window calls `let_go`."""
    operators: Any = bpy.ops
    with handlers.holding_the_scene(let_go):
        for window in context.window_manager.windows:
            if window != context.window:
                with context.temp_override(window=window):
                    operators.tussock.wait("INVOKE_DEFAULT")
        yield


_FEATURE = UiFeature((TUSSOCK_OT_wait,), ())

register, unregister = _FEATURE.register, _FEATURE.unregister
