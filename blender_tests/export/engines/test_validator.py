import json
import subprocess
from pathlib import Path

import bpy

from blender_tests.collision import levels
from blender_tests.export import gardens
from tools import engines, scenery


def errors_in(*paths):
    script, package = (
        Path(__file__).with_name("validate.cjs"),
        engines.NODE_MODULES / "gltf-validator",
    )
    answer = subprocess.run(["node", script, package, *paths], capture_output=True)
    assert answer.returncode == 0, answer.stderr[-2000:]
    return [
        [(each["code"], each.get("pointer")) for each in found]
        for found in json.loads(answer.stdout)
    ]


def test_the_khronos_validator_finds_no_error(world, export, tmp_path):
    levels.everything(world)
    gardens.every_kind()
    tufts = bpy.data.objects["Tufts"]
    gardens.paint(tufts, "Tint", "BYTE_COLOR")
    for name in "Leaf", "Bark":
        tufts.data.materials.append(scenery.material(name, texture=scenery.grass_image()))
    tufts.data.polygons[0].material_index = 1
    paths = [
        export("nodes.glb", chunk_size=3).paths[0],
        export("g p ü.gltf", instances="gpu", color_first=True, bends=True, frames=(1, 2)).paths[0],
        export("empty.glb", objects=[bpy.data.objects["Cart"]]).paths[0],
    ]
    broken = json.loads(paths[1].read_bytes())
    broken["accessors"][0]["count"] += 1
    (tmp_path / "broken.gltf").write_text(json.dumps(broken))
    *ours, spoiled = errors_in(*paths, tmp_path / "broken.gltf")
    assert ours == [[], [], []]
    assert spoiled
