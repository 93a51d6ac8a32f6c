"""File > Import > Tussock Groups, in the real file browser."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import bpy
from bl_ext.user_default.tussock import api


@contextmanager
def saved_beside_two_games(ui):
    with tempfile.TemporaryDirectory() as folder:
        for name in "first", "second":
            Path(folder, name).mkdir()
            text = f'[layer_names]\n3d_physics/layer_1="{name}"\n'
            Path(folder, name, "project.godot").write_text(text)
        with ui.context():
            bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder, "level.blend")))
        yield Path(folder)


def browser(ui):
    areas = (area for area in ui.window.screen.areas if area.type == "FILE_BROWSER")
    return next((area.spaces.active.params for area in areas), None)


def import_from(ui, folder, name=None):
    """Returns the folder and the name that the dialog offered."""
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    with ui.context():
        assert bpy.ops.tussock.import_game_groups("INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    yield from ui.until(lambda: browser(ui))
    shown = browser(ui)
    offered = Path(shown.directory.decode()), shown.filename
    shown.directory, shown.filename = f"{folder}/".encode(), name or shown.filename
    yield from ui.settle()
    yield from ui.move((700, 300))
    ui.screenshot("import-groups-dialog")
    yield from ui.press("RET")
    yield from ui.until(lambda: not browser(ui))
    yield from ui.settle()
    return offered


def test_groups_come_from_a_folder_in_a_saved_file(ui):
    with saved_beside_two_games(ui) as folder:
        offered = yield from import_from(ui, folder / "first")
        assert (api.collision().group_names(), offered[1]) == (["first"], "")


def test_groups_dialog_remembers_the_last_folder_but_not_the_name(ui):
    with saved_beside_two_games(ui) as folder:
        yield from import_from(ui, folder / "first", "project.godot")
        assert api.collision().group_names() == ["first"]
        offered = yield from import_from(ui, folder / "second")
        assert (api.collision().group_names(), offered) == (["second"], (folder / "first", ""))


def test_groups_dialog_passes_over_a_name_that_was_clicked_in_another_folder(ui):
    with saved_beside_two_games(ui) as folder:
        yield from import_from(ui, folder / "second", "DefaultEngine.ini")
        assert api.collision().group_names() == ["second"]
