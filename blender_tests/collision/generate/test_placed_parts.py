"""Fitted parts in kits and scatters, in other files, and in exports."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.collision.generate import kits
from bl_ext.user_default.tussock.scene.index import registry
from bl_ext.user_default.tussock.ui.instances import highlight
from mathutils import Matrix

from blender_tests import snapshots
from blender_tests.collision.generate import models
from blender_tests.collision.generate.test_parts import holds, kinds
from blender_tests.collision.generate.test_shapes import exported
from blender_tests.editing import meadows
from blender_tests.export import gardens
from blender_tests.export.gltf_reader import Gltf
from tools import plants, scenery, session

tussock = bpy.ops.tussock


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
