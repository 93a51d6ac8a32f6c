"""Explain, the check and the pair report."""

import random
from collections import Counter
from itertools import combinations

import bpy
import numpy as np
import pytest

from blender_tests.collision import levels
from blender_tests.collision.levels import collider, kinds
from tools import scenery


@pytest.fixture
def floor(world):
    world.apply_preset("Starter")
    collider(world, "Hero", "Player", body="dynamic")
    return collider(world, "Floor", "World")


def test_a_sound_level_has_no_problems(world):
    levels.everything(world)
    assert world.check() == []


@pytest.mark.parametrize(
    ("group", "settings", "severity", "kind"),
    [
        ("Zone", {"trigger": True, "shape": "mesh"}, "error", "mesh_trigger"),
        ("Prop", {"body": "dynamic", "shape": "mesh"}, "error", "dynamic_mesh"),
        (
            "Zone",
            {"trigger": True, "ignores": ["Player", "Enemy", "Blocker"]},
            "error",
            "idle_trigger",
        ),
        ("Zone", {"trigger": True, "ignores": ["Player"]}, "warning", "idle_trigger"),
        ("Blocker", {"body": "dynamic", "ignores": ["Player", "Enemy"]}, "error", "lone_body"),
        ("Debris", {"body": "dynamic", "ignores": ["World"]}, "warning", "lone_body"),
    ],
)
def test_each_problem_names_its_culprit(world, floor, group, settings, severity, kind):
    world.set_response("Zone", "Blocker", "ignore")
    collider(world, "Culprit", group, **settings)
    assert kinds(world.check()) == [(severity, kind, "Culprit")]


def test_shapes_that_cannot_be_exported_as_set_up_are_reported(world, floor):
    world.assign(scenery.add("Bare", scenery.mesh("Bare", np.eye(3))), "World")
    floor.scale.x, collider(world, "Far", "World").location.x = 3, 1e20
    skewed = collider(world, "Skewed", "World", shape="box", body="dynamic")
    skewed.parent, skewed.rotation_euler.z = floor, 0.7
    assert kinds(world.check()) == [
        ("error", "broken_transform", "Far"),
        ("warning", "child_body", "Skewed"),
        ("warning", "no_geometry", "Bare"),
        ("warning", "sheared", "Skewed"),
    ]


def test_regions_are_checked_only_under_mbp(world, floor):
    collider(world, "Astray", "World", (90, 0, 0))
    world.add_region((-5, -5, -5), (5, 5, 5))
    world.add_region((4, 4, 4), (9, 9, 9))
    world.add_region((-9, -5, -5), (-5, 5, 5))
    assert world.check() == []
    world.broad_phase = "MBP"
    assert kinds(world.check()) == [
        ("error", "outside_regions", "Astray"),
        ("warning", "overlapping_regions", "Region", "Region.001"),
    ]


def test_a_full_grid_far_from_the_origin_is_sound_and_one_more_region_is_not(world):
    collider(world, "Floor", location=(3333.3, -7777.7, 0), size=123.4)
    world.broad_phase = "MBP"
    world.make_region_grid(2, 2)
    assert len(world.make_region_grid(16, 16)) == 256
    assert world.check() == []
    world.add_region((0, 0, 0), (1, 1, 1))
    assert [problem.kind for problem in world.check()] == ["too_many_regions"]


def test_explain_names_the_rule_that_decided(world, floor):
    hero, doll = world.members("Player")[0], levels.collection("Doll")
    world.add_aggregate(doll, self_collision=False)
    arm, leg = (collider(world, n, "Enemy", inside=doll, body="dynamic") for n in ("Arm", "Leg"))
    gate = collider(world, "Gate", "Zone", trigger=True, ignores=["Enemy"])
    chip = collider(world, "Chip", "Debris", body="dynamic")
    pairs = [(hero, floor), (hero, arm), (gate, hero), (arm, gate), (arm, leg), (floor, gate)]
    pairs += [(hero, scenery.cube("Bush")), (hero, chip, "notify")]
    assert [world.explain(*pair).sentence for pair in pairs] == [
        '"Hero" and "Floor" collide: the matrix sets "Player" and "World" to collide.',
        '"Hero" and "Arm" collide and notify: the matrix sets "Player" and "Enemy" to notify.',
        '"Hero" fires the trigger "Gate": the matrix sets "Zone" and "Player" to collide.',
        '"Arm" and "Gate" ignore each other: "Gate" itself ignores the group "Enemy".',
        '"Arm" and "Leg" ignore each other: both are in the aggregate "Doll", which has no '
        "self-collision.",
        '"Floor" and "Gate" ignore each other: both are static.',
        '"Hero" and "Bush" ignore each other: "Bush" is no collider.',
        '"Hero" and "Chip" collide: the matrix sets "Player" and "Debris" to ignore, but the '
        "notify layout cannot express that.",
    ]


@pytest.mark.parametrize("seed", [2, 3])
def test_the_report_and_the_check_agree_with_explaining_every_pair(world, seed):
    levels.random_groups(world, seed, count=4)
    chance, names, objects = random.Random(seed), world.group_names(), []
    homes = [None, levels.collection("Closed")]
    world.add_aggregate(homes[1], self_collision=False)
    for number in range(24):
        settings = {
            "body": chance.choice(["static", "kinematic", "dynamic", "dynamic"]),
            "trigger": chance.random() < 0.25,
            "ignores": chance.sample(names, chance.choice([0, 0, 3])),
        }
        group, location = chance.choice(names), [chance.uniform(0, 4) for _ in range(3)]
        home = chance.choice(homes)
        objects.append(collider(world, f"N{number}", group, location, 2, home, **settings))
    said = {pair: world.explain(*pair) for pair in combinations(objects, 2)}
    near = {(a, b): e for (a, b), e in said.items() if max(map(abs, a.location - b.location)) <= 2}
    left = [pair for pair, each in near.items() if each.outcome != "ignore"]
    report = world.pair_report()
    assert (report.overlapping, report.remaining) == (len(near), len(left))
    assert report.removed_by_aggregates == sum("aggregate" in e.sentence for e in near.values()) > 0
    cuts = [e for e in near.values() if "to ignore" in e.sentence or "itself" in e.sentence]
    assert report.removed_by_filter == len(cuts) > 0
    busy = Counter(obj.name for pair in left for obj in pair)
    assert [(busy[each.actor], each.pairs) for each in report.busiest] == [
        (count, count) for _, count in busy.most_common(10)
    ]
    is_trigger = {obj: world.collider(obj).trigger for obj in objects}
    content = {
        obj
        for pair, each in said.items()
        for obj in pair
        if each.outcome != "ignore" and is_trigger[obj] == (each.outcome == "trigger")
    }
    asked = {obj for obj in objects if is_trigger[obj] or world.collider(obj).body == "dynamic"}
    assert {p.objects[0] for p in world.check()} == {obj.name for obj in asked - content} != set()


def test_regions_count_when_their_collection_is_excluded(world, floor, exported, tmp_path):
    world.make_region_grid(2, 1)
    before = exported()["regions"]
    bpy.context.view_layer.layer_collection.children["Collision Regions"].exclude = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    assert exported()["regions"] == before
