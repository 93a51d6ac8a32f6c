"""The preview, judged by Blender's own simulation."""

import bpy

from blender_tests.collision import levels
from blender_tests.collision.levels import collider
from tools import plants


def test_bodies_rest_or_fall_as_the_matrix_says_and_self_ignoring_groups_are_listed(world):
    truth, pairs = levels.random_groups(world, seed=4, count=5), {}
    for number, (a, b) in enumerate(truth):
        floor = collider(world, f"Floor {number}", a, (4 * number, 0, 0))
        pairs[a, b] = floor, collider(world, f"Crate {number}", b, (4 * number, 0, 2.1))
        world.assign(pairs[a, b][1], body="dynamic")
    wrong = {(a, b): does for a, b, does in world.start_preview().wrong_pairs}
    assert {(a == b, truth[a, b], does) for (a, b), does in wrong.items()} == {
        (True, "ignore", "collide")
    }
    plants.play(20)
    found = {
        groups: "collide" if crate.matrix_world.translation.z > 1.8 else "ignore"
        for groups, (_, crate) in pairs.items()
    }
    assert found == {k: v.replace("notify", "collide") for k, v in truth.items()}
    for groups in wrong:
        assert any(pairs[groups][1].rigid_body.collision_collections)


def test_pairs_past_the_twenty_bits_are_listed(world):
    truth = levels.random_groups(world, seed=4)
    objects = {name: collider(world, name, name, body="dynamic") for name in world.group_names()}
    wrong = world.start_preview().wrong_pairs
    bits = {name: obj.rigid_body.collision_collections[:] for name, obj in objects.items()}
    lost = {
        (*sorted((a, b)), "collide" if response == "ignore" else "ignore")
        for (a, b), response in truth.items()
        if a != b and any(map(min, bits[a], bits[b])) == (response == "ignore")
    }
    assert set(wrong) == lost != set()


def test_ending_puts_everything_back(world):
    plain = collider(world, "Plain", body="dynamic")
    world.start_preview()
    assert world.end_preview()
    assert (plain.rigid_body, bpy.context.scene.rigidbody_world) == (None, None)
    assert len(bpy.data.collections) == 0

    own = bpy.context.view_layer.objects.active = collider(world, "Own")
    bpy.ops.rigidbody.object_add()
    own.rigid_body.collision_collections = before = [bit in (3, 19) for bit in range(20)]
    world.start_preview()
    world.start_preview()
    assert list(own.rigid_body.collision_collections) != before
    world.end_preview()
    assert (list(own.rigid_body.collision_collections), plain.rigid_body) == (before, None)
    assert not world.end_preview()


def test_an_export_during_the_preview_has_the_level_as_it_was_built(world, exported):
    collider(world, "Crate", location=(0, 0, 9), body="dynamic")
    before = exported()
    world.start_preview()
    plants.play(20)
    assert bpy.data.objects["Crate"].matrix_world.translation.z < 8
    assert exported() == before
    bpy.context.view_layer.update()
    assert bpy.data.objects["Crate"].matrix_world.translation.z < 8


def test_ending_reaches_bodies_that_are_hidden_or_have_left_the_scene(world):
    hidden, shelf = collider(world, "Hidden"), levels.collection("Shelf")
    gone, hidden.hide_viewport = collider(world, "Gone", inside=shelf), True
    assert world.start_preview().bodies == 2
    bpy.data.collections.remove(shelf)
    world.end_preview()
    assert hidden.hide_viewport
    assert (hidden.rigid_body, gone.users, bpy.context.scene.rigidbody_world) == (None, 0, None)


def test_updating_follows_the_colliders_and_keeps_what_the_artist_tuned(world):
    crate, ghost = collider(world, "Crate"), collider(world, "Ghost")
    world.start_preview()
    crate.rigid_body.mass, bpy.context.scene.rigidbody_world.substeps_per_frame = 50, 3
    world.assign(crate, body="dynamic")
    world.assign(ghost, shape="none")
    world.start_preview()
    assert (crate.rigid_body.type, crate.rigid_body.mass, ghost.rigid_body) == ("ACTIVE", 50, None)
    assert bpy.context.scene.rigidbody_world.substeps_per_frame == 3
