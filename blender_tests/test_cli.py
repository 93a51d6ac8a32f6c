import json
import subprocess
import sys

import bpy
import pytest
from bl_ext.user_default.tussock import cli

from blender_tests.collision import levels
from blender_tests.collision.levels import collider
from tools import session

# The extension needs Blender imported first, and whatever that prints is not the command's output.
_AS_PIPS_SCRIPT = f"""
import ctypes, os
kept = os.dup(1)
os.dup2(2, 1)
import bpy
bpy.ops.preferences.addon_enable(module="{session.EXTENSION}")
ctypes.CDLL(None).fflush(None)
os.dup2(kept, 1)
import {cli.__name__} as cli
cli.run()
"""


@pytest.fixture
def saved(tmp_path):
    def save():
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "my level.blend"))
        return str(tmp_path / "my level.blend")

    return save


def test_export_writes_what_the_api_does(world, saved, tmp_path, capfd):
    levels.everything(world)
    world.export(tmp_path / "api.json", "sdk", up="Y", units="cm", header=tmp_path / "api.h")
    options = ["--layout", "sdk", "--up", "y", "--units", "cm", "--header", f"{tmp_path}/cli.h"]
    file = saved()
    capfd.readouterr()
    assert cli.main(["export", file, *options]) == 0
    assert capfd.readouterr().out.startswith("note: The sdk layout cannot notify")
    assert (tmp_path / "my level.json").read_bytes() == (tmp_path / "api.json").read_bytes()
    assert (tmp_path / "cli.h").read_bytes() == (tmp_path / "api.h").read_bytes()
    assert cli.main(["export", file, *options, "--strict"]) == 1


def test_check_fails_on_warnings_only_when_strict(world, saved):
    collider(world, "Alone", body="dynamic")
    bpy.data.scenes.new("Empty")
    file = saved()
    options = [], ["--strict"], ["--strict", "--scene", "Empty"]
    assert [cli.main(["check", file, *each]) for each in options] == [0, 1, 0]


def test_what_cannot_be_done_exits_with_2(world, saved, tmp_path, capfd):
    file = saved()
    (tmp_path / "text.blend").write_text("no")
    for arguments, words in (
        (["check", f"{tmp_path}/absent.blend"], "There is no file"),
        (["check", f"{tmp_path}/text.blend"], "cannot open"),
        (["check", file, "--scene", "Moon"], 'no scene "Moon"'),
        (["export", file, "-o", f"{tmp_path}/absent/level.json"], "Cannot write"),
        (["export", file, "--layout", "unity"], "invalid choice"),
    ):
        assert cli.main(arguments) == 2
        assert words in capfd.readouterr().err


def test_a_build_machine_gets_json_and_a_status(world, saved, monkeypatch):
    # This process's Blender has set it, and the next would log that as it is imported.
    monkeypatch.setenv("OCIO", "")
    collider(world, "문", trigger=True, shape="mesh")
    if bpy.app.binary_path:
        bpy.ops.wm.save_userpref()
        command = [bpy.app.binary_path, "--command", "tussock"]
    else:
        command = [sys.executable, "-c", _AS_PIPS_SCRIPT]
    result = subprocess.run([*command, "check", saved(), "--json"], capture_output=True)
    assert result.returncode == 1, result.stderr
    report = json.loads(result.stdout)
    assert (report["errors"], report["problems"][0]["objects"]) == (1, ["문"])
