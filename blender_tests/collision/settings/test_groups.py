"""Editing groups, and what follows for their members."""

import bpy
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.collision import levels
from blender_tests.collision.levels import by_id, collider, kinds
from tools import scenery


def test_a_mask_with_bits_0_and_31_is_never_negative(world, exported):
    levels.random_groups(world, seed=1)
    for name in world.group_names():
        world.set_response("G31", name, "notify" if name in ("Default", "G31") else "ignore")
    crate = collider(world, "Crate", "G31", user_word=2**32 - 1)
    words = [2**31, 2147483649, 2147483649, 2**32 - 1]
    assert list(world.words(crate)[0]) == exported()["shapes"][0]["simulation"] == words


def test_a_33rd_group_is_refused(world, exported):
    levels.random_groups(world, seed=1)
    before = exported()
    with pytest.raises(api.TussockError, match="only 32 bits"):
        world.add_group("One more")
    with pytest.raises(RuntimeError, match="only 32 bits"):
        bpy.ops.tussock.add_collision_group()
    assert exported() == before


def test_a_deleted_groups_bit_is_cleared_everywhere_and_no_other_moves(world, exported):
    levels.random_groups(world, seed=2, count=5)
    collider(world, "Member", "G2")
    other = collider(world, "Other", "G4", ignores=["G2", "G1"], query_groups=["G2", "G3"])
    before = exported()
    world.remove_group("G2")
    after = exported()
    assert [(g["name"], g["bit"], g["collide_mask"]) for g in after["groups"]] == [
        (g["name"], g["bit"], g["collide_mask"] & ~4) for g in before["groups"] if g["bit"] != 2
    ]
    assert list(by_id(after)) == ["Other"]
    assert '"Member" is in the group "G2"' in after["notes"][0]
    assert world.add_group("Newcomer").bit == 2
    assert {world.response("Newcomer", name) for name in world.group_names()} == {"collide"}
    assert world.collider(other)[4:6] == (("G1",), ("G3",))
    assert kinds(world.check()) == [("error", "missing_group", "Member")]


def test_a_deleted_groups_members_and_collections_can_move_to_another(world):
    levels.random_groups(world, seed=2, count=3)
    own, props = collider(world, "Own", "G1"), levels.collection("Props")
    world.set_default_group(props, "G1")
    given = scenery.cube("Given", collection=props)
    world.remove_group("G1", move_to="G2")
    assert [world.group_of(own), world.group_of(given)] == ["G2", "G2"]


def test_two_groups_can_swap_names_and_places(world):
    levels.random_groups(world, seed=2, count=3)
    first, second = collider(world, "A", "G1", ignores=["G2"]), collider(world, "B", "G2")
    words = world.words(first), world.words(second)
    for old, new in ("G1", "Spare"), ("G2", "G1"), ("Spare", "G2"):
        world.rename_group(old, new)
    world.move_group("G1", 0)
    assert world.group_names() == ["G1", "Default", "G2"]
    assert (world.group_of(first), world.group_of(second)) == ("G2", "G1")
    assert (world.words(first), world.words(second)) == words


def test_the_innermost_collection_gives_the_group_unless_the_object_has_its_own(world):
    levels.random_groups(world, seed=2, count=4)
    outer = levels.collection("Outer")
    inner, plain = levels.collection("Inner", outer), levels.collection("Plain", outer)
    world.set_default_group(outer, "G1")
    world.set_default_group(inner, "G2")
    objects = [scenery.cube("Cube", collection=each) for each in (plain, inner, inner, inner)]
    objects += [scenery.add("Marker", collection=inner), scenery.cube("Outside")]
    world.assign(objects[2], "G3")
    world.unassign(objects[3])
    # After the first few lookups, the answers come from a table.
    for _ in range(60):
        scenery.add("Filler", objects[0].data, collection=plain)
    assert [world.group_of(obj) for obj in objects] == ["G1", "G2", "G3", None, None, None]
    assert world.members("G2") == [objects[1]]
    world.assign(objects[2:4], None)
    assert world.members("G2") == objects[1:4]


def test_a_rename_in_one_scene_leaves_an_object_that_two_scenes_share_in_both(world):
    world.add_group("Prop")
    crate = collider(world, "Crate", "Prop")
    other = api.collision(bpy.context.scene.copy())
    world.rename_group("Prop", "Loot")
    assert (world.group_of(crate), other.group_of(crate)) == ("Loot", "Prop")
    assert world.check() == other.check() == []


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda w, obj: w.add_group("Default"), "already a group"),
        (lambda w, obj: w.add_group(" "), "text of 1 to 128"),
        (lambda w, obj: w.add_group("a\0b"), "text of 1 to 128"),
        (lambda w, obj: w.add_group("Red", (2, 0, 0)), "color"),
        (lambda w, obj: w.remove_group("Default"), "only group"),
        (lambda w, obj: w.rename_group("Nobody", "X"), "no group 'Nobody'"),
        (lambda w, obj: w.set_response("Default", "Default", "bounce"), "response"),
        (lambda w, obj: w.assign(obj, "Nobody", "dynamic"), "no group 'Nobody'"),
        (lambda w, obj: w.assign(obj, body="dynamic", user_word=-1), "user_word"),
        (lambda w, obj: w.assign(obj, body="dynamic", ignores=3), "list of group names"),
        (lambda w, obj: w.assign([obj, "Crate"], body="dynamic"), "obj"),
        (lambda w, obj: w.assign([obj, scenery.camera((0, 0, 9))], body="dynamic"), "cannot be"),
        (lambda w, obj: w.add_aggregate(obj), "collection"),
        (lambda w, obj: w.add_region((0, 0, 0), (1, 1, 0)), "greater than low"),
        (lambda w, obj: w.make_region_grid(17, 16), "272 regions"),
        (lambda w, obj: w.explain(obj, obj, "unity"), "layout"),
        (lambda w, obj: w.apply_preset("Nothing"), "Starter"),
        (lambda w, obj: setattr(w, "broad_phase", "BVH"), "broad_phase"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(world, exported, call, words):
    crate = collider(world, "Crate")
    before = exported()
    with pytest.raises(api.TussockError, match=words):
        call(world, crate)
    assert exported() == before


def test_the_submarine_preset_has_the_samples_words(world):
    world.apply_preset("Submarine")
    words = {n: world.words(collider(world, n, n), "notify")[0][:2] for n in world.group_names()}
    assert words == {
        "Submarine": (1, 2 | 4),
        "MineHead": (2, 1),
        "MineLink": (4, 1),
        "Crab": (8, 16),
        "Heightfield": (16, 8),
    }


def test_a_preset_keeps_the_groups_that_are_in_use(world):
    levels.random_groups(world, seed=2, count=3)
    world.set_response("G1", "G1", "ignore")
    crate = collider(world, "Crate", "G1")
    notes = world.apply_preset("Submarine").notes
    assert (world.group_of(crate), world.response("G1", "G1")) == ("G1", "ignore")
    assert [note.partition(": ")[2] for note in notes] == ['"G1".', '"Default", "G2".', '"G1".']


def test_a_saved_preset_serves_another_file_until_it_is_deleted(world, exported):
    name = "../내 게임: 50%"
    levels.random_groups(world, seed=5)
    world.save_preset(name)
    before = exported()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    api.collision().apply_preset(name)
    assert exported() == before
    bpy.ops.tussock.remove_collision_preset(name=name)
    with pytest.raises(api.TussockError, match="preset"):
        api.collision().apply_preset(name)


def test_rays_still_find_what_moves_to_another_group(world):
    levels.random_groups(world, seed=2, count=3)
    fence = collider(world, "Fence", query_groups=["G1"], ignores=["G1"])
    world.remove_group("G1", move_to="G2")
    assert (world.collider(fence).query_groups, world.collider(fence).ignores) == (("G2",), ())


def test_removing_a_group_leaves_a_collection_that_another_scene_instances(world):
    levels.random_groups(world, seed=2, count=3)
    second = bpy.context.scene.copy()
    collection = levels.collection("Kit")
    rock = collider(world, "Rock", "G1", inside=collection)
    scenery.place("Placed", collection, collection=second.collection)
    world.remove_group("G1", move_to="G2")
    assert (world.group_of(rock), api.collision(second).group_of(rock)) == ("G2", "G1")
