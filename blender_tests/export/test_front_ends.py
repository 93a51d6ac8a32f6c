"""The operators, the command line, and the checkbox in Blender's glTF dialog."""

import json

import bpy
import pytest
from bl_ext.user_default.tussock import api, cli

from blender_tests import snapshots
from blender_tests.collision import levels
from blender_tests.collision.io.test_projects import bits, write_unity
from blender_tests.collision.levels import collider
from blender_tests.export.gltf_reader import Gltf
from tools import plants, scenery


@pytest.fixture
def grass(world):
    plants.wind()
    collider(world, "Crate")
    obj = plants.blades("Grass", plants.grid(3, 1))
    api.add_foliage(obj)
    bpy.context.view_layer.objects.active, bpy.context.scene.frame_end = obj, 3
    return obj


def test_the_operators_do_what_the_api_does(world, grass, tmp_path):
    operators, foliage = bpy.ops.tussock, api.foliage(grass)
    options = {"chunk_size": 1.5, "first_uv": 1, "bends": True}
    assert operators.export_level(filepath=str(tmp_path / "a"), word_layout="SDK", **options) == {
        "FINISHED"
    }
    written = (tmp_path / "a.glb").read_bytes()
    assert (
        api.export_level(tmp_path / "a.glb", layout="sdk", **options).paths[0].read_bytes()
        == written
    )

    operators.bake_force_texture(filepath=str(tmp_path / "a.json"), size=4, image="EXR", play=True)
    assert ([kind for kind, _ in foliage.sources], foliage.fields) == (["baked_forces"], [])
    written = (tmp_path / "a_0003.exr").read_bytes()
    assert (
        foliage.bake_force_texture(tmp_path / "b.json", size=4, image="exr").paths[3].read_bytes()
        == written
    )
    operators.play_force_texture(filepath=str(tmp_path / "b.json"))
    assert [obj.name for _, obj in foliage.sources] == ["b"]
    operators.remove_foliage_source(index=0)
    assert (foliage.sources, len(foliage.fields), len(bpy.data.images)) == ([], 1, 0)

    operators.import_game_groups(filepath=str(write_unity(tmp_path / "game", {9: "Nine"})) + "/")
    assert bits(world) == {"Default": 0, "Nine": 9}
    before = snapshots.take()
    for operator, settings, words in (
        (operators.export_level, {"filepath": f"{tmp_path}/"}, "Choose a file"),
        (operators.bake_force_texture, {"filepath": "a.json", "area": "Moon"}, 'no object "Moon"'),
        (operators.play_force_texture, {"filepath": str(tmp_path / "a.glb")}, "no baked force"),
    ):
        with pytest.raises(RuntimeError, match=words):
            operator(**settings)
    assert snapshots.take() == before


def test_the_command_line_exports_bakes_and_imports(world, grass, tmp_path, capfd):
    file = str(tmp_path / "my level.blend")
    wanted = api.export_level(tmp_path / "api.glb", instances="gpu", objects=[grass], first_uv=0)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.wm.save_as_mainfile(filepath=file)

    def run(*arguments):
        capfd.readouterr()
        return cli.main([arguments[0], file, *map(str, arguments[1:])]), *capfd.readouterr()

    status, out, _ = run("export-level", "--object", "Grass", "--first-uv", 0, "--json", "--strict")
    assert (status, json.loads(out)["plants"]) == (0, 9)
    assert (tmp_path / "my level.glb").read_bytes() == wanted.paths[0].read_bytes()
    status, out, err = run(
        "bake-forces", "--size", 4, "--area", -9, -9, 0, 0, "--flipbook", "--strict"
    )
    assert (status, "note: Plants outside the area" in out, "Baking: 100%" in err) == (
        1,
        True,
        True,
    )
    assert json.loads((tmp_path / "my level_forces.json").read_text())["flipbook"] == [2, 2]
    game = write_unity(tmp_path / "game", {9: "Nine"})
    assert run("import-groups", game, "-o", tmp_path / "new.blend")[0] == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "new.blend"))
    assert bits(api.collision()) == {"Default": 0, "Nine": 9}
    for arguments, words in (
        (["export-level", "--object", "Moon"], 'no object "Moon"'),
        (["bake-forces", "--object", "Crate"], "no foliage"),
        (["import-groups", tmp_path, "-o", file], "is no Unity"),
        (["import-groups", game, "-o", tmp_path / "absent/a.blend"], "cannot save"),
    ):
        status, _, err = run(*arguments)
        assert (status, words in err) == (2, True), err


def stock_export(tmp_path, **options):
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "stock.glb"), **options)
    return {
        p.extras["tussock_id"]: p
        for p in Gltf(tmp_path / "stock.glb").placed
        if "tussock_id" in p.extras
    }


def test_the_checkbox_gives_blenders_own_export_the_same_extras(world, export, tmp_path, capfd):
    levels.everything(world)
    bpy.data.objects["Fence"].hide_render = scenery.cube("Spare").hide_render = True
    world.assign(scenery.place("Lent", bpy.data.collections["Kit"], (20, 0, 0)), "Enemy")
    assert stock_export(tmp_path) == {}
    bpy.context.scene.tussock_collision.in_gltf = True
    ours = Gltf(export().paths[0])
    wanted = {p.extras["tussock_id"]: p.extras for p in ours.placed if "tussock_id" in p.extras}
    capfd.readouterr()
    found = stock_export(tmp_path, use_renderable=True)
    assert {key: each.extras for key, each in found.items()} == {
        key: each for key, each in wanted.items() if not key.startswith("Rocks/")
    }
    assert 'the colliders that these scatter: "Rocks"' in "".join(capfd.readouterr())
    stock = Gltf(tmp_path / "stock.glb")
    assert (stock.scene["extras"], "Spare" in stock.named) == (ours.scene["extras"], False)
    assert stock.named["Cart"].extras == ours.named["Cart"].extras
    stock_export(tmp_path, export_gpu_instances=True)
    assert "GPU Instances drops the extras" in "".join(capfd.readouterr())
    bpy.data.objects["Gate"].select_set(True)
    assert list(stock_export(tmp_path, use_selection=True)) == ["Gate"]


def test_the_checkbox_reports_a_failure(world, tmp_path):
    collider(world, "Crate").tussock_collision.version = 99
    bpy.context.scene.tussock_collision.in_gltf = True
    with pytest.raises(RuntimeError, match=r"Tussock left collision out: .*newer Tussock"):
        stock_export(tmp_path)
