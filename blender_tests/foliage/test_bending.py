"""How a plant bends, and where it is pinned."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils import Euler, Matrix

from blender_tests.foliage.readings import (
    leans,
    lengths,
    matrices,
    posed,
    rest,
    steady,
    tip_moves,
    vectors,
)
from tools import plants, scenery

ROOTS = plants.grid(4, 0.7)


@pytest.mark.parametrize(("curl", "error"), [(0, 0.01), (0.5, 0.025), (1.57, 0.05)])
@pytest.mark.parametrize("segments", [1, 4, 16])
def test_at_forty_degrees_roots_stay_and_lengths_hold(picker, curl, error, segments):
    grass, levels = (
        plants.blades("Grass", plants.grid(8, 0.5), curl=curl, segments=segments),
        segments + 1,
    )
    plants.wind(1e30)
    steady(grass, max_bend=np.radians(40))
    assert np.abs(lengths(posed(grass), levels) / lengths(rest(grass), levels) - 1).max() < error
    assert not (posed(grass) - rest(grass)).reshape(-1, levels, 6)[:, 0].any()
    np.testing.assert_allclose(leans(grass, levels), 40, atol=1.5 if curl else 0.1)


@pytest.mark.parametrize("kind", ["FORCE", "WIND", "VORTEX", "TURBULENCE"])
def test_a_huge_force_gives_the_largest_bend(picker, kind):
    grass = plants.blades("Grass", [(0, 0, 0), *ROOTS])
    plants.field(
        kind, rotation=(0, 1.2 * (kind == "WIND"), 0), strength=3e38, use_gravity_falloff=True
    )
    api.add_foliage(grass)
    plants.play(6)
    assert np.isfinite(posed(grass)).all()
    assert leans(grass).max() < 70.01
    assert np.median(leans(grass)) > 66


def test_after_500_frames_of_wind_lengths_hold_and_roots_stay(picker):
    grass = plants.blades("Grass", ROOTS)
    plants.wind(2)
    api.add_foliage(grass)
    plants.play(500)
    assert leans(grass).mean() > 15
    assert np.abs(lengths(posed(grass)) / lengths(rest(grass)) - 1).max() < 0.015
    assert not (posed(grass) - rest(grass)).reshape(-1, 5, 6)[:, 0].any()


TRANSFORMS = [
    ((0, 0, 0), (1, 1, 1)),
    ((0, 0, np.pi / 2), (1, 1, 1)),
    ((0, 0, np.pi), (2, 0.5, 3)),
    ((0, 0, 0.6), (-1, 1, 1)),
    ((np.pi / 2, 0, 1), (0.01, 0.01, 0.01)),
]


@pytest.mark.parametrize(("rotation", "scale"), TRANSFORMS)
def test_turned_scaled_and_mirrored_plants_lean_alike(picker, rotation, scale):
    matrix = Matrix.LocRotScale((500, 0, 0), Euler(rotation), scale)
    plain, grass = plants.blades("Plain", ROOTS), plants.blades("Grass", ROOTS)
    grass.data.transform(matrix.to_3x3().inverted().to_4x4())
    blade = plants.blades("Blade", [(0, 0, 0)])
    scatter = scenery.scatter_at("Scatter", vectors(grass.data, "position")[::10], blade)
    placing = next(
        n for n in scatter.modifiers[0].node_group.nodes if n.type == "INSTANCE_ON_POINTS"
    )
    placing.inputs["Rotation"].default_value = (-rotation[0], 0, 0)
    grass.matrix_world = scatter.matrix_world = matrix
    before = matrices(scatter)
    plants.wind()
    for obj in plain, grass, scatter:
        steady(obj)
    assert (tip_moves(plain)[:, 0] > 0.2).all()
    np.testing.assert_allclose(tip_moves(grass), tip_moves(plain), atol=2e-4)
    after = matrices(scatter)
    turns = after[:, :3, :3] @ np.linalg.inv(before[:, :3, :3])
    assert (after[:, :, 3] == before[:, :, 3]).all()
    np.testing.assert_allclose(turns @ turns.transpose(0, 2, 1), [np.eye(3)] * 16, atol=1e-4)
    assert (turns[:, 0, 2] > 0.1).all()
    assert np.abs(turns[:, 1, 2]).max() < 1e-4


def test_tall_instances_bend_less(picker):
    collection = scenery.kit("Kit")
    short, tall = (
        scenery.add("P", plants.blades("B", [(0, 0, 0)], h).data, collection=collection)
        for h in (0.5, 8)
    )
    ground = scenery.quad("Ground", size=3)
    scenery.scatter_over(ground, 1, short, tall)
    plants.wind()
    steady(ground)
    axes = matrices(ground)[:, :3, 2]
    tilts = np.sort(np.degrees(np.arctan2(axes[:, 0], axes[:, 2]))).reshape(2, -1)
    assert 2 < tilts[0].min() < tilts[0].max() < 7
    assert 15 < tilts[1].min() < tilts[1].max() < 35


@pytest.mark.parametrize("pinning", ["weight", "green"])
def test_painted_pinning_fixes_and_stiffens(picker, pinning):
    grass = plants.blades("Grass", [(0, 0, 0), (1, 0, 0), (2, 0, 0)])
    weights = np.repeat(
        [[0, 0.25, 0.5, 0.75, 1], [0, 0, 0, 0.5, 1], [0, 0.125, 0.25, 0.375, 0.5]], 2
    )
    if pinning == "weight":
        group = grass.vertex_groups.new(name="Pin")
        for vertex, weight in enumerate(weights):
            group.add([vertex], weight, "REPLACE")
    else:
        colors = np.c_[np.ones(30), weights, np.ones((30, 2))].astype(np.float32)
        grass.data.color_attributes.new("Pin", "FLOAT_COLOR", "POINT").data.foreach_set(
            "color", colors.ravel()
        )
    plants.wind()
    foliage = steady(grass)
    by_height = tip_moves(grass)[0, 0]
    foliage.pinning = pinning
    assert not (posed(grass) - rest(grass))[weights == 0].any()
    np.testing.assert_allclose(tip_moves(grass)[:, 0] / by_height, (1, 0.43, 0.5), atol=0.04)


def test_a_hanging_plant_swings_from_its_pinned_top(picker):
    vine = plants.blades("Vine", [(0, 0, 0)])
    vine.vertex_groups.new(name="Pin").add(range(8), 1, "REPLACE")
    plants.wind()
    steady(vine, pinning="weight")
    moves = (posed(vine) - rest(vine))[::2, 0]
    assert moves[0] > 0.2 > moves[3] > moves[4] == 0


def test_the_written_pin_color_changes_nothing_until_it_is_painted(picker):
    grass = plants.blades("Grass", ROOTS, np.linspace(0.5, 2, 16))
    plants.wind()
    foliage = steady(grass)
    before, groups = posed(grass), len(bpy.data.node_groups)
    foliage.write_pin_color()
    reds = np.array([each.color[0] for each in grass.data.color_attributes["Pin"].data])
    np.testing.assert_allclose(reds, np.tile(np.linspace(0, 1, 5).repeat(2), 16), atol=1e-4)
    np.testing.assert_allclose(posed(grass), before, atol=1e-4)
    assert (foliage.pinning, len(bpy.data.node_groups), len(bpy.data.objects)) == ("red", groups, 2)
    with pytest.raises(api.TussockError, match='already has "Pin"'):
        foliage.write_pin_color()
