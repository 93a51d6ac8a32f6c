import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.ui.foliage import arrows

from blender_tests import assets
from blender_tests.foliage.readings import evaluated, forces
from tools import plants, scenery

tussock = bpy.ops.tussock


def select(*objects):
    for obj in bpy.data.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def test_sources_go_to_the_selected_foliage_or_else_to_all(picker):
    lawn, bed = (plants.blades(name, [(0, 0, 0)]) for name in ("Lawn", "Bed"))
    ball, spot = scenery.ball("Ball"), scenery.add("Spot", bpy.data.lights.new("Spot", "SPOT"))
    select(spot)
    with pytest.raises(RuntimeError, match="neither a mesh"):
        tussock.add_foliage()
    select(lawn, bed)
    tussock.add_foliage()
    tussock.add_wind()
    assert (bpy.context.object, forces(lawn)[0].round(5).tolist()) == (lawn, [1, 0, 0])
    select(ball)
    tussock.add_pusher()
    with pytest.raises(RuntimeError, match="Select a spot light"):
        tussock.add_blower()
    select(bed, ball, spot)
    with pytest.raises(RuntimeError, match="no faces"):
        tussock.add_pusher(shape="SURFACE")
    select(bed, spot)
    tussock.add_blower()
    tussock.add_shock_wave()
    tussock.remove_foliage_source(index=0)
    assert api.foliage(lawn).sources == [("pusher", ball)]
    assert api.foliage(bed).sources == [("blower", spot), ("shock_wave", spot)]
    select(lawn, bed)
    tussock.remove_foliage()
    assert not bpy.data.node_groups


def test_an_imported_tree_is_taken_as_one_plant(load_asset):
    load_asset(assets.TREE)
    parts = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    select(*bpy.data.objects)
    tussock.add_foliage()
    assert [api.foliage(obj).plants for obj in parts] == ["part", "part"]


def test_opening_a_texture_a_sequence_and_what_is_neither(picker, tmp_path):
    grass = plants.blades("Grass", [(0, 0, 0)])
    select(grass)
    foliage = api.add_foliage(grass)
    for name in "gust 09.png", "gust 10.png":
        scenery.image("I", np.tile((1, 0.5, 0.5, 1), (2, 2, 1))).save(filepath=str(tmp_path / name))
    (tmp_path / "cut.png").write_bytes((tmp_path / "gust 09.png").read_bytes()[:30])
    images = len(bpy.data.images)
    for name, message in ("none.png", "Cannot read"), ("cut.png", "damaged"):
        with pytest.raises(RuntimeError, match=message):
            tussock.open_force_texture(filepath=str(tmp_path / name))
    assert (len(bpy.data.images), foliage.projector) == (images, None)
    tussock.open_force_texture(filepath=str(tmp_path / "gust 10.png"))
    assert (foliage.force_texture.source, forces(grass)[0, 0]) == ("FILE", pytest.approx(1))
    tussock.open_force_texture(filepath=str(tmp_path / "gust 09.png"))
    assert (foliage.force_texture.source, forces(grass)[0, 0]) == ("SEQUENCE", pytest.approx(1))


@pytest.mark.parametrize("is_scatter", [False, True])
def test_the_arrows_start_at_the_roots_and_point_along_the_force(picker, is_scatter):
    roots = plants.grid(3, 2)
    obj = plants.blades("Grass", [(0, 0, 0)] if is_scatter else roots)
    obj = scenery.scatter_at("Scatter", roots, obj) if is_scatter else obj
    obj.location.z = 4
    plants.field("FORCE", (0, -9, 4))
    api.add_foliage(obj).show_forces = True
    tips, starts = arrows.lines_of(evaluated(obj))[:9].transpose(1, 0, 2)
    np.testing.assert_allclose(starts, np.add(roots, (0, 0, 4)), atol=1e-5)
    np.testing.assert_allclose(np.cross(tips - starts, starts - (0, -9, 4)), 0, atol=1e-4)
    assert ((tips - starts)[:, 1] > 0.2).all()


def test_two_plants_with_applied_transforms_stay_two(picker):
    pair = [plants.blades("Tree", [root], 4.5) for root in ((0, 0, 0), (6, 0, 1))]
    select(*pair)
    tussock.add_foliage()
    assert [api.foliage(obj).plants for obj in pair] == ["auto", "auto"]
