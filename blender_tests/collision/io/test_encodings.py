"""Project files and exports, as other editors and systems save them."""

import codecs
from itertools import product

import bpy
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.collision.io.test_projects import profile, tags

# For each engine: a file's name, and its shortest content with one named layer.
FILES = {
    "unity": ("TagManager.asset", lambda name: tags({0: name})),
    "godot": ("project.godot", lambda name: f'[layer_names]\n3d_physics/layer_1="{name}"'),
    "unreal": (
        "DefaultEngine.ini",
        lambda name: "[/Script/Engine.CollisionProfile]\n" + profile(name),
    ),
}
# With each encoding's byte order mark, if the file has one.
UNICODE = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (b"", "utf-16-le"),
    (b"", "utf-16-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
]
NAMES = "a", "é", "Größe €", "敵 враг 🌿", "플레이어" * 9
HEADS = "", "# " + "-" * 60 + "\n", "# coding: latin-1\n"
# One of these gives an even number of bytes, which could be UTF-16.
ENDS = "", "\n"


def notes_on_encoding(path, data, name):
    """Imports a file into a new scene, which must then have a group of this name."""
    path.write_bytes(data)
    world = api.collision(bpy.data.scenes.new("Level"))
    notes = world.import_groups(path).notes
    assert name in world.group_names(), data
    bpy.data.scenes.remove(world.scene)
    return [note for note in notes if "Windows-1252" in note]


@pytest.mark.parametrize("engine", FILES)
@pytest.mark.parametrize(("mark", "encoding"), UNICODE)
def test_short_project_files_in_unicode(tmp_path, engine, mark, encoding):
    file_name, content = FILES[engine]
    for head, name, end in product(HEADS, NAMES, ENDS):
        data = mark + (head + content(name) + end).encode(encoding)
        assert not notes_on_encoding(tmp_path / file_name, data, name)


@pytest.mark.parametrize("engine", FILES)
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_a_stray_byte_in_a_comment_does_no_harm(tmp_path, engine, mark):
    file_name, content = FILES[engine]
    for head, stray, end in product(HEADS, (b"\xe9", b"\x81", b"\xff"), ENDS):
        data = mark + (head + content("Wall")).encode() + b"\n# " + stray + end.encode()
        assert not notes_on_encoding(tmp_path / file_name, data, "Wall")


@pytest.mark.parametrize("engine", FILES)
def test_windows_1252_is_read_and_the_guess_is_noted(tmp_path, engine):
    file_name, content = FILES[engine]
    for head, name, end in product(HEADS, ("é", "Größe €", "Œuvre™"), ENDS):
        data = (head + content(name) + end).encode("cp1252")
        (note,) = notes_on_encoding(tmp_path / file_name, data, name)
        assert note.startswith(file_name)
        assert note.endswith(f'"{name}".')


@pytest.mark.parametrize("engine", FILES)
def test_a_zero_byte_is_not_taken_for_utf_16(world, tmp_path, engine):
    file_name, content = FILES[engine]
    for head, end in product(HEADS, ENDS):
        (tmp_path / file_name).write_text(head + content("Wall") + "\0" + end)
        with pytest.raises(api.TussockError, match="is a binary file"):
            world.import_groups(tmp_path / file_name)


@pytest.mark.parametrize("file_name", ["level.json", "level.ini"])
@pytest.mark.parametrize(("mark", "encoding"), [*UNICODE, (b"", "utf-32-le"), (b"", "cp1252")])
def test_an_export_that_an_editor_saved_again(world, tmp_path, file_name, mark, encoding):
    world.add_group("Größe €")
    (path,) = world.export(tmp_path / file_name).paths
    data = mark + path.read_text("utf-8").replace("\n", "\r\n").encode(encoding)
    assert bool(notes_on_encoding(path, data, "Größe €")) == (encoding == "cp1252")


@pytest.mark.parametrize("engine", FILES)
def test_a_name_that_the_guess_garbles_is_noted(tmp_path, engine):
    file_name, content = FILES[engine]
    for data, name in (
        (content("враг").encode("cp1251"), "âðàã"),
        (content("é").encode() + b"\n# \xe9", "Ã©"),
    ):
        (note,) = notes_on_encoding(tmp_path / file_name, data, name)
        assert note.endswith(f'"{name}".')
