"""`make demo-godot`: exports the example level into a small game, and plays it for a picture."""

from __future__ import annotations

import shutil
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy

from . import godot, session
from .locations import BUILD

_GAME = Path(__file__).with_name("godot_demo")


def main(_arguments: list[str]) -> int:
    api = session.install()
    session.clear_scene()
    operators: Any = bpy.ops
    operators.tussock.add_example_level()
    # A path shows better in thick grass that is slow to stand again.
    meadow, compat = (
        bpy.data.objects["Meadow"],
        import_module(f"{session.EXTENSION}.blender.compat"),
    )
    compat.set_modifier_input(meadow.modifiers[0], "Density", 36.0)
    api.foliage(meadow).recovery, api.foliage(meadow).max_bend = 5.0, 1.45
    # Half way round its lap, the fox is out of the walker's way.
    bpy.data.scenes["Tussock Example"].frame_set(61)
    project, picture = BUILD / "demo-godot", BUILD / "demo-godot.jpg"
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(_GAME, project)
    picture.unlink(missing_ok=True)
    result = api.export_level(project / "levels" / "meadow.glb", engine="godot")
    print(f"Wrote {result.plants:,} plants and {result.shapes} colliders.", *result.notes, sep="\n")
    print(f"Importing with Godot {godot.version()}", flush=True)
    godot.run(project, "--import")
    print(godot.run(project, "--fixed-fps", "10", "--", picture, renderer="Compatibility"))
    print(f"Wrote {picture}. Open {project} in Godot, and walk with the arrow keys.")
    return 0 if picture.exists() else 1
