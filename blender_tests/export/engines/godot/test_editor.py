"""Export Again, while Godot's editor has the level open."""

import re

import bpy
from bl_ext.user_default.tussock import api
from mathutils import Matrix

from blender_tests.collision.levels import collider
from blender_tests.export.engines.godot.game import Game
from tools import godot, plants, scenery

PLUGIN = '[plugin]\nname="Probe"\ndescription=""\nauthor=""\nversion="1"\nscript="editor.gd"\n'
SCENE = """\
[gd_scene format=3]
[ext_resource type="PackedScene" path="res://levels/open.glb" id="1"]
[node name="Game" type="Node3D"]
[node name="Level" parent="." instance=ExtResource("1")]
"""


def test_an_open_scene_gets_each_new_export_with_no_error(tmp_path):
    settings = '[editor_plugins]\nenabled=PackedStringArray("res://probes/plugin.cfg")\n'
    game = Game(tmp_path, settings)
    (game.folder / "probes" / "plugin.cfg").write_text(PLUGIN)
    (game.folder / "open.tscn").write_text(SCENE)
    rock = collider(api.collision(), "Rock", inside=scenery.kit("Kit"), shape="convex")
    rocks = scenery.scatter_at("Rocks", plants.grid(3, 4), rock)

    def exported():
        game.export("open")
        return game.results["open"].scene.read_bytes()

    first = exported()
    rock.data.transform(Matrix.Scale(2, 4))
    bpy.context.view_layer.update()
    (game.folder / "second.bytes").write_bytes(exported())
    api.add_foliage(rocks)
    (game.folder / "third.bytes").write_bytes(exported())
    game.results["open"].scene.write_bytes(first)
    said = re.findall(r"\w+: \d+ floats.*", godot.run(game.folder, "--editor"))
    assert said == [f"second: {9 * 12} floats, 3.5", f"third: {9 * 20} floats, 3.5"]
