"""What scripts and files of earlier releases rely on. Add to these, and never change them."""

import json
from pathlib import Path

import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from blender_tests.collision import levels
from blender_tests.export import gardens, shading
from blender_tests.export.gltf_reader import Gltf
from blender_tests.foliage import readings
from blender_tests.released import interface

FILES = Path(__file__).with_name("0.1.0")


def test_every_released_name_argument_and_flag_is_still_there():
    assert sorted(set(interface.RELEASED.read_text().splitlines()) - set(interface.lines())) == []


def test_nothing_new_is_left_off_that_list():
    """`make interface` adds it."""
    assert sorted(set(interface.lines()) - set(interface.RELEASED.read_text().splitlines())) == []


def open_the_level():
    bpy.ops.wm.open_mainfile(filepath=str(FILES / "level.blend"), load_ui=False, use_scripts=False)


def test_its_blend_file_and_index_open_whole(picker, tmp_path):
    open_the_level()
    field, lawn = bpy.data.objects["Field"], bpy.data.objects["Lawn"]
    assert [each.id for each in api.removed_instances(field)] == [2]
    assert [kind for kind, _ in api.foliage(lawn).sources] == ["pusher", "baked_forces"]
    assert np.allclose(readings.forces(lawn), (2, 0, 0), atol=1e-3)
    assert picker.load_index(FILES / "rock.tussock-index").loaded >= 1
    world = api.collision()
    world.export(tmp_path / "level.json")
    found, wanted = (json.loads((each / "level.json").read_bytes()) for each in (tmp_path, FILES))
    levels.assert_same_level(found, wanted)
    (tmp_path / "project.godot").write_text('[layer_names]\n3d_physics/layer_32="Stone"')
    world.import_groups(tmp_path)
    assert world.group_of(bpy.data.objects["Rock"]) == "Stone"


def test_its_exports_are_read_and_bent_as_they_were(picker, tmp_path):
    assert api.collision().import_level(FILES / "level.json").created == 1
    open_the_level()
    foliages = [api.foliage(bpy.data.objects[name]) for name in ("Field", "Lawn")]
    foliages[0].play_force_texture(FILES / "wind.json")
    old, new = Gltf(FILES / "level.glb"), Gltf(api.export_level(tmp_path / "a.glb").paths[0])
    assert old.scene["extras"].items() <= new.scene["extras"].items()
    assert old.named["Rock"].extras.items() <= new.named["Rock"].extras.items()
    posed, rest = gardens.vertices(), gardens.at_rest(foliages)
    for gltf in old, new:
        points, inputs = shading.inputs_of(gltf)
        wanted = (posed - rest)[gardens.places_among(points, rest)]
        moved = shading.offsets(inputs, 1 / 24, FILES / "wind.json")
        assert np.abs(moved - wanted).max() < 0.005 < np.abs(wanted).max() / 50
