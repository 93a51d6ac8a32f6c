import json

import bpy
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.collision import levels
from blender_tests.collision.levels import collider
from tools import scenery, session

tussock = bpy.ops.tussock


@pytest.fixture
def world():
    session.clear_scene()
    tussock.apply_collision_preset(name="Starter")
    return api.collision()


def select(*objects):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def selected():
    return sorted(obj.name for obj in bpy.context.selected_objects)


def test_assigning_copying_selecting_and_clearing(world):
    a, b, c = (scenery.cube(name) for name in "ABC")
    select(a, b, scenery.camera((0, 0, 9)))
    tussock.assign_group(group="Prop")
    tussock.toggle_listed_group(group="Player", field="IGNORES")
    a.tussock_collision.user_word_hex, a.tussock_collision.body = "0x80000001", "DYNAMIC"
    select(a, c)
    tussock.copy_collider()
    wanted = api.Collider("Prop", "dynamic", ignores=("Player",), user_word=2147483649)
    assert [world.collider(obj) for obj in (a, b, c)] == [wanted, api.Collider("Prop"), wanted]
    tussock.clear_collider()
    tussock.select_group(group="Prop")
    assert selected() == ["B"]


def test_the_list_and_the_matrix_are_edited(world):
    tussock.add_collision_group()
    tussock.move_collision_group(steps=-99)
    bpy.context.scene.tussock_collision.groups[0].label = "Water"
    assert (world.groups()[0].name, world.groups()[0].bit) == ("Water", 9)
    seen = []
    for _ in range(3):
        tussock.set_response(first="Water", second="Prop")
        seen.append(world.response("Prop", "Water"))
    assert seen == ["ignore", "notify", "collide"]
    tussock.set_response(first="Water", second="Prop", response="IGNORE", whole_row=True)
    assert {world.response(name, "Water") for name in world.group_names()} == {"ignore"}
    tussock.remove_collision_group()
    assert "Water" not in world.group_names()


def test_a_culprit_is_revealed_and_selected(world):
    select(collider(world, "Floor", "World"))
    collider(world, "Rock", "Prop", body="dynamic", shape="mesh").hide_set(True)
    tussock.check_collision()
    tussock.select_culprits()
    assert selected() == ["Rock"]
    with pytest.raises(RuntimeError, match="Deleted is gone"):
        tussock.select_culprits(names='["Deleted"]')


def test_export_and_import_from_the_file_menu(world, tmp_path):
    levels.everything(world)
    path = tmp_path / "level.v2.json"
    tussock.export_collision(filepath=str(path), word_layout="NOTIFY", up="Y", units="CM")
    document = json.loads(path.read_bytes())
    assert [document[key] for key in ("layout", "up_axis", "units")] == ["notify", "Y", "cm"]
    assert '"notify" layout' in (tmp_path / "level.v2.h").read_text()
    names = world.group_names()
    session.clear_scene()
    tussock.import_collision(filepath=str(path), groups_only=True)
    assert (api.collision().group_names(), len(bpy.data.objects)) == (names, 0)
    tussock.import_collision(filepath=str(path))
    assert api.collision().group_of(bpy.data.objects["Gate"]) == "Zone"
    with pytest.raises(RuntimeError, match="Cannot write"):
        tussock.export_collision(filepath=str(tmp_path / "absent" / "level.json"))
