"""Compares picks on third-party models with brute force and with Cycles."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import brute_force, cycles_truth
from blender_tests.assets import (
    ALL,
    BLEND_MODES,
    FOX,
    GRASS,
    SPOT,
    TREE,
    camera_on_everything,
    play_run,
)


@pytest.mark.parametrize("name", ALL)
def test_seeded_rays_agree_with_brute_force(picker, load_asset, name):
    load_asset(name)
    assert brute_force.assert_agrees(picker, count=80) >= 60
    assert picker.unreadable_materials() == {}


@pytest.mark.parametrize(
    ("name", "camera_type"),
    [(TREE, "PERSP"), (TREE, "ORTHO"), (BLEND_MODES, "PERSP"), (GRASS, "PERSP")],
)
def test_alpha_picks_agree_with_cycles(picker, load_asset, tmp_path, name, camera_type):
    load_asset(name)
    view = api.View.from_camera(camera_on_everything((0.1, -1, 0.1), type=camera_type), 160, 160)
    truth = cycles_truth.positions(tmp_path, 160, 160)
    pixels = np.argwhere(cycles_truth.away_from_edges(truth))[:, ::-1] + 0.5
    origins, directions = zip(*(view.ray(*pixel) for pixel in pixels), strict=True)
    expected = truth[pixels[:, 1].astype(int), pixels[:, 0].astype(int)]
    found = picker.rays(origins, directions).location
    wrong = ~np.isclose(found, expected, atol=2e-3 * np.nanmax(np.abs(truth)), equal_nan=True)
    assert wrong.any(axis=1).mean() < 0.002

    solid = picker.rays(origins, directions, alpha=None).location
    seen_through = np.flatnonzero(~np.isclose(solid, found, equal_nan=True).all(axis=1))
    assert len(seen_through) > 100
    for index in seen_through[:: len(seen_through) // 50]:
        hit = picker.pick(view, *pixels[index], wire_radius=0)
        np.testing.assert_allclose(hit.location if hit else np.nan, found[index], 1e-5, 1e-4)


def test_no_ray_leaves_a_closed_mesh_through_a_vertex_or_an_edge(picker, load_asset):
    load_asset(SPOT)
    (_, matrix, corners, _), *_ = brute_force.Scene().placed
    corners = corners @ matrix[:3, :3].T + matrix[:3, 3]
    inside = corners.mean(axis=(0, 1))
    assert len(picker.ray_all(inside, (0.3, 0.5, 0.7))) % 2 == 1
    targets = np.r_[corners.reshape(-1, 3), (corners + np.roll(corners, 1, 1)).reshape(-1, 3) / 2]
    distances = np.linalg.norm(targets - inside, axis=1)
    hits = picker.rays(np.broadcast_to(inside, targets.shape), targets - inside)
    assert (hits.distance <= distances + 1e-9).all()
    assert all(picker.ray_any(inside, target - inside) for target in targets[::40])


def test_the_running_fox_is_hit_where_its_leg_is_and_not_where_it_was(picker, load_asset):
    load_asset(FOX)
    fox, rig = bpy.data.objects["fox"], bpy.data.objects["fox"].find_armature()
    paw = next(group for group in fox.vertex_groups if "RightHand" in group.name)

    def ray_at_paw():
        posed = fox.evaluated_get(bpy.context.evaluated_depsgraph_get())
        own = [v for v in posed.data.vertices if (paw.index, 1) in weights(v)]
        centre = np.mean([posed.matrix_world @ vertex.co for vertex in own], axis=0)
        return centre - (fox.dimensions.length, 0, 0), (1, 0, 0)

    def weights(vertex):
        return [(each.group, each.weight) for each in vertex.groups]

    rig.data.pose_position = "REST"
    at_rest = ray_at_paw()
    assert picker.ray(*at_rest).bone == paw.name
    rig.data.pose_position = "POSE"
    play_run(frame=1)
    hit = picker.ray(*ray_at_paw())
    assert (hit.object, hit.bone, hit.vertex_group) == (fox, paw.name, paw.name)
    assert picker.ray(*at_rest) is None
    bpy.context.scene.frame_set(12)
    assert brute_force.assert_agrees(picker) > 25
