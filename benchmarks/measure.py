"""Timing, and the rows of the results table."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple


class Row(NamedTuple):
    """A result, in seconds. `max_ratio` is the target for our time divided by the baseline's."""

    work: str
    ours: float
    baseline: float
    baseline_name: str
    max_ratio: float | None = None

    def cells(self) -> list[str]:
        ratio, target = self.ours / self.baseline, ""
        if self.max_ratio is not None:
            is_near_one = 1 < self.max_ratio < 1.05
            limit = f"within {self.max_ratio - 1:.0%}" if is_near_one else _ratio(self.max_ratio)
            target = f"{limit}: {'met' if ratio <= self.max_ratio else '**missed**'}"
        baseline = f"{self.baseline_name} {_duration(self.baseline)}"
        return [self.work, _duration(self.ours), baseline, _ratio(ratio), target]


# A string is a note to print under the table.
Results = Iterator[Row | str]


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(
    *works: Callable[[], object], rounds: int = 7, before: Callable[[], object] = lambda: None
) -> list[float]:
    """Returns each function's median time.

    The functions take turns, so that a slow spell of the machine affects all of them.
    """
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            before()
            taken.append(once(work))
    return [statistics.median(taken) for taken in times]


def each(function: Callable[..., object], arguments: Iterable[Any]) -> Callable[[], None]:
    def loop() -> None:
        for values in arguments:
            function(*values)

    return loop


def _duration(seconds: float) -> str:
    seconds = float(f"{seconds:.3g}")
    unit, scale = ("s", 1.0) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def _ratio(ratio: float) -> str:
    if ratio == 1:
        return "no slower"
    factor = max(ratio, 1 / ratio)
    shown = f"{factor:.1f}".removesuffix(".0") if factor < 10 else f"{factor:,.0f}"
    if shown == "1":
        return "the same"
    return f"{shown}x {'faster' if ratio < 1 else 'slower'}"
