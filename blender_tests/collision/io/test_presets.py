"""The user's presets, whose files must suit Windows and macOS too."""

import re
import shutil
import unicodedata
from pathlib import Path

import bpy
import pytest
from bl_ext.user_default.tussock.collision.io import presets

# From Microsoft's "Naming Files, Paths, and Namespaces". An extension makes no difference.
DEVICES = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}
DEVICES |= {port + digit for port in ("COM", "LPT") for digit in "123456789¹²³"}


@pytest.fixture
def folder(world):
    path = Path(bpy.utils.user_resource("SCRIPTS", path="presets/tussock_collision", create=True))
    yield path
    shutil.rmtree(path)


def save(world, name, mark):
    world.apply_preset("Submarine")
    world.add_group(mark)
    world.save_preset(name)


def mark_of(world, name):
    world.apply_preset(name)
    return world.group_names()[-1]


@pytest.mark.parametrize(
    "names",
    [
        [*DEVICES, "nul", "Nul ", "CON.txt", "aux.", "a*b?", "end ", "end.", "end"],
        ["Forest", "forest", "FOREST", "forest%~2", "Été", "été", "e\u0301te\u0301"],
        ["𐐀" * 60, "𐐨" * 60],
    ],
    ids=["devices", "alike", "longest"],
)
def test_each_name_gets_a_file_of_its_own_that_any_system_can_hold(world, folder, names):
    for turn in "First", "Second":
        for index, name in enumerate(names):
            save(world, name, f"{turn} {index}")
    files = [path.name for path in folder.iterdir()]
    assert not [file for file in files if file.split(".")[0].rstrip().upper() in DEVICES]
    assert not [file for file in files if re.search(r'[<>:"/\\|?*]|[. ]$', file)]
    assert len({unicodedata.normalize("NFD", file.lower()) for file in files}) == len(names)
    for index, name in enumerate(names):
        assert presets.saved_names() == sorted(names[index:])
        assert mark_of(world, name) == f"Second {index}"
        bpy.ops.tussock.remove_collision_preset(name=name)
    assert not list(folder.iterdir())


def test_presets_under_the_file_names_of_0_1_0_still_work(world, folder):
    stems = {"NUL": "NUL", "CON.txt": "CON%2Etxt", "Cave": "Cave", "cave": "cave", "5% ": "5%25 "}
    for stem in stems.values():
        save(world, "Draft", f"Old {stem}.")
        (folder / "Draft.json").rename(folder / f"{stem}.json")
    assert presets.saved_names() == sorted(stems)
    for name, stem in stems.items():
        assert mark_of(world, name) == f"Old {stem}."
        save(world, name, "New")
        assert mark_of(world, name) == "New"
        bpy.ops.tussock.remove_collision_preset(name=name)
    assert not list(folder.iterdir())
