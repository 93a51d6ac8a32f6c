"""Plants bend alike however their sources are turned, and whatever a unit is."""

import math

import bpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Euler, Matrix

from blender_tests.foliage import readings
from tools import plants, scenery

QUARTER = math.pi / 2
Y_UP = Euler((QUARTER, 0, 0))


def stalk(turn=None, height=0.5, home=None):
    """Upright in the world. Its mesh lies the other way by `turn`, as an import leaves it."""
    plant = plants.blades("Stalk", [(0, 0, 0)], height, width=0.06 * height)
    if turn:
        plant.data.transform(turn.to_matrix().to_4x4().inverted())
        plant.rotation_euler = turn
    if home:
        plant.users_collection[0].objects.unlink(plant)
        home.objects.link(plant)
    return plant


def scatter(way, turn, ground_turn=(0, 0, 0)):
    collection = scenery.kit("Kit")
    plant = stalk(turn, home=collection)
    ground = scenery.scatter_at(
        "Ground", [(0, 0, 0), (3, 0, 0)], plant if way == "object" else collection
    )
    instancing = ground.modifiers[0].node_group.nodes["Instance on Points"]
    if way == "object":
        instancing.inputs["Rotation"].default_value = turn or (0, 0, 0)
    if way == "children":
        instancing.inputs["Pick Instance"].default_value = True
        instancing.inputs["Instance"].links[0].from_node.inputs[
            "Separate Children"
        ].default_value = True
    ground.rotation_euler = ground_turn
    return ground


def tips(ground):
    """From each root to its tip, in the world."""
    found = []
    for entry in bpy.context.evaluated_depsgraph_get().object_instances:
        if entry.is_instance and entry.parent.original == ground:
            points = np.array([entry.matrix_world @ each.co for each in entry.object.data.vertices])
            found.append(points[-2:].mean(axis=0) - points[:2].mean(axis=0))
    return np.array(found)


def moves(ground):
    rest = tips(ground)
    readings.steady(ground)
    return tips(ground) - rest


def usual_move():
    """Measures a temporary plant that grows along its Z."""
    ground = scatter("object", None)
    found = moves(ground)[0]
    assert 20 < math.degrees(math.asin(found[0] / 0.5)) < 24
    ground.modifiers.clear()
    return found


@pytest.mark.parametrize("way", ["object", "children", "collection"])
@pytest.mark.parametrize("turn", [Y_UP, Euler((0, -QUARTER, 1)), Euler((math.pi, 0, 0))])
def test_a_source_that_grows_along_any_axis_bends_as_one_along_z(picker, way, turn):
    plants.wind()
    wanted = usual_move()
    assert np.allclose(moves(scatter(way, turn)), wanted, atol=0.005)


def test_a_source_that_is_turned_by_any_angles_bends_about_as_far(picker):
    plants.wind()
    wanted = usual_move()
    ground = scatter("children", None)
    plant, rest = ground.modifiers[0].node_group.nodes["Collection Info"], tips(ground)
    (plant,) = plant.inputs[0].default_value.objects
    readings.steady(ground)

    @settings(max_examples=25)
    @given(st.tuples(*[st.floats(-3.1, 3.1)] * 3))
    def check(angles):
        turn = Euler(angles)
        plant.data.transform(
            (turn.to_matrix().inverted() @ plant.rotation_euler.to_matrix()).to_4x4()
        )
        plant.rotation_euler = turn
        plant.data.update()
        assert np.abs(tips(ground) - rest - wanted).max() < 0.03

    check()


@pytest.mark.parametrize("turn", [None, Y_UP])
def test_on_a_slope_it_grows_as_it_stands(picker, turn):
    plants.wind()
    found = moves(scatter("children", turn, (0.7, 0, 0)))
    assert np.allclose(found[:, 0], usual_move()[0], atol=0.005)


def test_plants_on_a_wall_or_a_ceiling_grow_away_from_it_and_lean_downwind(picker):
    plants.wind()
    wanted = usual_move()[0]
    for turn in (QUARTER, 0, 0), (math.pi, 0, 0):
        assert np.allclose(moves(scatter("object", None, turn))[:, 0], wanted, atol=0.005)
    hanging = scatter("object", None)
    hanging.modifiers[0].node_group.nodes["Object Info"].inputs[0].default_value.data.transform(
        Matrix.Diagonal((1, 1, -1, 1))
    )
    assert np.allclose(moves(hanging)[:, 0], wanted, atol=0.005)


def test_object_z_is_still_a_choice(picker):
    plants.field("WIND", rotation=(QUARTER, 0, 0))
    ground = scatter("children", Y_UP)
    rest, foliage = tips(ground), readings.steady(ground, up="z")
    assert np.allclose(tips(ground), rest, atol=1e-3)
    foliage.up = "auto"
    assert np.abs(tips(ground) - rest).max() > 0.15


@pytest.mark.parametrize("tilt", [0, 0.5, -0.6])
def test_a_y_up_mesh_that_leans_keeps_its_root(picker, tilt):
    plants.wind()
    plant = stalk(Y_UP)
    plant.rotation_euler.x += tilt
    readings.steady(plant)
    assert np.allclose(readings.posed(plant)[:2], readings.rest(plant)[:2], atol=1e-5)
    assert 15 < readings.leans(plant)[0] < 25


def walk_through(unit, is_scatter):
    """Tips, in meters: under the wind, under a pusher, under a blower and in a shock wave."""
    bpy.context.scene.unit_settings.scale_length = unit
    roots = np.array([(0, 0, 0), (0, 30, 0), (0, 100, 0), (0, 200, 0)]) / unit
    if is_scatter:
        grass = scenery.scatter_at("Grass", roots, stalk(None, 0.5 / unit, scenery.kit("Kit")))
    else:
        grass = plants.blades("Grass", roots, 0.5 / unit, width=0.03 / unit)
    foliage = readings.steady(grass, gusts=0.6, plants="auto" if is_scatter else "islands")
    foliage.add_pusher(
        scenery.add("Hero", location=np.divide((0, 30.2, 0.3), unit)), radius=0.3 / unit
    )
    spot = scenery.add("Fan", bpy.data.lights.new("Fan", "SPOT"), np.divide((0, 95, 0), unit))
    spot.rotation_euler.x = QUARTER
    foliage.add_blower(spot)
    foliage.add_shock_wave(scenery.add("Bomb", location=np.divide((0, 198, 0), unit)), 1)
    plants.play(8)
    assert foliage.problems() == []
    found = tips(grass) if is_scatter else readings.tip_moves(grass)
    bpy.data.objects.remove(grass)
    return found * unit


@pytest.mark.parametrize("is_scatter", [False, True])
def test_a_level_in_centimeters_moves_as_one_in_meters(picker, is_scatter):
    plants.wind()
    wanted = walk_through(1, is_scatter)
    assert (np.abs(wanted[1:, 1] - wanted[0, 1]) > 0.05).all()
    assert np.allclose(walk_through(0.01, is_scatter), wanted, atol=0.003)


def test_a_unit_that_changes_later_is_reported_and_then_followed(picker):
    plants.wind()
    grass = plants.blades("Grass", [(0, 0, 0)], 0.5)
    foliage = readings.steady(grass)
    wanted = readings.leans(grass)
    bpy.context.scene.unit_settings.scale_length, grass.scale = 0.01, (100, 100, 100)
    assert (readings.leans(grass)[0] < 4, "0.01 m" in foliage.problems()[0]) == (True, True)
    bpy.context.view_layer.objects.active = grass
    bpy.ops.tussock.update_foliage()
    assert (foliage.problems(), foliage.push_height) == ([], pytest.approx(250))
    assert readings.leans(grass) == pytest.approx(wanted, abs=0.01)
