"""Moving only the plants near a place, against the whole level's motion."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import snapshots
from blender_tests.foliage import readings
from tools import plants, scenery


def shown():
    """Returns the matrices of all the instances that Blender draws, in the order of their roots."""
    entries = bpy.context.evaluated_depsgraph_get().object_instances
    found = np.array([np.array(e.matrix_world) for e in entries if e.is_instance]).reshape(-1, 4, 4)
    return found[np.lexsort(found[:, :2, 3].round(3).T)]


@pytest.fixture
def meadow(picker):
    plants.wind(2)
    tuft = scenery.add("Tuft", scenery.crossed_cards("Tuft", 2), collection=scenery.kit("Kit"))
    ground = scenery.terrain("Ground", 8, 12)
    ground.location, ground.rotation_euler.z = (5, 0, 1), 0.7
    scenery.scatter_over(ground, 2, tuft)
    # These have no ids.
    far = scenery.scatter_at("Far", [(x, 40, 0) for x in range(9)], tuft)
    ball = scenery.ball("Ball", radius=0.8)
    plants.move(ball, {1: (2, 0, 1.5), 9: (8, 0, 1.5)})
    for obj in ground, far:
        api.add_foliage(obj).add_pusher(ball)
    ground.select_set(True)
    return ground


@pytest.mark.parametrize("center", [(6, 1, 99), (7, 40, 0)])
@pytest.mark.parametrize("hide_far", [False, True])
def test_near_plants_move_as_ever_and_far_ones_stand_still(meadow, center, hide_far):
    modifiers = [api.add_foliage(bpy.data.objects[name]).modifier for name in ("Ground", "Far")]
    for modifier in modifiers:
        modifier.show_viewport = False
    rest = shown()
    for modifier in modifiers:
        modifier.show_viewport = True
    plants.play(6)
    whole, before = shown(), snapshots.take()
    is_near = np.linalg.norm(rest[:, :2, 3] - center[:2], axis=1) <= 3.5
    with api.moving_only_near(center, 3.5, hide_far=hide_far) as count:
        plants.play(6)
        found = shown()
        assert api.picker().ray((5, 0, 9), (0, 0, -1), include=lambda o: o.data == meadow.data)
    wanted = whole[is_near] if hide_far else np.where(is_near[:, None, None], whole, rest)
    assert 3 < count == is_near.sum() < len(rest) / 2
    assert np.abs(whole - rest)[is_near].max() > 0.1
    assert found == pytest.approx(wanted, abs=1e-4)
    assert snapshots.take() == before


def test_a_frame_evaluates_only_the_near_plants(meadow):
    evaluated = []

    def note(_scene, depsgraph):
        reshaped = (each.id for each in depsgraph.updates if each.is_updated_geometry)
        evaluated.extend(each for each in reshaped if isinstance(each, bpy.types.Object))

    with api.moving_only_near((5, 0, 0), 3):
        plants.play(2)
        bpy.app.handlers.frame_change_post.append(note)
        plants.play(3, 3)
        bpy.app.handlers.frame_change_post.remove(note)
        assert [len(readings.matrices(each.original)) < 70 for each in evaluated] == [True]


def test_merged_plants_play_whole_and_alone_are_refused(picker):
    plants.wind(2)
    lawn = api.add_foliage(plants.blades("Lawn", [(50, 0, 0)])).object
    before = snapshots.take()
    with (
        pytest.raises(api.TussockError, match="No scatter here has foliage"),
        api.moving_only_near((0, 0, 0)),
    ):
        pass
    assert snapshots.take() == before
    api.add_foliage(scenery.scatter_at("Scatter", [(0, 0, 0)], scenery.cube("Plant")))
    with api.moving_only_near((0, 0, 0)):
        assert np.abs(readings.posed(lawn) - readings.rest(lawn)).max() > 0.05


def test_the_frame_the_poses_and_the_user_counts_come_back(meadow):
    def users():
        return [each.users for each in (*bpy.data.collections, *bpy.data.meshes)]

    plants.play(2)
    bpy.data.objects["Ball"].location.z = 7
    before = snapshots.take(), users()
    with api.moving_only_near((5, 0, 0), 3):
        plants.play(7)
    assert (snapshots.take(), users()) == before


def test_a_scatter_that_is_placed_elsewhere_plays_whole(meadow):
    bpy.context.scene.collection.children.link(patch := bpy.data.collections.new("Patch"))
    patch.objects.link(bpy.data.objects["Far"])
    scenery.place("Again", patch, (0, 20, 0))
    with api.moving_only_near((0, 0, 0), 1, hide_far=True):
        assert [(shown()[:, 1, 3].round() == y).sum() for y in (40, 60)] == [9, 9]


def test_a_scatter_that_travels_into_the_circle_appears_there(meadow):
    plants.move(bpy.data.objects["Far"], {1: (0, 0, 0), 5: (0, 50, 0)})
    plants.play(1)
    with api.moving_only_near((0, 90, 0), 2.5, hide_far=True) as count:
        plants.play(5)
        assert (count, len(shown())) == (0, 3)
