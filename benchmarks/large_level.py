"""Times each step of a day's work on a large level, against the first release."""

from __future__ import annotations

import gc
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from tools import plants, scenery

from . import levels, memory, releases
from .measure import Results, Row, medians

_PLANTS, _PROPS, _GROUPS, _COLLECTIONS = 1_000_000, 10_000, 20, 20
_RUNS = 3
_FRAME, _NEAR = "Play a frame", "The same, moving the plants within 20 m"
_ALONE = "Blender alone: add an object, and scatter again"
_EXPORT, _AGAIN = "Export as .glb", "Export again after moving one prop"
# How many times faster than the first release a step should be.
_TARGETS = {
    "The first pick": 2,
    "Lasso a path and remove its plants": 3,
    "Add foliage and a pusher": 4,
    _NEAR: 5,
    "Check": 3,
    _EXPORT: 6,
    _AGAIN: 15,
    "Reopen and pick": 2,
}


def build(share: float) -> tuple[Any, list[Any], Any]:
    """Builds a share of the level, and returns the ground, the props' collections and a character.

    The terrain has as many triangles as there are plants.
    """
    size, random = (_PLANTS * share / 4) ** 0.5, np.random.default_rng(0)
    ground = scenery.terrain("Ground", round((_PLANTS * share / 2) ** 0.5), size)
    blades = scenery.material("Grass", texture=scenery.grass_image())
    tuft = scenery.add(
        "Tuft", scenery.crossed_cards("Tuft", 3, blades), collection=scenery.kit("Plants")
    )
    scenery.scatter_over(ground, 3.9, tuft)
    collections = [scenery.kit(f"Kit {number}") for number in range(_COLLECTIONS)]
    for collection in collections:
        scenery.cube("Base", (0, 0, 0.5), 1, collection)
        scenery.cube("Lid", (0, 0, 1.2), 0.4, collection)
    for number, (x, y) in enumerate(random.uniform(-size / 2, size / 2, (int(_PROPS * share), 2))):
        location = x, y, scenery.hills(x, y)
        scenery.place(
            f"Prop {number:05}", collections[number % _COLLECTIONS], location
        ).rotation_euler.z = x
    character = scenery.ball("Character", radius=0.6)
    plants.move(character, {1: (-9, 0, scenery.hills(-9, 0)), 48: (9, 0, scenery.hills(9, 0))})
    plants.wind()
    scenery.camera((0, -30, 25))
    levels.evaluate()
    return ground, collections, character


def steps(api: Any, share: float, folder: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    """Yields each step's name and work. Work that returns a float has timed itself."""
    ground, collections, character = build(share)
    picker, world = api.picker(), api.collision()
    view = api.View.from_camera(bpy.data.objects["Camera"], 1920, 1080)
    path = [(900, 100), (1020, 100), (1100, 500), (990, 900), (940, 900), (1000, 500)]

    def clear_a_path() -> None:
        found = picker.marquee(view, path, "center", include=lambda obj: obj == ground)
        api.remove_instances(found.instances)
        levels.evaluate()

    def add_foliage() -> None:
        api.add_foliage(ground).add_pusher(character)
        levels.evaluate()

    def assign() -> None:
        for number in range(1, _GROUPS):
            world.add_group(f"Group {number}")
        world.assign(ground, "Default")
        world.assign(character, "Group 1", "kinematic", shape="sphere")
        for number, collection in enumerate(collections):
            world.assign(collection.objects, world.group_names()[number % _GROUPS], shape="box")
        levels.evaluate()

    def frame() -> float:
        scene: Any = bpy.context.scene
        return medians(lambda: scene.frame_set(scene.frame_current + 1), rounds=9)[0]

    def frame_nearby() -> float:
        with api.moving_only_near((0, 0, 0), 20):
            return frame()

    def export() -> None:
        api.export_level(folder / "level.glb")
        # The window would evaluate whatever the export has left to do.
        levels.evaluate()

    def export_again() -> None:
        bpy.data.objects["Prop 00000"].location.x += 1
        export()

    def play_and_pick() -> None:
        scene: Any = bpy.context.scene
        scene.frame_set(scene.frame_current + 1)
        picker.pick(view, 960, 540)

    def reopen() -> None:
        bpy.ops.wm.open_mainfile(filepath=str(folder / "level.blend"))
        picker.ray((0, 0, 50), (0, 0, -1))

    def add_an_object() -> None:
        scenery.add("Added")
        ground.update_tag()
        levels.evaluate()

    yield _ALONE, add_an_object
    yield "The first pick", lambda: picker.pick(view, 960, 540)
    yield "Lasso a path and remove its plants", clear_a_path
    yield "Add foliage and a pusher", add_foliage
    yield _FRAME, frame
    if hasattr(api, "moving_only_near"):
        yield _NEAR, frame_nearby
        frame()
    yield "Pick again", lambda: picker.pick(view, 960, 540)
    yield "Play a frame and pick", play_and_pick
    yield f"Add {_GROUPS} groups and assign them", assign
    yield "Check", world.check
    yield "Export the collision JSON", lambda: world.export(folder / "level.json")
    yield _EXPORT, export
    yield _AGAIN, export_again
    yield "Pick after that", lambda: picker.pick(view, 960, 540)
    yield "Save", lambda: bpy.ops.wm.save_as_mainfile(filepath=str(folder / "level.blend"))
    yield "Reopen and pick", reopen


def timed(api: Any, share: float) -> dict[str, Any]:
    """Returns each step's seconds, and the GiB by which it raised the process's memory."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, work in steps(api, share, Path(folder)):
            gc.collect()
            memory.wake()
            memory.forget_peak()
            before, start, own = memory.resident(), time.perf_counter(), work()
            seconds = own if isinstance(own, float) else time.perf_counter() - start
            found[name] = seconds, (memory.peak() - before) / 2**30
    return found


def large_level(_api: Any) -> Results:
    runs = [(*releases.both(timed, 1), releases.today(timed, 0.1)) for _ in range(_RUNS)]
    ours, first, tenth = (
        {name: np.median([run[name] for run in each], axis=0).tolist() for name in each[0]}
        for each in zip(*runs, strict=True)
    )
    first[_NEAR] = first[_FRAME]
    for name, (seconds, _) in ours.items():
        target = 1 / _TARGETS[name] if name in _TARGETS else None
        label = f"{name} ({seconds / tenth[name][0]:.0f}x a tenth)"
        yield Row(label, seconds, first[name][0], releases.FIRST, target)
    yield (
        f"The export takes {ours[_EXPORT][1]:.2f} GiB above the open level (target: 1), "
        f"{ours[_EXPORT][1] / tenth[_EXPORT][1]:.0f}x a tenth. "
        f"It took {first[_EXPORT][1]:.2f} GiB in {releases.FIRST}."
    )


BENCHMARKS = (large_level,)
