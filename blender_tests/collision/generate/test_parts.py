"""The fitted children: what they replace, and what an artist may do to them."""

import bmesh
import bpy
import numpy as np
import pytest

from blender_tests import snapshots
from blender_tests.collision.generate import models
from blender_tests.collision.generate.test_shapes import exported, outside
from tools import plants, scenery

tussock = bpy.ops.tussock


def kinds(world, folder):
    return sorted(shape["type"] for shape in exported(world, folder)["shapes"])


def holds(level, points):
    """Whether each point is in some shape."""
    return (
        np.min([outside(level, each, np.array(points, float)) for each in level["shapes"]], 0) < 0
    )


def test_parts_are_hidden_children_that_take_the_group_and_replace_the_shape(world, tmp_path):
    crate = scenery.cube("Crate")
    world.add_group("Props")
    world.assign(crate, "Props", "dynamic", shape="sphere")
    (part,) = world.fit_collider(crate, "box").objects
    assert (part.name, part.parent, part.display_type, part.hide_render) == (
        "Crate Box",
        crate,
        "WIRE",
        True,
    )
    assert world.collider(part)[:3] == ("Props", "dynamic", "box")
    world.assign(part, "Default")
    level = exported(world, tmp_path)
    assert [(s["type"], s["group"]) for s in level["shapes"]] == [("box", "Default")]
    assert [(a["id"], a["body"]) for a in level["actors"]] == [("Crate", "dynamic")]
    with bpy.context.temp_override(selected_objects=[part]):
        bpy.ops.object.delete()
    assert kinds(world, tmp_path) == ["sphere"]


def test_fitting_again_replaces_what_was_not_edited_by_hand(world, tmp_path):
    crate = scenery.cube("Crate")
    world.assign(crate, "Default")
    world.fit_collider(crate, "box")
    before = snapshots.names()
    (part,) = world.fit_collider(crate, "box").objects
    assert snapshots.names() == before
    part.location.x += 5
    fit = world.fit_collider(crate, "sphere")
    assert (kinds(world, tmp_path), "Crate Box" in fit.notes[0]) == (["box", "sphere"], True)
    assert holds(exported(world, tmp_path), [(5, 0, 0), (3, 0, 0)]).tolist() == [True, False]
    assert world.remove_fit(crate) == 1
    assert (kinds(world, tmp_path), bpy.data.objects.keys()) == (["mesh"], ["Crate"])


def test_selected_faces_add_a_part_each_time(world, tmp_path):
    arch = bpy.context.view_layer.objects.active = scenery.arch()
    bpy.ops.object.mode_set(mode="EDIT")
    for side in -1, 1, 1:
        for face in bmesh.from_edit_mesh(arch.data).faces:
            face.select_set(False)
        for face in bmesh.from_edit_mesh(arch.data).faces:
            if side * face.calc_center_median().x > 0.9:
                face.select_set(True)
        tussock.fit_collider(shape="BOX")
    bpy.ops.object.mode_set(mode="OBJECT")
    level = exported(world, tmp_path)
    assert len(level["shapes"]) == 2
    assert holds(level, [(-1.2, 0, 1), (0, 0, 1), (1.2, 0, 1)]).tolist() == [True, False, True]


def test_copies_share_the_parts_until_they_are_fitted_themselves(world, tmp_path):
    crate = scenery.cube("Crate")
    world.fit_collider(crate, "box")
    bpy.context.scene.collection.objects.link(copy := crate.copy())
    copy.location.x = 9
    assert holds(exported(world, tmp_path), [(0, 0, 0), (9, 0, 0)]).all()
    world.fit_collider(crate, "sphere")
    assert kinds(world, tmp_path) == ["sphere", "sphere"]
    world.fit_collider(copy, "box")
    assert kinds(world, tmp_path) == ["box", "sphere"]


def test_a_dynamic_body_rests_on_its_parts_in_the_preview(world):
    floor, ball = scenery.cube("Floor", (0, 0, -5), 10), scenery.ball("Ball", (0, 0, 2))
    world.assign(ball, "Default", "dynamic")
    world.fit_colliders([floor, ball], "box")
    ball.children[0].location.z -= 0.5
    assert world.start_preview().notes == []
    plants.play(40)
    assert ball.matrix_world.translation.z == pytest.approx(1.45, abs=0.1)


def test_a_default_group_leaves_out_bone_shapes_cutters_and_lower_lods(world):
    names = "Rock_LOD0", "Rock_LOD1", "Rock.lod2.001", "Widget", "Cutter", "Shown Cutter"
    objects = {name: scenery.cube(name) for name in names}
    for name in "Cutter", "Shown Cutter":
        objects["Rock_LOD0"].modifiers.new(name, "BOOLEAN").object = objects[name]
    objects["Cutter"].hide_render = True
    bpy.ops.object.armature_add()
    bpy.context.object.pose.bones[0].custom_shape = objects["Widget"]
    world.set_default_group(bpy.context.scene.collection, "Default")
    assert [name for name in names if world.group_of(objects[name])] == [
        "Rock_LOD0",
        "Shown Cutter",
    ]
    world.assign(objects["Rock_LOD1"], "Default")
    assert world.group_of(objects["Rock_LOD1"]) == "Default"


def test_a_radius_height_and_offset_adjust_an_objects_own_capsule(world, tmp_path):
    tree = models.tree()
    world.assign(tree, "Default", shape="capsule", radius=0.25, height=2)
    middle = np.array(tree.bound_box).mean(axis=0)
    world.assign(tree, offset=(0, 0, 1) - middle)
    level = exported(world, tmp_path)
    assert holds(level, [(0.2, 0, 1), (0, 0, 1.95), (0.3, 0, 1), (0, 0, 2.05)]).tolist() == [
        1,
        1,
        0,
        0,
    ]
    (part,) = world.fit_collider(tree, "trunk").objects
    part.tussock_collision.shown_radius = 0.4
    bpy.context.view_layer.update()
    assert part.dimensions.x == pytest.approx(0.8)
    assert exported(world, tmp_path)["shapes"][0]["radius"] == pytest.approx(0.4)


def apply_transform(obj):
    with bpy.context.temp_override(selected_editable_objects=[obj], active_object=obj):
        bpy.ops.object.transform_apply()


@pytest.mark.parametrize("applied", [0, 1])
def test_applying_a_transform_moves_no_collider_and_is_no_edit(world, tmp_path, applied):
    crate = scenery.cube("Crate")
    crate.scale, crate.rotation_euler.z = (2, 1, 3), np.pi / 2
    world.fit_collider(crate, "box")
    bpy.context.scene.collection.objects.link(copy := crate.copy())
    copy.data, copy.location.x = crate.data.copy(), 9
    bpy.context.view_layer.update()
    apply_transform([crate, copy][applied])
    probes = [(x + dx, y, 2.9) for x in (0, 9) for dx, y in ((0.9, 1.9), (1.1, 0), (0, 2.1))]
    for _ in range(2):
        level = exported(world, tmp_path)
        assert holds(level, probes).tolist() == [True, False, False] * 2
        assert (len(level["shapes"]), world.check()) == (2, [])
        assert world.fit_collider(crate, "box").notes == []


def test_a_models_fit_leaves_its_door_and_trigger_and_can_be_removed(world, tmp_path):
    root = scenery.add("House")
    pieces = [
        scenery.cube(name, (3 * x, 0, 0)) for x, name in enumerate(["A", "B", "Door", "Zone"])
    ]
    for each in pieces:
        each.parent = root
    world.assign(pieces, world.add_group("Walls").name)
    world.assign(pieces[2], body="kinematic", shape="sphere")
    world.assign(pieces[3], trigger=True, shape="capsule")
    before = kinds(world, tmp_path)
    (part,) = world.fit_collider(root, "box").objects
    assert (kinds(world, tmp_path), world.group_of(part)) == (["box", "capsule", "sphere"], "Walls")
    assert models.world_points(part)[:, 0].max() == pytest.approx(4)
    world.remove_fit(root)
    assert kinds(world, tmp_path) == before
