"""Times Export Level against Blender's exporters, and a force bake against playing the frames."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from tools import plants, scenery

from . import levels
from .collision import props_level
from .measure import Results, Row, once

_PROPS, _PLANTS, _FRAMES = 5_000, 20_000, 100


def _against_stock(api: Any, what: str, **gltf: Any) -> Results:
    operators: Any = bpy.ops
    stock = {
        "glb": partial(operators.export_scene.gltf, use_active_scene=True, **gltf),
        "fbx": partial(operators.export_scene.fbx, bake_anim=False),
        "usdc": operators.wm.usd_export,
    }
    with tempfile.TemporaryDirectory() as folder:
        for suffix, exporter in stock.items():
            path = str(Path(folder, f"level.{suffix}"))
            ours, theirs = (
                once(partial(api.export_level, path)),
                once(partial(exporter, filepath=path)),
            )
            yield Row(f"Export {what} as .{suffix}", ours, theirs, "Blender's exporter")


def export_props(api: Any) -> Results:
    context: Any = bpy.context
    context.window.scene = scene = props_level(api, _PROPS).scene
    with context.temp_override(scene=scene):
        yield from _against_stock(api, f"{_PROPS:,} colliders")


def export_plants(api: Any) -> Results:
    levels.meadow(_PLANTS)
    api.add_foliage(bpy.data.objects["Ground"])
    yield from _against_stock(api, f"{_PLANTS:,} plants", export_apply=True, export_gn_mesh=True)
    yield "Blender's FBX exporter writes none of the scattered plants."


def export_forces(api: Any) -> Results:
    levels.meadow(100_000)
    plants.wind()
    foliage, ball = api.add_foliage(bpy.data.objects["Ground"]), scenery.add("Ball")
    plants.move(ball, {1: (-20, 0, 0.5), _FRAMES: (20, 0, 0.5)})
    foliage.add_pusher(ball)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "wind.json")
        ours = once(lambda: foliage.bake_force_texture(path, frames=(1, _FRAMES)))
    work = f"Bake {_FRAMES} frames of forces for 100,000 plants"
    yield Row(work, ours, once(lambda: plants.play(_FRAMES)), "Playing them")


BENCHMARKS = (export_props, export_plants, export_forces)
