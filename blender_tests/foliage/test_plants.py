"""Which vertices make a plant."""

import bmesh
import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils import Euler, Matrix

from blender_tests import assets
from blender_tests.foliage.readings import (
    lengths,
    matrices,
    plant_numbers,
    posed,
    rest,
    steady,
    tip_moves,
    vectors,
)
from tools import plants, scenery

ROOTS = plants.grid(4, 0.7)


def merged(name, mesh, placements):
    editable = bmesh.new()
    for matrix in placements:
        copy = mesh.copy()
        copy.transform(matrix)
        editable.from_mesh(copy)
    result = bpy.data.meshes.new(name)
    editable.to_mesh(result)
    return scenery.add(name, result)


def assert_plants_are_runs(obj, run):
    """Each run of that many vertices is one plant of its own."""
    plants.field("FORCE", (-3.3, 7.1, 2), falloff_power=1)
    api.add_foliage(obj).sync()
    numbers = plant_numbers(obj).reshape(-1, run)
    assert (numbers == numbers[:, :1]).all()
    assert len(set(numbers[:, 0])) == len(numbers)


def edge_lengths(obj, points):
    ends = np.array([edge.vertices[:] for edge in obj.data.edges])
    return np.linalg.norm(points[ends[:, 0]] - points[ends[:, 1]], axis=1)


@pytest.mark.parametrize("tilt", [0, 0.55])
def test_clumps_of_crossed_cards_on_a_slope(picker, tilt):
    random = np.random.default_rng(0)
    placements = [
        Matrix.LocRotScale((x, y, 0.6 * x), Euler((0, -tilt, 0)), None)
        @ Matrix.LocRotScale(
            None, Euler((0, 0, random.uniform(0, 3))), [random.uniform(0.5, 1.5)] * 3
        )
        for x, y, _ in plants.grid(7, 0.6)
    ]
    clumps = merged("Clumps", scenery.crossed_cards("Clump", 4), placements)
    assert_plants_are_runs(clumps, 16)
    plants.wind(3)
    api.foliage(clumps).sync()
    moves = np.linalg.norm(posed(clumps) - rest(clumps), axis=1).reshape(-1, 4)
    assert not moves[:, :2].any()
    assert moves[:, 2:].min() > 0.03
    assert (
        np.abs(edge_lengths(clumps, posed(clumps)) / edge_lengths(clumps, rest(clumps)) - 1).max()
        < 0.01
    )


def test_dense_blades_of_many_heights_on_a_slope_stay_apart(picker):
    roots = plants.grid(20, 0.04)
    roots[:, 2] = roots[:, 0]
    heights = np.random.default_rng(0).uniform(0.1, 1.5, 400)
    assert_plants_are_runs(plants.blades("Grass", roots, heights), 10)


def test_blades_whose_faces_were_exported_apart_are_whole(picker):
    grass = plants.blades("Grass", ROOTS, curl=1.5)
    faces = vectors(grass.data, "position")[np.array([p.vertices[:] for p in grass.data.polygons])]
    split = scenery.add(
        "Split", scenery.mesh("Split", faces.reshape(-1, 3), np.arange(256).reshape(-1, 4))
    )
    assert_plants_are_runs(split, 16)


def made_tree():
    """A trunk of four vertices, and sixty leaf cards that touch nothing."""
    random, card = (
        np.random.default_rng(0),
        np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)]),
    )
    leaves = random.uniform((-2, -2, 1.2), (2, 2, 5), (60, 1, 3)) + card * 0.2
    corners = np.concatenate([card * (0.15, 0, 2) + (0, 0, 2), leaves.reshape(-1, 3)])
    return scenery.mesh("Tree", corners, np.arange(244).reshape(-1, 4))


def test_each_tree_of_a_wood_is_one_plant(picker):
    placements = [Matrix.Translation((x, y, 0.1 * x)) for x, y, _ in plants.grid(3, 6)]
    assert_plants_are_runs(merged("Wood", made_tree(), placements), 244)


def test_leaves_flutter_and_keep_their_size(picker):
    tree = scenery.add("Tree", made_tree())
    plants.wind()
    foliage = steady(tree)
    still = posed(tree)
    foliage.flutter = 1
    leaves = (posed(tree) - still)[4:].reshape(60, 4, 3)
    assert np.linalg.norm(leaves - leaves.mean(axis=1, keepdims=True), axis=2).mean() > 0.01
    assert np.abs(edge_lengths(tree, posed(tree)) / edge_lengths(tree, rest(tree)) - 1).max() < 0.12


@pytest.mark.parametrize(
    "name", [assets.TREE, assets.GRASS, "eztree_flower_white/flower_white.glb"]
)
def test_a_real_plant_bends_as_one_without_tearing(load_asset, name):
    load_asset(name)
    meshes = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    with bpy.context.temp_override(active_object=meshes[0], selected_editable_objects=meshes):
        bpy.ops.object.join() if len(meshes) > 1 else None
    plant = meshes[0]
    plants.wind()
    api.add_foliage(plant)
    plants.play(12)
    before, after = rest(plant), posed(plant)
    height, moves = np.ptp(before[:, 2]), np.linalg.norm(after - before, axis=1)
    assert 0.01 * height < moves.max() < 0.6 * height
    assert moves[before[:, 2].argmin()] == 0
    assert np.abs(edge_lengths(plant, after) - edge_lengths(plant, before)).max() < 0.06 * height
    plants.field("FORCE", (-30, 70, 2), falloff_power=1)
    api.foliage(plant).sync()
    assert not plant_numbers(plant).any()


def test_a_trunk_and_its_leaves_bend_as_if_they_were_one_mesh(load_asset):
    load_asset(assets.TREE)
    parts = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    plants.wind(2)
    api.add_foliage(parts[0]).flutter = 0
    api.add_foliage_as_one(parts)
    plants.play(12)
    (leaves, trunk), moves = map(rest, parts), [posed(obj) - rest(obj) for obj in parts]
    gaps = np.linalg.norm(leaves[:, None] - trunk, axis=2)
    slips = np.linalg.norm(moves[0] - moves[1][gaps.argmin(axis=1)], axis=1)
    assert (slips < 0.3 * gaps.min(axis=1) + 1e-3).all()
    assert moves[0][:, 0].max() > 0.03 * np.ptp(trunk[:, 2])
    assert not moves[1][trunk[:, 2].argmin()].any()


def test_an_id_attribute_or_the_setting_overrides_the_search(picker):
    grass = plants.blades("Grass", ROOTS)
    grass.data.attributes.new("plant_id", "INT", "POINT").data.foreach_set(
        "value", np.int32([7, -3, 2**30, 2**30 + 1]).repeat(40)
    )
    assert_plants_are_runs(grass, 40)
    assert not (posed(grass) - rest(grass)).reshape(-1, 5, 6)[:, 0].any()
    foliage = api.foliage(grass)
    foliage.id_attribute = ""
    for foliage.plants, foliage.clump_size, count in (
        ("auto", 0, 16),
        ("one", 0, 1),
        ("auto", 9, 1),
        ("islands", 9, 16),
    ):
        assert plant_numbers(grass).max() + 1 == count


def test_it_follows_edits_while_paused_and_while_playing(picker):
    grass = plants.blades("Grass", ROOTS)
    plants.wind()
    steady(grass)
    plants.play(5)
    expected = tip_moves(grass)
    for frame, data in (
        (5, plants.blades("A", ROOTS * 2, 2.0).data),
        (6, plants.blades("B", ROOTS[:7]).data),
    ):
        grass.data = data
        plants.play(frame, frame) if frame == 6 else None
        assert not (posed(grass) - rest(grass)).reshape(-1, 5, 6)[:, 0].any()
        assert np.abs(lengths(posed(grass)) / lengths(rest(grass)) - 1).max() < 0.01
    np.testing.assert_allclose(tip_moves(grass), expected[:7], atol=1e-5)
    grass.data.vertices[9].co.z += 0.01
    grass.data.update()
    assert np.abs((posed(grass) - rest(grass))[9] - expected[0]).max() > 1e-4


@pytest.mark.parametrize("ground_as", ["mesh", "instance", "realized"])
def test_the_ground_of_a_scatter_stays_still(picker, ground_as):
    ground = scenery.terrain("Ground", 6, 12)
    scenery.scatter_over(
        ground, 0.3, scenery.add("P", scenery.crossed_cards("P", 2), collection=scenery.kit("K"))
    )
    tree = ground.modifiers[0].node_group
    join, output = tree.nodes["Join Geometry"], tree.nodes["Group Output"].inputs[0]
    if ground_as == "realized":
        scenery.feed(output, scenery.node(tree, "GeometryNodeRealizeInstances", {0: join}))
    elif ground_as == "instance":
        tree.links.remove(
            next(link for link in join.inputs[0].links if link.from_node.type == "GROUP_INPUT")
        )
        scenery.feed(
            join.inputs[0],
            scenery.node(tree, "GeometryNodeGeometryToInstance", {0: tree.nodes["Group Input"]}),
        )

    def state():
        return matrices(ground).reshape(-1, 16) if ground_as != "realized" else posed(ground)

    before, mesh = state(), posed(ground) if ground_as == "mesh" else None
    plants.wind()
    steady(ground)
    stays = (state() == before).all(axis=1)
    assert (
        stays.sum()
        == {"mesh": 0, "instance": 1, "realized": 49 + (len(before) - 49) // 2}[ground_as]
    )
    assert mesh is None or (posed(ground) == mesh).all()


@pytest.mark.parametrize("curl", [2.6, 3.14, 3.3])
def test_a_fern_whose_tips_droop_to_the_ground_keeps_its_roots(picker, curl):
    fern = plants.blades(
        "Fern", np.zeros((7, 3)) + plants.grid(3, 0.003)[:7], curl=curl, segments=8
    )
    plants.wind()
    steady(fern)
    moves = np.linalg.norm(posed(fern) - rest(fern), axis=1).reshape(7, 9, 2)
    assert not moves[:, 0].any()
    assert moves[:, 4:].max(axis=(1, 2)).min() > 0.03


def test_a_tree_of_a_few_tubes_and_balls_is_one_plant(picker):
    stick, ball = scenery.cube("Stick", size=1).data, scenery.ball("Ball").data
    stick.transform(Matrix.Translation((0, 0, 0.5)))
    editable = bmesh.new()
    editable.from_mesh(merged("Trunk", stick, [Matrix.Diagonal((0.3, 0.3, 3, 1))]).data)
    for turn in range(4):
        branch = Matrix.LocRotScale((0, 0, 1.2 + 0.4 * turn), Euler((0, 1.2, turn * 1.57)), None)
        editable.from_mesh(
            merged("Branch", stick, [branch @ Matrix.Diagonal((0.1, 0.1, 2, 1))]).data
        )
        editable.from_mesh(
            merged("Crown", ball, [branch @ Matrix.LocRotScale((0, 0, 2), None, [0.7] * 3)]).data
        )
    tree = scenery.add("Tree", bpy.data.meshes.new("Tree"))
    editable.to_mesh(tree.data)
    assert_plants_are_runs(tree, len(tree.data.vertices))


def test_a_broad_bush_beside_a_tuft_is_no_ground(picker):
    ball = scenery.ball("Ball").data
    placements = [
        Matrix.Diagonal((1, 1, 0.4, 1)),
        Matrix.LocRotScale((2, 0, -0.3), None, [0.1] * 3),
    ]
    bush = merged("Bush", ball, placements)
    plants.wind()
    steady(bush)
    assert np.abs(posed(bush) - rest(bush))[:42].max() > 0.05


def test_a_scatter_follows_an_edit_of_what_it_places(picker):
    blade = plants.blades("Blade", [(0, 0, 0)], 0.5)
    scatter = scenery.scatter_at("Scatter", ROOTS, blade)
    plants.wind()
    steady(scatter)
    assert matrices(scatter)[:, 0, 2].min() > 0.3
    blade.data.transform(Matrix.Scale(16, 4))
    blade.data.update()
    assert matrices(scatter)[:, 0, 2].max() < 0.1


def test_a_leaning_palm_of_stacked_segments_keeps_its_fronds(picker):
    steps = [
        Matrix.LocRotScale((0.03 * k * k, 0, 0.3 + 0.6 * k), None, (0.3, 0.3, 0.62))
        for k in range(8)
    ]
    editable = bmesh.new()
    editable.from_mesh(merged("Trunk", scenery.cube("Segment", size=1).data, steps).data)
    crown = np.add(plants.grid(3, 0.01), (1.47, 0, 4.8))
    editable.from_mesh(plants.blades("Fronds", crown, 3, curl=3.9, segments=8).data)
    palm = scenery.add("Palm", bpy.data.meshes.new("Palm"))
    editable.to_mesh(palm.data)
    assert_plants_are_runs(palm, len(palm.data.vertices))


def test_a_dense_lawn_of_arching_blades_is_rooted_at_the_ground(picker):
    roots = np.random.default_rng(0).uniform((-2, -2, 0), (2, 2, 0), (2000, 3))
    grass = plants.blades("Grass", roots, 0.6, curl=2.2, segments=6)
    plants.wind()
    steady(grass)
    assert not (posed(grass) - rest(grass)).reshape(-1, 7, 6)[:, 0].any()
