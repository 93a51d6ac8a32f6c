"""A new user's way through the example level, where the features meet."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.scene.index import registry
from bl_ext.user_default.tussock.ui.instances import highlight
from bl_ext.user_default.tussock.ui.pick import hover

from tools.window import panels, scenes


def test_the_example_level_can_be_picked_cleared_played_exported_and_reopened(ui):
    yield from panels.show(ui, "Tussock")
    ui.screenshot("first-1-new-file")
    yield from scenes.example_level(ui)
    scene, objects = ui.window.scene, bpy.data.objects
    assert (scene.name, len(bpy.data.scenes)) == ("Tussock Example", 2)
    yield from ui.expect(objects["Leaf Card"].location, "Rock")
    ui.screenshot("first-2-picked")
    yield from scenes.lasso_a_path(ui)
    yield from ui.release()
    objects["Rock"].select_set(True)
    assert highlight.count(scene)
    yield from ui.press("A", alt=True)
    assert (highlight.count(scene), ui.selected) == (0, [])

    yield from scenes.lasso_a_path(ui)
    yield from ui.release()
    yield 0.3
    chosen = highlight.count(scene)
    with ui.context():
        bpy.ops.tussock.remove_instances("INVOKE_DEFAULT", True)
        assert len(api.removed_instances(objects["Meadow"])) == chosen > 30

    yield from ui.use_tool()
    stack = objects["Crate Stack.001"].location
    yield from ui.hover(np.add(stack, (0, 0, 0.6)))
    assert hover.current()
    with ui.context():
        bpy.ops.screen.animation_play()
        revision = registry.existing(ui.window.view_layer).revision
    yield from ui.glide([ui.pixel_of((x, -3, 0.3)) for x in np.linspace(-4, 4, 6)])
    # The highlight waits, so that playback pays nothing for it.
    assert (hover.current(), scene.frame_current > 1) == (None, True)
    assert registry.existing(ui.window.view_layer).revision == revision
    yield from ui.expect(np.add(stack, (0, 0, 1.3)), "Crate Stack.001")
    assert ui.window.screen.is_animation_playing
    with tempfile.TemporaryDirectory() as folder, ui.context():
        bpy.ops.tussock.assign_group("INVOKE_DEFAULT", True, group="Debris")
        assert api.collision().check() == []
        result = api.export_level(Path(folder, "level.glb"))
        # There are 15 trees, 6 stacked crates and 9 single objects.
        assert (result.shapes, result.plants > 3000) == (30, True)
        assert result.instances == result.plants + 6
        bpy.ops.screen.animation_cancel()
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder, "level.blend")))
        bpy.ops.wm.open_mainfile(filepath=str(Path(folder, "level.blend")))
    yield from ui.settle()
    assert len(api.removed_instances(bpy.data.objects["Meadow"])) == chosen
    assert api.collision(ui.window.scene).group_of(bpy.data.objects["Crate Stack.001"]) == "Debris"
    ui.screenshot("first-3-reopened")


def test_adding_the_example_can_be_undone(ui):
    with ui.context():
        bpy.ops.ed.undo_push()
    yield from scenes.example_level(ui, is_thin=True)
    yield from ui.move((600, 500))
    yield from ui.undo()
    assert ([scene.name for scene in bpy.data.scenes], len(bpy.data.objects)) == (["Scene"], 0)
