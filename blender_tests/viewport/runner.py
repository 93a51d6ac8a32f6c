"""Runs the window tests. Each is a generator that yields whenever Blender must handle events.

One that yields a number waits at least that many seconds. pytest cannot give way to Blender's event
loop, so a timer steps them instead.
"""

import math
import sys
import traceback
from importlib import import_module
from pathlib import Path

import bpy

from blender_tests import time_limit
from tools import session

_STEP = 0.02


def main(arguments):
    start(lambda: _tests(arguments))


def start(find_tests):
    """`find_tests` gives names and tests, once the zip is installed."""
    time_limit.restart()
    session.install()
    bpy.context.preferences.view.smooth_view = 0
    bpy.context.preferences.view.show_tooltips = False
    bpy.context.preferences.system.viewport_aa = "OFF"
    steps = _in_turns(_run_all(find_tests))
    bpy.app.timers.register(lambda: next(steps), first_interval=0.5, persistent=True)


def _in_turns(waits):
    """On a slow machine one turn of the event loop outlasts a wait, so a wait also counts turns."""
    for wait in waits:
        seconds = wait or _STEP
        yield from [min(seconds, _STEP)] * math.ceil(seconds / _STEP)


def _run_all(find_tests):
    passed = failed = 0
    try:
        window = import_module("blender_tests.viewport.window")
        for name, test in find_tests():
            # First, since a test that hangs between its steps is in no traceback.
            print(name, end=" ... ", flush=True)
            time_limit.restart()
            # Blender only prints what goes wrong in a panel, a draw handler or an operator.
            sys.stderr = watcher = _Watcher(sys.__stderr__)
            try:
                ui = window.Window()
                yield from ui.reset()
                yield from test(ui)
                yield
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


def _tests(wanted):
    for path in sorted(Path(__file__).parent.glob("test_*.py")):
        for name, test in vars(import_module(f"{__package__}.{path.stem}")).items():
            if name.startswith("test_") and (
                not wanted or any(w in f"{path.stem} {name}" for w in wanted)
            ):
                yield name, test


class _Watcher:
    def __init__(self, stream):
        self._stream, self.saw_traceback = stream, False

    def write(self, text):
        self.saw_traceback |= "Traceback" in text
        return self._stream.write(text)

    def __getattr__(self, name):
        return getattr(self._stream, name)
