"""Each kind of fit, against shapes whose answers are known."""

import json

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Euler, Matrix, Quaternion
from mathutils.bvhtree import BVHTree

from blender_tests import snapshots
from blender_tests.collision.generate import models
from blender_tests.collision.generate.models import primitive, volume, world_points
from tools import scenery, session

TURN = Matrix.Translation((1, 2, 3)) @ Euler((0.3, 0.7, 1.1)).to_matrix().to_4x4()
SINGLE = "box", "sphere", "capsule", "cylinder", "convex"


def exported(world, folder):
    world.export(folder / "level.json")
    return json.loads((folder / "level.json").read_text())


def outside(level, shape, points):
    """How far points are outside an exported box, sphere or capsule."""
    actor = level["actors"][shape["actor"]]
    for place, (x, y, z, w) in (
        (actor["position"], actor["rotation"]),
        (shape["local_position"], shape["local_rotation"]),
    ):
        points = (points - place) @ np.array(Quaternion((w, x, y, z)).to_matrix())
    if shape["type"] == "box":
        return (np.abs(points) - shape["half_extents"]).max(axis=1)
    points[:, 0] = (np.abs(points[:, 0]) - shape.get("half_height", 0)).clip(0)
    return np.linalg.norm(points, axis=1) - shape["radius"]


@settings(max_examples=12)
@given(st.integers(0, 2**32), st.sampled_from(SINGLE[:3]))
def test_an_exported_primitive_holds_and_touches_any_mesh(tmp_path_factory, seed, shape):
    session.clear_scene()
    world, rock, random = api.collision(), models.rock("Rock", seed), np.random.default_rng(seed)
    rock.location, rock.rotation_euler = random.uniform(-9, 9, (2, 3))
    rock.scale = random.uniform(0.3, 2, 3) * random.choice([-1, 1], 3)
    world.fit_collider(rock, shape)
    level = exported(world, tmp_path_factory.mktemp("fit"))
    (found,) = level["shapes"]
    assert (found["type"], world.check()) == (shape, [])
    assert abs(outside(level, found, world_points(rock)).max()) < 2e-3


def test_a_diagonal_beam_gets_its_own_box(world):
    beam = primitive("cube", TURN @ Matrix.Diagonal((2, 0.1, 0.15, 1)))
    fit = world.fit_collider(beam)
    assert (fit.shape, fit.points, len(fit.objects)) == ("box", 0, 1)
    assert volume(fit.objects[0]) == pytest.approx(volume(beam), rel=1e-3)
    assert max(fit.sticking_out, fit.standing_off) < 1e-3


def test_boxes_are_at_most_5_percent_larger_than_trimeshs(world, load_asset):
    trimesh = pytest.importorskip("trimesh", reason="only the default wheel's tests have trimesh")
    for name in "spot/spot_triangulated.obj", "tree_lowpoly/scene.gltf", "Fox/Fox.glb":
        load_asset(name)
    (
        load_asset("kaykit_wall_gated/wall_gated.glb"),
        load_asset("eztree_flower_white/flower_white.glb"),
    )
    shared = [obj for obj in bpy.data.objects if obj.type == "MESH" and obj.visible_get()]
    rocks = [models.rock("Rock", seed, count) for seed in range(20) for count in (6, 30, 500)]
    ratios = []
    for fit in world.fit_colliders(shared + rocks, "box"):
        extents = trimesh.bounds.oriented_bounds(world_points(fit.owner))[1]
        ratios.append(volume(fit.objects[0]) / extents.prod())
        box = fit.objects[0]
        local = world_points(fit.owner) @ np.array(box.matrix_world.inverted())[:3, :3].T
        assert (np.ptp(local, axis=0) < np.array(box.bound_box[6]) * 2.001).all()
    assert (len(shared), max(ratios) < 1.05) == (6, True), ratios


@pytest.mark.parametrize("shape", ["sphere", "capsule", "cylinder"])
def test_a_turned_round_shape_is_found_again(world, tmp_path, shape):
    if shape == "cylinder":
        obj = primitive("cylinder", TURN, radius=0.8, depth=0.6, vertices=64)
    else:
        obj = primitive("uv_sphere", radius=0.8)
        for vertex in obj.data.vertices:
            vertex.co.z += np.sign(round(vertex.co.z, 4)) * (shape == "capsule")
        obj.data.transform(TURN)
    fit = world.fit_collider(obj)
    assert (fit.shape, max(fit.sticking_out, fit.standing_off) < 0.02) == (shape, True)
    (found,) = exported(world, tmp_path)["shapes"]
    if shape == "cylinder":
        assert (found["type"], volume(fit.objects[0]) / volume(obj) < 1.02) == ("convex", True)
    else:
        sizes = found["radius"], found.get("half_height", 0)
        assert sizes == pytest.approx((0.8, float(shape == "capsule")), abs=0.01)


@pytest.mark.parametrize("limit", [8, 20, 128])
def test_a_hull_keeps_to_its_points_and_says_what_that_costs(world, limit):
    ball = scenery.ball("Ball", detail=4)
    fit = world.fit_collider(ball, "convex", max_points=limit)
    hull = fit.objects[0].data
    tree = BVHTree.FromPolygons(world_points(fit.objects[0]), [f.vertices for f in hull.polygons])
    worst = max(tree.find_nearest(vertex.co)[3] for vertex in ball.data.vertices)
    assert (len(hull.vertices), fit.points, fit.standing_off < 1e-3) == (limit, limit, True)
    assert fit.sticking_out == pytest.approx(worst, rel=0.02)
    assert worst < 4.5 / limit + 0.02


def test_the_gap_to_an_opening_is_measured_but_a_missing_underside_is_none(world):
    assert world.fit_collider(scenery.arch(), "box").standing_off == pytest.approx(1, abs=0.02)
    crate = primitive("cube")
    crate.data = scenery.mesh(
        "Open",
        [v.co for v in crate.data.vertices],
        [f.vertices[:] for f in crate.data.polygons if f.normal.z > -0.5],
    )
    fit = world.fit_collider(crate)
    assert (fit.shape, fit.standing_off < 1e-3) == ("box", True)


@pytest.mark.parametrize("lean", [0, 0.3])
def test_a_trunk_ignores_branches_and_leaves_of_the_same_mesh(world, tmp_path, lean):
    tree = models.tree(lean=lean)
    fit = world.fit_collider(tree)
    level = exported(world, tmp_path)
    (capsule,) = level["shapes"]
    assert (fit.shape, capsule["radius"]) == ("trunk", pytest.approx(0.2, abs=0.015))
    axis = np.outer([0.1, 1.5, 2.7], (0, -np.sin(lean), np.cos(lean)))
    assert np.allclose(outside(level, capsule, axis), -0.2, atol=0.03)
    assert (fit.sticking_out < 0.1, fit.standing_off < 0.15) == (True, True)


def test_a_trunk_ends_at_a_solid_crown_and_finds_every_stem(world):
    up = Matrix.Translation
    stems = [primitive("cylinder", up((x, 0, 1)), radius=0.15) for x in (-0.5, 0.5)]
    tree = models.joined("Birches", [*stems, primitive("ico_sphere", up((0, 0, 3.2)), radius=1.5)])
    parts = world.fit_collider(tree, "trunk").objects
    assert sorted(round(each.location.x, 2) for each in parts) == [-0.5, 0.5]
    assert max(world_points(each)[:, 2].max() for each in parts) < 2.3
    assert len(world.fit_collider(tree, "trunk", 1).objects) == 1


def test_a_terrain_is_simplified_within_the_tolerance(world):
    ground = scenery.terrain("Ground", 60, 60, lambda x, y: 2 * np.sin(x / 9) * np.cos(y / 7))
    fit = world.fit_collider(ground, tolerance=0.05)
    part = fit.objects[0].data
    tree = BVHTree.FromPolygons([v.co for v in part.vertices], [f.vertices for f in part.polygons])
    worst = max(tree.find_nearest(vertex.co)[3] for vertex in ground.data.vertices)
    assert (fit.shape, worst <= 0.05, fit.points < 61**2 / 3) == ("mesh", True, True)


def test_an_arch_is_decomposed_and_keeps_to_a_limit(world):
    arch = scenery.arch()
    fit = world.fit_collider(arch)
    assert (fit.shape, 3 <= len(fit.objects) <= 8) == ("decomposed", True)
    assert sum(map(volume, fit.objects)) == pytest.approx(volume(arch), rel=0.15)
    assert len(world.fit_collider(arch, "decomposed", 2).objects) == 2


def test_separate_pieces_get_a_hull_each_and_the_nearest_are_joined(world):
    places = (0, 0, 0), (2.1, 0, 0), (9, 0, 0), (0, 9, 0)
    wall = models.joined("Blocks", [primitive("cube", Matrix.Translation(p)) for p in places])
    assert [round(volume(e), 1) for e in world.fit_collider(wall, "decomposed").objects] == [8] * 4
    assert [round(volume(e), 1) for e in world.fit_collider(wall, "decomposed", 3).objects] == [
        16.4,
        8,
        8,
    ]


ODD = {
    "point": ([(1, 1, 1)], ()),
    "line": ([(0, 0, 0), (1, 1, 1), (2, 2, 2)], [(0, 1, 2)]),
    "flat": ([(0, 0, 0), (3, 0, 1), (3, 2, 1), (0, 2, 0)], [(0, 1, 2, 3)]),
    "tiny": (np.eye(3) * 1e-7, [(0, 1, 2)]),
    "fins": (
        [(0, 0, 0), (0, 0, 1), (1, 0, 0), (0, 1, 0), (-1, -1, 0)],
        [(0, 1, 2), (0, 1, 3), (0, 1, 4)],
    ),
}


@pytest.mark.parametrize("name", ODD)
@pytest.mark.parametrize("shape", [*SINGLE, "trunk", "mesh", "auto"])
def test_an_odd_mesh_gives_a_valid_shape_or_a_clear_error(world, tmp_path, name, shape):
    obj, before = models.cloud("Odd", *ODD[name]), snapshots.take()
    refusal = {
        "trunk": "no faces|no solid stem",
        "mesh": "no faces" if name in {"point", "line"} else "",
    }
    if refusal.get(shape):
        with pytest.raises(api.TussockError, match=refusal[shape]):
            world.fit_collider(obj, shape)
        assert not snapshots.differences(before, snapshots.take())
        return
    fit = world.fit_collider(obj, shape)
    assert np.isfinite([fit.sticking_out, fit.standing_off]).all()
    assert fit.sticking_out < 0.01
    assert len(exported(world, tmp_path)["shapes"]) == len(fit.objects) > 0
    assert world.import_level(tmp_path / "level.json").notes == []


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda obj: obj.data.clear_geometry(), {}, "no vertices"),
        (lambda obj: setattr(obj, "scale", (1, 0, 1)), {}, "scale of zero"),
        (lambda obj: setattr(obj.data.vertices[0], "co", (np.nan, 0, 0)), {}, "broken"),
        (
            lambda obj: api.collision().assign(obj, "Default", "dynamic"),
            {"shape": "mesh"},
            "no mesh",
        ),
        (id, {"shape": "cone"}, "shape must be one of"),
        (id, {"max_parts": 0}, "max_parts must"),
        (id, {"max_points": 500}, "max_points must"),
        (id, {"tolerance": -1}, "tolerance must"),
        (id, {"faces": [6]}, "faces must"),
        (id, {"faces": []}, "faces must"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(world, spoil, options, message):
    spoil(obj := scenery.cube("Crate"))
    before = snapshots.take(), world.collider(obj)
    with pytest.raises(api.TussockError, match=message):
        world.fit_collider(obj, **options)
    assert not snapshots.differences(before[0], snapshots.take())
    assert world.collider(obj) == before[1]


@pytest.mark.parametrize("kind", ["low leaf", "mound", "pine"])
def test_a_trunk_is_found_among_what_grows_at_its_foot(world, kind):
    up, height = Matrix.Translation, 0.6 if kind == "pine" else 5
    stem = primitive("cylinder", up((0, 0, height / 2)), radius=0.2, depth=height)
    other = {
        "low leaf": lambda: primitive("plane", up((2, 0, 0.2)) @ Matrix.Rotation(1.5, 4, "X")),
        "mound": lambda: primitive("cone", up((0, 0, 0.6)), radius1=0.9, radius2=0.1, depth=1.2),
        "pine": lambda: primitive("cone", up((0, 0, 4)), radius1=2, depth=7),
    }[kind]()
    parts = world.fit_collider(models.joined("Tree", [stem, other]), "trunk").objects
    top = max(parts, key=lambda each: each.location.z)
    assert world_points(top)[:, 2].max() == pytest.approx(height, abs=0.2)
    assert top.dimensions.x == pytest.approx(0.4, abs=0.06)


def test_a_fence_of_open_posts_and_planes_is_no_tree(world):
    up, upright = Matrix.Translation, Matrix.Rotation(np.pi / 2, 4, "X")
    posts = [
        primitive("cylinder", up((x, 0, 1)), radius=0.05, end_fill_type="NOTHING") for x in (0, 9)
    ]
    pickets = [primitive("plane", up((x, 0, 1)) @ upright, size=0.9) for x in range(1, 9)]
    assert (
        world.fit_collider(models.joined("Fence", posts + pickets), tolerance=0.02).shape != "trunk"
    )


def test_a_square_post_gets_its_exact_box_and_not_a_near_capsule(world):
    assert world.fit_collider(primitive("cube", Matrix.Diagonal((0.05, 0.05, 1, 1)))).shape == "box"
