"""The index is never stale, and does no more work than a change calls for."""

import bmesh
import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock.scene.index import registry
from bl_ext.user_default.tussock.scene.instances.from_arrays import DirectReader
from bl_ext.user_default.tussock.scene.parts import PartReader

from tools import scenery

DOWN = (0, 0, -1)


def top_at(picker, x=0.1, y=0.2):
    hit = picker.ray((x, y, 50), DOWN)
    return hit and (hit.object.name, round(hit.location.z, 4))


def grow(mesh):
    for vertex in mesh.vertices:
        vertex.co *= 2
    mesh.update()


def test_grow_a_cube_pick_its_new_edge_undo_and_pick_again(picker):
    cube = scenery.cube("Cube")
    bpy.ops.ed.undo_push()
    assert top_at(picker, 1.5) is None
    grow(cube.data)
    bpy.ops.ed.undo_push()
    assert top_at(picker, 1.5) == ("Cube", 2)
    bpy.ops.ed.undo()
    assert top_at(picker, 1.5) is None
    bpy.ops.ed.redo()
    assert top_at(picker, 1.5) == ("Cube", 2)


def test_an_edit_followed_by_a_frame_change(picker):
    cube = scenery.cube("Cube")
    assert top_at(picker) == ("Cube", 1)
    grow(cube.data)
    bpy.context.scene.frame_set(5)
    assert top_at(picker) == ("Cube", 2)


def test_edit_mode_with_a_linked_duplicate(picker):
    cube = bpy.context.view_layer.objects.active = scenery.cube("Cube")
    scenery.add("Twin", cube.data, (9, 0, 0))
    assert top_at(picker) == ("Cube", 1)
    bpy.ops.object.mode_set(mode="EDIT")
    editable = bmesh.from_edit_mesh(cube.data)
    bmesh.ops.translate(editable, verts=editable.verts, vec=(0, 0, 3))
    bmesh.update_edit_mesh(cube.data)
    assert (top_at(picker), top_at(picker, 9)) == (("Cube", 4), ("Twin", 4))
    bpy.ops.object.mode_set(mode="OBJECT")
    assert (top_at(picker), top_at(picker, 9)) == (("Cube", 4), ("Twin", 4))


def test_animated_transform_shape_key_and_visibility(picker):
    cube = scenery.cube("Cube")
    cube.shape_key_add()
    key = cube.shape_key_add()
    for point in key.data:
        point.co.z *= 3
    for frame, height, value, hidden in (1, 0, 0, 0), (2, 5, 0, 0), (3, 5, 1, 0), (4, 5, 1, 1):
        cube.location.z, key.value, cube.hide_viewport = height, value, hidden
        for owner, path in (cube, "location"), (key, "value"), (cube, "hide_viewport"):
            owner.keyframe_insert(path, frame=frame)
    for frame, expected in (4, None), (1, 1), (2, 6), (3, 8), (4, None), (3, 8):
        bpy.context.scene.frame_set(frame)
        assert top_at(picker) == (expected and ("Cube", expected))


@pytest.mark.parametrize(
    "switch",
    [
        lambda obj, layer, on: obj.hide_set(on),
        lambda obj, layer, on: setattr(obj, "hide_viewport", on),
        lambda obj, layer, on: setattr(layer, "hide_viewport", on),
        lambda obj, layer, on: setattr(layer, "exclude", on),
        lambda obj, layer, on: setattr(layer.collection, "hide_viewport", on),
    ],
    ids=["eye", "disabled", "collection eye", "excluded", "collection disabled"],
)
def test_what_is_hidden_is_missed_and_comes_back_as_edited(picker, switch):
    props = scenery.kit("Props")
    layer = bpy.context.view_layer.layer_collection.children["Props"]
    layer.exclude = False
    cube = scenery.cube("Cube", collection=props)
    assert top_at(picker) == ("Cube", 1)
    switch(cube, layer, True)
    assert top_at(picker) is None
    grow(cube.data)
    assert top_at(picker) is None
    switch(cube, layer, False)
    assert top_at(picker) == ("Cube", 2)


def test_scenes_view_layers_and_background_scenes(picker):
    first = bpy.context.scene
    cube = scenery.cube("Cube")
    other_layer = first.view_layers.new("Other")
    other_layer.update()
    cube.hide_set(True, view_layer=other_layer)
    assert top_at(picker) == ("Cube", 1)
    with bpy.context.temp_override(view_layer=other_layer):
        assert top_at(picker) is None
    for number in range(4):
        scene = bpy.context.window.scene = bpy.data.scenes.new(f"Scene {number}")
        assert top_at(picker) is None
    scene.background_set = first
    grow(cube.data)
    assert top_at(picker) == ("Cube", 2)
    bpy.context.window.scene = first
    assert top_at(picker) == ("Cube", 2)


def test_a_view_layer_that_is_evaluated_without_notice_after_a_change_of_scene(picker):
    window, first, cube = bpy.context.window, bpy.context.scene, scenery.cube("Cube")
    cube.keyframe_insert("location", frame=1)
    elsewhere, second = bpy.data.scenes.new("Elsewhere"), first.view_layers.new("Second")
    window.view_layer = second
    window.scene.frame_set(1)
    cube.location.z = 4
    assert top_at(picker) == ("Cube", 5)
    window.scene = elsewhere
    window.view_layer = elsewhere.view_layers[0]
    window.scene = first
    window.view_layer = second
    window.view_layer.update()
    assert top_at(picker) == ("Cube", 1)


def test_a_frame_change_rereads_nothing_still_whatever_other_view_layers_there_are(picker):
    scenery.cube("Cube")
    bpy.context.scene.view_layers.new("Second")
    bpy.context.scene.frame_set(1)
    before = registry.current().revision
    bpy.context.scene.frame_set(2)
    assert registry.current().revision == before


def test_every_collection_instance_depends_on_all_its_members(picker):
    """After an undo, Blender may report a member but none of the objects that instance it."""
    collection = scenery.kit("Kit")
    members = [scenery.cube("Member", collection=collection) for _ in range(4)]
    instancers = [scenery.place("Placed", collection) for _ in range(3)]
    depsgraph = bpy.context.evaluated_depsgraph_get()
    reader = DirectReader(depsgraph, PartReader())
    for instancer in instancers:
        found = reader.read(instancer.evaluated_get(depsgraph)).depends_on
        assert found == {block.session_uid for block in (collection, *members)}


def test_a_picker_outlives_a_file_load(picker, tmp_path):
    cube = scenery.cube("Cube")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "small.blend"))
    grow(cube.data)
    assert top_at(picker) == ("Cube", 2)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "small.blend"))
    assert top_at(picker) == ("Cube", 1)
    bpy.data.objects["Cube"].location.z = 4
    assert top_at(picker) == ("Cube", 5)


def test_a_script_that_clears_the_handlers_leaves_nothing_stale(picker):
    cube = scenery.cube("Cube")
    assert top_at(picker) == ("Cube", 1)
    bpy.app.handlers.depsgraph_update_post.clear()
    cube.location.z = 4
    assert top_at(picker) == ("Cube", 5)


def test_nothing_listens_before_the_first_pick(picker):
    def listeners():
        lists = bpy.app.handlers.depsgraph_update_post, bpy.app.handlers.frame_change_post
        return [h for handlers in lists for h in handlers if "tussock" in h.__module__]

    assert listeners() == []
    top_at(picker)
    assert len(listeners()) == 2


def test_meshes_are_indexed_when_needed_and_shared_by_their_users(picker):
    ball = scenery.ball("Ball", detail=4)
    scenery.add("Twin", ball.data, (5, 0, 0))
    scenery.add("Copy", ball.data.copy(), (10, 0, 0))
    scenery.cube("Behind", (0, 0, -9))
    assert picker.summary().meshes == 0
    assert [top_at(picker, x)[0] for x in (0, 5, 10)] == ["Ball", "Twin", "Copy"]
    assert (picker.summary().meshes, picker.summary().triangles) == (1, 1280)


def test_moving_adding_and_deleting_an_object_keep_the_other_trees(picker):
    ball = scenery.ball("Ball", detail=4)
    scenery.scatter_at("Scatter", np.random.default_rng(0).uniform(20, 90, (300, 3)), ball)
    cube = scenery.cube("Cube", (9, 0, 0))

    def kept():
        picker.prepare()
        index = registry.current()
        record = index.records[bpy.data.objects["Scatter"].session_uid]
        return index.placements.branches()[0].tree, record, record.prototypes[0].surface.loaded.tree

    before = kept()
    cube.location.x = -9
    assert top_at(picker, -9) == ("Cube", 1)
    scenery.cube("Added", (9, 0, 0))
    assert top_at(picker, 9) == ("Added", 1)
    bpy.data.objects.remove(cube)
    assert top_at(picker, -9) is None
    assert all(now is then for now, then in zip(kept(), before, strict=True))
    picker.invalidate()
    assert kept()[2] is before[2]
