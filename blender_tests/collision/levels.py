"""Scenes for the collision tests, and reading an export as an engine would."""

import random
from itertools import combinations_with_replacement

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from tools import scenery

AWKWARD_NAMES = [
    'Say "hi"',
    "*/ end /*",
    "// comment\\",
    "class",
    "lse",
    "플레이어",
    "적",
    "a b",
    "a-b",
    "a_b",
    "A B",
    "__LINE__",
    "9 lives",
    "??/",
    "!!!",
    "two\nlines",
    "$layout {a}",
    "Group",
    "Group_15",
    "key:name",
]


def random_groups(world, seed, count=32):
    """Returns each pair's response."""
    chance = random.Random(seed)
    for number in range(1, count):
        world.add_group(f"G{number}")
    truth = {}
    for pair in combinations_with_replacement(world.group_names(), 2):
        truth[pair] = chance.choice(["ignore", "collide", "notify"])
        world.set_response(*pair, truth[pair])
    return truth


def collider(world, name, group="Default", location=(0, 0, 0), size=2.0, inside=None, **settings):
    obj = scenery.cube(name, location, size, inside)
    world.assign(obj, group, **settings)
    return obj


def collection(name, parent=None):
    made = bpy.data.collections.new(name)
    (parent or bpy.context.scene.collection).children.link(made)
    return made


def everything(world):
    """Builds a level with one of each feature."""
    world.apply_preset("Starter")
    world.set_group_color("Prop", (0.25, 0.5, 0.75))
    world.move_group("Zone", 1)
    world.broad_phase, world.out_of_bounds = "MBP", "move_back"
    world.assign(scenery.terrain("Ground", 6, 40), "World")
    for index, shape in enumerate(["box", "sphere", "capsule", "convex"]):
        obj = scenery.ball(shape.title(), (3 * index, 1, 8), detail=1)
        obj.data.transform(Matrix.Translation((0.2, 0.3, 0.4)))
        obj.rotation_euler, obj.scale = (0.3, 0.2 * index, 1), (1, 2, 0.5 if index else -0.5)
        world.assign(obj, "Prop", "dynamic", shape=shape, user_word=2**31 + index)
    collider(world, "Hero", "Player", (0, -9, 5), 1, body="kinematic", shape="capsule")
    collider(world, "Gate", "Zone", (0, -5, 3), trigger=True, ignores=["Enemy"])
    collider(world, "Fence", "World", (5, -5, 3), shape="box", query_groups=["Player", "Enemy"])
    cart = scenery.add("Cart", location=(-8, 0, 6))
    cart.rotation_euler.z = 0.7
    world.assign(cart, "Prop", "kinematic")
    for side in -1, 1:
        collider(world, f"Wheel {side}", "Prop", (side, 0, 0), 0.5, shape="sphere").parent = cart
    doll = collection("Doll")
    world.add_aggregate(doll, self_collision=False)
    for part in range(2):
        collider(world, f"Limb {part}", "Enemy", (9, 9, 5 + part), inside=doll, body="dynamic")
    sources = scenery.kit("Kit")
    rock = collider(world, "Rock", "World", size=1, inside=sources, shape="convex")
    scenery.place("Placed", sources, (-9, -9, 2)).scale = 2, 2, 2
    scenery.scatter_at("Rocks", [(0, 12, 1), (4, 12, 1)], rock)
    world.make_region_grid(2, 2)


def by_id(document):
    return {shape["id"]: shape for shape in document["shapes"]}


def pose(position, rotation):
    x, y, z, w = rotation
    return Matrix.Translation(position) @ Quaternion((w, x, y, z)).to_matrix().to_4x4()


def world_pose(document, shape):
    actor = document["actors"][shape["actor"]]
    local = pose(shape["local_position"], shape["local_rotation"])
    return np.array(pose(actor["position"], actor["rotation"]) @ local)


def world_points(document, shape):
    """Returns a mesh's vertices, or a box's corners, or the ends of a round shape's axis."""
    if "radius" in shape:
        points = np.multiply([(-1, 0, 0), (1, 0, 0)], shape.get("half_height", 0))
    elif shape["type"] == "box":
        signs = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
        points = np.multiply(signs, shape["half_extents"])
    else:
        points = np.reshape(document["meshes"][shape["mesh"]]["vertices"], (-1, 3)) * shape["scale"]
    matrix = world_pose(document, shape)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def assert_same_points(found, wanted, tolerance=1e-4):
    gaps = np.linalg.norm(np.asarray(found)[:, None] - np.asarray(wanted), axis=2)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < tolerance


def kinds(problems):
    return sorted((p.severity, p.kind, *p.objects) for p in problems)


def assert_same_level(found, wanted):
    """Asserts that an engine would see one level, whatever the lists' order and the objects."""
    lists = "notes", "regions", "aggregates", "actors", "shapes", "meshes"
    assert {k: v for k, v in found.items() if k not in lists} == {
        k: v for k, v in wanted.items() if k not in lists
    }
    assert [each["name"] for each in found["regions"]] == [r["name"] for r in wanted["regions"]]
    for ours, theirs in zip(found["regions"], wanted["regions"], strict=True):
        assert_same_points([ours["min"], ours["max"]], [theirs["min"], theirs["max"]], 0.01)
    assert by_id(found).keys() == by_id(wanted).keys()
    for name, theirs in by_id(wanted).items():
        ours = by_id(found)[name]
        assert _meaning(found, ours) == _meaning(wanted, theirs)
        tolerance = {"m": 1e-4, "cm": 1e-2}[wanted["units"]]
        assert_same_points(world_points(found, ours), world_points(wanted, theirs), tolerance)
        assert abs(ours.get("radius", 0) - theirs.get("radius", 0)) < tolerance


def _meaning(document, shape):
    actor = document["actors"][shape["actor"]]
    aggregate = actor["aggregate"] is not None and document["aggregates"][actor["aggregate"]]
    keys = "type", "group", "trigger", "ignores", "query_groups", "user_word", "simulation", "query"
    closed = aggregate and (aggregate["id"], aggregate["self_collision"])
    return actor["id"], actor["body"], closed, *(shape[key] for key in keys)
