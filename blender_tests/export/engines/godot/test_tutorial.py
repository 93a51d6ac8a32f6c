"""Follows docs/tutorial.md, with the operators behind its buttons."""

import json
import re

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.export.engines.godot.game import Game
from blender_tests.foliage.readings import plants_of
from tools.locations import ROOT


def select(obj):
    for each in bpy.context.view_layer.objects:
        each.select_set(each == obj)
    bpy.context.view_layer.objects.active = obj


def stroke(places):
    dabs = [{"name": "", "location": (*xy, 0), "normal": (0, 0, 1), "pressure": 1} for xy in places]
    assert bpy.ops.tussock.brush_stroke(stroke=dabs) == {"FINISHED"}


def test_the_tutorial_leads_to_a_walk_in_godot(tmp_path):
    game, operators = Game(tmp_path), bpy.ops.tussock
    operators.add_example_level()
    scene = bpy.data.scenes.new("Mine")
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "WINDOW")
    bpy.context.window.scene = scene
    with bpy.context.temp_override(area=area, region=region):
        bpy.ops.mesh.primitive_grid_add(size=20)
        ground = scene.objects[0]
        bpy.ops.object.light_add(type="SUN")
        brush = scene.tussock_brush
        brush.collection = bpy.data.collections["Plants"]
        stroke([(0, y) for y in range(-4, 5)])
        brush.collection = bpy.data.collections["Trees"]
        for place in (-6, 2), (6, 3), (0, 3):
            stroke([place])
        painted = scene.objects["Painted Plants"]
        before = len(plants_of(painted))

        bpy.ops.curve.primitive_bezier_curve_add()
        curve = next(obj for obj in scene.objects if obj.type == "CURVE")
        curve.scale = 6, 1, 1
        select(curve)
        assert operators.keep_objects_clear() == {"FINISHED"}
        assert 20 < len(plants_of(painted)) < before

        select(painted)
        operators.add_foliage()
        operators.set_wind(weather="BREEZE")
        assert {"grass", "tree", "still"} <= {each.preset for each in api.foliage(painted).species}

        operators.apply_collision_preset(name="Starter")
        select(ground)
        operators.assign_group(group="World")
        path = str(game.folder / "meadow.glb")
        assert operators.export_level(filepath=path, engine="GODOT") == {"FINISHED"}
    game.import_all()
    game.probe("walk", "res://meadow.glb", tmp_path / "walk.json", before=("--fixed-fps", "60"))
    found = json.loads((tmp_path / "walk.json").read_text())
    assert (found["is_on_floor"], found["has_trails"]) == (True, True)
    # It would walk 10 m, but meets the third tree after 7.
    assert np.array(found["position"])[1:] == pytest.approx((0, -2.4), abs=0.5)


def test_the_tutorial_names_buttons_that_exist():
    source = "".join(path.read_text() for path in (ROOT / "addon/ui").rglob("*.py"))
    names = set(re.findall(r"\*\*(.+?)\*\*", (ROOT / "docs/tutorial.md").read_text()))
    assert {name for name in names if f'"{name}"' not in source} == {"Breeze"}
    assert len(names) > 10
