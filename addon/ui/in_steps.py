"""Runs long work a slice at a time, with a progress bar, until it ends or Esc is pressed."""

import time
from collections.abc import Generator
from contextlib import ExitStack
from typing import Any

from ..blender import progress
from ..core.errors import TussockError, message_of
from . import other_windows
from .operator_base import run
from .playback import is_playing, set_playing

# Seconds of work between checks of the keyboard.
_SLICE = 0.1
_BAR_WIDTH = 14


class InSteps:
    """An operator's mixin. Its `steps` yield their progress, and `finish` takes their result."""

    doing = ""
    is_interactive = False
    # Seconds of work before the progress bar shows.
    patience = _SLICE
    _held: ExitStack | None = None
    _timer: Any = None
    _was_playing = False

    def steps(self, context: Any) -> Generator[float, None, Any]:
        raise NotImplementedError

    def finish(self, context: Any, result: Any) -> None:
        raise NotImplementedError

    def execute(self: Any, context: Any) -> set[Any]:
        # The redo panel and scripts must have their answer at once.
        is_interactive, self.is_interactive = self.is_interactive, False
        if not is_interactive:
            return run(self, lambda: self.finish(context, progress.finished(self.steps(context))))
        if run(self, lambda: setattr(self, "_steps", self.steps(context))) == {"CANCELLED"}:
            return {"CANCELLED"}
        result: set[Any] = (
            self._work(context, self.patience) if self.patience else {"RUNNING_MODAL"}
        )
        if result == {"RUNNING_MODAL"}:
            # Each step must see the same frame.
            self._was_playing = is_playing(context)
            set_playing(context, False)
            self._held = ExitStack()
            self._held.enter_context(other_windows.waiting(context, self._let_go))
            self._held.callback(self._steps.close)
            self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
            context.window_manager.modal_handler_add(self)
        return result

    def modal(self, context: Any, event: Any) -> set[Any]:
        """Takes every event, since the scene must not change until the work ends."""
        result = {"RUNNING_MODAL"}
        try:
            if event.type == "ESC" or not self._held:
                result = {"CANCELLED"}
            elif event.type == "TIMER":
                result = {"CANCELLED"}
                result = self._work(context, _SLICE)
        finally:
            if result != {"RUNNING_MODAL"}:
                self.cancel(context)
                set_playing(context, self._was_playing)
        return result

    def cancel(self: Any, context: Any) -> None:
        """Blender also calls this when the file browser is cancelled, before any work."""
        self._let_go()
        if self._timer:
            context.window_manager.event_timer_remove(self._timer)
            context.workspace.status_text_set(None)

    def _let_go(self: Any) -> None:
        if held := self._held:
            self._held = None
            held.close()

    def _work(self: Any, context: Any, seconds: float) -> set[Any]:
        end = time.monotonic() + seconds
        try:
            share = next(self._steps)
            while time.monotonic() < end:
                share = next(self._steps)
        except StopIteration as done:
            value = done.value
            return run(self, lambda: self.finish(context, value))
        except (TussockError, MemoryError) as error:
            self.report({"ERROR"}, message_of(error))
            return {"CANCELLED"}
        text = f"{self.doing}: {share:.0%}"

        def show(header: Any, _context: Any) -> None:
            bar = header.layout.row()
            bar.ui_units_x = _BAR_WIDTH
            bar.progress(factor=share, text=text)
            header.layout.label(text="Esc: Cancel")

        context.workspace.status_text_set(show)
        return {"RUNNING_MODAL"}
