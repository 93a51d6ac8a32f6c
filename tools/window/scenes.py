"""Scenes that several window tests look at."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

import bpy
import numpy as np

from .. import scenery
from . import panels
from .driver import Steps, Window

# The X and Y of a winding path over the example's meadow.
PATH = 1.5 * np.sin(np.linspace(-7, 3, 14) / 1.6) - 1, np.linspace(-7, 3, 14)


def example_level(ui: Window, is_thin: bool = False) -> Steps:
    operators: Any = bpy.ops
    with ui.context(), scenery.thin_example() if is_thin else nullcontext():
        operators.tussock.add_example_level("INVOKE_DEFAULT", True)
    yield from ui.settle()


def lasso_a_path(ui: Window) -> Steps:
    """Round the plants on it, with the button still held."""
    yield from ui.look((0, -11, 13), (0, -2, 0))
    yield from ui.use_tool("lasso")
    ui.marquee.targets, ui.marquee.rule, ui.marquee.visibility = "INSTANCES", "ORIGIN", "THROUGH"
    middle, ys = PATH
    path = [*zip(middle - 0.9, ys, strict=True), *zip(middle[::-1] + 0.9, ys[::-1], strict=True)]
    on_ground = scenery.example_module("ground").on_ground
    yield from ui.hold([ui.pixel_of(on_ground(*each)) for each in path])
    yield 0.5


def demo_view(ui: Window) -> Steps:
    with ui.context():
        camera = scenery.example()
    ui.space.shading.color_type, ui.space.show_region_ui = "TEXTURE", True
    camera.hide_set(True)
    yield from ui.look((0, -12, 5.3), (0.8, 0, 1.2))
    next(r for r in ui.area.regions if r.type == "UI").active_panel_category = "Tussock"
    yield from ui.settle()


def row_of_cubes(ui: Window) -> Steps:
    for index, name in enumerate("ABC"):
        scenery.cube(name, (0, 4 * index, 0))
    scenery.cube("Side", (5, 0, 0))
    yield from ui.look((0, -16, 0))


def wood(ui: Window) -> Steps:
    """Pines and grass on a "Ground" that is 20 wide. A "Birch" and a "Fern" wait in the kit."""
    with ui.context():
        kit = scenery.kit("Kit")
        ground = scenery.terrain("Ground", 16, 20, lambda x, y: 0.2 * scenery.hills(3 * x, 3 * y))
        ground.data.materials.append(scenery.material("Soil", (0.2, 0.17, 0.1)))
        tuft = _cone("Tuft", 0.1, 0, 0.4, (0.3, 0.5, 0.1), kit)
        pine = _cone("Pine", 0.7, 0, 3, (0.05, 0.25, 0.1), kit)
        _cone("Birch", 0.1, 0.6, 2.2, (0.8, 0.6, 0.1), kit)
        _cone("Fern", 0.02, 0.3, 0.5, (0.1, 0.6, 0.5), kit)
        scenery.scatter_over(ground, 0.04, pine)
        points = scenery.scatter_over(ground, 1.5, tuft).node
        # The grass must not grow on the pines too.
        tree, given = points.id_data, points.inputs["Mesh"].links[0].from_socket
        mesh = scenery.node(tree, "GeometryNodeSeparateComponents", {0: given}).outputs["Mesh"]
        scenery.feed(points.inputs["Mesh"], mesh)
        points.inputs["Seed"].default_value = 3
        scenery.add("Sun", bpy.data.lights.new("Sun", "SUN"), (0, 0, 3))
        bpy.ops.ed.undo_push()
    yield from panels.show(ui, "Tussock")
    yield from ui.look((2, -22, 19), (2, -1, 0))


def _cone(name: str, foot: float, top: float, height: float, color: Any, kit: Any) -> Any:
    angles = np.tile(np.linspace(0, 2 * np.pi, 8, endpoint=False), 2)
    radii, sides = np.repeat([foot, top], 8), np.arange(8)
    vertices = np.c_[radii * np.cos(angles), radii * np.sin(angles), np.repeat([0, height], 8)]
    faces = np.c_[sides, np.roll(sides, -1), np.roll(sides, -1) + 8, sides + 8]
    obj = scenery.add(name, scenery.mesh(name, vertices, faces), collection=kit)
    obj.data.materials.append(scenery.material(name, color))
    return obj
