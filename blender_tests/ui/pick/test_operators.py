"""The operators as scripts call them. `viewport/` drives them with the mouse."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from tools import scenery

PIXEL = (400, 300)


@pytest.fixture
def row(picker):
    """Yields three balls, one behind another at PIXEL, in the context of the start-up viewport."""
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(area=area):
        origin, direction = api.View.from_context(bpy.context).ray(*PIXEL)
        yield [scenery.ball("Ball", origin + np.multiply(direction, d)) for d in (5, 10, 15)]


def selected():
    return set(bpy.context.selected_objects)


def test_each_mode_changes_the_selection_as_blender_does(row):
    for mode, depth, expected, active in [
        ("SET", 0, {0}, 0),
        ("SET", 1, {1}, 1),
        ("ADD", 2, {1, 2}, 2),
        ("TOGGLE", 1, {1, 2}, 1),
        ("TOGGLE", 1, {2}, 1),
        ("SUB", 2, set(), 1),
    ]:
        assert bpy.ops.tussock.pick(location=PIXEL, mode=mode, depth=depth) == {"FINISHED"}
        assert (selected(), bpy.context.active_object) == ({row[i] for i in expected}, row[active])


def test_a_miss_deselects_only_when_setting(row):
    row[0].select_set(True)
    assert bpy.ops.tussock.pick(location=(5, 5), mode="ADD") == {"CANCELLED"}
    assert selected() == {row[0]}
    assert bpy.ops.tussock.pick(location=(5, 5)) == {"FINISHED"}
    assert selected() == set()


def test_a_depth_past_the_last_is_an_error_that_changes_nothing(row):
    row[0].select_set(True)
    with pytest.raises(RuntimeError, match="Depth 3 is past the 3 things"):
        bpy.ops.tussock.pick(location=PIXEL, depth=3)
    assert selected() == {row[0]}


def test_a_locked_object_takes_the_cursor_but_not_the_click(row):
    row[0].hide_select = True
    bpy.ops.tussock.pick(location=PIXEL)
    assert selected() == {row[1]}
    bpy.ops.tussock.place_cursor(location=PIXEL)
    assert (bpy.context.scene.cursor.location - row[0].location).length == pytest.approx(1, 0.1)


def test_the_index_operators(row, tmp_path):
    path = str(tmp_path / "level.tussock-index")
    assert bpy.ops.tussock.prepare_index() == {"FINISHED"}
    assert api.picker().summary().meshes == 1
    assert bpy.ops.tussock.save_index(filepath=path) == {"FINISHED"}
    assert bpy.ops.tussock.load_index(filepath=path) == {"FINISHED"}
    with pytest.raises(RuntimeError, match="Cannot read"):
        bpy.ops.tussock.load_index(filepath=path + "x")


def test_picking_needs_a_viewport(picker):
    with pytest.raises(RuntimeError, match="Use this in a 3D viewport"):
        bpy.ops.tussock.pick(location=PIXEL)
