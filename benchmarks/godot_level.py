"""Times Godot's import and load of a million plants, against Blender's own export of 20,000."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import bpy

from tools import godot, session

from . import levels
from .measure import Results, Row, once

_OURS, _STOCK = 1_000_000, 20_000


def _import_and_load(project: Path) -> tuple[float, float, int]:
    """Returns the seconds to import the level and to load it into the tree, and its nodes."""
    shutil.copy(Path(__file__).with_name("load_level.gd"), project)
    importing = once(lambda: godot.run(project, "--import"))
    found = re.search(r"(\d+) ms, (\d+) nodes", godot.run(project, "--script", "load_level.gd"))
    assert found is not None
    return importing, int(found[1]) / 1000, int(found[2])


def godot_import(api: Any) -> Results:
    operators: Any = bpy.ops
    with tempfile.TemporaryDirectory() as folder:
        ours, stock, empty = (godot.new_project(Path(folder, name)) for name in "abc")
        levels.meadow(_OURS)
        api.add_foliage(bpy.data.objects["Ground"])
        exporting = once(lambda: api.export_level(ours / "level.glb", engine="godot"))
        session.clear_scene()
        levels.meadow(_STOCK)
        path = str(stock / "level.glb")
        operators.export_scene.gltf(filepath=path, export_apply=True, export_gn_mesh=True)
        starting = once(lambda: godot.run(empty, "--import"))
        found, baseline = _import_and_load(ours), _import_and_load(stock)
    name = f"Blender's glTF export of {_STOCK:,}"
    yield Row(f"Import {_OURS:,} plants in Godot", found[0], baseline[0], name, 1)
    yield Row(f"Load {_OURS:,} plants in Godot", found[1], baseline[1], name)
    yield (
        f"Godot {godot.version()}, with no window, takes {starting:.1f} s to import an empty "
        f"project. The million plants export in {exporting:.1f} s and have {found[2]:,} nodes, and "
        f"Blender's {_STOCK:,} have {baseline[2]:,}. The target of loading in under a second is "
        f"{'met' if found[1] < 1 else 'missed'}."
    )


BENCHMARKS = (godot_import,)
