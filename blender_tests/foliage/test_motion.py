"""Springs, pushers and trails."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import assets
from blender_tests.foliage.readings import leans, matrices, posed, spines, steady, tip_moves
from tools import plants, scenery

LANE = np.array(
    [(x, y, 0) for x in np.linspace(-2, 2, 21) for y in (-0.9, -0.3, -0.1, 0.02, 0.2, 1.6)]
)


def tips_over_time(fps, build, seconds):
    """Samples the motion twelve times a second."""
    bpy.data.batch_remove(bpy.data.objects)
    bpy.context.scene.render.fps, bpy.context.scene.frame_start = fps, 0
    grass, tips = build(fps), []
    for frame in range(seconds * fps + 1):
        plants.play(frame, frame)
        tips += [tip_moves(grass)] if frame % (fps // 12) == 0 else []
    return np.array(tips)


def test_default_wind_gives_the_same_motion_at_24_and_60_frames_a_second(picker):
    def build(_fps):
        grass = plants.blades("Grass", plants.grid(5, 2), 0.5)
        plants.wind(1.5)
        plants.field("TURBULENCE", strength=2)
        api.add_foliage(grass)
        return grass

    slow, fast = (tips_over_time(fps, build, 3) for fps in (24, 60))
    assert np.ptp(slow, axis=0).max() > 0.2
    assert np.linalg.norm(slow - fast, axis=2).max() < 0.03 * 0.5


def test_a_sphere_crosses_and_the_grass_recovers_alike_anywhere_at_any_rate(picker):
    def crossing(x):
        def build(fps):
            grass, ball = plants.blades("Grass", LANE), scenery.ball("Ball", radius=0.5)
            grass.location.x = x
            plants.move(ball, {0: (x - 4, 0, 0.5), 2 * fps: (x + 4, 0, 0.5)})
            steady(grass, recovery=1.5).add_pusher(ball)
            return grass

        return build

    usual = tips_over_time(24, crossing(0), 4)
    for fps, x in (24, 1000), (60, 0):
        assert np.linalg.norm(tips_over_time(fps, crossing(x), 4) - usual, axis=2).max() < 0.03
    sizes, is_in_path = np.linalg.norm(usual, axis=2), np.abs(LANE[:, 1]) < 0.4
    assert (sizes.max(axis=0)[is_in_path] > 0.4).all()
    assert not sizes[:, LANE[:, 1] > 1.5].any()
    assert (np.diff(sizes[21:], axis=0) <= 1e-6).all()
    assert sizes[24, is_in_path].max() > 0.3
    assert not sizes[-1].any()
    assert (usual[20, :, 1] * LANE[:, 1] >= 0).all()


@pytest.mark.parametrize("shape", ["sphere", "capsule", "surface"])
def test_a_fast_pusher_misses_no_plant(picker, shape):
    grass, ball = plants.blades("Grass", LANE), scenery.ball("Ball", radius=0.45)
    plants.move(ball, {1: (-9, 0, 0.5), 3: (12, 0, 0.5)})
    steady(grass).add_pusher(ball, shape)
    plants.play(3)
    assert leans(grass)[np.abs(LANE[:, 1]) < 0.4].min() > 15
    assert leans(grass)[LANE[:, 1] > 1].max() == 0


@pytest.mark.parametrize("shape", ["sphere", "surface"])
def test_a_drag_while_paused_parts_the_grass_and_clears_the_pusher(picker, shape):
    roots = plants.grid(24, 0.1)
    grass, ball = plants.blades("Grass", roots), scenery.ball("Ball", (9, 0, 0.8), 0.4, 3)
    steady(grass).add_pusher(ball, shape)
    plants.play(5)
    for ball.location.x in 0.3, -0.4:
        distances = np.linalg.norm(spines(posed(grass)) - ball.location, axis=2)
        assert distances.min() > 0.36
        offsets = roots[:, :2] - ball.location.xy
        assert ((tip_moves(grass)[:, :2] * offsets).sum(axis=1) >= 0).all()
        assert leans(grass)[np.linalg.norm(offsets, axis=1) > 0.65].max() == 0


def test_a_lying_capsule_presses_along_its_length_and_spares_trees(picker):
    roots = np.array([(x, 0.1, 0) for x in (-2.9, -1.7, 0, 1.7, 0.5)])
    grass, log = (
        plants.blades("Grass", roots, [1, 1, 1, 1, 6]),
        scenery.cube("Log", (0, 0, 0.4), 0.6),
    )
    log.data.transform(np.diag([1, 1, 7, 1]).tolist())
    log.rotation_euler.y = np.pi / 2
    steady(grass).add_pusher(log, "capsule")
    assert (leans(grass) > 20).tolist() == [False, True, True, True, False]


def test_several_pushers_come_and_go(picker):
    grass = plants.blades("Grass", [(0.1, 0, 0), (3.1, 0, 0), (6.1, 0, 0)])
    foliage, balls = steady(grass), [scenery.add("Ball", None, (x, 0, 0.7)) for x in (0, 3, 6)]
    for ball in balls + balls:
        foliage.add_pusher(ball, radius=0.5)
    assert (len(foliage.sources), (leans(grass) > 20).tolist()) == (3, [True] * 3)
    foliage.remove_source(balls[1])
    bpy.context.scene.collection.objects.unlink(balls[2])
    foliage.sync()
    plants.play(60, 60)
    assert (foliage.sources, (leans(grass) > 0).tolist()) == (
        [("pusher", balls[0])],
        [True, False, False],
    )
    bpy.data.objects.remove(balls[0])
    plants.play(120, 120)
    assert not leans(grass).any()


def test_a_skinned_character_pushes_with_its_pose(load_asset):
    load_asset(assets.FOX)
    rig = bpy.data.objects["fox"].find_armature()
    rig.scale = [0.012] * 3
    grass = plants.blades("Grass", plants.grid(30, 0.08), 0.35)
    foliage = steady(grass, recovery=0)
    foliage.add_pusher(rig)
    assert foliage.sources == [("pusher", bpy.data.objects["fox"])]
    pressed = [assets.play_run(frame) or leans(grass) > 10 for frame in (1, 9)]
    assert 5 < pressed[0].sum() < 300
    assert (pressed[0] != pressed[1]).sum() > 10


@pytest.mark.parametrize(("damping", "crossings"), [(0.1, range(4, 12)), (1.0, range(1))])
def test_a_plant_swings_back_when_the_wind_drops(picker, damping, crossings):
    grass, wind = plants.blades("Grass", [(0, 0, 0)], 0.5), plants.wind()
    steady(grass, damping=damping)
    plants.play(3)
    wind.field.strength = 0
    tips = np.array([plants.play(frame, frame) or tip_moves(grass)[0, 0] for frame in range(4, 52)])
    assert tips[0] > 0.1 > abs(tips[-1])
    assert np.count_nonzero(np.diff(tips > -1e-4)) in crossings


def test_stiffness_and_variation_and_a_wind_that_blows_upwards(picker):
    grass, wind = plants.blades("Grass", plants.grid(4, 3), 0.5), plants.wind()
    foliage, by_stiffness = steady(grass), []
    for foliage.stiffness in 0.2, 0.5, 0.9:
        by_stiffness.append(leans(grass))
    assert by_stiffness[0].min() > 1.5 * by_stiffness[1].max() > 6 * by_stiffness[2].max() > 0
    foliage.stiffness, foliage.variation = 0.5, 1
    assert np.ptp(leans(grass)) > 15 > 100 * np.ptp(by_stiffness[1])
    foliage.remove()
    wind.rotation_euler = 0, 0, 0
    api.add_foliage(grass)
    assert leans(grass).mean() > 4


def test_the_fox_runs_through_a_scatter_and_leaves_a_trail(load_asset):
    ground, rig = assets.fox_in_a_meadow(load_asset)
    before = matrices(ground)
    steady(ground, recovery=3).add_pusher(rig)
    plants.play(30)
    is_pressed = (matrices(ground)[:, :3, 2] * before[:, :3, 2]).sum(axis=1) < 0.94 * (
        before[:, :3, 2] ** 2
    ).sum(axis=1)
    x, y = before[:, :2, 3].T
    assert is_pressed[(np.abs(x) < 0.12) & (y > -0.5) & (y < 2)].mean() > 0.9
    assert not is_pressed[(np.abs(x) > 0.8) | (y < -2.5)].any()


def test_a_mirrored_body_under_an_empty_pushes(picker):
    grass, body = plants.blades("Grass", plants.grid(4, 0.2)), scenery.cube("Body", (0, 0, 0.7), 1)
    body.parent = root = scenery.add("Root")
    root.empty_display_size, body.scale.x = 0.01, -1
    foliage = steady(grass)
    foliage.add_pusher(root)
    assert leans(grass).min() > 20
    foliage.remove_source(root)
    assert foliage.sources == []


@pytest.mark.parametrize("bending", ["tilt", "arch"])
@pytest.mark.parametrize("is_scatter", [False, True], ids=["mesh", "scatter"])
def test_the_modifier_shows_no_warning(picker, is_scatter, bending):
    grass = plants.blades("Grass", plants.grid(2, 0.3))
    obj = scenery.scatter_at("Lawn", plants.grid(3, 2), grass) if is_scatter else grass
    plants.wind()
    foliage = api.add_foliage(obj)
    foliage.bending = bending
    for has_pusher in False, True:
        if has_pusher:
            foliage.add_pusher(scenery.ball("Ball"))
        for frame in 1, 2, 3:
            plants.play(frame, frame)
            # Blender 4.2 does not give the warnings to Python.
            assert [each.message for each in getattr(foliage.modifier, "node_warnings", ())] == []
