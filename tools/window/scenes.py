"""Scenes that several window tests look at."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from .. import scenery
from .driver import Steps, Window

# The X and Y of a winding path over the example's meadow.
PATH = 1.5 * np.sin(np.linspace(-7, 3, 14) / 1.6) - 1, np.linspace(-7, 3, 14)


def example_level(ui: Window) -> Steps:
    operators: Any = bpy.ops
    with ui.context():
        operators.tussock.add_example_level("INVOKE_DEFAULT", True)
    yield from ui.settle()


def lasso_a_path(ui: Window) -> Steps:
    """Round the plants on it, with the button still held."""
    yield from ui.look((0, -11, 13), (0, -2, 0))
    yield from ui.use_tool("lasso")
    ui.marquee.targets, ui.marquee.rule, ui.marquee.visibility = "INSTANCES", "ORIGIN", "THROUGH"
    middle, ys = PATH
    path = [*zip(middle - 0.9, ys, strict=True), *zip(middle[::-1] + 0.9, ys[::-1], strict=True)]
    yield from ui.hold([ui.pixel_of(scenery.example_scenery().on_ground(*each)) for each in path])
    yield 0.5


def demo_view(ui: Window) -> Steps:
    with ui.context():
        camera = scenery.example()
    ui.space.shading.color_type, ui.space.show_region_ui = "TEXTURE", True
    camera.hide_set(True)
    yield from ui.look(np.array(camera.location) * 1.15, (0.8, 0, 1.2))
    next(r for r in ui.area.regions if r.type == "UI").active_panel_category = "Tussock"
    yield from ui.settle()


def row_of_cubes(ui: Window) -> Steps:
    for index, name in enumerate("ABC"):
        scenery.cube(name, (0, 4 * index, 0))
    scenery.cube("Side", (5, 0, 0))
    yield from ui.look((0, -16, 0))
