import tempfile
from pathlib import Path

import bpy
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.export import remembered

from blender_tests import snapshots
from blender_tests.export.gltf_reader import Gltf
from blender_tests.viewport.test_foliage_panel import force, meadow
from tools import godot, plants, scenery
from tools.window import panels


def dialog(ui, operator, screenshot, **settings):
    """Opens its file browser, and presses the button there."""
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    with ui.context():
        assert operator("INVOKE_DEFAULT", True, **settings) == {"RUNNING_MODAL"}
    yield 0.5
    yield from ui.settle()
    ui.screenshot(screenshot)
    yield from ui.move((700, 300))
    yield from ui.press("RET")
    yield 0.2


def test_export_level_from_local_view_leaves_the_window_as_it_was(ui):
    yield from meadow(ui)
    api.collision().assign(scenery.cube("Crate", (4, 0, 1)), "Default")
    bpy.data.objects["Crate"].hide_render = True
    scenery.scatter_at("Crates", [(6, 0, 1)], bpy.data.objects["Crate"])
    plants.move(scenery.cube("Door", size=0.3), {1: (0, 3, 0), 9: (0, 3, 2)})
    with ui.context():
        bpy.ops.view3d.localview(frame_selected=False)
        before, layer = snapshots.take(), ui.window.view_layer
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "level.glb")
        yield from dialog(ui, bpy.ops.tussock.export_level, "export-dialog", filepath=str(path))
        assert sorted(Gltf(path).named) == ["Crate", "Crates", "Crates_0_Crate", "Door", "Grass"]
        with ui.context():
            assert Path(remembered.settings_of(ui.window.scene)["filepath"]) == path.resolve()
            del ui.window.scene["_tussock_export"]
            assert (snapshots.take(), ui.window.view_layer) == (before, layer)
        assert ui.space.local_view
        with panels.copied("export", "foliage_texture", "collision_level"):
            yield from panels.show(ui)
            ui.screenshot("export-panel")
        with ui.context():
            bpy.ops.tussock.export_level("INVOKE_DEFAULT", file_format="USDC")
        yield 0.5
        ui.screenshot("export-dialog-usd")
        yield from ui.move((700, 300))
        yield from ui.press("ESC")
        ui.window.scene.tussock_collision.in_gltf = True
        yield from dialog(ui, bpy.ops.export_scene.gltf, "gltf-dialog", filepath=str(path))
        assert Gltf(path).named["Crate"].extras["tussock_group"] == "Default"


def test_an_export_keeps_the_view_through_a_camera_and_the_view_layer(ui):
    crate, camera = scenery.cube("Crate"), scenery.camera((0, -9, 3))
    ui.window.view_layer = layer = ui.window.scene.view_layers.new("Second")
    ui.space.region_3d.view_perspective = "CAMERA"
    yield from ui.settle()
    scene = ui.window.scene
    with tempfile.TemporaryDirectory() as folder, ui.context():
        api.export_level(Path(folder, "level.glb"), objects=[crate])
    yield from ui.settle()
    assert (ui.window.scene, ui.window.view_layer, ui.space.camera) == (scene, layer, camera)
    assert ui.space.region_3d.view_perspective == "CAMERA"


def test_the_second_export_to_godot_is_one_click(ui):
    yield from meadow(ui)
    api.collision().assign(scenery.cube("Crate", (4, 0, 1)), "Default")
    operators = bpy.ops.tussock
    with tempfile.TemporaryDirectory() as folder:
        path = godot.new_project(Path(folder, "game")) / "level.glb"
        yield from dialog(
            ui, operators.export_level, "export-godot", filepath=str(path), engine="GODOT"
        )
        scenery.cube("Added")
        (path.parent / "addons/tussock/pusher.gd").write_text("# Mine")
        with panels.copied("export", "collision_groups"):
            yield from panels.show(ui)
            ui.screenshot("export-again")
        with ui.context():
            assert operators.export_again("INVOKE_DEFAULT") == {"FINISHED"}
        assert "Added" in Gltf(path).named
        path.unlink()
        yield from dialog(ui, operators.export_level, "export-godot-edited")
        assert "tussock_godot" in Gltf(path).scene["extras"]
        assert (path.parent / "addons/tussock/pusher.gd").read_text() == "# Mine"


def test_a_force_bake_shows_progress_and_can_be_cancelled_and_undone(ui):
    yield from meadow(ui)
    api.foliage(bpy.data.objects["Grass"]).gusts = 0
    with ui.context():
        bpy.ops.tussock.add_wind("EXEC_DEFAULT", True)
        before = snapshots.take()
    bake = bpy.ops.tussock.bake_force_texture
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "wind.json"))
        yield from dialog(ui, bake, "bake-dialog", filepath=path, frame_end=5000, play=True)
        yield 1.0
        assert [each.bl_idname for each in ui.window.modal_operators] == [
            "TUSSOCK_OT_bake_force_texture"
        ]
        ui.screenshot("bake-progress")
        yield from ui.press("ESC")
        yield from ui.until_idle()
        with ui.context():
            assert (snapshots.take(), list(Path(folder).iterdir())) == (before, [])
        yield from dialog(ui, bake, None, filepath=path, frame_end=5, size=16, play=True)
        yield from ui.until_idle()
        bpy.data.objects["Wind"].field.strength = 9
        yield 0.4
        assert (len(list(Path(folder).iterdir())), force(ui)) == (6, [1, 0, 0])
        with panels.copied("foliage", "foliage_sources"):
            yield from panels.show(ui)
            ui.screenshot("bake-playing")
        yield from ui.move(ui.pixel_of((0, 0, 0)))
        yield from ui.undo()
        yield 0.4
        foliage = api.foliage(bpy.data.objects["Grass"])
        assert (foliage.sources, len(foliage.fields)) == ([], 1)
        assert not (changed := snapshots.differences(before[0], snapshots.names())), changed


def test_groups_come_from_a_projects_folder(ui):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "project.godot").write_text('[layer_names]\n3d_physics/layer_1="world"\n')
        operator = bpy.ops.tussock.import_game_groups
        yield from dialog(ui, operator, "import-dialog", filepath=f"{folder}/")
    assert api.collision().group_names() == ["world"]
    with panels.copied("collision_groups"):
        yield from panels.show(ui)
        ui.screenshot("import-notes")
