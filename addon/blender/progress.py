"""Progress of long work, shown on the mouse cursor."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import bpy

# A callback that takes the fraction of the work that is done, from 0 to 1.
Progress = Callable[[float], None]

_Result = TypeVar("_Result")

_PATIENCE = 0.2


@contextmanager
def on_cursor(patience: float = _PATIENCE) -> Iterator[Progress]:
    """Yields a progress callback that shows nothing for the first `patience` seconds."""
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


def finished(steps: Generator[float, None, _Result], progress: Progress | None = None) -> _Result:
    """Runs a generator that yields its progress from 0 to 1, and returns the generator's result."""
    with closing(steps), on_cursor() as shown:
        while True:
            try:
                share = next(steps)
            except StopIteration as end:
                result: _Result = end.value
                return result
            (progress or shown)(share)


def within(
    steps: Generator[float, None, _Result], number: int, count: int
) -> Generator[float, None, _Result]:
    """Runs one of `count` like jobs, and yields the progress of them all."""
    return between(steps, number / count, (number + 1) / count)


def between(
    steps: Generator[float, None, _Result], start: float, end: float
) -> Generator[float, None, _Result]:
    """Runs one stage of a job, and yields its progress in the range from `start` to `end`."""
    with closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as done:
                result: _Result = done.value
                return result
            yield start + (end - start) * share


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Returns a callback that maps one stage's progress onto the range from `start` to `end`."""
    return lambda share: progress(start + (end - start) * share)
