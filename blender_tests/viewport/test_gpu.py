import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from blender_tests import methods
from tools import scenery
from tools.window.driver import SCREENSHOTS
from tools.window.scenes import demo_view


def test_a_gpu_click_sees_through_leaves_and_leaves_the_viewport_as_it_was(ui):
    yield from demo_view(ui)
    # Where two cards tie in depth, Blender 5.2 draws either, so the depth buffer is made finer.
    ui.settings.highlight, ui.space.clip_start = "NONE", 2
    gap = bpy.data.objects["Leaf Card"].location
    pictures = []
    for ui.settings.method in "OCTREE", "GPU", "HYBRID":
        yield from ui.expect(gap, "Rock")
        yield from ui.settle()
        pictures.append(ui.screenshot(f"method-{ui.settings.method.lower()}")[100:880, 70:1030])
    assert all((picture == pictures[0]).all() for picture in pictures)
    yield from ui.click(gap)
    assert ui.selected == ["Meadow"]
    with ui.context():
        assert api.picker().summary().gpu_bytes > 0
        image = api.picker().id_image(api.View.from_context(bpy.context), "gpu")
    for of in "id", "depth":
        image.save(SCREENSHOTS / f"gpu-{of}.png", of)


def test_the_radius_catches_a_thin_pole_over_ground_by_each_gpu_method(ui):
    scenery.quad("Ground", size=30)
    scenery.cube("Pole", (0, 0, 2)).scale = (0.02, 3, 0.02)
    yield from ui.look((0, 0, 20))
    yield from ui.expect((0.12, 1, 2), "Ground")
    ui.settings.radius = 12
    for ui.settings.method in "AUTO", "GPU", "HYBRID":
        yield from ui.expect((0.12, 1, 2), "Pole")
    scenery.cube("In front", (4, 0, -3)).show_in_front = True
    # Six pixels from the cube's lowest edge.
    yield from ui.expect((2.85, 0, -4), "Ground")


def test_the_gpu_follows_the_viewports_rules(ui):
    scenery.quad("Floor", size=12)
    scenery.quad("Upside down", (-3, 0, 2)).rotation_euler.x = np.pi
    scenery.cube("Mirrored", (0, 3, 2)).scale = (-1, 1, 1)
    scenery.cube("Locked", (3, 3, 2)).hide_select = True
    scenery.cube("Wire", (3, 0, 2)).display_type = "WIRE"
    scenery.cube("In front", (0, -3, -3)).show_in_front = True
    scenery.quad("Behind the eye", (-3, -3, 90))
    ui.space.shading.show_backface_culling = True

    def seen():
        with ui.context():
            view = api.View.from_context(bpy.context)
            known, images = (
                {},
                [api.picker().id_image(view, m, step=5.1) for m in ("octree", "gpu", "hybrid")],
            )
        truth, *others = (methods.labels(image, known) for image in images)
        assert all((other != truth).mean() < 0.005 for other in others)
        return {obj.name for obj in images[1].objects}

    yield from ui.look((0, 0, 20))
    assert seen() == {"Floor", "Mirrored", "In front"}
    yield from ui.look((0, 0, 20), kind="ORTHO")
    assert seen() == {"Floor", "Mirrored", "In front", "Behind the eye"}
    (left, bottom), (right, top) = (
        np.subtract(ui.pixel_of(p), (ui.region.x, ui.region.y)) for p in [(-2, 0, 0), (2, 5, 0)]
    )
    with ui.context():
        bpy.ops.view3d.clip_border(xmin=left, xmax=right, ymin=bottom, ymax=top)
    yield from ui.look((5, -9, 12))
    assert seen() == {"Floor", "Mirrored"}
