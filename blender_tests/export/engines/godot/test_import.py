"""Real Godot imports levels into an empty project. Any error or warning of Godot's fails a test."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import render_truth
from blender_tests.collision.levels import collider
from blender_tests.editing import meadows
from blender_tests.export import gardens, random_levels
from blender_tests.export.engines.godot.game import TO_GODOT, Game
from blender_tests.export.test_attributes import tinted
from tools import godot, plants, scenery, session

pytestmark = pytest.mark.one_process

SEEDS = range(6)
INHERITED = """\
[gd_scene format=3]
[ext_resource type="PackedScene" path="res://levels/again.glb" id="1"]
[node name="Mine" instance=ExtResource("1")]
[node name="StaticBody3D" parent="Wall" index="0"]
collision_mask = 6
[node name="Lamp" type="OmniLight3D" parent="Wall"]
"""
PRESET = """\
[preset.0]
name="Pack"
platform="Linux"
runnable=true
export_filter="scenes"
export_files=PackedStringArray("res://mine.tscn",
    "res://levels/example.glb", "res://levels/field.glb")
include_filter="probes/describe.gd"
exclude_filter=""
[preset.0.options]
binary_format/architecture="x86_64"
"""


def turned_scatter(name, points, source, collection=None):
    """Its instances are turned, unevenly scaled and, for a third of them, mirrored."""
    obj = scenery.scatter_at(name, points, source, collection)
    tree = obj.modifiers[0].node_group
    placer = next(node for node in tree.nodes if node.type == "INSTANCE_ON_POINTS")
    turn, size = (
        scenery.node(tree, "FunctionNodeRandomValue", limits, data_type="FLOAT_VECTOR")
        for limits in ({"Max": (0.3, 0.3, 6)}, {"Min": (0.5,) * 3, "Max": (2,) * 3, "Seed": 1})
    )
    is_mirrored = scenery.node(
        tree, "FunctionNodeRandomValue", {"Probability": 1 / 3, "Seed": 2}, data_type="BOOLEAN"
    )
    inputs = {0: is_mirrored, "False": (1, 1, 1), "True": (-1, 1, 1)}
    sign = scenery.node(tree, "GeometryNodeSwitch", inputs, input_type="VECTOR")
    scale = scenery.node(tree, "ShaderNodeVectorMath", {0: size, 1: sign}, operation="MULTIPLY")
    scenery.feed(placer.inputs["Rotation"], turn)
    scenery.feed(placer.inputs["Scale"], scale)
    return obj


def instance_matrices():
    entries = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array([np.array(each.matrix_world)[:3] for each in entries if each.is_instance])


def add_field():
    """Returns where Blender has its 200,000 plants, which reach 1.4 km from the origin."""
    tuft = scenery.add("Tuft", scenery.crossed_cards("Tuft", 2), collection=scenery.kit("Kit"))
    points = np.random.default_rng(0).uniform(-500, 500, (200_000, 3)) * (1, 1, 0.01)
    field = turned_scatter("Field", points, tuft)
    field.location, field.rotation_euler.z = (400, 300, 2), 0.4
    wanted = instance_matrices()
    api.add_foliage(field)
    return wanted


def add_kits():
    """A planted bed, placed mirrored and inside another collection."""
    bed, yard = scenery.kit("Bed"), scenery.kit("Yard")
    reed = gardens.into(scenery.kit("Kit"), plants.blades("Reed", [(0, 0, 0)], curl=0.5))
    reeds = turned_scatter("Reeds", plants.grid(4, 0.5), reed, bed)
    reeds.location, bed.instance_offset = (1, 2, 0), (0.5, 0, 0)
    scenery.place("Inner", bed, (5, 0, 0), yard).rotation_euler.z = 1
    scenery.place("Mirrored", bed, (-9, 0, 0)).scale = -1, 1.5, 1
    scenery.place("Outer", yard, (0, 20, 0))
    wanted = gardens.vertices()
    api.add_foliage(reeds)
    return wanted


def add_edited():
    """A meadow with every kind of edit, on a ground that was sculpted afterwards."""
    ground = meadows.edited_meadow()
    meadows.sculpt(ground)
    wanted = gardens.vertices()
    api.add_foliage(ground)
    return wanted


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    game, wanted = Game(tmp_path_factory.mktemp("godot")), {}
    (game.folder / "project.godot").write_bytes(b"")
    bpy.ops.tussock.add_example_level()
    scenes = [game.export("example", scene=bpy.data.scenes["Tussock Example"])]
    for name, add in {"field": add_field, "kits": add_kits, "edited": add_edited}.items():
        session.clear_scene()
        wanted[name] = add()
        scenes.append(game.export(name, draw_distance=40 if name == "field" else None))
    for seed in SEEDS:
        session.clear_scene()
        random_levels.build(seed)
        wanted[seed] = render_truth.triangles().reshape(-1, 3)
        scenes.append(game.export(f"random{seed}"))
    session.clear_scene()
    tinted()
    scenes.append(game.export("tinted"))
    session.clear_scene()
    bpy.context.scene.unit_settings.scale_length = 0.01
    collider(api.collision(), "Cart_wheel", location=(300, 0, 0), size=100)
    scenery.cube("Wall-col"), scenery.cube("Gone-noimp")
    scenes.append(game.export("names"))
    session.clear_scene()
    collider(api.collision(), "Wall")
    scenes.append(game.export("again"))
    for stored in Path(__file__).with_name("stored").iterdir():
        scenes.append(game.export(stored.stem))
        shutil.copy(stored, game.results[stored.stem].scene)
    game.import_all()
    return game, game.describe(*scenes), wanted


def test_the_example_level_is_whole(imported):
    game, scenes, _ = imported
    scene, result = scenes["example"], game.results["example"]
    chunks = scene.of_class("MultiMeshInstance3D").values()
    assert sum(each["count"] for each in chunks) == result.plants > 3000
    assert {each["material"] for each in chunks} == {"ShaderMaterial"}
    assert sum(node.get("shapes", 0) for node in scene.nodes.values()) == result.shapes
    assert scene.nodes["Goal/Area3D"]["shapes"] == 1
    assert scene.nodes["Loose Crate"]["class"] == "RigidBody3D"
    assert scene.nodes["Player"]["class"] == "AnimatableBody3D"
    assert scene.nodes["Player/Mesh/TussockPusher"]["script"] == "pusher.gd"
    assert not scene.of_class("Camera3D")
    assert result.scene == game.folder / "levels" / "example.glb"


def test_each_of_200_000_plants_is_within_a_millimetre(imported):
    _, scenes, wanted = imported
    scene = scenes["field"]
    chunks = list(scene.of_class("MultiMeshInstance3D").values())
    found = TO_GODOT.T @ np.concatenate(list(map(scene.matrices, chunks)))
    found[:, :, :3] = found[:, :, :3] @ TO_GODOT
    indices = gardens.places_among(found[:, :, 3], wanted["field"][:, :, 3], 1e-3)
    assert len(set(indices)) == len(found) == 200_000
    assert np.abs(found - wanted["field"][indices]).max() < 1e-3
    assert 50_000 < (np.linalg.det(found[:, :, :3]) < 0).sum() < 80_000
    assert len(scene.nodes) < len(chunks) + 5 < 2100
    assert len({each["mesh"] for each in chunks}) == 1
    assert all(40 <= each["draw_distance"] < 100 for each in chunks)


def test_no_instance_is_mirrored_within_its_node(imported):
    """Godot would cull its front faces."""
    scene = imported[1]["field"]
    for node in scene.of_class("MultiMeshInstance3D").values():
        linear = scene.buffer(node)[:, :12].reshape(-1, 3, 4)[:, :, :3]
        assert np.linalg.det(linear).min() >= 0


def test_scatters_inside_placed_collections_are_plants_with_one_mesh(imported):
    game, scenes, wanted = imported
    gardens.places_among(scenes["kits"].vertices(), wanted["kits"], 1e-3)
    drawn = [node for node in scenes["kits"].nodes.values() if "mesh" in node]
    assert {(n["class"], n["material"]) for n in drawn} == {
        ("MultiMeshInstance3D", "ShaderMaterial")
    }
    assert len({node["mesh"] for node in drawn}) == 1
    assert (game.results["kits"].plants, game.results["kits"].notes) == (32, [])


def test_an_edited_level_has_each_plant_where_blender_shows_it(imported):
    game, scenes, wanted = imported
    scene = scenes["edited"]
    drawn = [node for node in scene.nodes.values() if "mesh" in node]
    gardens.places_among(scene.vertices(), wanted["edited"], 1e-3)
    assert len({node["mesh"] for node in drawn}) == 4
    assert sum(node.get("count", 0) for node in drawn) == game.results["edited"].plants > 100
    assert game.results["edited"].notes == []


@pytest.mark.parametrize("seed", SEEDS)
def test_godot_draws_only_what_a_render_does(imported, seed):
    _, scenes, wanted = imported
    found, known = scenes[f"random{seed}"].vertices(), np.unique(wanted[seed], axis=0)
    gaps = np.concatenate(
        [
            np.abs(part[:, None] - known).max(axis=2).min(axis=1)
            for part in np.array_split(found, 20)
        ]
    )
    assert gaps.max() < 2e-3


def test_a_level_of_version_1_imports_whole(imported):
    nodes = imported[1]["version-1"].nodes.values()
    scripts = {"wind.gd", "pusher.gd", "blast.gd", "static_shapes.gd", "trails.gd"}
    assert {node["script"] for node in nodes if "script" in node} == scripts
    assert [sum(node.get(key, 0) for node in nodes) for key in ("count", "shapes")] == [13, 6]


def test_tints_arrive_as_instance_colours(imported):
    scene = imported[1]["tinted"]
    (node,) = scene.of_class("MultiMeshInstance3D").values()
    colors = scene.buffer(node)[:, 12:16]
    assert len(np.unique(colors, axis=0)) == len(colors) > 1


def test_names_set_off_no_suffix_and_centimetres_become_metres(imported):
    scene = imported[1]["names"]
    drawn = {path for path, node in scene.nodes.items() if "mesh" in node}
    assert drawn == {"Units/Cart_wheel", "Units/Wall-col", "Units/Gone-noimp"}
    assert np.allclose(np.ptp(scene.vertices("Units/Cart_wheel"), axis=0), 1)
    ((path, body),) = scene.of_class("StaticBody3D").items()
    assert path == "Units/Cart_wheel/StaticBody3D"
    assert np.allclose(body["columns"], [*np.eye(3), (3, 0, 0)], atol=1e-5)


def test_another_export_keeps_an_inherited_scene_and_a_pack_has_the_same_levels(imported):
    game, scenes, _ = imported
    (game.folder / "mine.tscn").write_text(INHERITED)
    settings = game.folder / "levels" / "again.glb.import"
    before = settings.read_text().replace("generate_lods=true", "generate_lods=false")
    settings.write_text(before)
    session.clear_scene()
    collider(api.collision(), "Wall", location=(7, 0, 0)), scenery.cube("Added")
    game.export("again")
    assert [path.name for path in game.results["again"].paths] == ["again.glb"]

    (game.folder / "export_presets.cfg").write_text(PRESET)
    pack = game.output / "game.pck"
    godot.run(game.folder, "--export-pack", "Pack", pack)
    assert (settings.read_text(), "uid://" in before) == (before, True)
    game.folder, project = godot.new_project(game.output / "elsewhere"), game.folder
    try:
        wanted = "res://mine.tscn", "res://levels/example.glb", "res://levels/field.glb"
        packed = game.describe(*wanted, before=("--main-pack", pack))
    finally:
        game.folder = project
    mine = packed["mine"].nodes
    assert (mine["Wall/Lamp"]["columns"][3], mine["Wall/StaticBody3D"]["mask"]) == ([7, 0, 0], 6)
    assert "Added" in mine
    for name in "example", "field":
        assert packed[name].nodes.keys() == scenes[name].nodes.keys()
        assert np.array_equal(packed[name].vertices(), scenes[name].vertices())
