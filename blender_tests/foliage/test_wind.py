"""The scene's wind, the loop, and files from before arching."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import snapshots
from blender_tests.export import gardens
from blender_tests.foliage.readings import plants_of, steady, tip_moves
from blender_tests.foliage.test_files import STORED
from tools import plants, scenery


def test_one_call_sets_the_wind_of_all_foliage(picker):
    lawns = [steady(plants.blades("Lawn", [(x, 0, 0)])) for x in (0, 5)]
    field = api.set_wind(direction=np.pi / 2, strength="gale", gusts=0)
    for lawn in lawns:
        (move,) = tip_moves(lawn.object)
        assert (move[1] > 0.5, abs(move[0]) < 1e-4, lawn.gust_speed) == (True, True, 7)
    assert api.set_wind(strength=0.5, gust_size=3) == field
    assert (field.field.strength, [each.gust_size for each in lawns]) == (0.5, [3, 3])
    scene = bpy.context.scene
    bpy.context.view_layer.objects.active = lawns[0].object
    scene.tussock_wind_direction, scene.tussock_wind_gusts = np.pi, 0.25
    assert (tip_moves(lawns[1].object)[0, 0] < -0.05, lawns[1].gusts) == (True, 0.25)
    later = api.add_foliage(plants.tree())
    assert (later.gusts, later.gust_size, later.gust_speed) == (0.25, 3, 7)
    before = snapshots.take()
    for bad in {"strength": "typhoon"}, {"direction": "north"}, {"gusts": 0.5, "loop": "yes"}:
        with pytest.raises(api.TussockError, match="must be"):
            api.set_wind(**bad)
    assert (snapshots.take(), lawns[1].gusts) == (before, 0.25)


@pytest.mark.parametrize("bending", ["tilt", "arch"])
def test_a_loop_has_no_seam(picker, bending):
    scene, ball = bpy.context.scene, scenery.add("Ball")
    scene.frame_start, scene.frame_end = 11, 58
    plants.field("TURBULENCE", strength=3)
    plants.move(ball, {11: (0, 3, 0.5), 45: (0, 0, 0.5), 59: (0, 3, 0.5)})
    source = gardens.into(scenery.kit("Kit"), plants.tree(height=1.5))
    foliages = [
        api.add_foliage(o)
        for o in (scenery.scatter_at("Row", plants.grid(3, 1), source), plants.tree())
    ]
    for foliage in foliages:
        foliage.bending = bending
    foliages[0].add_pusher(ball, radius=0.5)
    seams = []
    for loop in False, True:
        api.set_wind(strength="wind", loop=loop)
        scene.frame_set(11)
        first = gardens.vertices()
        plants.play(59, 12)
        seams.append(np.abs(gardens.vertices() - first).max())
    assert seams[1] < 1e-3 < 0.1 < seams[0]
    scene.frame_end = 70
    for foliage in foliages:
        foliage.sync()
    scene.frame_set(11)
    first = gardens.vertices()
    scene.frame_set(71)
    assert np.abs(gardens.vertices() - first).max() < 1e-3


def test_gusts_cross_a_meadow_as_waves(picker):
    lawn = steady(plants.blades("Lawn", [(x / 4, 0, 0) for x in range(160)], 0.5), bending="arch")
    api.set_wind(strength="wind", gusts=0.6)
    leans = []
    for frame in 40, 52:
        bpy.context.scene.frame_set(200), bpy.context.scene.frame_set(frame)
        leans.append(tip_moves(lawn.object)[:, 0])
    assert leans[0].max() > 2 * leans[0].min()
    errors = [np.abs(leans[1][shift : shift + 128] - leans[0][:128]).mean() for shift in range(24)]
    assert np.argmin(errors) / 4 == lawn.gust_speed / 2


def test_a_file_of_version_2_keeps_its_motion_until_upgrade(picker):
    """The file has a scatter with a pusher, and the array its frame 8. Never rewrite them."""
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "version_2.blend"), load_ui=False)
    field, wanted = bpy.data.objects["Field"], np.load(STORED / "version_2.npy")
    foliage = api.foliage(field)

    def error():
        plants.play(8)
        return np.abs(np.array(plants_of(field)) - wanted).max()

    foliage.sync()
    with pytest.raises(api.TussockError, match="Update it first"):
        foliage.bending = "arch"
    assert (error() < 1e-4, foliage.bending, foliage.loop) == (True, "tilt", False)
    foliage.update()
    assert error() < 1e-4
    bpy.context.view_layer.objects.active = field
    bpy.ops.tussock.upgrade_foliage()
    assert (error() > 0.02, foliage.species[0].name, foliage.stiffness) == (
        True,
        "Blade",
        pytest.approx(0.4),
    )
    foliage.parting, parted = 0, np.array(plants_of(field))
    assert error() > 0.02 < np.abs(np.array(plants_of(field)) - parted).max()
