"""`make bench-viewport`: what hovering costs playback, which only a window shows."""

from __future__ import annotations

import statistics
import time
from importlib import import_module
from typing import Any

import bpy

from tools import session
from tools.window import runner
from tools.window.driver import Steps, Window

from . import large_level
from .measure import Row
from .runner import print_table

_ROUNDS, _FRAMES = 15, 15


def main(_arguments: list[str]) -> None:
    runner.start(lambda: [("benchmark", _hover_during_playback)])


def _hover_during_playback(ui: Window) -> Steps:
    api = import_module(f"{session.EXTENSION}.api")
    with ui.context():
        # With more plants, software drawing would hide every other cost.
        ground, _, character = large_level.build(0.002)
        api.add_foliage(ground).add_pusher(character)
    yield from ui.look((0, -15, 12))
    yield from ui.click((0, 0, 0))
    operators: Any = bpy.ops
    scene = ui.window.scene
    scene.render.fps = 240
    times: dict[str, list[float]] = {"tussock.pick_tool": [], "builtin.select_box": []}
    for _ in range(_ROUNDS):
        for tool, taken in times.items():
            with ui.context():
                scene.frame_set(1)
                operators.wm.tool_set_by_id(name=tool)
                operators.screen.animation_play()
            yield from ui.settle()
            first, start = scene.frame_current, time.perf_counter()
            while scene.frame_current < first + _FRAMES:
                ui.mouse = ui.pixel_of((scene.frame_current - 10, 0, 0))
                ui.send("MOUSEMOVE", "NOTHING")
                yield None
            taken.append((time.perf_counter() - start) / (scene.frame_current - first))
            with ui.context():
                operators.screen.animation_cancel()
    ours, theirs = map(statistics.median, times.values())
    work = "A frame of playback, with the Pick tool moving over 2,000 plants"
    print_table([Row(work, ours, theirs, "Select Box", 1.02).cells()])
