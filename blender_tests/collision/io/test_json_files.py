"""Settings outlast saving, undo, duplicating, appending, linking and overriding."""

import json
from pathlib import Path

import bpy
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.collision import levels
from blender_tests.collision.levels import by_id, collider, kinds
from tools import scenery, session

STORED = Path(__file__).parent.with_name("stored")


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return api.collision()


@pytest.fixture
def bring(world, tmp_path):
    """Brings a collection into a file that has its groups on other bits, and lacks one group."""
    for name in "Stuff", "Lava", "Player":
        world.add_group(name)
    props = levels.collection("Kit")
    world.set_default_group(props, "Player")
    collider(world, "Crate", "Stuff", inside=props, body="dynamic", ignores=["Player"], user_word=7)
    collider(world, "Pool", "Lava", inside=props)
    scenery.cube("Hero", collection=props)
    world.rename_group("Stuff", "Prop")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    session.clear_scene()
    for name in "Player", "Water", "Prop":
        api.collision().add_group(name)

    def load(link):
        with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=link) as (_, brought):
            brought.collections = ["Kit"]
        bpy.context.scene.collection.children.link(brought.collections[0])
        return api.collision()

    return load


def groups_of(world):
    return {obj.name: world.group_of(obj) for obj in bpy.context.scene.objects}


def test_a_saved_level_exports_the_same_bytes(world, tmp_path):
    levels.everything(world)
    world.export(tmp_path / "before.json")
    reopen(tmp_path / "level.blend").export(tmp_path / "after.json")
    assert (tmp_path / "after.json").read_bytes() == (tmp_path / "before.json").read_bytes()


def test_a_duplicate_has_an_entry_and_settings_of_its_own(world, exported):
    world.add_group("Prop")
    collider(world, "Crate", "Prop", user_word=5).select_set(True)
    bpy.ops.object.duplicate()
    world.assign(bpy.data.objects["Crate.001"], "Default")
    found = {id: (s["group"], s["user_word"], s["actor"]) for id, s in by_id(exported()).items()}
    assert found == {"Crate": ("Prop", 5, 0), "Crate.001": ("Default", 5, 1)}


def test_undo_brings_back_a_removed_group_with_its_members(world, exported):
    levels.everything(world)
    before = exported()
    bpy.ops.ed.undo_push()
    bpy.ops.tussock.remove_collision_group("EXEC_DEFAULT", True, group="Prop", move_to="World")
    assert world.group_of(bpy.data.objects["Cart"]) == "World"
    bpy.ops.ed.undo()
    assert exported() == before


@pytest.mark.parametrize("link", [False, True])
def test_objects_from_another_file_match_by_name_or_are_flagged(bring, exported, link):
    world = bring(link)
    assert groups_of(world) == {"Crate": "Prop", "Pool": "Lava", "Hero": "Player"}
    assert world.words(bpy.data.objects["Crate"])[0] == (8, 0b1101, 0, 7)
    pool = bpy.data.objects["Pool"].name_full
    assert ("error", "missing_group", pool) in kinds(world.check())
    assert [shape["group"] for shape in exported()["shapes"]] == ["Prop", "Player"]
    world.add_group("Lava")
    assert world.check() == []


def test_linked_objects_follow_a_rename_and_refuse_an_edit(bring, tmp_path):
    world = bring(link=True)
    with pytest.raises(api.TussockError, match="library override"):
        world.assign(bpy.data.objects["Crate"], "Water")
    world.rename_group("Prop", "Loot")
    world.rename_group("Player", "Prop")
    world = reopen(tmp_path / "level.blend")
    assert groups_of(world) == {"Crate": "Loot", "Pool": "Lava", "Hero": "Prop"}
    assert world.collider(bpy.data.objects["Crate"]).ignores == ("Prop",)


def test_an_override_keeps_its_own_settings(bring, tmp_path):
    world, scene = bring(link=True), bpy.context.scene
    linked = bpy.data.collections["Kit"]
    props = linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    if linked in scene.collection.children[:]:
        scene.collection.children.unlink(linked)
    wanted = api.Collider("Water", "kinematic", "box", True, (), ("Prop",), 2**31)
    world.assign(props.objects["Crate"], **wanted._asdict())
    world.set_default_group(props, "Water")
    world = reopen(tmp_path / "level.blend")
    assert world.collider(bpy.context.scene.objects["Crate"]) == wanted
    assert groups_of(world) == {"Crate": "Water", "Pool": "Lava", "Hero": "Water"}


def test_an_appended_object_keeps_its_group_through_export_and_import(bring, tmp_path):
    world = bring(link=False)
    world.add_group("Lava")
    world.export(tmp_path / "level.json")
    session.clear_scene()
    api.collision().import_level(tmp_path / "level.json")
    assert groups_of(api.collision()) == {"Crate": "Prop", "Pool": "Lava", "Hero": "Player"}


def test_settings_from_a_newer_tussock_are_refused(world):
    collider(world, "Crate").tussock_collision.version = 3
    with pytest.raises(api.TussockError, match='"Crate" has collision settings from a newer'):
        world.check()


def test_a_blend_file_of_version_1_exports_what_it_did(exported):
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "version_1.blend"), load_ui=False)
    levels.assert_same_level(exported(), json.loads((STORED / "version_1.json").read_bytes()))


def test_an_export_of_version_1_imports_unchanged(world, exported):
    world.import_level(STORED / "version_1.json")
    levels.assert_same_level(exported(), json.loads((STORED / "version_1.json").read_bytes()))
