"""Runs scripts in the window. Each is a generator that yields when Blender must handle events.

A script that yields a number waits at least that many seconds. pytest cannot give way to Blender's
event loop, so a timer steps the scripts.
"""

from __future__ import annotations

import math
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import bpy

from .. import session, time_limit
from .driver import Steps, Window

NamedScripts = Iterable[tuple[str, Callable[[Window], Steps]]]

_STEP = 0.02


def start(find_scripts: Callable[[], NamedScripts]) -> None:
    """Installs the zip, then runs each script. Blender exits with 1 if any of them fails."""
    time_limit.restart()
    session.install()
    context: Any = bpy.context
    context.preferences.view.smooth_view = 0
    context.preferences.view.show_tooltips = False
    context.preferences.system.viewport_aa = "OFF"
    steps = _in_turns(_run_all(find_scripts))
    bpy.app.timers.register(lambda: next(steps), first_interval=0.5, persistent=True)


def _in_turns(waits: Steps) -> Iterator[float]:
    """On a slow machine one turn of the event loop outlasts a wait, so a wait also counts turns."""
    for wait in waits:
        seconds = wait or _STEP
        yield from [min(seconds, _STEP)] * math.ceil(seconds / _STEP)


def _run_all(find_scripts: Callable[[], NamedScripts]) -> Steps:
    passed = failed = 0
    try:
        for name, script in find_scripts():
            # First, since a script that hangs between its steps is in no traceback.
            print(name, end=" ... ", flush=True)
            time_limit.restart()
            # Blender only prints what goes wrong in a panel, a draw handler or an operator.
            sys.stderr = watcher = _Watcher(sys.__stderr__)
            try:
                ui = Window()
                yield from ui.reset()
                yield from script(ui)
                yield None
                assert not watcher.saw_traceback, "Blender printed an exception"
            except Exception:
                traceback.print_exc()
                failed += 1
                print(f"FAILED {name}", flush=True)
            else:
                passed += 1
                print("ok", flush=True)
    except Exception:
        traceback.print_exc()
        failed += 1
    print(f"{passed} passed, {failed} failed")
    session.leave(1 if failed or not passed else 0)


class _Watcher:
    def __init__(self, stream: Any) -> None:
        self._stream, self.saw_traceback = stream, False

    def write(self, text: str) -> Any:
        self.saw_traceback |= "Traceback" in text
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
