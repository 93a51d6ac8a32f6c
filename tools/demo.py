"""`make demo`: picks in a generated level, and writes a .blend and a picture to build/demo."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from . import demo_level, scenery, session
from .locations import BUILD

_WIDTH, _HEIGHT = 720, 440


def main(_arguments: list[str]) -> int:
    api = session.install()
    session.clear_scene()
    folder = BUILD / "demo"
    folder.mkdir(parents=True, exist_ok=True)
    view, picker = api.View.from_camera(demo_level.build(), _WIDTH, _HEIGHT), api.picker()

    gap = view.project(bpy.data.objects["Leaf Card"].location)
    origin, direction = view.ray(*gap)
    context: Any = bpy.context
    stock = context.scene.ray_cast(context.evaluated_depsgraph_get(), origin, direction)[4]
    hit = picker.pick(view, *gap)
    print(f"A click through the leaves: Blender finds {stock.name}, Tussock {hit.object.name}.")
    hit.object.select_set(True)
    context.view_layer.objects.active = hit.object

    rays = np.array([view.ray(x + 0.5, y + 0.5) for y, x in np.ndindex(_HEIGHT, _WIDTH)])
    hits = picker.rays(rays[:, 0], rays[:, 1])
    print(f"A ray for each pixel tells {len(hits.instances):,} instances apart.")

    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "level.blend"))
    rendered = scenery.render(folder / "picking.png", _WIDTH, _HEIGHT, samples=12)
    both = np.hstack([rendered, _colored_by_target(hits)])
    scenery.image("Result", both).save(filepath=str(folder / "picking.png"))
    print(f"Wrote {folder / 'level.blend'} and {folder / 'picking.png'}")
    print("The picture shows a render, then a colour for each thing that a click there would pick.")
    return 0 if hit.object.name == "Rock" else 1


def _colored_by_target(hits: Any) -> Any:
    random = np.random.default_rng(4)
    palette = random.uniform(0.25, 1, (len(hits.objects) + len(hits.instances), 3))
    colors = palette[np.where(hits.instance >= 0, len(hits.objects) + hits.instance, hits.object)]
    colors *= 0.65 + 0.35 * np.abs(np.nan_to_num(hits.normal) @ (0.3, -0.5, 0.8))[:, None]
    colors[
        (hits.instance < 0) & (hits.object == hits.objects.index(bpy.data.objects["Meadow"]))
    ] /= 4
    colors[hits.object < 0] = 0.05
    return np.c_[colors, np.ones(len(colors))].reshape(_HEIGHT, _WIDTH, 4)
