"""Moving, swapping, adding and resetting plants from a script."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.editing import stack
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Matrix

from blender_tests import render_truth, snapshots
from blender_tests.editing import meadows
from blender_tests.editing.meadows import assert_same, meadow, nearest, plant_at, roots, shown
from blender_tests.foliage import readings
from tools import plants, scenery, session

AWAY = Matrix.Translation((20, 0, 0))


@settings(max_examples=8)
@given(st.integers(0, 2**32))
def test_any_series_of_edits_agrees_with_a_plain_list_of_matrices(seed):
    session.clear_scene()
    random, ground = np.random.default_rng(seed), meadow("Grass", "Fern", density=0.15)
    ground.location, ground.rotation_euler.z, ground.scale = (1, -2, 3), 0.7, (1.5, 1, 0.8)
    others = meadows.sources("Oak", "Birch", "Reed")
    # For each plant: its name and matrix, and what a reset gives.
    now = {plant_at(m[:3, 3], n): (n, m) for n, m in zip(*shown(), strict=True)}
    first, removed = dict(now), set()
    assert len(now) == len(shown()[0]) > 10
    for _ in range(12):
        chosen = [each for each in now if each not in removed and random.random() < 0.25]
        source = others[random.integers(3)]
        match random.choice(["move", "move", "swap", "add", "reset", "remove", "restore"]):
            case "move":
                api.transform_instances(chosen, matrix := meadows.random_matrix(random))
                now |= {each: (now[each][0], matrix @ now[each][1]) for each in chosen}
            case "swap":
                api.swap_instances(chosen, source)
                now |= {each: (source.name, now[each][1]) for each in chosen}
            case "add":
                matrices = [meadows.random_matrix(random) for _ in range(3)]
                added = api.add_instances(ground, source, matrices)
                new = {each: (source.name, m) for each, m in zip(added, matrices, strict=True)}
                now, first = now | new, first | new
            case "reset":
                api.reset_instances(chosen)
                now |= {each: first[each] for each in chosen}
            case "remove":
                api.remove_instances(chosen)
                removed.update(chosen)
            case "restore":
                back = [each for each in sorted(removed) if random.random() < 0.5]
                assert api.restore_instances(back) == len(back)
                removed.difference_update(back)
        left = [now[each] for each in now if each not in removed]
        assert_same(shown(), tuple(zip(*left, strict=True)) or ([], []))
        identities = {(each.id, each.occurrence) for each in meadows.every_plant()}
        assert identities == {(each.id, each.occurrence) for each in now if each not in removed}
    assert len(api.lost_edits(ground)) == 0


def test_an_edited_plant_keeps_its_identity_and_is_hit_where_it_stands(picker):
    meadow("Grass", "Fern")
    (root, grass), (oak,) = nearest((0, 0), "Grass"), meadows.sources("Oak")
    fern = plant_at(root, "Fern")
    api.transform_instances(grass, AWAY)
    assert (plant_at(root + np.array([20, 0, 0])), plant_at(root)) == (grass, fern)
    api.swap_instances(grass, oak)
    assert (plant_at(root + np.array([20, 0, 0]), "Oak"), plant_at(root)) == (grass, fern)
    assert api.reset_instances([grass, fern]) == 1
    assert (plant_at(root, "Grass"), plant_at(root, "Fern")) == (grass, fern)


def test_resetting_the_last_edit_leaves_nothing_behind(picker):
    meadow()
    (_, plant), (oak,) = nearest((0, 0)), meadows.sources("Oak")
    before = snapshots.take()
    api.transform_instances(plant, AWAY)
    api.swap_instances(plant, oak)
    api.reset_instances(plant)
    assert not snapshots.differences(before, snapshots.take())


def test_a_collection_is_swapped_in_and_placed_whole(picker):
    ground, tree = meadow(), scenery.kit("Tree")
    scenery.cube("Trunk", size=0.05, collection=tree)
    scenery.cube("Crown", (0, 0, 2), 0.05, tree)
    root, plant = nearest((0, 0))
    api.swap_instances(plant, tree)
    (added,) = api.add_instances(ground, tree, [AWAY])
    assert np.allclose(sorted(roots("Trunk").tolist()), [root, (20, 0, 0)], atol=1e-5)
    assert np.allclose(max(roots("Crown").tolist()), (20, 0, 2))
    api.transform_instances(plant_at((20, 0, 0), "Crown"), AWAY)
    assert plant_at((40, 0, 0), "Trunk").id == added.id
    api.reset_instances(plant)
    assert (len(roots("Trunk")), plant_at(root, "Grass")) == (1, plant)


def test_an_imported_models_empty_stands_for_the_whole_model(picker):
    ground, root = meadow(), scenery.add("Model", None, (50, 0, 0))
    for name, height in ("Trunk", 0), ("Crown", 2):
        scenery.cube(name, (0, 0, height), 0.05).parent = root
    for x in 20, 30:
        api.add_instances(ground, root, [Matrix.Translation((x, 0, 0))])
    assert sorted(roots("Crown").tolist()) == [[20, 0, 2], [30, 0, 2]]
    assert bpy.data.collections.keys() == ["Kit", "Model"]


def test_a_bare_mesh_takes_placed_plants_and_many_sources(picker):
    ground = scenery.quad("Ground", size=40)
    names = [f"Plant {number}" for number in range(12)]
    matrices = [Matrix.Translation((number, 0, 0)) for number in range(12)]
    for source, matrix in zip(meadows.sources(*names), matrices, strict=True):
        api.add_instances(ground, source, [matrix])
    assert_same(shown(), (names, matrices))
    assert picker.ray((0, 5, 1), (0, 0, -1)).object == ground
    assert len(api.add_instances(ground, bpy.data.objects[names[0]], np.empty((0, 4, 4)))) == 0


@pytest.mark.parametrize("is_foliage_first", [True, False])
def test_an_edited_plant_bends_from_its_new_root(picker, is_foliage_first):
    reed = plants.blades("Reed", [(0, 0, 0)])
    reed.hide_set(True)
    row = scenery.scatter_at("Row", [(0, 0, 0), (20, 5, 0), (0, 9, 0)], reed)
    plants.field("WIND", (20, 0, 0), (0, np.pi / 2, 0), strength=2, use_max_distance=True)
    bpy.context.scene.objects[-1].field.distance_max = 5
    bpy.context.scene.objects[-1].location.x = 18
    if is_foliage_first:
        readings.steady(row)
    (first,) = (each for each in meadows.every_plant() if each.id == 0)
    api.transform_instances(first, AWAY)
    api.add_instances(row, reed, [Matrix.Translation((20, -5, 0))])
    if not is_foliage_first:
        readings.steady(row)
    plants.play(3)
    leans = {tuple(m[:2, 3].round()): m[0, 2] for m in readings.matrices(row)}
    assert leans[0, 9] == pytest.approx(0, abs=1e-6)
    assert leans[20, 0] == pytest.approx(leans[20, 5], abs=1e-4)
    assert leans[20, 0] > 0.1
    assert leans[20, -5] == pytest.approx(leans[20, 5], abs=1e-4)
    # The bend is no part of a further edit.
    api.transform_instances(first, AWAY.inverted())
    assert {tuple(m[:2, 3].round()): m for m in readings.matrices(row)}[0, 0] == pytest.approx(
        np.eye(4), abs=1e-5
    )


def test_a_placed_plant_has_the_attributes_of_its_neighbours(picker):
    (grass,) = meadows.sources("Grass")
    row = scenery.scatter_at("Row", [(-5, 0, 0), (5, 0, 0)], grass)
    row.data.attributes.new("tint", "FLOAT", "POINT").data.foreach_set("value", [0.25, 0.75])
    api.add_instances(row, grass, [Matrix.Translation((x, 1, 0)) for x in (4, -4, 6)])
    reader = scenery.add("Reader", scenery.mesh("Reader", [(0, 0, 0)]))
    tree, _, result = scenery.node_modifier(reader)
    info = scenery.node(tree, "GeometryNodeObjectInfo", {"Object": row})
    points = scenery.node(tree, "GeometryNodeInstancesToPoints", {0: info.outputs["Geometry"]})
    scenery.feed(result, scenery.node(tree, "GeometryNodePointsToVertices", {0: points}))
    mesh = readings.evaluated(reader).data
    found = {v.co.x: mesh.attributes["tint"].data[v.index].value for v in mesh.vertices}
    assert found == {-5: 0.25, -4: 0.25, 4: 0.75, 5: 0.75, 6: 0.75}


def test_edits_render_and_open_without_tussock(picker, tmp_path):
    meadows.edited_meadow()
    wanted, path = shown(), str(tmp_path / "level.blend")
    rendered = render_truth.instances()
    assert_same((["a"] * len(rendered), rendered), (["a"] * len(wanted[1]), wanted[1]))
    bpy.data.orphans_purge(do_recursive=True)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    assert_same(meadows.shown_without_tussock(path), wanted)


def test_an_appended_scatter_brings_its_edits_and_a_linked_one_says_what_to_do(picker, tmp_path):
    meadows.edited_meadow()
    wanted, path = shown(), str(tmp_path / "level.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    for is_linked in True, False:
        session.clear_scene()
        with bpy.data.libraries.load(path, link=is_linked) as (_, loaded):
            loaded.objects = ["Ground"]
        bpy.context.scene.collection.objects.link(loaded.objects[0])
        assert_same(shown(), wanted)
        if is_linked:
            with pytest.raises(api.TussockError, match=r"linked from another file.*append it"):
                api.transform_instances(nearest((0, 0))[1], AWAY)
    api.transform_instances(nearest((2, 2), "Oak")[1], AWAY)
    assert roots("Oak")[:, 0].max() == pytest.approx(22)


def test_a_copy_of_a_scatter_has_its_own_edits(picker):
    ground = meadows.edited_meadow()
    names, matrices = shown()
    bpy.context.scene.collection.objects.link(copy := ground.copy())
    copy.location.y = 15
    api.transform_instances(nearest((2, 17), "Oak")[1], AWAY)
    api.keep_clear(copy, [(0, 9), (6, 9), (6, 14), (0, 14)])
    now = shown()
    is_first = now[1][:, 1, 3] < 7
    assert_same((now[0][is_first], now[1][is_first]), (names, matrices))
    x, y, _ = now[1][~is_first, :3, 3].T
    assert not (((x < -2) & (y < 15)) | ((x > 0) & (y < 14))).any()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda plant, _: api.transform_instances(plant, np.eye(3)), "matrix must"),
        (lambda plant, _: api.transform_instances(plant, np.eye(4) * np.nan), "matrix must"),
        (lambda plant, _: api.transform_instances(plant, np.ones((4, 4))), "matrix must"),
        (lambda plant, _: api.transform_instances(plant, np.diag([0, 0, 0, 1])), "size of zero"),
        (lambda plant, _: api.transform_instances(plant, np.diag([1e12, 1, 1, 1])), "within"),
        (lambda plant, _: api.swap_instances(plant, "Oak"), "source must"),
        (lambda plant, ground: api.swap_instances(plant, ground), "has or reads that scatter"),
        (lambda plant, _: api.swap_instances(plant, bpy.context.scene.collection), "scene"),
        (lambda plant, _: api.swap_instances(plant, bpy.data.objects["Camera"]), "nothing to show"),
        (lambda _, ground: api.add_instances(ground, ground, [AWAY]), "has or reads"),
        (lambda _, ground: api.add_instances("Ground", ground, [AWAY]), "scatter must"),
        (lambda plant, _: api.ungroup_instances(plant), "no instances inside"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(picker, edit, message):
    ground, _ = meadow(), scenery.camera((0, 0, 9))
    plant, before = nearest((0, 0))[1], snapshots.take()
    with pytest.raises(api.TussockError, match=message):
        edit(plant, ground)
    assert not snapshots.differences(before, snapshots.take())


def test_an_edit_that_fails_for_one_scatter_changes_no_other(picker):
    ground, (grass,) = meadow(), meadows.sources("Reed")
    row = scenery.scatter_at("Row", [(20, 0, 0)], grass)
    every, before = meadows.every_plant(), snapshots.take()
    for source in ground, row:
        with pytest.raises(api.TussockError, match="has or reads"):
            api.swap_instances(every, source)
    assert not snapshots.differences(before, snapshots.take())


def test_too_many_edits_are_refused(picker):
    ground, (oak,) = meadow(), meadows.sources("Oak")
    with pytest.raises(api.TussockError, match="over 2,000,000 edits"):
        api.add_instances(ground, oak, np.broadcast_to(np.eye(4), (stack.MAX_EDITS + 1, 4, 4)))


def test_edits_from_a_newer_release_are_left_alone(picker):
    meadows.edited_meadow()
    bpy.data.meshes["Ground Edits"]["tussock_version"] = 2
    before = snapshots.take()
    with pytest.raises(api.TussockError, match="newer Tussock"):
        api.transform_instances(nearest((0, 0))[1], AWAY)
    assert not snapshots.differences(before, snapshots.take())
