"""Exported colliders in Godot's running physics, under both of its engines."""

import random
from itertools import combinations_with_replacement, product

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils import Vector

from blender_tests.collision import levels
from blender_tests.collision.levels import collider
from blender_tests.export.engines.godot.game import Game, in_godot
from tools import plants, scenery, session

pytestmark = pytest.mark.one_process

EVERY_LAYER = 2**32 - 1
SPACING = 6


def add_pairs():
    """Drops a body of each group on a floor, a platform and a trigger of each group."""
    world, chance = api.collision(), random.Random(3)
    for number in range(1, 32):
        world.add_group(f"Group {number}")
    names = ["Default", "Group 1", "Group 7", "Group 30", "Group 31"]
    for pair in combinations_with_replacement(names, 2):
        world.set_response(*pair, chance.choice(("ignore", "collide", "notify")))
    ways = {"static": {}, "kinematic": {"body": "kinematic"}, "trigger": {"trigger": True}}
    outcomes, rays = {}, []
    for index, (top, bottom, way) in enumerate(product(names, names, ways)):
        x, y = SPACING * (index % 10), SPACING * (index // 10)
        below = collider(world, f"Below{index}", bottom, (x, y, -1), shape="box", **ways[way])
        # A collider's own exception is lost only where the other body moves too.
        ignores = [bottom] if index % 7 == 3 and way != "trigger" else []
        settings = {"body": "dynamic", "shape": "box", "ignores": ignores}
        above = collider(world, f"Above{index}", top, (x, y, 0.4), 0.5, **settings)
        outcomes[index] = world.explain(above, below).outcome
        for group in world.groups():
            if group.name in names:
                ends = in_godot([(x + 0.8, y, 1), (x + 0.8, y, -1)])
                rays.append(([*ends, 1 << group.bit], group.name == bottom and way != "trigger"))
    return outcomes, rays


def add_shapes():
    """Returns rays, with how far each goes before it meets a mesh that has its collider's shape."""
    world, kit = api.collision(), scenery.kit("Kit")
    pill = scenery.ball("Pill", detail=4)
    for vertex in pill.data.vertices:
        vertex.co.z += np.sign(round(vertex.co.z, 4))
    wedge = (
        [(-1, -1, -1), (1.5, -1, -1), (0, 1, -1), (0.5, 0, 1.5)],
        [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)],
    )
    sources = {
        "box": scenery.cube("Box"),
        "sphere": scenery.ball("Ball", detail=4),
        "capsule": pill,
        "convex": scenery.add("Hull", scenery.mesh("Hull", *wedge)),
        "mesh": scenery.add("Rough", scenery.mesh("Rough", *wedge)),
    }
    centres = []
    for row, (shape, source) in enumerate(sources.items()):
        world.assign(source, "Default", shape=shape)
        is_round = shape in ("sphere", "capsule")
        scales = [(0.7,) * 3, (-1.3, 1.3, 1.3), (1.1,) * 3 if is_round else (0.6, -1.4, 1)]
        for column, (scale, way) in enumerate(product(scales, ("object", "platform", "scatter"))):
            if way == "scatter":
                obj = scenery.scatter_at("Scatter", [(0, 0, 0)], source)
            else:
                obj = scenery.add("Copy", source.data)
                world.assign(
                    obj, "Default", "static" if way == "object" else "kinematic", shape=shape
                )
            obj.location, obj.scale = (9 * column, 9 * row, 0), scale
            obj.rotation_euler = 0.5, column, row
            centres.append(obj.location.copy())
        source.users_collection[0].objects.unlink(source)
        kit.objects.link(source)
    rays, depsgraph = [], bpy.context.evaluated_depsgraph_get()
    for centre, turn in product(centres, np.random.default_rng(0).normal(size=(6, 3))):
        direction = Vector(turn).normalized()
        origin = centre - direction * 4
        is_hit, location, *_ = bpy.context.scene.ray_cast(depsgraph, origin, direction)
        assert is_hit
        rays.append(([*in_godot([origin, centre]), 1], (location - origin).length))
    return rays


def add_forest():
    """50,000 hidden hulls of many sizes under trees, and a mirrored floor."""
    world, tree = api.collision(), scenery.kit("Tree")
    scenery.cube("Crown", (0, 0, 3), collection=tree)
    collider(world, "Trunk", size=1, inside=tree, shape="convex").hide_render = True
    roots = plants.grid(224, 4)[:50_000]
    forest = scenery.scatter_at("Forest", roots, tree)
    nodes = forest.modifiers[0].node_group
    placer = next(node for node in nodes.nodes if node.type == "INSTANCE_ON_POINTS")
    size = scenery.node(
        nodes,
        "ShaderNodeMath",
        {0: scenery.node(nodes, "GeometryNodeInputIndex"), 1: 1e-5, 2: 1},
        operation="MULTIPLY_ADD",
    )
    scenery.feed(placer.inputs["Scale"], size)
    floor = scenery.quad("Floor", (0, 0, 20))
    floor.scale.x = -1
    world.assign(floor, "Default")
    rows = np.r_[0:50_000:997, 49_999]
    return roots[rows], 0.5 * (1 + rows * 1e-5)


def add_machines():
    world = api.collision()
    world.add_group("Other")
    collider(world, "Floor", location=(0, 0, -10), size=20, shape="box")
    cart = collider(world, "Cart", location=(-5, 0, 1.5), size=0.5, body="dynamic", shape="box")
    collider(world, "Wheel", location=(0, 0, -1), size=0.5, shape="sphere").parent = cart
    cart.lock_rotation = [True] * 3
    lift = collider(world, "Lift", location=(5, 0, 1), body="kinematic", shape="box")
    plants.move(lift, {1: (5, 0, 1), 13: (5, 0, 3)})
    chain = levels.collection("Chain")
    for name, height in ("Low", 0.6), ("High", 1.7):
        collider(
            world, name, location=(0, 5, height), size=1, inside=chain, body="dynamic", shape="box"
        )
    world.add_aggregate(chain, self_collision=False)
    collider(world, "Unseen", location=(0, -5, 1), shape="box").hide_render = True
    collider(world, "Sheet", location=(-5, -5, 3), shape="box").scale.z = 0
    scenery.cube("Sign", (0, 0, 3)).parent = bpy.data.objects["Unseen"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    game, jobs, wanted = Game(tmp_path_factory.mktemp("godot")), {}, {}
    wanted["outcomes"], wanted["layers"] = add_pairs()
    rays = [ray for ray, _ in wanted["layers"]]
    jobs["pairs"] = {"scene": game.export("pairs"), "steps": 60, "rays": rays}
    session.clear_scene()
    wanted["shapes"] = add_shapes()
    rays = [ray for ray, _ in wanted["shapes"]]
    raised = [[[x, y + 50, z] for x, y, z in ray[:2]] + ray[2:] for ray in rays]
    jobs["shapes"] = {"scene": game.export("shapes"), "steps": 6, "rays": raised, "raise": 50}
    session.clear_scene()
    roots, wanted["tops"] = add_forest()
    balls = [[each, 1] for each in in_godot([*(roots + np.array((0, 0, 1))), (0.3, 0.1, 20.3)])]
    jobs["forest"] = {"scene": game.export("forest"), "steps": 50, "balls": balls}
    session.clear_scene()
    add_machines()
    rays = [
        [*in_godot([(x, y, 9), (x, y, 0.1)]), EVERY_LAYER] for x, y in ((5, 0), (0, -5), (-5, -5))
    ]
    jobs["machines"] = {"scene": game.export("machines", animation=True), "steps": 45, "rays": rays}
    game.import_all()
    return game, jobs, wanted


@pytest.fixture(scope="module", params=["GodotPhysics3D", "Jolt Physics"])
def simulated(exported, request):
    game, jobs, wanted = exported
    return game.simulate(jobs, request.param), wanted


def test_each_pair_collides_passes_or_triggers_as_explained(simulated):
    found, wanted = simulated[0]["pairs"], simulated[1]["outcomes"]
    entered, outcomes = set(map(tuple, found["entered"])), {}
    for index in wanted:
        above, below = f"Above{index}", f"Below{index}"
        if found["heights"][above] < -1:
            outcomes[index] = "trigger" if (below, above) in entered else "ignore"
        else:
            outcomes[index] = "notify" if (above, below) in entered else "collide"
    # A body that notifies for any group reports all of its contacts.
    reported = {
        i: "collide" if (o, wanted[i]) == ("notify", "collide") else o for i, o in outcomes.items()
    }
    assert reported == wanted
    assert set(wanted.values()) == {"ignore", "collide", "notify", "trigger"}


def test_rays_obey_the_layers(simulated):
    found, wanted = simulated
    assert [each > 0 for each in found["pairs"]["rays"]] == [hits for _, hits in wanted["layers"]]


def test_each_shape_is_where_its_mesh_is_however_it_is_scaled_or_moved(simulated):
    found, wanted = simulated
    assert found["shapes"]["rays"] == pytest.approx([far for _, far in wanted["shapes"]], abs=0.025)


def test_balls_land_on_50_000_scattered_hulls_and_on_a_mirrored_floor(simulated):
    found, wanted = simulated
    assert found["forest"]["balls"] == pytest.approx([*(wanted["tops"] + 0.1), 20.1], abs=0.03)
    assert len(found["forest"]["heights"]) < 1000


def test_compounds_animation_aggregates_and_hidden_colliders(simulated):
    found = simulated[0]["machines"]
    heights = found["heights"]
    assert heights["Cart/Mesh/Wheel"] == pytest.approx(0.25, abs=0.05)
    assert heights["Cart/Mesh"] == pytest.approx(1.25, abs=0.05)
    assert (heights["Low"], heights["High"]) == pytest.approx((0.5, 0.5), abs=0.1)
    assert found["rays"] == pytest.approx([5, 7, 6], abs=0.01)


def test_a_hidden_collider_is_not_drawn_and_its_child_is(exported):
    scenes = exported[0].describe("res://levels/machines.glb", "res://levels/forest.glb")
    nodes = scenes["machines"].nodes
    assert ("mesh" in nodes["Unseen"], "mesh" in nodes["Unseen/Sign"]) == (False, True)
    chunks = scenes["forest"].of_class("MultiMeshInstance3D").values()
    assert sum(each["count"] for each in chunks) == 50_000
    assert sum(each.get("shapes", 0) for each in scenes["forest"].nodes.values()) == 50_001
