"""Fit Collider in the window."""

import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from blender_tests.collision.generate import models
from blender_tests.editing import meadows
from blender_tests.export import gardens
from tools import scenery
from tools.window import panels


def test_a_gate_is_fitted_with_progress_coloured_cancelled_and_undone(ui):
    with ui.context():
        arch = ui.window.view_layer.objects.active = scenery.arch()
        arch.select_set(True)
        bpy.ops.ed.undo_push()
    yield from ui.look((4, -8, 4), (1, 0, 1.5))
    with panels.copied("collider"):
        yield from panels.show(ui)
        with ui.context():
            bpy.ops.tussock.fit_collider("INVOKE_DEFAULT", True, shape="BOX")
            bpy.ops.tussock.show_fit_gaps()
        yield from ui.until_idle()
        yield from ui.settle()
        red, _, blue = ui.screenshot("fit-1-gaps").astype(int).transpose(2, 0, 1)
        assert (blue > red + 90).sum() > 20_000
        for is_cancelled in True, False:
            with ui.context():
                started = bpy.ops.tussock.fit_collider("INVOKE_DEFAULT", True, shape="DECOMPOSED")
            assert started == {"RUNNING_MODAL"}
            if is_cancelled:
                yield from ui.press("ESC")
            yield from ui.until_idle()
            assert ([each.name for each in arch.children] == ["Arch Box"]) == is_cancelled
        yield from ui.settle()
        ui.screenshot("fit-2-decomposed")
    yield from ui.move((500, 500))
    yield from ui.undo()
    assert [each.name for each in bpy.data.objects["Arch"].children] == ["Arch Box"]
    yield from ui.undo()
    assert (bpy.data.objects.keys(), bpy.data.collections.keys()) == (["Arch"], [])


def test_one_picked_tree_gives_every_tree_its_trunk(ui):
    with ui.context():
        tree = gardens.into(scenery.kit("Kit"), models.tree())
        scenery.scatter_at("Wood", [(0, 0, 0), (-5, 3, 0), (4, 5, 0)], tree)
    yield from ui.look((2, -14, 3), (2, 0, 2))
    yield from ui.click((0, 0, 1))
    with panels.copied("collider"):
        yield from panels.show(ui)
        with ui.context():
            bpy.ops.tussock.fit_collider("INVOKE_DEFAULT", True)
        yield from ui.until_idle()
        yield 1
        yield from ui.settle()
        ui.screenshot("fit-3-trunks")
    with ui.context():
        assert api.collision().pair_report().shapes == len(meadows.roots("Tree")) == 3


def test_a_fit_to_faces_in_edit_mode_can_be_undone(ui):
    with ui.context():
        crate = ui.window.view_layer.objects.active = scenery.cube("Crate")
        crate.select_set(True)
        bpy.ops.ed.undo_push()
        bpy.ops.object.mode_set("INVOKE_DEFAULT", True, mode="EDIT")
        bpy.ops.mesh.select_all("INVOKE_DEFAULT", True, action="SELECT")
        bpy.ops.tussock.fit_collider("INVOKE_DEFAULT", True, shape="SPHERE")
    yield from ui.until_idle()
    assert np.allclose(models.world_points(crate.children[0]).max(axis=0), 3**0.5, atol=1e-3)
    yield from ui.move((500, 500))
    yield from ui.undo()
    assert bpy.data.objects.keys() == ["Crate"]
