"""Clearing a scatter that is thinned in the viewport."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import render_truth
from blender_tests.foliage import readings
from tools import scenery
from tools.scenery import feed, node

tussock = bpy.ops.tussock


@pytest.fixture
def view(picker):
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(area=area):
        yield api.View.from_context(bpy.context)


def thinned(has_ids=True):
    """Returns a scatter that shows one plant in five in the viewport."""
    ground = scenery.quad("Ground", size=8)
    tree, geometry, result = scenery.node_modifier(ground)
    points = node(tree, "GeometryNodeDistributePointsOnFaces", {0: geometry, "Density": 8.0})
    if not has_ids:
        points = node(tree, "GeometryNodeRemoveAttribute", {0: points, "Name": "id"})
    most = node(tree, "FunctionNodeRandomValue", {"Probability": 0.8}, data_type="BOOLEAN")
    both = node(tree, "FunctionNodeBooleanMath", {0: most, 1: node(tree, "GeometryNodeIsViewport")})
    points = node(tree, "GeometryNodeDeleteGeometry", {0: points, "Selection": both})
    plant = scenery.reference(tree, scenery.cube("Plant", size=0.05, collection=scenery.kit("Kit")))
    feed(result, node(tree, "GeometryNodeInstanceOnPoints", {0: points, "Instance": plant}))
    return ground


def rendered_pixels(view):
    return np.array([view.project(matrix[:3, 3]) for matrix in render_truth.instances()])


def box(start, end, mode):
    tussock.select_box(start=start, end=end, mode=mode, visibility="THROUGH", rule="ORIGIN")


def test_a_marquee_clears_the_plants_that_only_render_too(view):
    ground, before = thinned(), rendered_pixels(view)
    x, y = map(int, view.project((0, 0, 0)))
    box((x - 150, y - 80), (x + 150, y + 80), "SET")
    box((x, y), (x + 150, y + 80), "SUB")
    tussock.remove_instances()
    is_inside = (np.abs(before - (x, y)) < (150, 80)).all(axis=1) & ~(before > (x, y)).all(axis=1)
    assert is_inside.sum() > 40
    # The box ends on the far side of its last pixel.
    is_clear = (np.abs(np.abs(before - (x, y))[:, :, None] - [[0, 150], [0, 80]]) > 1).all(
        axis=(1, 2)
    )
    left = set(map(tuple, rendered_pixels(view)))
    assert [tuple(each) not in left for each in before[is_clear]] == list(is_inside[is_clear])
    api.restore_instances(ground)
    assert len(rendered_pixels(view)) == len(before)


def test_a_click_removes_one_plant_and_forgets_an_earlier_marquee(view):
    ground = thinned()
    count = len(rendered_pixels(view))
    box((0, 0), (2000, 2000), "SET")
    location = readings.matrices(ground)[0, :3, 3]
    tussock.pick(location=[int(each) for each in view.project(location)])
    tussock.remove_instances()
    assert len(rendered_pixels(view)) == count - 1


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_render_loses_the_same_plants_even_if_it_numbers_them_differently(view, has_ids):
    ground = thinned(has_ids)
    before, (x, _) = rendered_pixels(view), view.project((0, 0, 0))
    box((0, 0), (int(x), 2000), "SET")
    tussock.remove_instances()
    after = rendered_pixels(view)
    assert (after[:, 0] > x - 2).all()
    assert (after[:, 0] > x + 2).sum() == (before[:, 0] > x + 2).sum() > 50
    assert len(api.lost_edits(ground)) == 0
