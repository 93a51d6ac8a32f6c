"""PhysX 5.6 loads the exported JSON and simulates it."""

import json
import random
from itertools import product

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from blender_tests.collision import levels
from blender_tests.collision.levels import collider
from tools import scenery


def drop(world, number, floor_group, ball_group, floor=(), ball=()):
    """Adds a ball just above a block, away from the other pairs."""
    x, y = 4 * (number % 30), 4 * (number // 30)
    mesh = bpy.data.meshes.get("Unit") or scenery.cube("Unit", (-9, -9, 0), 1).data
    pair = [scenery.add(f"{n} {number}", mesh, (x, y, z)) for n, z in (("Floor", 0), ("Ball", 1.1))]
    world.assign(pair[0], floor_group, **{"shape": "box", **dict(floor)})
    world.assign(pair[1], ball_group, **{"shape": "sphere", "body": "dynamic", **dict(ball)})
    return pair


def outcomes(result, pairs):
    contacts, triggers = (set(map(frozenset, result[key])) for key in ("contacts", "triggers"))
    for floor, ball in pairs:
        names = frozenset((floor.name, ball.name))
        gap = result["positions"][ball.name][2] - result["positions"][floor.name][2]
        rests = abs(gap - 1) < 0.03
        yield {
            (True, False, False): "collide",
            (True, True, False): "notify",
            (False, False, True): "trigger",
            (False, False, False): "ignore",
        }[rests, names in contacts, names in triggers]


@pytest.mark.parametrize("layout", ["mask", "notify"])
def test_every_pair_of_a_random_matrix_does_what_explain_says(world, simulate, layout):
    truth = levels.random_groups(world, seed=7)
    pairs = [drop(world, number, *groups) for number, groups in enumerate(truth)]
    found = list(outcomes(simulate(30, layout=layout), pairs))
    assert found == [world.explain(*pair, layout).outcome for pair in pairs]
    lost = {"ignore": "collide"} if layout == "notify" else {}
    assert found == [lost.get(response, response) for response in truth.values()]


@pytest.mark.parametrize("layout", ["mask", "notify"])
def test_triggers_exceptions_bodies_and_aggregates_do_what_explain_says(world, simulate, layout):
    levels.random_groups(world, seed=3)
    chance, names, pairs = random.Random(5), ["Default", "G1", "G2", "G30", "G31"], []
    for number in range(300):
        groups = chance.choices(names, k=2)
        floor, ball = (
            {
                "trigger": chance.random() < 0.3,
                "ignores": chance.sample(names, chance.randint(0, 1)),
            }
            for _ in range(2)
        )
        floor["body"] = chance.choice(["static", "kinematic"])
        pairs.append(drop(world, number, *groups, floor, ball))
        if chance.random() < 0.3:
            aggregate = levels.collection(f"Aggregate {number}")
            world.add_aggregate(aggregate, self_collision=chance.random() < 0.5)
            for obj in pairs[-1]:
                aggregate.objects.link(obj)
    found = list(outcomes(simulate(30, layout=layout), pairs))
    assert found == [world.explain(*pair, layout).outcome for pair in pairs]
    assert len(set(found)) == 4


def test_bodies_that_do_not_move_meet_only_through_a_trigger(world, simulate):
    world.set_response("Default", "Default", "notify")
    cases = product(["static", "kinematic"], ["static", "kinematic"], [False, True], [False, True])
    pairs = []
    for number, (first, second, *triggers) in enumerate(cases):
        floor, ball = (
            {"body": b, "trigger": t} for b, t in zip((first, second), triggers, strict=True)
        )
        pairs.append(drop(world, number, "Default", "Default", floor, ball))
        pairs[-1][1].location.z = 0.3
    found = list(outcomes(simulate(3), pairs))
    assert found == [world.explain(*pair).outcome for pair in pairs]
    assert found.count("trigger") == 6


def test_a_fence_stops_the_player_but_not_a_bullets_ray(world, simulate):
    levels.random_groups(world, seed=1)
    for old, new in ("G31", "Shootable"), ("G1", "Player"), ("G2", "Fence"):
        world.rename_group(old, new)
    world.set_response("Player", "Fence", "collide")
    fence, player = drop(world, 0, "Fence", "Player")
    collider(world, "Wall", "Default", (0, 0, -5), query_groups=["Shootable", "Default"])
    collider(world, "Ghost", "Shootable", (0, 0, -2.5), 1, query_groups=[])
    rays = [
        {"origin": (0, 0, 9), "direction": (0, 0, -1), "mask": mask}
        for mask in (1 << 31, 1 << 2, 1 << 1, 1 << 9)
    ]
    result = simulate(30, rays)
    assert [hit and hit["id"] for hit in result["rays"]] == ["Wall", "Floor 0", "Ball 0", None]
    assert list(outcomes(result, [(fence, player)])) == ["collide"]


def test_a_body_outside_every_region_falls_through_as_the_check_says(world, simulate):
    inside, outside = (drop(world, number, "Default", "Default") for number in (0, 20))
    world.broad_phase = "MBP"
    world.add_region((-5, -5, -5), (5, 5, 5))
    assert {problem.objects for problem in world.check()} == {("Floor 20",), ("Ball 20",)}
    result = simulate(30, allowed_error="broadphase")
    assert list(outcomes(result, [inside, outside])) == ["collide", "ignore"]
    bpy.data.objects.remove(bpy.data.objects["Region"])
    world.make_region_grid(3, 2)
    assert world.check() == []
    assert list(outcomes(simulate(30), [inside, outside])) == ["collide", "collide"]


@pytest.mark.parametrize(("up", "units"), [("Z", "m"), ("Y", "cm")])
def test_rays_meet_each_shape_where_blender_has_its_surface(world, simulate, up, units):
    """The shapes are rotated, mirrored, unevenly scaled, sheared by a parent, and instanced."""
    chance, rays, distances = random.Random(2), [], []
    bpy.context.scene.unit_settings.scale_length = 0.5
    for number, shape in enumerate(["box", "sphere", "capsule", "convex", "mesh"] * 6):
        obj = scenery.ball(f"Thing {number}", detail=5 if shape in ("sphere", "capsule") else 1)
        obj.data = scenery.cube("Cube", (0, -99, 0)).data if shape == "box" else obj.data
        for vertex in obj.data.vertices if shape == "capsule" else ():
            vertex.co[number % 3] += np.sign(vertex.co[number % 3])
        obj.data.transform(Matrix.Translation((0.2, -0.1, 0.3)))
        is_round = shape in ("sphere", "capsule")
        sizes = [1.5] * 3 if is_round else [chance.uniform(0.5, 2) for _ in range(3)]
        obj.scale = [size * chance.choice((-1, 1)) for size in sizes]
        obj.rotation_euler = [chance.uniform(-3, 3) for _ in range(3)]
        world.assign(obj, "Default", shape=shape)
        parent = scenery.add(f"Parent {number}", location=(20 * number, 0, 0))
        parent.rotation_euler.x = 0.5
        parent.scale.y = 1.5 if shape in ("convex", "mesh") and number > 15 else 1
        if number % 2:
            obj.parent = parent
            world.assign(parent, "Default", "kinematic")
        else:
            parent.instance_type, parent.instance_collection = "COLLECTION", scenery.kit("Kit")
            parent.instance_collection.objects.link(obj)
            bpy.context.scene.collection.objects.unlink(obj)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    factor = 0.5 * {"m": 1, "cm": 100}[units]

    def turned(v):
        return Vector((v.x, v.z, -v.y)) if up == "Y" else v

    for number, _ in product(range(30), range(6)):
        direction = Vector([chance.gauss(0, 1) for _ in range(3)]).normalized()
        origin = Vector((20 * number, 0, 0)) - 8 * direction
        is_hit, location, *_ = bpy.context.scene.ray_cast(depsgraph, origin, direction)
        assert is_hit
        rays.append(
            {"origin": (turned(origin) * factor)[:], "direction": turned(direction)[:], "mask": 1}
        )
        distances.append((location - origin).length)
    found = [hit["distance"] / factor for hit in simulate(0, rays, up=up, units=units)["rays"]]
    np.testing.assert_allclose(found, distances, atol=0.01)


def test_flat_and_dense_shapes_cook_and_hold_a_body(world, simulate):
    floors = [
        scenery.quad(name, (9 * i, 0, 0), 6) for i, name in enumerate(["box", "convex", "mesh"])
    ]
    for floor in floors:
        world.assign(floor, "Default", shape=floor.name)
        ball = scenery.ball(f"On {floor.name}", floor.location + Vector((0, 0, 1.2)), detail=4)
        world.assign(ball, "Default", "dynamic")
    positions = simulate(40)["positions"]
    np.testing.assert_allclose([positions[f"On {f.name}"][2] for f in floors], 1, atol=0.04)


def test_a_level_with_everything_loads_without_complaint(world, simulate):
    levels.everything(world)
    positions = simulate(10, up="Y")["positions"]
    assert positions["Box"][1] < 8
    assert positions["Cart"] == [-8, 6, 0]


@pytest.mark.parametrize("detail", [3, 4, 5])
def test_cooking_keeps_every_point_of_a_round_hull(world, simulate, tmp_path, detail):
    ball = scenery.ball("Ball", detail=detail)
    world.assign(ball, "Default", shape="convex")
    simulate()
    (mesh,) = json.loads((tmp_path / "level.json").read_text())["meshes"]
    corners = np.reshape(mesh["vertices"], (-1, 3))
    anywhere = np.random.default_rng(0).normal(size=(2000, 3))
    outwards = np.concatenate([corners, anywhere])
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True)
    rays = [
        {"origin": (3 * each).tolist(), "direction": (-each).tolist(), "mask": 1}
        for each in outwards
    ]
    radii = 3 - np.array([hit["distance"] for hit in simulate(0, rays)["rays"]])
    np.testing.assert_allclose(radii[: len(corners)], 1, atol=0.002)
    drawn = [ball.ray_cast(3 * each, -each)[1].length for each in outwards[len(corners) :]]
    assert (drawn - radii[len(corners) :]).max() < 0.05


@pytest.mark.parametrize("size", [0.5, 6, 20, 100])
def test_a_wide_and_thin_hull_holds_bodies(world, simulate, size):
    balls = []
    for index, (share, detail) in enumerate(product([0, 0.0005, 0.001], [1, 2, 3, 4])):
        floor = scenery.cube("Floor", (index * (size + 8), 0, 0), 1)
        floor.data.transform(Matrix.Diagonal((size, size, size * share, 1)))
        balls.append(scenery.ball("Ball", floor.location + Vector((0, 0, 1.2)), detail=detail))
        world.assign(floor, "Default", shape="convex")
        world.assign(balls[-1], "Default", "dynamic")
    positions = simulate(40)["positions"]
    np.testing.assert_allclose([positions[ball.name][2] for ball in balls], 1, atol=0.25)
