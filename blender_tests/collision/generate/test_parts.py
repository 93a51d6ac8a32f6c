"""The fitted children: what they replace, what they follow, and what Check says of them."""

import json
import subprocess
import sys
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api, cli
from bl_ext.user_default.tussock.collision.generate import fit as fitting
from bl_ext.user_default.tussock.collision.generate import kits
from bl_ext.user_default.tussock.scene.index import registry
from bl_ext.user_default.tussock.ui.instances import highlight
from mathutils import Matrix

from blender_tests import snapshots
from blender_tests.collision.generate import models
from blender_tests.collision.generate.test_shapes import exported, outside
from blender_tests.editing import meadows
from blender_tests.export import gardens
from blender_tests.export.gltf_reader import Gltf
from tools import plants, scenery, session

tussock = bpy.ops.tussock


def kinds(world, folder):
    return sorted(shape["type"] for shape in exported(world, folder)["shapes"])


def holds(level, points):
    """Whether each point is in some shape."""
    return (
        np.min([outside(level, each, np.array(points, float)) for each in level["shapes"]], 0) < 0
    )


def test_parts_are_hidden_children_that_take_the_group_and_replace_the_shape(world, tmp_path):
    crate = scenery.cube("Crate")
    world.add_group("Props")
    world.assign(crate, "Props", "dynamic", shape="sphere")
    (part,) = world.fit_collider(crate, "box").objects
    assert (part.name, part.parent, part.display_type, part.hide_render) == (
        "Crate Box",
        crate,
        "WIRE",
        True,
    )
    assert world.collider(part)[:3] == ("Props", "dynamic", "box")
    world.assign(part, "Default")
    level = exported(world, tmp_path)
    assert [(s["type"], s["group"]) for s in level["shapes"]] == [("box", "Default")]
    assert [(a["id"], a["body"]) for a in level["actors"]] == [("Crate", "dynamic")]
    with bpy.context.temp_override(selected_objects=[part]):
        bpy.ops.object.delete()
    assert kinds(world, tmp_path) == ["sphere"]


def test_fitting_again_replaces_what_was_not_edited_by_hand(world, tmp_path):
    crate = scenery.cube("Crate")
    world.assign(crate, "Default")
    world.fit_collider(crate, "box")
    before = snapshots.names()
    (part,) = world.fit_collider(crate, "box").objects
    assert snapshots.names() == before
    part.location.x += 5
    fit = world.fit_collider(crate, "sphere")
    assert (kinds(world, tmp_path), "Crate Box" in fit.notes[0]) == (["box", "sphere"], True)
    assert holds(exported(world, tmp_path), [(5, 0, 0), (3, 0, 0)]).tolist() == [True, False]
    assert world.remove_fit(crate) == 1
    assert (kinds(world, tmp_path), bpy.data.objects.keys()) == (["mesh"], ["Crate"])


def test_selected_faces_add_a_part_each_time(world, tmp_path):
    arch = bpy.context.view_layer.objects.active = scenery.arch()
    bpy.ops.object.mode_set(mode="EDIT")
    for side in -1, 1, 1:
        for face in bmesh.from_edit_mesh(arch.data).faces:
            face.select_set(False)
        for face in bmesh.from_edit_mesh(arch.data).faces:
            if side * face.calc_center_median().x > 0.9:
                face.select_set(True)
        tussock.fit_collider(shape="BOX")
    bpy.ops.object.mode_set(mode="OBJECT")
    level = exported(world, tmp_path)
    assert len(level["shapes"]) == 2
    assert holds(level, [(-1.2, 0, 1), (0, 0, 1), (1.2, 0, 1)]).tolist() == [True, False, True]


def test_copies_share_the_parts_until_they_are_fitted_themselves(world, tmp_path):
    crate = scenery.cube("Crate")
    world.fit_collider(crate, "box")
    bpy.context.scene.collection.objects.link(copy := crate.copy())
    copy.location.x = 9
    assert holds(exported(world, tmp_path), [(0, 0, 0), (9, 0, 0)]).all()
    world.fit_collider(crate, "sphere")
    assert kinds(world, tmp_path) == ["sphere", "sphere"]
    world.fit_collider(copy, "box")
    assert kinds(world, tmp_path) == ["box", "sphere"]


def placed(tree, way):
    """Has the tree, which is in a kit, stand at (5, 0) and (0, 7)."""
    kit, points = tree.users_collection[0], [(5, 0, 0), (0, 7, 0)]
    if way == "collection instance":
        return [scenery.place("Placed", kit, each) for each in points]
    scatter = scenery.scatter_at("Wood", points, kit if way.endswith("collection") else tree)
    nodes = scatter.modifiers[0].node_group.nodes
    if way == "picked from a collection":
        nodes["Collection Info"].inputs["Separate Children"].default_value = True
        nodes["Instance on Points"].inputs["Pick Instance"].default_value = True
    if way in {"copy", "relative copy"}:
        nodes["Object Info"].inputs["As Instance"].default_value = False
    if way == "relative copy":
        tree.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X"))
        tree.rotation_euler.x, nodes["Object Info"].transform_space = np.pi / 2, "RELATIVE"
    return [scatter]


@pytest.mark.parametrize(
    "way",
    [
        "object",
        "copy",
        "relative copy",
        "collection",
        "picked from a collection",
        "collection instance",
    ],
)
def test_parts_follow_every_placement_and_change_no_scatter(world, tmp_path, way):
    tree = gardens.into(scenery.kit("Kit"), models.tree())
    placed(tree, way)
    before = meadows.shown()
    world.fit_collider(tree, "trunk")
    meadows.assert_same(meadows.shown(), before)
    level = exported(world, tmp_path)
    assert (kinds(world, tmp_path), len(level["actors"]), world.check()) == (["capsule"] * 2, 2, [])
    probes = [(5, 0, 2.5), (0, 7, 0.1), (5.5, 0, 1), (0, 0, 1)]
    assert holds(level, probes).tolist() == [True, True, False, False]
    result = api.export_level(tmp_path / "level.glb")
    nodes = [each for each in Gltf(tmp_path / "level.glb").placed if "tussock_shape" in each.extras]
    assert (result.shapes, result.notes, [n.extras["tussock_hidden"] for n in nodes]) == (
        2,
        [],
        [True] * 2,
    )
    assert np.allclose(
        sorted(tuple(each.location[:2]) for each in nodes), [(0, 7), (5, 0)], atol=0.02
    )


@pytest.mark.parametrize("is_parent_a_collider", [False, True])
def test_a_hidden_child_collider_follows_its_scattered_parent(
    world, tmp_path, is_parent_a_collider
):
    kit = scenery.kit("Kit")
    post, child = scenery.cube("Post", collection=kit), scenery.cube("Sensor", (0, 0, 4), 1, kit)
    child.parent, child.hide_render = post, True
    world.assign([child, post] if is_parent_a_collider else child, "Default", shape="box")
    placed(post, "object")
    level = exported(world, tmp_path)
    assert (len(level["shapes"]), len(level["actors"])) == (2 + 2 * is_parent_a_collider, 2)
    assert holds(level, [(5, 0, 4), (0, 7, 4), (0, 0, 4)]).tolist() == [True, True, False]
    assert api.export_level(tmp_path / "level.glb").shapes == len(level["shapes"])


def test_one_picked_tree_fits_10_000_which_share_one_mesh(world, tmp_path):
    kit = scenery.kit("Kit")
    tree = gardens.into(kit, models.tree())
    wood = scenery.scatter_at("Wood", plants.grid(100, 6), tree)
    api.add_foliage(wood)
    index = registry.current()
    highlight.put(
        bpy.context, {wood.session_uid: np.array([len(index.records[wood.session_uid].keys) - 1])}
    )
    tussock.fit_collider()
    level = exported(world, tmp_path)
    sizes = {(each["type"], each["radius"], each["half_height"]) for each in level["shapes"]}
    assert (len(level["shapes"]), len(sizes), level["meshes"]) == (10_000, 1, [])
    tussock.fit_collider(shape="CONVEX")
    level = exported(world, tmp_path)
    assert (len(level["shapes"]), len(level["meshes"])) == (10_000, 1)


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_kit_brings_its_parts_and_materials_into_another_file(world, tmp_path, is_linked):
    tree = gardens.into(scenery.kit("Kit"), models.tree())
    world.fit_collider(tree, "trunk")
    world.assign(tree, material=world.set_material("Bark", 0.9).name)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "kit.blend"), copy=True)
    session.clear_scene()
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=is_linked) as (_, wanted):
        wanted.collections = ["Kit"]
    scenery.place("Placed", wanted.collections[0], (5, 0, 0))
    world = api.collision()
    level = exported(world, tmp_path)
    assert (kinds(world, tmp_path), level["materials"][0]["friction"]) == (["capsule"], 0.9)
    assert world.check() == []
    if is_linked:
        with pytest.raises(api.TussockError, match="linked from another file"):
            world.fit_collider(bpy.data.objects["Placed"])


def test_an_imported_models_root_gets_the_parts_for_all_its_meshes(world, load_asset, tmp_path):
    load_asset("tree_lowpoly/scene.gltf")
    root = bpy.data.objects["Sketchfab_model"]
    root.scale = (0.003,) * 3
    world.set_default_group(bpy.context.scene.collection, "Default")
    tussock.fit_collider()
    assert (set(kinds(world, tmp_path)), world.check()) == ({"capsule"}, [])
    assert {each.parent for each in bpy.data.collections["Colliders"].objects} == {root}


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_an_export_of_the_parent_alone_has_its_parts(world, tmp_path, suffix):
    crate = scenery.cube("Crate")
    world.fit_collider(crate, "sphere")
    before = snapshots.take()
    assert api.export_level(tmp_path / f"level.{suffix}", objects=[crate]).shapes == 1
    assert not snapshots.differences(before, snapshots.take())


def test_a_dynamic_body_rests_on_its_parts_in_the_preview(world):
    floor, ball = scenery.cube("Floor", (0, 0, -5), 10), scenery.ball("Ball", (0, 0, 2))
    world.assign(ball, "Default", "dynamic")
    world.fit_colliders([floor, ball], "box")
    ball.children[0].location.z -= 0.5
    assert world.start_preview().notes == []
    plants.play(40)
    assert ball.matrix_world.translation.z == pytest.approx(1.45, abs=0.1)


def test_check_finds_a_mesh_that_has_left_its_collider(world):
    crate = scenery.cube("Crate")
    world.fit_collider(crate, "box")
    crate.location, crate.scale = (5, 0, 0), (3, 3, 3)
    crate.data.vertices[0].co.x += 0.001
    crate.data.update()
    assert world.check() == []
    crate.data.vertices[0].co.x -= 0.5
    crate.data.update()
    (problem,) = world.check()
    assert (problem.kind, problem.objects, "149.7 cm" in problem.message) == (
        "stale_collider",
        ("Crate",),
        True,
    )
    world.fit_collider(crate, "box")
    assert world.check() == []


def test_check_keeps_a_budget(world):
    ball = gardens.into(scenery.kit("Kit"), scenery.ball("Ball", detail=3))
    world.fit_collider(ball, "convex", max_points=40)
    placed(ball, "object")
    world.set_budget(2, 1, 40)
    assert world.check() == []
    world.set_budget(1, 1, 39)
    assert [(each.kind, each.objects[0]) for each in world.check()] == [("over_budget", "Wood")] * 2


def test_a_default_group_leaves_out_bone_shapes_cutters_and_lower_lods(world):
    names = "Rock_LOD0", "Rock_LOD1", "Rock.lod2.001", "Widget", "Cutter", "Shown Cutter"
    objects = {name: scenery.cube(name) for name in names}
    for name in "Cutter", "Shown Cutter":
        objects["Rock_LOD0"].modifiers.new(name, "BOOLEAN").object = objects[name]
    objects["Cutter"].hide_render = True
    bpy.ops.object.armature_add()
    bpy.context.object.pose.bones[0].custom_shape = objects["Widget"]
    world.set_default_group(bpy.context.scene.collection, "Default")
    assert [name for name in names if world.group_of(objects[name])] == [
        "Rock_LOD0",
        "Shown Cutter",
    ]
    world.assign(objects["Rock_LOD1"], "Default")
    assert world.group_of(objects["Rock_LOD1"]) == "Default"


def test_a_radius_height_and_offset_adjust_an_objects_own_capsule(world, tmp_path):
    tree = models.tree()
    world.assign(tree, "Default", shape="capsule", radius=0.25, height=2)
    middle = np.array(tree.bound_box).mean(axis=0)
    world.assign(tree, offset=(0, 0, 1) - middle)
    level = exported(world, tmp_path)
    assert holds(level, [(0.2, 0, 1), (0, 0, 1.95), (0.3, 0, 1), (0, 0, 2.05)]).tolist() == [
        1,
        1,
        0,
        0,
    ]
    (part,) = world.fit_collider(tree, "trunk").objects
    part.tussock_collision.shown_radius = 0.4
    bpy.context.view_layer.update()
    assert part.dimensions.x == pytest.approx(0.8)
    assert exported(world, tmp_path)["shapes"][0]["radius"] == pytest.approx(0.4)


def test_a_cancelled_decomposition_ends_its_process_and_changes_nothing(world, monkeypatch):
    arch, started, popen = scenery.arch(), [], subprocess.Popen
    before = snapshots.take()

    def note(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", note)
    steps = fitting.steps(
        bpy.context.scene, [fitting.FitTarget(arch, [arch])], fitting.FitOptions("decomposed")
    )
    while not started:
        next(steps)
    steps.close()
    assert started[0].returncode not in {None, 0}
    assert (snapshots.differences(before, snapshots.take()), world.collider(arch)) == ([], None)


def test_without_coacd_only_that_shape_is_off(world, monkeypatch):
    monkeypatch.setattr(sys, "path", [p for p in sys.path if not Path(p, "coacd").exists()])
    arch = scenery.arch()
    with pytest.raises(api.TussockError, match="no build for this system"):
        world.fit_collider(arch, "decomposed")
    assert world.fit_collider(arch).shape == "mesh"


def test_the_command_line_fits_a_kit(world, tmp_path, capfd):
    kit = scenery.kit("Kit")
    scenery.cube("Crate", collection=kit), scenery.cube("Crate_LOD1", collection=kit)
    gardens.into(kit, scenery.ball("Ball", detail=3)), scenery.cube("Other")
    path = str(tmp_path / "kit.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    capfd.readouterr()
    assert cli.main(["fit", path, "-o", path, "--collection", "Kit", "--json"]) == 0
    printed = capfd.readouterr().out
    fits = json.loads(printed[printed.index("{") :])["fits"]
    assert {each["object"]: each["shape"] for each in fits} == {"Crate": "box", "Ball": "sphere"}
    bpy.ops.wm.open_mainfile(filepath=path, load_ui=False)
    assert sorted(bpy.data.collections["Kit Colliders"].objects.keys()) == [
        "Ball Sphere",
        "Crate Box",
    ]
    assert cli.main(["fit", path, "-o", path, "--collection", "None"]) == 2


def apply_transform(obj):
    with bpy.context.temp_override(selected_editable_objects=[obj], active_object=obj):
        bpy.ops.object.transform_apply()


@pytest.mark.parametrize("applied", [0, 1])
def test_applying_a_transform_moves_no_collider_and_is_no_edit(world, tmp_path, applied):
    crate = scenery.cube("Crate")
    crate.scale, crate.rotation_euler.z = (2, 1, 3), np.pi / 2
    world.fit_collider(crate, "box")
    bpy.context.scene.collection.objects.link(copy := crate.copy())
    copy.data, copy.location.x = crate.data.copy(), 9
    bpy.context.view_layer.update()
    apply_transform([crate, copy][applied])
    probes = [(x + dx, y, 2.9) for x in (0, 9) for dx, y in ((0.9, 1.9), (1.1, 0), (0, 2.1))]
    for _ in range(2):
        level = exported(world, tmp_path)
        assert holds(level, probes).tolist() == [True, False, False] * 2
        assert (len(level["shapes"]), world.check()) == (2, [])
        assert world.fit_collider(crate, "box").notes == []


def test_a_models_fit_leaves_its_door_and_trigger_and_can_be_removed(world, tmp_path):
    root = scenery.add("House")
    pieces = [
        scenery.cube(name, (3 * x, 0, 0)) for x, name in enumerate(["A", "B", "Door", "Zone"])
    ]
    for each in pieces:
        each.parent = root
    world.assign(pieces, world.add_group("Walls").name)
    world.assign(pieces[2], body="kinematic", shape="sphere")
    world.assign(pieces[3], trigger=True, shape="capsule")
    before = kinds(world, tmp_path)
    (part,) = world.fit_collider(root, "box").objects
    assert (kinds(world, tmp_path), world.group_of(part)) == (["box", "capsule", "sphere"], "Walls")
    assert models.world_points(part)[:, 0].max() == pytest.approx(4)
    world.remove_fit(root)
    assert kinds(world, tmp_path) == before


def test_a_piece_of_a_fitted_kit_keeps_its_shape_where_it_stands_alone(world, tmp_path):
    kit = scenery.kit("Kit")
    world.assign(
        [scenery.cube(n, (0, 0, z), collection=kit) for z, n in enumerate("AB")], "Default"
    )
    instance = scenery.place("Placed", kit)
    scenery.scatter_at("Loose", [(9, 0, 0)], kit.objects["B"])
    for _ in range(2):
        world.fit_collider(instance, "box")
        assert kinds(world, tmp_path) == ["box", "mesh"]
    assert (world.remove_fit(instance), kinds(world, tmp_path)) == (1, ["mesh"] * 3)


def test_a_turned_part_of_a_stretched_parent_keeps_its_shape_in_gltf(world, tmp_path):
    beam = models.primitive(
        "cube", Matrix.Rotation(0.5, 4, "Z") @ Matrix.Diagonal((2, 0.1, 0.1, 1))
    )
    beam.scale = -1, 2, 1
    wanted = models.world_points(world.fit_collider(beam, "box").objects[0])
    assert api.export_level(tmp_path / "level.glb").notes == []
    session.clear_scene()
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "level.glb"))
    (part,) = (obj for obj in bpy.data.objects if obj.get("tussock_shape"))
    gardens.places_among(models.world_points(part), wanted, 1e-3)


def test_parts_built_from_faces_are_not_stale(world):
    pair = models.joined("Pair", [scenery.cube("A"), scenery.ball("B", (5, 0, 0))])
    world.fit_collider(pair, "box", faces=range(6, len(pair.data.polygons)))
    world.fit_collider(pair, "box", faces=range(6))
    assert world.check() == []
    assert "fitted to faces" in world.fit_collider(pair, "box").notes[0]


def test_an_object_that_is_selected_after_a_plant_is_the_one_that_is_fitted(world):
    tree = gardens.into(scenery.kit("Kit"), models.tree())
    (wood,), crate = placed(tree, "object"), scenery.cube("Crate", (-9, 0, 0))
    keys = registry.current().records[wood.session_uid].keys
    highlight.put(bpy.context, {wood.session_uid: np.array([len(keys) - 1])})
    crate.select_set(True)
    tussock.fit_collider()
    assert (len(crate.children), len(tree.children)) == (1, 0)


def test_a_kits_tree_gets_one_trunk_and_unreals_meshes_get_nothing(world, load_asset):
    load_asset("tree_lowpoly/scene.gltf")
    scenery.cube("Wall"), scenery.cube("UCX_Wall")
    found = kits.pieces(bpy.data.objects[:], only_new=False)
    assert [each.name for each in found] == ["Sketchfab_model", "Wall"]
