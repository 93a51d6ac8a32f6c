"""Times each step of a day's work on a large level, against a tenth of that level."""

from __future__ import annotations

import gc
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from tools import plants, scenery, session

from . import levels, memory
from .measure import Results, Row, once

_PLANTS, _PROPS, _GROUPS, _COLLECTIONS = 1_000_000, 10_000, 20, 20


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

    def play_and_pick() -> None:
        plants.play(12, 12)
        picker.pick(view, 960, 540)

    def reopen() -> None:
        bpy.ops.wm.open_mainfile(filepath=str(folder / "level.blend"))
        picker.ray((0, 0, 50), (0, 0, -1))

    yield "The first pick", lambda: picker.pick(view, 960, 540)
    yield "Lasso a path and remove its plants", clear_a_path
    yield "Add foliage and a pusher", add_foliage
    yield "Play 10 frames", lambda: plants.play(11, 2)
    yield "Pick again", lambda: picker.pick(view, 960, 540)
    yield "Play a frame and pick", play_and_pick
    yield f"Add {_GROUPS} groups and assign them", assign
    yield "Check", world.check
    yield "Export the collision JSON", lambda: world.export(folder / "level.json")
    yield "Export the level as .glb", lambda: api.export_level(folder / "level.glb")
    yield "Pick after that", lambda: picker.pick(view, 960, 540)
    yield "Save", lambda: bpy.ops.wm.save_as_mainfile(filepath=str(folder / "level.blend"))
    yield "Reopen and pick", reopen


def large_level(api: Any) -> Results:
    found: list[dict[str, tuple[float, int]]] = []
    for share in 0.1, 1:
        session.clear_scene()
        found.append({})
        with tempfile.TemporaryDirectory() as folder:
            for name, work in steps(api, share, Path(folder)):
                gc.collect()
                memory.forget_peak()
                found[-1][name] = once(work), memory.peak()
    for name, (seconds, peak) in found[1].items():
        tenth, tenth_peak = found[0][name]
        label = f"{name} ({peak / 2**30:.1f} GiB)"
        yield Row(label, seconds, tenth, f"a tenth ({tenth_peak / 2**30:.1f} GiB)")


BENCHMARKS = (large_level,)
