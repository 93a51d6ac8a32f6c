import math

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

from blender_tests import brute_force
from tools import scenery

DOWN, ABOVE = (0, 0, -1), (0.1, 0.2, 9)
NAN = math.nan


def test_a_hit_has_every_field(picker):
    quad = scenery.quad("Quad", (0, 0, 1), material=scenery.material("First"))
    quad.data.materials.append(scenery.material("Second"))
    quad.data.polygons[0].material_index = 1
    quad.vertex_groups.new(name="Left").add([0, 3], 1.0, "REPLACE")
    quad.vertex_groups.new(name="Right").add([1, 2], 0.8, "REPLACE")
    hit = picker.ray((0.5, -0.5, 4), (0, 0, -7))
    assert (hit.object, hit.source, hit.instance, hit.face) == (quad, quad, None, 0)
    assert (hit.location[:], hit.normal[:], hit.distance) == ((0.5, -0.5, 1), (0, 0, 1), 3)
    assert (hit.uv[:], hit.material_index, hit.material.name) == ((0.75, 0.25), 1, "Second")
    assert (hit.vertex_group, hit.bone) == ("Right", None)
    from_below = picker.ray((0.05, 0, -4), (0, 0, 1))
    assert (from_below.normal[:], from_below.vertex_group) == ((0, 0, 1), "Left")


def test_a_large_mesh_agrees_with_bvhtree(picker):
    ground = scenery.terrain("Ground", 150, 60)
    tree = BVHTree.FromObject(ground, bpy.context.evaluated_depsgraph_get())
    random = np.random.default_rng(0)
    origins, directions = random.uniform(-35, 35, (20_000, 3)), random.normal(size=(20_000, 3))
    truth = [tree.ray_cast(*ray) for ray in zip(origins, directions, strict=True)]
    hits = picker.rays(origins, directions)
    assert np.isfinite(hits.distance).sum() > 3000
    np.testing.assert_allclose(hits.distance, [t[3] or np.inf for t in truth], 1e-3, 1e-4)
    assert (hits.face != [-1 if t[2] is None else t[2] for t in truth]).sum() <= 2


@pytest.mark.parametrize("spread", [0, 25], ids=["from one point", "from many"])
def test_a_batch_that_is_sorted_for_the_cache_answers_in_the_given_order(picker, spread):
    ground = scenery.terrain("Ground", 40, 60)
    ground.data.vertices[0].co.z = 50
    random = np.random.default_rng(0)
    origins = np.c_[random.uniform(-spread, spread, (20_000, 2)), np.full(20_000, 30)]
    directions = np.c_[random.uniform(-25, 25, (20_000, 2)), np.zeros(20_000)] - origins
    tree = BVHTree.FromObject(ground, bpy.context.evaluated_depsgraph_get())
    truth = [tree.ray_cast(*ray)[3] for ray in zip(origins, directions, strict=True)]
    np.testing.assert_allclose(picker.rays(origins, directions).distance, truth, 1e-3)


def test_the_batch_has_the_fields_of_single_hits(picker):
    sources = scenery.kit("Sources")
    plant = scenery.add("Plant", scenery.crossed_cards("Plant", 2), collection=sources)
    plant.data.materials.append(scenery.material("Blades", texture=scenery.grass_image()))
    scenery.scatter_over(scenery.terrain("Ground", 6, 8), 6, plant, sources)
    scenery.place("Placed", sources, (0, 0, 3)).scale = (-4, 4, 4)
    random = np.random.default_rng(0)
    origins = random.uniform(-6, 6, (500, 3))
    directions = random.uniform(-3, 3, (500, 3)) - origins
    hits = picker.rays(origins, directions, 7)
    assert len(hits) == 500
    assert 20 < (hits.instance >= 0).sum() < (hits.object >= 0).sum() < 500
    for i, ray in enumerate(zip(origins, directions, strict=True)):
        hit = picker.ray(*ray, 7)
        if hit is None:
            assert (hits.object[i], hits.face[i], hits.distance[i]) == (-1, -1, np.inf)
            assert np.isnan([*hits.location[i], *hits.normal[i], *hits.uv[i]]).all()
            continue
        objects = hits.objects[hits.object[i]], hits.objects[hits.source[i]]
        assert (*objects, hits.face[i]) == (hit.object, hit.source, hit.face)
        found = [*hits.location[i], *hits.normal[i], *hits.uv[i], hits.material_index[i]]
        expected = [*hit.location, *hit.normal, *hit.uv, hit.material_index]
        np.testing.assert_allclose(found, expected, atol=1e-5)
        # Both species lie on the same points, so either may win the tie.
        tied = {each.instance for each in picker.ray_all(*ray, hit.distance + 1e-6)}
        assert (hits.instances[hits.instance[i]] if hit.instance else None) in tied


def test_a_near_tiny_quad_beats_a_far_huge_one(picker):
    scenery.quad("Near", (0, 0, 5)).scale = (0.01,) * 3
    scenery.quad("Far").scale = (100,) * 3
    hit = picker.ray((0.002, 0.001, 9), DOWN)
    assert (hit.object.name, hit.distance) == ("Near", pytest.approx(4))


@pytest.mark.parametrize("scale", [(-1, 2, 1), (-1, -2, 1), (1, 1, -1)])
def test_a_mirrored_cube_keeps_its_normals_outward(picker, scale):
    scenery.cube("Cube").scale = scale
    assert [hit.normal[:] for hit in picker.ray_all(ABOVE, DOWN)] == [(0, 0, 1), (0, 0, -1)]
    assert picker.rays([ABOVE], [DOWN]).normal.tolist() == [[0, 0, 1]]


def test_a_sheared_object_has_normals_at_right_angles_to_its_faces(picker):
    quad = scenery.quad("Quad")
    quad.parent = scenery.add("Parent")
    quad.matrix_parent_inverse = Matrix(((1, 0, 0, 0), (0, 1, 0, 0), (1, 0, 1, 0), (0, 0, 0, 1)))
    assert picker.ray(ABOVE, DOWN).normal[:] == pytest.approx(Vector((-1, 0, 1)).normalized()[:])


def test_a_plane_whose_z_scale_is_zero(picker):
    scenery.quad("Plane").scale = (1, 1, 0)
    scenery.terrain("Flattened", 40, 30).scale = (1, 1, 0)
    assert [(h.distance, h.normal[:]) for h in picker.ray_all(ABOVE, DOWN)] == [(9, (0, 0, 1))] * 2


def test_a_level_ten_kilometres_from_the_origin(picker):
    for number in range(6):
        ball = scenery.ball("Ball", (1e4 + 0.3 * number, -1e4, 1e4), radius=0.25, detail=4)
        ball.rotation_euler = (number, 2, 3)
    assert brute_force.assert_agrees(picker, tolerance=1e-7) > 25


def test_shared_edges_count_once_and_touching_surfaces_count_each(picker):
    cube = scenery.cube("Cube", (0, 0, 1))
    scenery.quad("Floor", size=9)
    assert [hit.distance for hit in picker.ray_all((0, 0, 9), DOWN)] == [7, 9, 9]
    assert len(picker.ray_all((5, 5, 6), (-1, -1, -1), include=lambda obj: obj == cube)) == 2
    assert len(picker.ray_all((0, 0, 3), (1, 0, -1), include=lambda obj: obj == cube)) == 1
    cube.modifiers.new("Stack", "ARRAY").relative_offset_displace = (0, 0, 1)
    assert [hit.distance for hit in picker.ray_all((0, 0, 9), DOWN)] == [5, 7, 7, 9, 9]


def test_max_distance_is_in_world_units_and_inclusive(picker):
    scenery.quad("Quad")
    for max_distance, expected in (8.999, False), (9, True), (math.inf, True), (0, False):
        assert picker.ray_any(ABOVE, (0, 0, -0.1), max_distance=max_distance) is expected
        assert (
            np.isfinite(picker.rays([ABOVE], [(0, 0, -30)], max_distance).distance[0]) == expected
        )


@pytest.mark.parametrize("length", [1e-300, 1e30])
def test_a_direction_of_any_length(picker, length):
    scenery.quad("Quad")
    assert picker.ray(ABOVE, (0, 0, -length)).distance == 9
    assert picker.rays([ABOVE], [(0, 0, -length)]).distance[0] == 9


def test_include_is_asked_before_a_mesh_is_read(picker):
    scenery.terrain("Terrain", 40, 30)
    cube, asked = scenery.cube("Cube", (0, 0, -9)), []

    def include(obj):
        asked.append(obj.name)
        return obj == cube

    assert picker.ray(ABOVE, DOWN, include=include).object == cube
    assert asked == ["Terrain", "Cube"]
    assert picker.rays([ABOVE], [DOWN], include=include).objects == [cube]
    assert picker.summary().triangles == 12


@pytest.mark.parametrize(("against", "height"), [("box", 0.25), ("sphere", 1.25)])
def test_a_coarse_hit_finds_a_doughnut_through_its_hole(picker, against, height):
    bpy.ops.mesh.primitive_torus_add()
    assert picker.ray((0, 0, 9), DOWN) is None
    (hit,) = picker.ray_all((0, 0, 9), DOWN, against=against)
    assert (hit.object.name, hit.face, hit.normal[:]) == ("Torus", -1, (0, 0, 1))
    assert hit.location.z == pytest.approx(height)
    batch = picker.rays([(0, 0, 9), (0, 0, 0), (3, 0, 9)], [DOWN] * 3, against=against)
    assert batch.distance.tolist() == pytest.approx([9 - height, height, np.inf])


def test_a_box_turns_with_its_object_and_a_sphere_reaches_past_the_box(picker):
    beam = scenery.cube("Beam")
    beam.scale, beam.rotation_euler = (5, 0.1, 0.1), (0, 0, math.pi / 4)
    assert picker.ray((3, 3, 9), DOWN, against="box").distance == pytest.approx(8.9)
    assert picker.ray((3, -3, 9), DOWN, against="box") is None
    assert picker.ray((9, 0, 4.9), (-1, 0, 0), against="sphere").object == beam
    assert picker.ray((9, 0, 5.1), (-1, 0, 0), against="sphere") is None


def test_an_empty_scene_and_an_empty_batch(picker):
    assert picker.ray(ABOVE, DOWN) is None
    assert picker.ray_all(ABOVE, DOWN, against="sphere") == []
    assert picker.ray_any(ABOVE, DOWN) is False
    assert picker.rays([ABOVE], [DOWN]).distance.tolist() == [np.inf]
    scenery.cube("Cube")
    assert picker.rays(np.empty((0, 3)), np.empty((0, 3))).location.shape == (0, 3)


def test_broken_vertices_and_transforms_spoil_nothing_else(picker):
    ground = scenery.terrain("Ground", 40, 30, lambda x, y: 0 * x)
    positions = ground.data.attributes["position"].data
    points = np.array([each.vector[:] for each in positions], np.float32)
    points[:3, 0] = NAN, np.inf, 3e38
    positions.foreach_set("vector", points.ravel())
    scenery.scatter_at("Scatter", [(NAN, 0, 0), (np.inf, 0, 0), (0, 0, 4)], scenery.cube("Cube"))
    scenery.add("No vertices", bpy.data.meshes.new("Empty"))
    assert [hit.distance for hit in picker.ray_all(ABOVE, DOWN)] == [4, 6, 8, 9, 10]
    below = picker.rays([(5, 5, 9)] * 20, [DOWN] * 20)
    assert below.distance.tolist() == [9] * 20


@pytest.mark.parametrize(
    ("origin", "direction", "options", "words"),
    [
        ((NAN, 0, 0), DOWN, {}, "origin must be three finite"),
        (ABOVE, (0, math.inf, 0), {}, "direction must be three finite"),
        (ABOVE, (0, 0, 0), {}, "direction is zero"),
        ((0, 0), DOWN, {}, "origin must be three"),
        ("123", DOWN, {}, "origin must be three"),
        (None, DOWN, {}, "origin must be three"),
        (np.ones((3, 3)), DOWN, {}, "origin must be three"),
        (ABOVE, DOWN, {"max_distance": -1}, "max_distance must be"),
        (ABOVE, DOWN, {"max_distance": NAN}, "max_distance must be"),
        (ABOVE, DOWN, {"alpha": 2}, "alpha must be a number from 0 to 1"),
        (ABOVE, DOWN, {"alpha": True}, "alpha must be"),
        (ABOVE, DOWN, {"include": ["Cube"]}, "include must be a function"),
        (ABOVE, DOWN, {"against": "cone"}, "against must be one of"),
    ],
)
def test_a_bad_ray_is_named(picker, origin, direction, options, words):
    for query in picker.ray, picker.ray_all, picker.ray_any:
        with pytest.raises(api.TussockError, match=words):
            query(origin, direction, **options)


@pytest.mark.parametrize(
    ("origins", "directions", "words"),
    [
        (ABOVE, DOWN, r"origins must be an \(n, 3\) array.*shape \(3,\)"),
        (np.ones((3, 2)), np.ones((3, 3)), r"shape \(3, 2\)"),
        ([ABOVE, (1, 2)], [DOWN] * 2, "origins must be"),
        ([("a", "b", "c")], [DOWN], "array of numbers"),
        ([ABOVE] * 2, [DOWN] * 3, "2 origins and 3 directions"),
        ([ABOVE, (0, NAN, 0)], [DOWN] * 2, r"origins\[1\] must be finite"),
        ([ABOVE] * 2, [DOWN, (0, 0, 0)], r"directions\[1\] is zero"),
    ],
)
def test_a_bad_batch_is_named(picker, origins, directions, words):
    with pytest.raises(api.TussockError, match=words):
        picker.rays(origins, directions)


def test_a_batch_leaves_its_input_alone(picker):
    directions = np.asfortranarray([(0.0, 0, -5), (0, 3, -4)])
    picker.rays(np.zeros((2, 3)), directions)
    assert directions.tolist() == [[0, 0, -5], [0, 3, -4]]
