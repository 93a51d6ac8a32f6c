"""What Tussock costs an artist who is doing something else, such as playback."""

from __future__ import annotations

import statistics
import subprocess
import sys
from importlib import import_module
from typing import Any

import bpy

from tools import plants, scenery, session

from . import levels
from .measure import Results, Row, medians, once

_ENABLE = """
import bpy, addon_utils, os, sys, time
start = time.perf_counter()
addon_utils.enable({!r}, default_set=True)
print(time.perf_counter() - start, flush=True)
os._exit(0)
"""


def seconds_to_enable(module: str) -> float:
    """Times enabling an add-on in a new process, with the compiled files of an earlier start."""
    script = "import bpy, sys; sys.dont_write_bytecode = False\n" + _ENABLE.format(module)
    answer = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return float(answer.stdout.split()[-1])


def unused(_api: Any) -> Results:
    addons = import_module("addon_utils")
    for number in range(300):
        plants.move(scenery.cube(f"Cube {number}"), {1: (0, 0, 0), 100: (number, 0, 0)})
    times: dict[Any, list[float]] = {addons.disable: [], addons.enable: []}
    for _ in range(40):
        for switch, taken in times.items():
            switch(session.EXTENSION, default_set=True)
            plants.play(5)
            taken.append(once(lambda: plants.play(100)))
    without, enabled = map(statistics.median, times.values())
    yield Row(
        "Play 100 frames of 300 objects, enabled but unused", enabled, without, "Disabled", 1.02
    )


def swaying(api: Any) -> Results:
    origins, directions = levels.rays(1000, levels.meadow(100_000))
    plants.wind()
    api.add_foliage(bpy.data.objects["Ground"])
    scene: Any = bpy.context.scene
    picker, stock, rays = (
        api.picker(),
        levels.stock_ray_cast(),
        iter(levels.listed(origins, directions)),
    )
    picker.ray(*next(rays))

    def advance() -> None:
        scene.frame_set(scene.frame_current + 1)

    ours, theirs = medians(
        lambda: picker.ray(*next(rays)), lambda: stock(*next(rays)), rounds=21, before=advance
    )
    yield Row("First ray after a frame change, 100,000 swaying", ours, theirs, levels.STOCK, 2)
    (picked,) = medians(advance, rounds=21)
    times = []
    for _ in range(3):
        import_module(f"{session.EXTENSION}.scene.index.registry")._drop_all()
        times += medians(advance, rounds=7)
    yield Row(
        "A frame of those, once they have been picked",
        picked,
        statistics.median(times),
        "Never picked",
    )


BENCHMARKS = (swaying, unused)
