"""An index that is brought up to date a step at a time, while the artist goes on working."""

import itertools
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking import warming
from bl_ext.user_default.tussock.scene.index import registry
from bl_ext.user_default.tussock.spatial import top_level
from bl_ext.user_default.tussock.spatial.rays import Ray

from blender_tests import brute_force
from tools import scenery, session


@pytest.fixture
def one_step(monkeypatch):
    """Has `advance` do exactly one step, by a clock that ticks each time that it is read."""
    monkeypatch.setattr(registry, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    monkeypatch.setattr(top_level, "_LARGE_BLOCK", 5)
    monkeypatch.setattr(top_level, "_ROWS_A_STEP", 4)
    return lambda: registry.advance(0.5)


@pytest.mark.parametrize("change", ["none", "move", "delete", "hide", "add", "select"])
def test_any_step_may_be_the_last_before_a_change_and_a_ray(one_step, change):
    for count in itertools.count(1):
        session.clear_scene()
        rock = scenery.cube("Rock")
        copies = [scenery.add("Rock", rock.data, (0, 0, 3 * n)) for n in range(1, 4)]
        scenery.scatter_at("Scatter", np.random.default_rng(0).uniform(-9, 9, (10, 3)), rock)
        is_ready = [one_step() for _ in range(count)][-1]
        assert (
            registry.existing(bpy.context.view_layer) is None
            or registry.existing(bpy.context.view_layer).placements.count == 14
        )
        if change == "move":
            copies[0].location.x = 5
        elif change == "delete":
            bpy.data.batch_remove(copies)
        elif change == "hide":
            bpy.data.objects["Scatter"].hide_set(True)
        elif change == "add":
            scenery.ball("Ball")
        elif change == "select":
            rock.select_set(True)
        for _ in range(count % 3):
            one_step()
        assert brute_force.assert_agrees(api.picker(), 8)
        if is_ready:
            break
    assert count > 8


def test_steps_keep_their_work_while_the_artist_goes_on_selecting(one_step):
    rocks = [scenery.cube("Rock", (3 * n, 0, 0)) for n in range(9)]
    for count in range(60):
        rocks[count % 9].select_set(count % 2 == 0)
        if any(one_step() for _ in range(6)):
            break
    assert 3 < count < 20
    assert brute_force.assert_agrees(api.picker(), 8)


def test_a_large_mesh_is_prepared_in_steps_only_if_the_ray_meets_it(picker):
    near, far = (scenery.terrain(name, 170 + n, 9) for n, name in enumerate(("Near", "Far")))
    far.location.x = 50
    index, ray = registry.current(), Ray((0, 0, 50), (0, 0, -1))
    steps = len(list(iter(lambda: warming.step(index, ray), False)))
    built = [each.size for each in index.surfaces() if each.loaded and each.loaded.tree]
    assert (steps, built) == (4, [2 * len(near.data.polygons)])
