"""Fitted colliders, materials and masses in Godot, under both of its physics engines."""

import pytest
from bl_ext.user_default.tussock import api

from blender_tests.collision.generate import courses, models
from blender_tests.export import gardens
from blender_tests.export.engines.godot.game import Game, in_godot
from tools import scenery, session


def test_fitted_colliders_work_in_godot(tmp_path, load_asset):
    game = Game(tmp_path)
    world = api.collision()
    courses.gate_and_tree(world, load_asset)
    height, mass = courses.cow(world, load_asset)
    courses.surfaces(world)
    scene = game.export("course")

    session.clear_scene()
    tree = gardens.into(scenery.kit("Kit"), models.tree())
    ground = scenery.quad("Ground", size=400)
    scenery.scatter_over(ground, 10_100 / 400**2, tree)
    api.collision().fit_collider(tree)
    wood = game.export("wood")
    game.import_all()
    bodies = [node for node in game.describe(wood)["wood"].nodes.values() if "shapes" in node]
    assert sum(each["shapes"] for each in bodies) == game.results["wood"].shapes > 10_000
    assert len({shape for each in bodies for shape in each["shape_ids"]}) == 1

    walks = [in_godot([place, (0, 6, 0)]) for place, _ in courses.WALKS.values()]
    jobs = {
        "short": {"scene": scene, "steps": 60, "walks": walks},
        "long": {"scene": scene, "steps": 240},
    }
    for physics in "GodotPhysics3D", "Jolt Physics":
        found = game.simulate(jobs, physics)
        distances = [distance for _, distance in courses.WALKS.values()]
        assert found["short"]["walks"] == pytest.approx(distances, abs=0.15), physics
        *place, up, kilograms = found["long"]["rigid"]["Cow"]
        assert place == pytest.approx((40, height, 0), abs=0.05), physics
        assert (up > 0.995, kilograms) == (True, pytest.approx(mass, rel=0.2))
        bodies = found["short"]["rigid"]
        assert (bodies["On Ice"][2] > 2, bodies["On Rough"][2] < 1.05) == (True, True), physics
        assert (bodies["Bouncer"][1] > 1, bodies["On Ice"][4]) == (True, 12), physics
