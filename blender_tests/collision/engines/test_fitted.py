"""Fitted colliders, materials and masses in PhysX 5.6."""

import numpy as np
import pytest

from blender_tests.collision.generate import courses, models
from blender_tests.collision.generate.test_shapes import ODD
from tools import scenery


def test_a_character_passes_the_gate_and_the_crown_but_not_the_wall_or_the_trunk(
    world, load_asset, simulate
):
    courses.gate_and_tree(world, load_asset)
    for name, (place, _) in courses.WALKS.items():
        walker = scenery.cube(name, place)
        world.assign(walker, "Default", "dynamic", shape="capsule", radius=0.3, height=1.7)
    found = simulate(180, velocities=dict.fromkeys(courses.WALKS, (0, 2, 0)))["positions"]
    for name, (place, distance) in courses.WALKS.items():
        assert found[name][1] - place[1] == pytest.approx(distance, abs=0.15), name


def test_the_decomposed_cow_stands_on_its_feet(world, load_asset, simulate):
    height, mass = courses.cow(world, load_asset)
    result = simulate(240)
    assert result["positions"]["Cow"] == pytest.approx((40, 0, height), abs=0.03)
    assert (result["ups"]["Cow"] > 0.998, result["masses"]["Cow"]) == (
        True,
        pytest.approx(mass, rel=0.2),
    )


def test_materials_and_masses_take_effect(world, simulate):
    courses.surfaces(world)
    result = simulate(60)
    found = result["positions"]
    assert (found["On Ice"][1] < -2, found["On Rough"][1] > -1, found["Bouncer"][2] > 1) == (
        True,
    ) * 3
    assert result["masses"]["On Ice"] == pytest.approx(12)


def test_physx_cooks_every_hull_and_a_ray_meets_it(world, simulate):
    objects = [models.rock("Rock", seed, count) for seed in range(8) for count in (5, 400)]
    objects += [models.cloud(name, *ODD[name]) for name in ODD]
    rays = []
    for shape, limit in ("convex", 8), ("convex", 128), ("cylinder", 32):
        copies = [
            scenery.add("Copy", obj.data, (len(rays) * 30 + 30 * n, 0, 0))
            for n, obj in enumerate(objects)
        ]
        for fit in world.fit_colliders(copies, shape, max_points=limit):
            middle = models.world_points(fit.objects[0]).mean(axis=0)
            rays.append(
                {
                    "origin": (middle + np.array([0, 0, 20])).tolist(),
                    "direction": (0, 0, -1),
                    "mask": 1,
                }
            )
    assert all(simulate(rays=rays)["rays"])
