"""Other places where an artist waits, against the first release."""

from __future__ import annotations

import gc
import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from tools import plants, scenery, session

from . import levels, marquee, memory, presence, releases
from .measure import Results, Row, medians, once

_IMAGES, _SIDE = 8, 2048


def first_ray(api: Any) -> dict[str, float]:
    times = []
    for _ in range(5):
        session.clear_scene()
        rock = scenery.ball("Rock", detail=3)
        for number, spot in enumerate(np.random.default_rng(0).uniform(-150, 150, (9_999, 2))):
            scenery.add(f"Rock {number}", rock.data, (*spot, 0))
        levels.evaluate()
        times.append(once(lambda: api.picker().ray((0, 0, 9), (0, 0, -1))))
    return {"First ray among 10,000 objects": statistics.median(times)}


def lasso(api: Any) -> dict[str, float]:
    view, _ = marquee.overview(api, levels.meadow(1_000_000))
    select = partial(api.picker().marquee, view)
    select(marquee.LASSO)
    whole, eight = medians(partial(select, marquee.LASSO), partial(select, marquee.LASSO[::50]))
    return {
        "Touch lasso of 400 corners, over half of 1,000,000 instances": whole,
        "The floor: a lasso through 8 of those corners": eight,
    }


def listing(api: Any) -> dict[str, float]:
    levels.meadow(1_000_000)
    memory.wake()
    seconds = once(lambda: api.picker().ray((0, 0, 9), (0, 0, -1)))

    def read() -> None:
        for entry in levels.evaluate().object_instances:
            matrix, _ = entry.matrix_world, (entry.persistent_id[:], entry.instance_object)
            _ = matrix[0][:], matrix[1][:], matrix[2][:]

    return {
        "First ray among 1,000,000 instances, in Blender 4.2": seconds,
        "A bare loop over their matrices, ids and sources": once(read),
    }


def first_foliage(api: Any) -> dict[str, float]:
    found = {}
    for count, name in (0, "The first Add Foliage"), (3000, "The same among 3,000 objects"):
        times = []
        for _ in range(3):
            session.clear_scene()
            plants.wind()
            lawn = plants.blades("Lawn", [(0, 0, 0)])
            for number in range(count):
                scenery.add(f"Prop {number}", lawn.data)
            levels.evaluate()
            times.append(once(partial(api.add_foliage, lawn)))
        found[name] = statistics.median(times)
    return found


def small_scatters(api: Any) -> dict[str, float]:
    plants.wind()
    tuft = scenery.add("Tuft", scenery.crossed_cards("Tuft", 3), collection=scenery.kit("Kit"))
    first = scenery.scatter_at("Patch", plants.grid(10, 0.4), tuft)
    api.add_foliage(first)
    # Adding foliage to each would take the first release hours.
    for number in range(1, 500):
        first.users_collection[0].objects.link(copy := first.copy())
        copy.location = 5 * (number % 25), 5 * (number // 25), 0
    scene: Any = bpy.context.scene

    def frame() -> float:
        plants.play(3)
        return medians(lambda: scene.frame_set(scene.frame_current + 1))[0]

    whole = near = frame()
    if hasattr(api, "moving_only_near"):
        with api.moving_only_near((60, 50, 0), 20):
            near = frame()
    first.data.clear_geometry()
    first.data.vertices.add(1)
    first.data.update()
    return {
        "A frame of 500 small scatters with foliage": whole,
        "The same, moving those within 20 m": near,
        "The floor: all of them, with one plant each": frame(),
    }


def enabling(_api: Any) -> dict[str, float]:
    times = [presence.seconds_to_enable(session.EXTENSION) for _ in range(8)]
    return {"Enable Tussock": statistics.median(times[1:])}


def alpha_images(api: Any) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        drawn = scenery.grass_image(size=_SIDE)
        for number in range(_IMAGES + 1):
            drawn.save(filepath=str(path := Path(folder, f"{number}.png")))
            leaf = scenery.material("Leaf", texture=bpy.data.images.load(str(path)))
            scenery.quad("Card", (3 * number, 0, 0), material=leaf)
        readings = []
        for number in range(_IMAGES + 1):
            api.picker().ray((3 * number, 0, 9), (0, 0, -1))
            gc.collect()
            readings.append(memory.trimmed())
    return {"MB": (readings[-1] - readings[0]) / _IMAGES / 1e6}


def waits(_api: Any) -> Results:
    for work, targets, wheel in (
        (first_ray, [4], None),
        (lasso, [4, None], None),
        (listing, [3, None], "4.2"),
        (first_foliage, [10, 10], None),
        (small_scatters, [4, 4, None], None),
        (enabling, [3], None),
    ):
        ours, first = releases.both(work, wheel=wheel)
        for name, target in zip(ours, targets, strict=True):
            yield Row(name, ours[name], first[name], releases.FIRST, target and 1 / target)
    ours, first = releases.both(alpha_images)
    yield (
        f"Each 2k alpha image that rays meet takes {ours['MB']:.1f} MB (target: 6). "
        f"It took {first['MB']:.1f} MB in {releases.FIRST}."
    )


BENCHMARKS = (waits,)
