"""The event loop of an operator that follows the mouse until a button is released."""

from typing import Any

from .operator_base import run


class Dragged:
    """An operator's mixin. The operator's `cancel` tidies up, however the drag ends."""

    def is_release(self, event: Any) -> bool:
        raise NotImplementedError

    def on_event(self, context: Any, event: Any) -> None:
        raise NotImplementedError

    def on_release(self, context: Any, event: Any) -> object:
        """Returns False if there was nothing to do."""
        raise NotImplementedError

    def modal(self: Any, context: Any, event: Any) -> set[Any]:
        result: set[Any] = {"CANCELLED"}
        try:
            is_refusal = event.type in {"ESC", "RIGHTMOUSE"} and event.value == "PRESS"
            if is_refusal or event.type == "WINDOW_DEACTIVATE":
                return result
            if self.is_release(event):
                result = run(self, lambda: self.on_release(context, event))
            elif "FINISHED" in run(self, lambda: self.on_event(context, event)):
                result = {"RUNNING_MODAL"}
            return result
        finally:
            if "RUNNING_MODAL" not in result:
                self.cancel(context)
