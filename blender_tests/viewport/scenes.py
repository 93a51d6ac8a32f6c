"""Scenes that several window tests look at."""

import numpy as np

from tools import demo_level, scenery


def demo_view(ui):
    with ui.context():
        camera = demo_level.build()
    ui.space.shading.color_type, ui.space.show_region_ui = "TEXTURE", True
    camera.hide_set(True)
    yield from ui.look(np.array(camera.location) * 1.15, (0.8, 0, 1.2))
    next(r for r in ui.area.regions if r.type == "UI").active_panel_category = "Tussock"
    yield from ui.settle()


def row_of_cubes(ui):
    for place, name in enumerate("ABC"):
        scenery.cube(name, (0, 4 * place, 0))
    scenery.cube("Side", (5, 0, 0))
    yield from ui.look((0, -16, 0))
