"""Keep Clear, against plain geometry on the plants that the scatter would have."""

from itertools import pairwise

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.blender import compat
from bl_ext.user_default.tussock.editing import areas
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Matrix

from blender_tests import snapshots
from blender_tests.editing import meadows
from blender_tests.editing.meadows import meadow, nearest, roots
from blender_tests.export.gltf_reader import Gltf
from tools import scenery, session

PATH = [(-1, -9), (1, -9), (1, 9), (-1, 9)]


def is_inside(points, corners):
    """By the even-odd rule."""
    (x, y), crossings = points.T[:2], 0
    for (ax, ay), (bx, by) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        if ay != by:
            crossings += ((ay > y) != (by > y)) & (x < ax + (y - ay) * (bx - ax) / (by - ay))
    return crossings % 2 == 1


def distances_to(points, line):
    found = []
    for start, end in pairwise(np.array(line, float)[:, :2]):
        shares = ((points[:, :2] - start) @ (end - start) / ((end - start) ** 2).sum()).clip(0, 1)
        found.append(np.linalg.norm(points[:, :2] - start - np.outer(shares, end - start), axis=1))
    return np.min(found, axis=0)


def survey(ground):
    """Returns the roots of the plants without any area, and which of them are shown."""
    left = set(map(tuple, roots()))
    ground.modifiers["Tussock Edits"].show_viewport = False
    every = roots()
    ground.modifiers["Tussock Edits"].show_viewport = True
    return every, np.array([tuple(each) in left for each in every])


def curve(points):
    data = bpy.data.curves.new("Road", "CURVE")
    data.dimensions, spline = "3D", data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, place in zip(spline.points, points, strict=True):
        point.co = *place, 1
    return scenery.add("Road", data)


@settings(max_examples=6)
@given(st.integers(0, 2**32))
def test_any_outlines_clear_just_their_insides(seed):
    session.clear_scene()
    random, ground = np.random.default_rng(seed), meadow(density=20)
    ground.location, ground.rotation_euler.z, ground.scale = (1, -1, 3), 0.7, (1.2, 0.9, 2)
    outlines = [random.uniform(-6, 6, (random.integers(3, 8), 2)) for _ in range(2)]
    for corners in outlines:
        api.keep_clear(ground, corners)
    every, is_shown = survey(ground)
    is_covered = np.any([is_inside(every, corners) for corners in outlines], axis=0)
    is_sure = np.min([distances_to(every, [*each, each[0]]) for each in outlines], axis=0) > 1e-4
    assert np.array_equal(is_shown[is_sure], ~is_covered[is_sure])


@settings(max_examples=6)
@given(st.integers(0, 2**32))
def test_any_curve_clears_its_width(seed):
    session.clear_scene()
    random, ground = np.random.default_rng(seed), meadow(density=20)
    points, width = random.uniform(-5, 5, (random.integers(2, 7), 3)), random.uniform(0.3, 3)
    api.keep_clear(ground, road := curve(points), width=width)
    for road.location.x in 0, 1.5:
        every, is_shown = survey(ground)
        shares = distances_to(every - np.array(road.location), points) / (width / 2)
        assert is_shown[shares > 1.01].all()
        assert not is_shown[shares < 0.98].any()


@pytest.mark.parametrize("scale", [(1, 2, 1), (-1, 2, 1)])
def test_a_solid_clears_its_volume_and_margin(picker, scale):
    ground, hut = meadow(density=20), scenery.cube("Hut", (1, 0, 0.9))
    hut.scale, hut.rotation_euler = scale, (0.2, 0, 0.5)
    scenery.cube("Bridge", (-3, 0, 3))
    for name in "Hut", "Bridge":
        api.keep_clear(ground, bpy.data.objects[name], margin=0.2)
    every, is_shown = survey(ground)
    local = (every - np.array(hut.location)) @ np.array(hut.rotation_euler.to_matrix())
    gaps = np.linalg.norm((np.abs(local) - np.abs(scale)).clip(0), axis=1)
    assert is_shown[gaps > 0.201].all()
    assert not is_shown[gaps < 0.199].any()
    assert (gaps < 0.2).sum() > 50


def test_an_area_holds_under_any_seed_density_or_ground(picker):
    ground = meadow("Grass", "Fern", density=3)
    api.keep_clear(ground, PATH)
    meadows.setting(ground, "Density").default_value = 10
    for change in meadows.sculpt, meadows.subdivide, meadows.extend, meadows.reseed:
        change(ground)
        every, is_shown = survey(ground)
        assert np.array_equal(is_shown, np.abs(every[:, 0]) > 1)


def test_an_area_is_moved_turned_off_and_removed(picker):
    ground = meadow(density=5)
    before, count = snapshots.take(), len(roots())
    area = api.keep_clear(ground, PATH)
    area.location.x += 3
    every, is_shown = survey(ground)
    assert np.array_equal(is_shown, np.abs(every[:, 0] - 3) > 1)
    ground.location.x = 50
    every, is_shown = survey(ground)
    assert np.array_equal(is_shown, np.abs(every[:, 0] - 53) > 1)
    area.hide_set(True)
    area.hide_viewport = True
    assert len(roots()) == is_shown.sum()
    compat.set_modifier_input(area.modifiers[0], "On", False)
    assert len(roots()) == count
    ground.location.x = 0
    bpy.ops.tussock.remove_area(area=area.name)
    assert not snapshots.differences(before, snapshots.take())


def test_what_is_put_into_an_area_later_stays(picker):
    ground, (fern, oak) = meadow(), meadows.sources("Fern", "Oak")
    api.add_instances(ground, fern, meadows.standing(ground, [(0, 0), (3, 0)]))
    api.keep_clear(ground, PATH)
    api.add_instances(ground, oak, meadows.standing(ground, [(0, 1)]))
    meadows.carry(ground, *nearest((3, 3), "Grass")[::-1], (0, 2))
    inside = roots()[np.abs(roots()[:, 0]) < 1]
    assert (sorted(inside[:, 1].round(3)), len(roots("Fern"))) == ([1, 2], 1)
    api.keep_clear(ground, PATH)
    assert np.abs(roots()[:, 0]).min() > 1


def test_an_area_is_no_part_of_the_level(world, picker, tmp_path):
    ground = meadow()
    world.add_group("Ground")
    world.default_group = "Ground"
    before = api.export_level(tmp_path / "a.glb")
    area = api.keep_clear(ground, [(20, 20), (30, 20), (30, 30)])
    api.transform_instances(nearest((0, 0))[1], Matrix.Translation((0.1, 0, 0)))
    after = api.export_level(tmp_path / "b.glb")
    assert (after.shapes, after.notes, world.check()) == (before.shapes, [], [])
    assert Gltf(tmp_path / "b.glb").named.keys() == Gltf(tmp_path / "a.glb").named.keys()
    assert areas.of(ground) == [area]


@pytest.mark.parametrize(
    ("outline", "message"),
    [
        ([(0, 0), (1, 1)], "needs 3 to"),
        ([(0, 0), (1, 1), (2, 2)], "straight line"),
        ([(0, 0), (1, 0), (np.nan, 2)], "outline"),
        ([(0, 0, 0), (1, 0, 0), (1, 1, 0)], "outline"),
        (np.ones((areas.MAX_CORNERS + 1, 2)), "needs 3 to 100,000 corners"),
        ("Ground", "cannot clear that scatter"),
        ("Camera", "has no shape"),
    ],
)
def test_a_bad_outline_is_named_and_changes_nothing(picker, outline, message):
    ground, _ = meadow(), scenery.camera((0, 0, 9))
    before = snapshots.take()
    with pytest.raises(api.TussockError, match=message):
        api.keep_clear(ground, bpy.data.objects[outline] if isinstance(outline, str) else outline)
    assert not snapshots.differences(before, snapshots.take())


def test_areas_hold_when_the_grounds_transform_is_applied(picker):
    ground = meadow(density=5)
    ground.location.x, ground.scale = 3, (2, 2, 2)
    api.keep_clear(ground, PATH)
    with bpy.context.temp_override(selected_editable_objects=[ground], active_object=ground):
        bpy.ops.object.transform_apply()
    api.keep_clear(ground, [(5, -9), (7, -9), (7, 9), (5, 9)])
    every, is_shown = survey(ground)
    x, y, _ = every.T
    assert np.array_equal(~is_shown, (np.minimum(np.abs(x), np.abs(x - 6)) < 1) & (np.abs(y) < 9))


def test_a_bevelled_curve_keeps_its_width_and_a_plane_marks_an_outline(picker):
    ground, road = meadow(density=10), curve([(-3, -9, 0), (-3, 9, 0)])
    road.data.bevel_depth, ground.scale.z = 0.01, 0.01
    api.keep_clear(ground, road, width=2)
    api.keep_clear(ground, scenery.quad("Yard", (3, 0, -4)))
    every, is_shown = survey(ground)
    gaps = np.minimum(np.abs(every[:, 0] + 3), np.abs(every[:, :2] - (3, 0)).max(axis=1))
    assert is_shown[gaps > 1.02].all()
    assert not is_shown[gaps < 0.98].any()


def test_an_area_clears_an_edited_plant_that_it_is_moved_over(picker):
    ground, (oak,) = meadow(), meadows.sources("Oak")
    area = api.keep_clear(ground, PATH)
    api.add_instances(ground, oak, meadows.standing(ground, [(3, 0)]))
    area.location.x += 3
    assert len(roots("Oak")) == 0


def test_an_area_over_two_tiles_moves_with_neither(picker):
    first, second = meadow(), scenery.terrain("Second", 2, 10, meadows.slopes)
    scenery.scatter_over(second, 3, *meadows.sources("Fern"))
    areas.add([first, second], [areas.outline(np.c_[PATH, np.zeros(4)])])
    first.location.x = 30
    assert np.abs(roots("Fern")[:, 0]).min() > 1


def test_the_modifier_shows_no_warning_for_areas_and_edits(picker):
    ground = meadow()
    api.keep_clear(ground, PATH)
    placed = api.add_instances(ground, scenery.cube("Rock"), [Matrix.Translation((4, 0, 0))])
    api.transform_instances(placed, Matrix.Translation((0, 1, 0)))
    bpy.context.view_layer.update()
    # Blender 4.2 does not give the warnings to Python.
    warnings = getattr(ground.modifiers["Tussock Edits"], "node_warnings", ())
    assert [each.message for each in warnings] == []
