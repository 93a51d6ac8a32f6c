"""`make demo`: picks in a generated level, exports it and parts its grass, into build/demo."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from . import demo_collision, demo_foliage, demo_level, scenery, session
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

    ids, by_rays = picker.id_image(view, "gpu"), picker.id_image(view, "octree")
    print(f"The GPU's id image tells {len(ids.instances):,} instances apart.")
    print(
        f"The octree finds the same face at {(ids.face == by_rays.face).mean():.2%} of its pixels."
    )

    has_exported = demo_collision.export(api, folder)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "level.blend"))
    rendered = scenery.render(folder / "picking.png", _WIDTH, _HEIGHT, samples=12)
    both = np.hstack([rendered, ids.picture()])
    scenery.image("Result", both).save(filepath=str(folder / "picking.png"))
    print(f"Wrote {folder / 'level.blend'} and {folder / 'picking.png'}")
    print("The picture shows a render, then a colour for each object and instance.")
    has_picked = hit.object.name == "Rock"
    session.clear_scene()
    return 0 if demo_foliage.render(api, folder) and has_picked and has_exported else 1
