"""Times a frame of foliage, against the simplest modifier that moves the same geometry."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from tools import plants, scenery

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


def _rotated(count: int) -> Any:
    obj = _scatter(count)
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
    foliage, bare = _pushed(api, _scatter(100_000)), _rotated(100_000)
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


BENCHMARKS = (foliage_on_instances, foliage_on_a_mesh, foliage_at_rest)
