import addon_utils
import bpy
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import traces
from tools import scenery, session


def test_disabling_leaves_nothing_behind_and_enabling_works_again(picker):
    cube = scenery.cube("Cube")
    assert picker.ray_any((0, 0, 9), (0, 0, -1))
    enabled = traces.find()
    assert {
        "tussock_pick",
        "TUSSOCK_OT_pick",
        f"{session.EXTENSION}.scene.index.tracking._on_update",
    } < set(enabled)
    addon_utils.disable(session.EXTENSION, default_set=True)
    try:
        assert traces.find() == []
        with pytest.raises(api.TussockError, match="disabled"):
            picker.ray((0, 0, 9), (0, 0, -1))
        cube.location.z = 3
        bpy.context.view_layer.update()
    finally:
        addon_utils.enable(session.EXTENSION, default_set=True)
    assert picker.ray((0, 0, 9), (0, 0, -1)).distance == 5
    assert len(traces.find()) == len(enabled)
