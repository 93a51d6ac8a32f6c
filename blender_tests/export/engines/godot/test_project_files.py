"""What an export writes into a Godot project, what it leaves alone, and what it notes."""

import codecs
import json

import bpy
import pytest
from bl_ext.user_default.tussock import api, cli
from bl_ext.user_default.tussock.export import remembered
from bl_ext.user_default.tussock.export.engines.godot import addon_files, config_file
from bl_ext.user_default.tussock.ui.collision.group_panels import bit_label
from hypothesis import given
from hypothesis import strategies as st

from blender_tests import snapshots
from blender_tests.collision import levels
from blender_tests.collision.levels import collider
from blender_tests.export import gardens
from blender_tests.export.gltf_reader import Gltf
from blender_tests.export.test_attributes import tinted
from tools import godot, plants, scenery

SETTINGS = b"""; A comment
config_version=5

[layer_names]

3d_physics/layer_2="Theirs"
2d_physics/layer_1="Flat"

[rendering]
x=1"""


@pytest.fixture
def project(world, tmp_path):
    collider(world, "Crate")
    return godot.new_project(tmp_path / "game")


def export(project, name="levels/deep/a.glb", **options):
    before = snapshots.take()
    result = api.export_level(project / name, engine="godot", **options)
    assert snapshots.take() == before
    return result


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_only_the_level_the_addon_and_the_settings_are_written_and_all_is_mit(project):
    result = export(project)
    assert set(result.paths) == {path for path in project.rglob("*") if path.is_file()}
    addon = {path for path in result.paths if project / "addons/tussock" in path.parents}
    others = {path.relative_to(project).as_posix() for path in set(result.paths) - addon}
    assert others == {"levels/deep/a.glb", "levels/deep/a.glb.import", "project.godot"}
    assert {path.name for path in addon if "MIT" not in path.read_text()[:40]} == {"installed.json"}
    assert export(project).paths == [result.scene]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_layer_names_fill_only_unnamed_layers_and_every_other_line_stays(
    world, project, ending, mark
):
    world.add_group("Ours"), world.add_group('Dé "a" \\ b')
    settings = project / "project.godot"
    settings.write_bytes(mark + SETTINGS.replace(b"\n", ending))
    added, different = export(project).notes
    new = '3d_physics/layer_1="Default"\n3d_physics/layer_3="Dé \\"a\\" \\\\ b"\n\n[r'.encode()
    assert settings.read_bytes() == mark + SETTINGS.replace(b"\n[r", new).replace(b"\n", ending)
    assert ('1 "Default", 3 "Dé' in added, '"Ours" is on layer 2, "Theirs"' in different) == (
        True,
        True,
    )


@given(
    st.lists(st.sampled_from([b"", b"[a]", b"[b]", b"k=1", b"j = 2", b"; k=3", b"\xff"])),
    st.booleans(),
)
def test_setting_a_value_changes_at_most_one_line(lines, has_last_ending):
    old = b"\n".join(lines) + (b"\n" if has_last_ending else b"")
    new = config_file.with_values(old, "a", {"k": b"9"})
    assert config_file.value(new, "a", "k") == b"9"
    for place in ("", "k"), ("b", "k"), ("a", "j"):
        assert config_file.value(new, *place) == config_file.value(old, *place)
    lost = sum(
        max(0, lines.count(each) - new.splitlines().count(each)) for each in set(lines) - {b""}
    )
    assert lost == (config_file.value(old, "a", "k") is not None)


def test_an_edited_script_is_kept_until_the_user_agrees_and_an_older_one_is_renewed(project):
    export(project)
    folder = project / "addons/tussock"
    shipped = contents(folder)
    (folder / "pusher.gd").write_text("# Mine")
    (folder / "wind.gd").write_bytes(shipped[folder / "wind.gd"].replace(b"\n", b"\r\n"))
    (folder / "blast.gd").write_bytes(b"# Older")
    record = json.loads((folder / "installed.json").read_text())
    record["files"]["blast.gd"] = addon_files._digest(b"# Older")
    (folder / "installed.json").write_text(json.dumps(record))
    for _ in range(2):
        (note,) = export(project).notes
        assert (note.split('"')[1::2], (folder / "pusher.gd").read_text()) == (
            ["pusher.gd"],
            "# Mine",
        )
    assert (folder / "blast.gd").read_bytes() == shipped[folder / "blast.gd"]
    assert export(project, replace_edited=True).notes == []
    assert (folder / "pusher.gd").read_bytes() == shipped[folder / "pusher.gd"]


def test_a_newer_tussocks_scripts_stay(project):
    export(project)
    folder = project / "addons/tussock"
    (folder / "pusher.gd").write_text("# Newer")
    (folder / "installed.json").write_text('{"version": 999, "files": {}}')
    assert (len(export(project).paths), (folder / "pusher.gd").read_text()) == (1, "# Newer")


def test_an_import_file_keeps_its_uid_and_another_script_is_not_replaced_unasked(project):
    settings = project / "a.glb.import"
    own = '[remap]\nuid="uid://abc"\n\n[params]\n\nnodes/use_name_suffixes=true\nimport_script/path="{}"\n'
    settings.write_text(own.format("res://mine.gd"))
    before = contents(project)
    with pytest.raises(api.TussockError, match=r"res://mine\.gd"):
        export(project, "a.glb")
    assert contents(project) == before
    export(project, "a.glb", replace_edited=True)
    ours = own.format("res://addons/tussock/import_level.gd").replace("true", "false")
    kept, added = settings.read_text()[: len(ours)], settings.read_text()[len(ours) :].split()
    assert (kept, len(added), "meshes/force_disable_compression=true" in added) == (ours, 3, True)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("../a.glb", b"", "not in a Godot project"),
        ("a.glb", b"config_version=4\n", "Godot 3 project"),
        ("a.glb", "config_version=5".encode("utf-16"), "Save it as UTF-8"),
        ("a.glb", b"<<<<<<< HEAD\n", "merge conflict"),
        (".godot/a.glb", b"", "Godot ignores the folder"),
        ("a.fbx", b"", r"is a \.glb file"),
    ],
)
def test_a_wrong_place_is_refused_and_nothing_is_written(project, name, settings, message):
    (project / "project.godot").write_bytes(settings)
    before = contents(project.parent)
    with pytest.raises(api.TussockError, match=message):
        export(project, name)
    assert contents(project.parent) == before


def test_a_read_only_project_file_stops_every_file(project):
    (project / "project.godot").chmod(0o444)
    before = contents(project)
    with pytest.raises(api.TussockError, match=r"project\.godot is read-only"):
        export(project)
    assert contents(project) == before


def test_what_godot_cannot_express_is_named(world, project):
    world.add_group("Other")
    world.add_group("Loud"), world.set_response("Loud", "Loud", "notify")
    collider(world, "Bell", "Loud", body="dynamic", shape="box")
    collider(world, "Picky", ignores=["Other"])
    collider(world, "Masked", query_groups=["Other"])
    collider(world, "Zone", "Other", trigger=True)
    cart = collider(world, "Cart", body="dynamic", shape="box")
    collider(world, "Wheel", "Other", shape="box").parent = cart
    rig = levels.collection("Rig")
    collider(world, "Arm", inside=rig, body="dynamic", shape="box")
    collider(world, "Sensor", inside=rig, body="kinematic", trigger=True)
    world.add_aggregate(rig, self_collision=False)
    foliage, wind = api.add_foliage(plants.blades("Grass", [(0, 0, 0)])), plants.wind()
    wind.keyframe_insert("rotation_euler")
    foliage.add_shock_wave(scenery.add("Bomb"), 5)
    proxy = collider(world, "Proxy", body="dynamic", shape="box")
    proxy.parent, proxy.hide_render = scenery.cube("Barrel"), True
    scenery.add("Panel", bpy.data.lights.new("Panel", "AREA"))
    result = export(project)
    notes = result.notes
    (wind,) = Gltf(result.scene).scene["extras"]["tussock_godot"]["winds"]
    assert wind["name"] == "Grass_Wind"
    for words, names in {
        "all its contacts": ["Bell"],
        "only the mask": ["Picky"],
        "Own Query Groups": ["Masked"],
        "Under Jolt": ["Zone"],
        "one filter": ["Cart", "Wheel"],
        "own body or aggregate": ["Sensor"],
        "at this frame": ["Wind"],
        "start()": ["Bomb"],
        "draw nothing": ["Proxy"],
        "area lights": ["Panel"],
    }.items():
        (note,) = (each for each in notes if words in each)
        assert sorted(note.split('"')[1::2]) == names


def test_export_again_repeats_the_last_export_after_the_folder_has_moved(project, tmp_path):
    operators, level = bpy.ops.tussock, project / "a.glb"
    assert not operators.export_again.poll()
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "level.blend"))
    bpy.data.objects["Crate"].select_set(True), scenery.cube("Unselected")
    operators.export_level(filepath=str(level), engine="GODOT", use_selection=True, collision=False)
    written = level.read_bytes()
    bpy.data.objects["Crate"].select_set(False)
    bpy.ops.wm.save_mainfile()
    level.unlink()
    level = project.rename(tmp_path / "moved") / "a.glb"
    bpy.ops.wm.open_mainfile(filepath=str(level.with_name("level.blend")))
    operators.export_again()
    assert (level.read_bytes(), list(Gltf(level).named)) == (written, ["Crate"])

    bpy.ops.export_scene.gltf(filepath=str(level))
    with pytest.raises(RuntimeError, match="no longer a level"):
        operators.export_again()
    level.unlink()
    bpy.data.objects["Crate"].name = "Renamed"
    with pytest.raises(RuntimeError, match='gone: "Crate"'):
        operators.export_again()


def test_export_again_finds_the_level_after_save_as_into_another_folder(project, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "level.blend"))
    bpy.ops.tussock.export_level(filepath=str(project / "a.glb"), engine="GODOT")
    assert remembered.is_own(bpy.context.scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "copy.blend"))
    assert not remembered.is_own(bpy.context.scene)
    scenery.cube("Added")
    bpy.ops.tussock.export_again()
    assert ("Added" in Gltf(project / "a.glb").named, remembered.is_own(bpy.context.scene)) == (
        True,
        True,
    )


def test_a_tint_colours_only_the_materials_that_read_it(project):
    def material(name, kind, **settings):
        made = scenery.material(name)
        color = next(n for n in made.node_tree.nodes if n.type == "BSDF_PRINCIPLED").inputs[0]
        scenery.feed(color, scenery.node(made.node_tree, kind, **settings))
        return made

    def described():
        result = export(project, collision=False)
        (scatter,) = Gltf(result.scene).scene["extras"]["tussock_godot"]["scatters"]
        return scatter["has_data"], scatter["tinted"], any('"tint"' in n for n in result.notes)

    tree = scenery.cube("Tree", collection=scenery.kit("Kit"))
    tinted(tree)
    assert described() == (True, [], False)
    tree.data.materials.append(scenery.material("Bark"))
    reader = {"attribute_type": "INSTANCER", "attribute_name": "tint"}
    tree.data.materials.append(material("Leaf", "ShaderNodeAttribute", **reader))
    tree.data.polygons[3].material_index = 1
    assert described() == (True, [1], False)
    gardens.paint(tree, "Paint")
    tree.data.materials[1] = material("Painted", "ShaderNodeVertexColor", layer_name="Paint")
    assert described() == (False, [], True)


@pytest.mark.parametrize("way", ["import", "export"])
def test_the_panel_counts_godots_layers_from_one(world, project, way):
    def labels():
        return {each.title: bit_label(each) for each in world.scene.tussock_collision.groups}

    world.add_group("Theirs")
    assert labels()["Theirs"] == "bit 1"
    (project / "project.godot").write_bytes(SETTINGS)
    if way == "import":
        world.import_groups(project)
    else:
        bpy.ops.tussock.export_level(filepath=str(project / "a.glb"), engine="GODOT")
    assert labels()["Theirs"] == "layer 2"


def test_the_command_line_writes_what_the_api_does(project):
    scenery.scatter_at("Crates", plants.grid(2, 5), scenery.cube("Plain"))
    bpy.ops.wm.save_as_mainfile(filepath=(blend := str(project / "a.blend")))
    assert cli.main(["export-level", blend, "--engine", "godot", "--draw-distance", "30"]) == 0
    written = (project / "a.glb").read_bytes()
    assert export(project, "a.glb", draw_distance=30).scene.read_bytes() == written
    assert export(project, "a.glb").scene.read_bytes() != written
    assert cli.main(["export-level", blend, "--engine", "unreal"]) == 0
    assert (project / "a.fbx").is_file()
