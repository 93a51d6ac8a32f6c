import gc
import os
import subprocess
import sys
from pathlib import Path

import addon_utils
import bpy
import gpu
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking.gpu import resources

from tools import scenery, session

kept = resources.kept


def uploads_during(work):
    before = kept.uploads
    work()
    return kept.uploads - before


def test_only_what_changed_is_uploaded_again(picker):
    view = api.View.from_camera(scenery.example(), 64, 64)
    rock, gap = bpy.data.objects["Rock"], view.project(bpy.data.objects["Leaf Card"].location)

    def pick():
        return picker.pick(view, *gap, "gpu")

    assert uploads_during(pick) > 10
    assert uploads_during(pick) == 0
    assert uploads_during(lambda: picker.pick(view, *gap, "gpu", include=rock.__ne__)) == 0
    assert uploads_during(pick) == 0
    size = kept.nbytes
    rock.location.z += 0.1
    assert uploads_during(pick) == 2  # The list of rows, and the rock's matrix.
    rock.data.vertices[0].co.z += 0.1
    assert uploads_during(pick) == 2  # The list, and the rock's batch.
    assert kept.nbytes == size == picker.summary().gpu_bytes
    image = bpy.data.images["Leaves"]
    image.pixels.foreach_set(np.ones(len(image.pixels), np.float32))
    image.update_tag()
    assert pick().object.name == "Leaf Card"
    assert kept.nbytes == size


def test_a_small_budget_is_kept_and_changes_no_answer(picker):
    view = api.View.from_camera(scenery.example(), 64, 64)
    expected = picker.id_image(view, "gpu").face
    try:
        for budget in 300_000, 0:
            picker.set_gpu_budget(budget)
            assert (picker.id_image(view, "gpu").face == expected).all()
            assert kept.nbytes <= budget
    finally:
        picker.set_gpu_budget(resources.DEFAULT_BUDGET)


def test_loading_a_file_and_disabling_free_everything(picker):
    def fill():
        scenery.cube("Cube")
        picker.pick(api.View.from_camera(scenery.camera((0, 0, 9))), 5, 5, "gpu")
        assert kept.nbytes > 0

    fill()
    session.clear_scene()
    assert kept.nbytes == 0
    fill()
    addon_utils.disable(session.EXTENSION, default_set=True)
    left = kept.nbytes
    addon_utils.enable(session.EXTENSION, default_set=True)
    assert left == 0


def test_the_gpus_state_is_left_as_it_was(picker):
    scenery.cube("Cube")
    view = api.View.from_camera(scenery.camera((0, 0, 9)), 64, 64)
    picker.pick(view, 32, 32, "gpu")
    offscreen, state = gpu.types.GPUOffScreen(20, 10), gpu.state
    with offscreen.bind():
        state.blend_set("ADDITIVE")
        state.depth_test_set("GREATER")
        state.depth_mask_set(False)
        state.face_culling_set("BACK")
        state.color_mask_set(False, False, False, False)
        assert len(picker.pick_all(view, 32, 30, "hybrid")) == 2
        after = state.blend_get(), state.depth_test_get(), state.depth_mask_get()
        viewport = tuple(state.viewport_get())
        state.blend_set("NONE")
        state.depth_test_set("NONE")
    offscreen.free()
    assert (after, viewport) == (("ADDITIVE", "GREATER", False), (0, 0, 20, 10))


def resident_mib():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def test_2000_picks_with_edits_undo_and_reloads_do_not_grow_memory(picker, tmp_path):
    blades = scenery.material("Grass", texture=scenery.grass_image(size=256))
    plant = scenery.add("Plant", scenery.crossed_cards("Plant", 2, blades))
    scenery.scatter_over(scenery.terrain("Ground", 20, 8), 2, plant)
    view = api.View.from_camera(scenery.camera((0, -6, 9)), 64, 64)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    sizes = []
    for _ in range(5):
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
        bpy.ops.ed.undo_push()
        for step in range(400):
            if step % 8 == 0:
                bpy.data.objects["Ground"].data.vertices[step].co.z += 0.01
                bpy.ops.ed.undo_push()
            if step % 32 == 20:
                bpy.ops.ed.undo()
            assert picker.pick(view, 20 + step % 23, 20 + step % 19, ("gpu", "hybrid")[step % 2])
        sizes.append((resident_mib(), kept.nbytes, len(gc.get_objects())))
    # One batch left behind at each edit would add 8 MiB, and one texture per pick far more.
    assert sizes[-1][0] - sizes[1][0] < 6
    assert sizes[-1][1] == sizes[1][1]
    assert sizes[-1][2] - sizes[1][2] < 200


FRESH = """
import os, bpy
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.tussock")
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking.gpu import context
calls = []
for name in "render_pre", "frame_change_pre":
    getattr(bpy.app.handlers, name).append(lambda *_: calls.append(1))
def state():
    return [getattr(bpy.data, name).keys() for name in ("scenes", "objects", "cameras", "images")]
picker, view, before = api.picker(), api.View.from_camera(bpy.context.scene.camera, 99, 99), state()
assert picker.id_image(view).object.max() == 0 and not context.is_ready()
try:
    answer = picker.pick(view, 50, 50, "gpu").object.name
except api.TussockError as error:
    answer = str(error)
assert state() == before and not calls and len(bpy.app.handlers.render_pre) == 1
assert picker.pick(view, 50, 50).object.name == "Cube"
print("ANSWER", answer, flush=True)
os._exit(0)
"""


@pytest.mark.parametrize(
    ("has_driver", "answer"), [(True, "Cube"), (False, "Blender cannot start a GPU context")]
)
def test_only_naming_the_gpu_starts_it_and_no_driver_is_a_clear_error(has_driver, answer):
    command = [sys.executable, "-c", FRESH]
    if bpy.app.binary_path:
        command = [bpy.app.binary_path, "--factory-startup", "--background", "--python-expr", FRESH]
    hidden = (
        ()
        if has_driver
        else ("__EGL_VENDOR_LIBRARY_FILENAMES", "VK_ICD_FILENAMES", "VK_DRIVER_FILES")
    )
    variables = os.environ | dict.fromkeys(hidden, "/no/such/driver.json") | {"DISPLAY": ""}
    result = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert f"ANSWER {answer}" in result.stdout, result.stdout + result.stderr
