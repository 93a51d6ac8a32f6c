"""`make pictures`: makes each picture in docs/images from the installed zip, in a real window."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from . import godot, scenery, session
from .locations import BUILD, ROOT
from .window import panels, runner, scenes
from .window.driver import Steps, Window

_FOLDER = ROOT / "docs" / "images"


def main(_arguments: list[str]) -> None:
    runner.start(lambda: [("pictures", _take_all)])


def _take_all(ui: Window) -> Steps:
    api, objects = import_module(f"{session.EXTENSION}.api"), bpy.data.objects
    operators: Any = bpy.ops
    yield from scenes.example_level(ui)
    yield from panels.show(ui, "Tussock")
    yield from ui.click(objects["Leaf Card"].location)
    yield from _save_viewport(ui, "pick-tool")
    with ui.context():
        view = api.View.from_camera(ui.window.scene.camera, 720, 440)
        _save(api.picker().id_image(view, "gpu").picture(), "id-picture.png")

    ui.window.view_layer.objects.active = objects["Rock"]
    objects["Player"].select_set(True)
    ui.collision.show_overlay = True
    with panels.copied("collision_groups", "collision_matrix"):
        yield from panels.show(ui)
        yield from _save_viewport(ui, "collision")
    ui.collision.show_overlay = False

    with ui.context():
        operators.object.select_all(action="DESELECT")
        ui.window.view_layer.objects.active = objects["Meadow"]
        for frame in range(1, 18):
            ui.window.scene.frame_set(frame)
    fox = objects["Player"].matrix_world.translation
    yield from ui.look(fox + Vector((0.5, -3.2, 2.4)), fox + Vector((0.5, 0, 0.2)))
    with panels.copied("foliage", "wind"):
        yield from panels.show(ui)
        yield from _save_viewport(ui, "foliage")

    manager: Any = bpy.context.window_manager
    ui.window.view_layer.objects.active, manager.tussock_show_limbs = objects["Wood"], True
    with panels.copied("foliage_species"):
        with ui.context():
            operators.tussock.show_species(species="Maple")
            operators.tussock.view_species()
        yield from panels.show(ui)
        yield from _save_viewport(ui, "species")
    ui.window.view_layer.objects.active, manager.tussock_show_limbs = objects["Meadow"], False

    with panels.copied("marquee", "instances"):
        yield from panels.show(ui)
        yield from scenes.lasso_a_path(ui)
        yield from _save_viewport(ui, "marquee")
        yield from ui.release()

    yield from _plants(ui)
    yield from _fitting(ui)
    context: Any = bpy.context
    context.preferences.view.filebrowser_display_type = "SCREEN"
    level = godot.new_project(BUILD / "My Game") / "forest.glb"
    with ui.context():
        operators.tussock.export_level("INVOKE_DEFAULT", filepath=str(level), engine="GODOT")
    yield 0.5
    yield from ui.settle()
    options = next(r for a in ui.window.screen.areas for r in a.regions if r.type == "TOOL_PROPS")
    _save(_cut(ui, options)[-300:], "export.png")


def _plants(ui: Window) -> Steps:
    yield from ui.reset()
    yield from scenes.wood(ui)
    yield from ui.look((5, -14, 9), (5, -2, 0))
    yield from ui.click((3.94, -4.38, 1))
    yield from ui.press("G")
    yield from ui.glide([(ui.mouse[0] + step, ui.mouse[1] - 20) for step in (80, 170)])
    yield from _save_viewport(ui, "plants")
    yield from ui.press("ESC")


def _fitting(ui: Window) -> Steps:
    operators: Any = bpy.ops
    yield from ui.reset()
    with ui.context():
        arch = ui.window.view_layer.objects.active = scenery.arch()
        arch.select_set(True)
        operators.tussock.fit_collider()
    ui.collision.show_overlay = True
    yield from ui.look((4, -7, 3.5), (1, 0, 1.5))
    with panels.copied("collider"):
        yield from panels.show(ui)
        yield 1
        yield from _save_viewport(ui, "fitting")


def _save_viewport(ui: Window, name: str) -> Steps:
    yield 0.5
    # Less the tabs, as the panels that are open are copies in a tab of their own.
    _save(_cut(ui, ui.area)[:, :-24], f"{name}.jpg")


def _cut(ui: Window, part: Any) -> Any:
    pixels = ui.screenshot()[part.y : part.y + part.height, part.x : part.x + part.width] / 255
    return np.dstack([pixels, np.ones(pixels.shape[:2])])


def _save(pixels: Any, name: str) -> None:
    image: Any = bpy.data.images.new(name, pixels.shape[1], pixels.shape[0])
    image.pixels.foreach_set(pixels.astype(np.float32).ravel())
    image.file_format = "JPEG" if name.endswith(".jpg") else "PNG"
    image.save(filepath=str(_FOLDER / name), quality=80)
    bpy.data.images.remove(image)
    print(f"Wrote {name}", flush=True)
