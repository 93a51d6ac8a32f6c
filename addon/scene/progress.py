"""Progress of long work, shown on the mouse cursor."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

# Takes the share of the work that is done, from 0 to 1.
Progress = Callable[[float], None]

_PATIENCE = 0.2


@contextmanager
def on_cursor(patience: float = _PATIENCE) -> Iterator[Progress]:
    """Shows nothing until the work has taken `patience` seconds."""
    manager: Any = bpy.context.window_manager
    due, shown = time.monotonic() + patience, False

    def report(share: float) -> None:
        nonlocal due, shown
        if bpy.app.background or time.monotonic() < due:
            return
        if not shown:
            manager.progress_begin(0, 1)
        manager.progress_update(share)
        due, shown = time.monotonic() + 0.05, True

    try:
        yield report
    finally:
        if shown:
            manager.progress_end()


def part_of(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(start + (end - start) * share)
