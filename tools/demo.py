"""`make demo`: picks in the example level, exports it and parts its grass, into build/demo."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from . import demo_foliage, scenery, session
from .locations import BUILD

_WIDTH, _HEIGHT = 720, 440


def main(_arguments: list[str]) -> int:
    api = session.install()
    session.clear_scene()
    folder = BUILD / "demo"
    folder.mkdir(parents=True, exist_ok=True)
    context: Any = bpy.context
    operators: Any = bpy.ops
    operators.tussock.add_example_level()
    view, picker = api.View.from_camera(context.scene.camera, _WIDTH, _HEIGHT), api.picker()

    gap = view.project(bpy.data.objects["Leaf Card"].location)
    origin, direction = view.ray(*gap)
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

    has_exported = _export(api, folder)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "level.blend"))
    rendered = scenery.render(folder / "picking.png", _WIDTH, _HEIGHT, samples=12)
    both = np.hstack([rendered, ids.picture()])
    scenery.image("Result", both).save(filepath=str(folder / "picking.png"))
    print(f"Wrote {folder / 'level.blend'} and {folder / 'picking.png'}")
    print("The picture shows a render, then a colour for each object and instance.")
    has_picked = hit.object.name == "Rock"
    session.clear_scene()
    return 0 if demo_foliage.render(api, folder) and has_picked and has_exported else 1


def _export(api: Any, folder: Path) -> bool:
    """Returns whether the check found nothing."""
    world, objects = api.collision(), bpy.data.objects
    print(world.explain(objects["Player"], objects["Goal"]).sentence)
    problems = world.check()
    shapes = world.export(folder / "level.json", header=folder / "level.h").shapes
    print(*problems, f"Wrote {shapes} shapes to {folder / 'level.json'}, and its header", sep="\n")
    print(
        f"Wrote {api.export_level(folder / 'level.glb').plants:,} plants to {folder / 'level.glb'}"
    )
    return not problems
