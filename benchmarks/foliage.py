"""Times a frame of foliage, against the simplest modifier that moves the same geometry."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import bpy
import numpy as np

from tools import plants, scenery

from . import memory
from .measure import Results, Row, once

_ROTATE = "Rotate Instances"


def _frames(*objects: Any, before: Callable[[Any], object] = lambda _: None) -> list[float]:
    """Returns each object's median frame time. The objects take turns, and each plays alone."""
    scene: Any = bpy.context.scene
    times: list[list[float]] = [[] for _ in objects]
    for _ in range(3):
        for obj, taken in zip(objects, times, strict=True):
            for other in objects:
                other.hide_viewport = other != obj
            before(obj)
            plants.play(4)
            taken += [once(lambda: scene.frame_set(scene.frame_current + 1)) for _ in range(7)]
    return [statistics.median(taken) for taken in times]


def _roots(count: int) -> Any:
    half = count**0.5 / 8
    return np.random.default_rng(0).uniform((-half, -half, 0), (half, half, 0), (count, 3))


def _scatter(count: int) -> Any:
    plant = scenery.add("Plant", scenery.crossed_cards("Plant", 3), collection=scenery.kit("Kit"))
    return scenery.scatter_at("Scatter", _roots(count), plant)


def _with_rotation(obj: Any) -> Any:
    tree, geometry, result = scenery.node_modifier(obj)
    inputs = {0: geometry, "Rotation": scenery.node(tree, "GeometryNodeInputSceneTime")}
    scenery.feed(result, scenery.node(tree, "GeometryNodeRotateInstances", inputs))
    return obj


def _three_fields() -> None:
    plants.wind()
    plants.field("FORCE", (3, 0, 0), falloff_power=1)
    plants.field("VORTEX", (-5, 2, 0), strength=0.5, falloff_power=1)


def _pushed(api: Any, obj: Any) -> Any:
    ball = scenery.ball("Ball", radius=0.7)
    plants.move(ball, {1: (-3, 0, 0.6), 24: (3, 0, 0.6)})
    foliage = api.add_foliage(obj)
    foliage.gusts = 0
    foliage.add_pusher(ball)
    return foliage


def foliage_on_instances(api: Any) -> Results:
    _three_fields()
    foliage, bare = _pushed(api, _scatter(100_000)), _with_rotation(_scatter(100_000))
    work = "100,000 instances, three fields, a pusher and the spring"
    ours, baseline = _frames(foliage.object, bare)
    yield Row(work, ours, baseline, _ROTATE, 3)
    large = _pushed(api, _scatter(1_000_000)).object
    bare.hide_viewport = True
    ours, tenth = _frames(large, foliage.object)
    yield Row("The same for 1,000,000", ours, tenth, "100,000", 12)
    bpy.data.objects.remove(large)
    plants.field("TURBULENCE")
    foliage.gusts = 0.6
    foliage.sync()
    ours, baseline = _frames(foliage.object, bare)
    yield Row("100,000 with turbulence and gusts too", ours, baseline, _ROTATE, 6)


def _turned(count: int, plant: Any, spacing: float) -> Any:
    ground = scenery.quad("Ground", size=count**0.5 * spacing)
    scenery.scatter_over(ground, spacing**-2, plant)
    return ground


def foliage_arching(api: Any) -> Results:
    plants.wind(2)
    kit = scenery.kit("Kit")
    tuft = plants.blades("Tuft", plants.grid(3, 0.03), 0.5, curl=0.4, segments=6)
    for count, plant, spacing, work in (
        (100_000, tuft, 0.25, "100,000 arching instances with 128 poses, in wind and gusts"),
        (5000, plants.tree(branches=40), 5, "5,000 trees with 8 phases"),
    ):
        plant.users_collection[0].objects.unlink(plant)
        kit.objects.link(plant)
        field, bare = _turned(count, plant, spacing), _with_rotation(_turned(count, plant, spacing))
        foliage, sizes = api.add_foliage(field), {}
        foliage.bending = "arch"
        ours, baseline = _frames(field, bare)
        yield Row(work, ours, baseline, _ROTATE, 4)
        if plant != tuft:
            foliage.bending = "tilt"
            ours, baseline = _frames(field, bare)
            yield Row("The same trees, only tilting", ours, baseline, _ROTATE)
        bpy.data.objects.remove(bare)
        if plant == tuft and sys.platform == "linux":
            for name in "off", "tilt", "arch":
                field.hide_viewport = name == "off"
                foliage.bending = "tilt" if name == "off" else name
                plants.play(4)
                sizes[name] = memory.trimmed()
            tilt, arch = ((sizes[name] - sizes["off"]) / 2**20 for name in ("tilt", "arch"))
            yield (
                f"The 100,000 take {arch:.0f} MiB arching and {tilt:.0f} MiB tilting: "
                f"{arch / tilt:.2f}x, against a target of 1.5x."
            )
        bpy.data.objects.remove(field)


def adding_foliage(api: Any) -> Results:
    plants.wind()
    lawns = [plants.blades("Lawn", [(x, 0, 0)], 1 + x / 999) for x in range(501)]
    times = [once(partial(api.add_foliage, each)) for each in lawns]
    early, late = statistics.median(times[1:10]), statistics.median(times[-9:])
    yield Row("Add foliage to the 500th object", late, early, "the second", 1.5)


def foliage_on_a_mesh(api: Any) -> Results:
    _three_fields()
    grass, displaced = (plants.blades("Grass", _roots(100_000)) for _ in range(2))
    displace = displaced.modifiers.new("Displace", "DISPLACE")
    displace.texture = bpy.data.textures.new("Clouds", "CLOUDS")
    displace.direction, displace.texture_coords = "X", "OBJECT"
    displace.texture_coords_object = scenery.add("Drift")
    plants.move(displace.texture_coords_object, {1: (0, 0, 0), 24: (1, 0, 0)})
    _pushed(api, grass)
    finding = once(bpy.context.evaluated_depsgraph_get)
    ours, baseline = _frames(grass, displaced)
    yield Row("A mesh of 1,000,000 vertices, the same", ours, baseline, "Displace", 0.7)
    yield Row("Finding its plants", finding, baseline, "Displace")


def foliage_at_rest(api: Any) -> Results:
    # The cheapest force. Its strength is animated, so that no plant is at rest.
    breeze = plants.wind()
    for frame, breeze.field.strength in (1, 0.1), (24, 1):
        breeze.field.keyframe_insert("strength", frame=frame)
    for name, make in (
        ("100,000 instances", _scatter),
        ("the mesh", lambda n: plants.blades("Grass", _roots(n))),
    ):
        calm, stirred = (_pushed(api, make(100_000)).object for _ in range(2))

        def blow(obj: Any, calm: Any = calm) -> None:
            breeze.hide_viewport = obj == calm

        ours, baseline = _frames(calm, stirred, before=blow)
        yield Row(f"A pusher alone in {name}", ours, baseline, "no plant at rest")
        bpy.data.batch_remove([calm, stirred])


BENCHMARKS = (
    foliage_on_instances,
    foliage_arching,
    adding_foliage,
    foliage_on_a_mesh,
    foliage_at_rest,
)
