"""Blender's undo leaves the viewport alone, so Add Example Level takes back its own changes."""

import bpy
import numpy as np

from tools.window import scenes


def looks(ui):
    view, tool = ui.space.region_3d, ui.window.workspace.tools.from_space_view3d_mode("OBJECT")
    pose = [*view.view_location, *view.view_rotation, view.view_distance]
    return {
        "scene": ui.window.scene.name,
        "shading": ui.space.shading.color_type,
        "background": ui.space.shading.background_type,
        "light": ui.space.shading.studio_light,
        "outline": ui.space.shading.show_object_outline,
        "view": (view.view_perspective, np.round(pose, 4).tolist()),
        "tool": tool.idname,
    }


def add_the_example(ui):
    """Returns the looks before and after."""
    ui.space.shading.color_type = "OBJECT"
    yield from ui.look((3, 4, 5), (1, 0, 0), "ORTHO")
    with ui.context():
        bpy.ops.wm.tool_set_by_id(name="builtin.rotate")
        bpy.ops.ed.undo_push()
    before = looks(ui)
    yield from scenes.example_level(ui, is_thin=True)
    yield from ui.move((600, 500))
    assert all(looks(ui)[name] != before[name] for name in before)
    return before, looks(ui)


def test_undo_and_redo_of_the_example_take_the_viewport_along(ui):
    before, after = yield from add_the_example(ui)
    yield from ui.expect(bpy.data.objects["Leaf Card"].location, "Rock")
    yield from ui.undo()
    assert looks(ui) == after
    for _ in range(2):
        yield from ui.undo()
        assert looks(ui) == before, looks(ui)
        yield from ui.undo(shift=True)
        assert looks(ui) == after, looks(ui)
    yield from ui.expect(bpy.data.objects["Leaf Card"].location, "Rock")


def test_undo_of_the_example_keeps_what_the_artist_changed_since(ui):
    before, after = yield from add_the_example(ui)
    ui.space.shading.color_type = "RANDOM"
    yield from ui.undo()
    assert looks(ui) == before | {"shading": "RANDOM"}, looks(ui)
    yield from ui.undo(shift=True)
    assert looks(ui) == after | {"shading": "RANDOM"}
    yield from ui.press("WHEELUPMOUSE")
    yield from ui.use_tool("lasso")
    changed = looks(ui)
    assert changed["view"] != after["view"]
    yield from ui.undo()
    assert looks(ui) == before | {name: changed[name] for name in ("shading", "view", "tool")}


def test_undo_of_the_example_after_its_viewport_became_another_editor(ui):
    before, _ = yield from add_the_example(ui)
    area = ui.area
    area.type = "OUTLINER"
    yield
    yield from ui.undo()
    area.type = "VIEW_3D"
    yield from ui.settle()
    assert looks(ui) == before, looks(ui)
