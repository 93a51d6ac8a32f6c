"""Times export, Check and the pair report, against the glTF exporter and a tenth of the level."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from tools import scenery

from .measure import Results, Row, medians, once

_COUNT = 20_000


def props_level(api: Any, count: int) -> Any:
    """Builds a scene with props of every shape on one floor, equally crowded at any count."""
    scene = bpy.data.scenes.new(f"{count} colliders")
    world, random, side = api.collision(scene), np.random.default_rng(1), 3 * count**0.5
    world.apply_preset("Starter")
    world.assign(scenery.cube("Floor", (0, 0, -side / 2), side, scene.collection), "World")
    meshes = [scenery.ball("Prop", radius=radius).data for radius in np.linspace(0.5, 1.5, 20)]
    props = []
    for number, (x, y) in enumerate(random.uniform(-side / 2, side / 2, (count - 1, 2))):
        name, mesh = f"Prop {count}-{number}", meshes[number % len(meshes)]
        props.append(scenery.add(name, mesh, (x, y, 0.4), scene.collection))
        props[-1].rotation_euler, props[-1].scale = random.uniform(0, 3, 3), random.uniform(1, 2, 3)
    for index, shape in enumerate(["box", "sphere", "capsule", "convex"]):
        world.assign(props[index::5], ("Prop", "Debris")[index % 2], "dynamic", shape=shape)
    world.assign(props[4::5], "World")
    world.assign(props[::50], "Zone", "static", trigger=True)
    world.broad_phase = "MBP"
    world.make_region_grid(4, 4)
    return world


def collision(api: Any) -> Results:
    large, small = props_level(api, _COUNT), props_level(api, _COUNT // 10)
    with tempfile.TemporaryDirectory() as folder:
        works = {
            "Export": lambda world: world.export(Path(folder, "level.json")),
            "Check": lambda world: world.check(),
            "Pair report for": lambda world: world.pair_report(),
        }
        times = {
            name: medians(partial(work, large), partial(work, small), rounds=5)
            for name, work in works.items()
        }
        blender: Any = bpy
        with blender.context.temp_override(scene=large.scene):
            path = str(Path(folder, "level.glb"))
            blender.context.window.scene = large.scene
            gltf = once(lambda: blender.ops.export_scene.gltf(filepath=path, use_active_scene=True))
    yield Row(f"Export {_COUNT:,} colliders", times["Export"][0], gltf, "glTF export", 0.25)
    for name, (ours, tenth) in times.items():
        yield Row(f"{name} {_COUNT:,} colliders", ours, tenth, f"{_COUNT // 10:,}", 15)
    yield f"The {_COUNT:,} colliders have {large.pair_report().overlapping:,} overlapping pairs."


BENCHMARKS = (collision,)
