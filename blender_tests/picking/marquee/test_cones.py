import math

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from tools import scenery


def names(selection):
    return {obj.name for obj in selection.objects}


def spot(degrees, location=(0, 0, 10)):
    light = bpy.data.lights.new("Spot", "SPOT")
    light.spot_size, light.spot_blend, light.shadow_soft_size = math.radians(degrees), 0, 0
    light.energy = 5000
    return scenery.add("Spot", light, location)


def test_a_camera_holds_more_than_it_sees(picker):
    wall = scenery.cube("Wall", (0, 0, 5), 1)
    scenery.cube("Hidden", size=0.5)
    scenery.cube("Seen", (2, 0, 0), 0.5)
    scenery.cube("Above the frame", (0, 3, 0), 0.5)
    scenery.cube("Too far", (-9, 0, -50))
    camera = scenery.camera((0, 0, 10), clip_end=30)
    assert names(picker.in_cone(camera)) == {"Wall", "Hidden", "Seen"}
    assert names(picker.in_cone(camera, visible_only=True)) == {"Wall", "Seen"}
    for switch, value in ("hide_render", True), ("visible_camera", False):
        setattr(wall, switch, value)
        assert names(picker.in_cone(camera, visible_only=True)) == {"Hidden", "Seen"}
        setattr(wall, switch, not value)
    triggers = bpy.data.collections.new("Triggers")
    bpy.context.scene.collection.children.link(triggers)
    scenery.cube("Trigger", (0, 0, 8), 1.5, triggers)
    triggers.hide_render = True
    assert names(picker.in_cone(camera, visible_only=True)) == {"Wall", "Seen"}


@pytest.mark.parametrize(
    ("degrees", "scale"), [(50, (1, 1, 1)), (40, (2, 0.7, 1)), (165, (1, 1, 1))]
)
def test_a_spot_lights_what_cycles_lights(picker, tmp_path, degrees, scale):
    spacing = 10 * math.tan(math.radians(degrees / 2)) / 4.3
    grid = [(x * spacing, y * spacing, 0) for y in range(-6, 7) for x in range(-6, 7)]
    tiles = [scenery.ball("Tile", location, spacing / 8, 1) for location in grid]
    light = spot(degrees)
    light.scale = scale
    for name, sign in ("Shade", 1), ("Ghost", -1):
        screen = scenery.ball(name, (sign * spacing, sign * spacing * 0.5, 5), spacing / 12)
        screen.visible_shadow, screen.visible_camera = name == "Shade", False
    scenery.camera((0, 0, 50), type="ORTHO", ortho_scale=13 * spacing)
    bpy.context.scene.cycles.max_bounces = 0
    picture = scenery.render(tmp_path / "lit.exr", 13 * 16, 13 * 16, 16)[..., 0]
    is_lit = picture.reshape(13, 16, 13, 16).max(axis=(1, 3)).ravel() > 1e-6
    expected = {tile.name for tile, lit in zip(tiles, is_lit, strict=True) if lit}
    found = names(picker.in_cone(light, visible_only=True, min_pixels=1, resolution=512))
    # A ball that the cone's rim only grazes may fall between Cycles' or the picker's samples.
    rim = names(picker.in_cone(light)) - names(picker.in_cone(light, "enclose"))
    assert found - rim - {"Shade", "Ghost"} == expected - rim
    assert len(found ^ expected) <= 2 + len(rim) / 3
    assert len(expected) > 40
    assert tiles[7 * 13 + 8].name in names(picker.in_cone(light)) - found
    assert tiles[5 * 13 + 4].name in found


def test_a_spots_custom_distance_ends_its_cone(picker):
    scenery.cube("Near", (1, 0, 5), 0.5)
    scenery.cube("Far", (-1, 0, -5), 0.5)
    scenery.cube("Aside", (8, 8, 5), 0.5)
    light = spot(150)
    light.data.use_custom_distance, light.data.cutoff_distance = True, 10
    assert names(picker.in_cone(light)) == names(picker.in_cone(light, "center", True)) == {"Near"}


def test_instances_in_a_cone(picker):
    points = np.random.default_rng(0).uniform((-9, -9, 0), (9, 9, 0), (500, 3))
    scenery.scatter_at("Scatter", points, scenery.cube("C", size=0.1, collection=scenery.kit("K")))
    found = picker.in_cone(spot(60), "origin").instances
    inside = np.flatnonzero(np.hypot(*points.T[:2]) < 10 * math.tan(math.radians(30)))
    assert sorted(found.id) == inside.tolist()


def test_other_objects_have_no_cone(picker):
    for obj in scenery.cube("Cube"), scenery.add("Sun", bpy.data.lights.new("Sun", "SUN")), None:
        with pytest.raises(api.TussockError, match="needs a camera or a spot light"):
            picker.in_cone(obj)
