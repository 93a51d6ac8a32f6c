"""`make bench-viewport`: what hovering costs, and a day's work on the large level in a window."""

from __future__ import annotations

import os
import statistics
import tempfile
import time
from importlib import import_module
from typing import Any

import bpy

from tools import session
from tools.window import runner
from tools.window.driver import Steps, Window

from . import large_level
from .measure import Row, once
from .runner import print_table

_ROUNDS, _FRAMES = 15, 15


def main(arguments: list[str]) -> None:
    every = ("playback", _hover_during_playback), ("large level", _on_the_large_level)
    runner.start(lambda: [each for each in every if any(w in each[0] for w in arguments or [""])])


def _on_the_large_level(ui: Window) -> Steps:
    every: Any = bpy.ops
    operators = every.tussock
    hover = import_module(f"{session.EXTENSION}.ui.pick.hover")
    yield from ui.look((0, -14, 9))
    with ui.context():
        ground, _, _ = large_level.build(1)
        ui.window.view_layer.objects.active = ground
        ground.select_set(True)
    yield from ui.settle()
    ui.mouse, gaps = ui.pixel_of((0, 0, 0)), list[float]()
    while not (hover.current() and hover.current().revision >= 0):
        start = time.perf_counter()
        ui.send("MOUSEMOVE", "NOTHING")
        yield None
        gaps.append(time.perf_counter() - start)
    # The last turn draws the viewport.
    print(
        f"The first hover takes {sum(gaps[:-1]):.2f} s in {len(gaps) - 1} turns of the event loop."
    )
    print("The longest, in seconds:", [round(each, 2) for each in sorted(gaps[:-1])[::-1][:6]])
    yield from ui.use_tool("lasso")
    yield from ui.drag([(-1, -4, 0), (1, -4, 0), (2, 6, 0), (0, 6, 0)])
    with ui.context():
        assert operators.remove_instances() == operators.add_foliage() == {"FINISHED"}
    yield from ui.settle()
    ui.screenshot("large-level")
    with ui.context():
        operators.play_near_view()
    yield from _frames(ui, "Play Near View")
    ui.screenshot("large-level-near")
    yield from ui.press("ESC")
    with ui.context():
        bpy.ops.screen.animation_play()
    yield from _frames(ui, "Playing it whole")
    with ui.context(), tempfile.TemporaryDirectory() as folder:
        bpy.ops.screen.animation_cancel()
        seconds = once(lambda: operators.export_level(filepath=f"{folder}/level.glb"))
        size = os.path.getsize(f"{folder}/level.glb")
    print(f"Export Level takes {seconds:.0f} s, for {size / 1e6:.0f} MB.")


def _frames(ui: Window, name: str) -> Steps:
    times, scene = list[float](), ui.window.scene
    while len(times) < 4:
        last = scene.frame_current
        yield None
        if scene.frame_current != last:
            times.append(time.perf_counter())
    print(f"{name} takes {(times[-1] - times[1]) / 2:.2f} s a frame, with drawing.", flush=True)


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
