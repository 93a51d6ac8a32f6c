"""Objects that read others, or that animation or a simulation moves."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import assets
from blender_tests.collision.levels import collider
from blender_tests.export import gardens
from blender_tests.export.gltf_reader import Gltf
from blender_tests.export.writers.test_usd import colliders, in_world, opened, with_usd
from blender_tests.foliage import readings
from tools import plants, scenery


def dependents():
    """Each depends on an object that is not written, or not as it is."""
    wall, cutter = scenery.cube("Wall"), scenery.cube("Cutter", (1, 1, 1))
    wall.modifiers.new("Doorway", "BOOLEAN").object, cutter.hide_render = cutter, True
    door, hill = (
        scenery.cube("Door", size=0.2),
        scenery.terrain("Hill", 2, 10, lambda x, y: x / 5 + 3),
    )
    door.parent, road, flag = cutter, scenery.quad("Road"), scenery.cube("Flag")
    road.parent = road.modifiers.new("Wrap", "SHRINKWRAP").target = flag.parent = hill
    flag.parent_type, flag.parent_vertices = "VERTEX", (2, 0, 0)
    bpy.ops.curve.primitive_bezier_circle_add(radius=5)
    track, cart, rider = bpy.context.object, scenery.cube("Cart"), scenery.cube("Rider")
    track.data.bevel_depth, rider.parent = 0.1, track
    cart.constraints.new("FOLLOW_PATH").target = track
    sign = scenery.scatter_at("Signs", [(0, 0, 0)], door)
    sign.constraints.new("COPY_LOCATION").target = cart
    return [wall, door, road, flag, cart, rider, sign]


@pytest.mark.parametrize("name", ["a.glb", "a.fbx"])
def test_what_reads_an_unwritten_object_is_written_as_it_is(export, name):
    chosen = dependents()
    wanted = np.concatenate([readings.posed(obj) for obj in chosen[:-1]])
    wanted = np.concatenate(
        [wanted, readings.vectors(chosen[1].data, "position") + chosen[4].matrix_world.translation]
    )
    path = export(name, objects=chosen).paths[0]
    if name == "a.glb":
        found = np.concatenate([Gltf(path).points(each) for each in Gltf(path).with_meshes()])
    else:
        assert gardens.import_fbx(path)["Hill"].type == "EMPTY"
        found = gardens.vertices()
    gardens.places_among(found, wanted)


@with_usd
def test_usd_keeps_a_follower_on_its_path_a_fallen_body_whole_and_the_unit(world, export):
    cart, crate = dependents()[4], collider(world, "Crate", location=(0, 0, 9), body="dynamic")
    bpy.context.view_layer.objects.active, bpy.context.scene.unit_settings.scale_length = (
        crate,
        0.01,
    )
    bpy.ops.rigidbody.object_add()
    plants.play(10)
    stage = opened(export("a.usda"))
    place = in_world(stage.GetPrimAtPath("/root/Cart"), [(0, 0, 0)])
    assert np.allclose(place, cart.matrix_world.translation, atol=1e-5)
    shape = colliders(stage)["Crate"]
    assert np.allclose(
        *(in_world(each, [(0, 0, 0)]) for each in (shape, shape.GetParent())), atol=1e-5
    )
    assert stage.GetMetadata("metersPerUnit") == pytest.approx(0.01)


def test_a_rigid_body_pushes_the_bends_and_keeps_its_cache(export):
    foliage = readings.steady(plants.blades("Grass", [(0, 0, 0)]))
    ball = bpy.context.view_layer.objects.active = scenery.ball("Ball", (0.2, 0, 2), 0.5)
    bpy.ops.rigidbody.object_add()
    foliage.add_pusher(ball)
    plants.play(20)

    def heights():
        return [bpy.context.scene.frame_set(n) or ball.matrix_world.translation.z for n in (9, 20)]

    before, result = heights(), export(foliage=False)
    assert (heights(), before[0] > before[1]) == (before, True)
    assert result.notes[0].endswith('where it starts: "Ball".')
    assert np.abs(np.fromfile(export(bends=True, frames=(1, 20)).paths[1], "<f2")).max() > 0.5


def test_keyed_visibility_the_scenes_properties_and_a_missing_image(world, export, tmp_path):
    for obj in collider(world, "Crate"), scenery.cube("Plain"):
        obj.hide_viewport = True
        obj.keyframe_insert("hide_viewport", frame=1)
    image = bpy.data.images.new("Lost", 1, 1)
    image.source, image.filepath, bpy.context.scene["level_id"] = (
        "FILE",
        str(tmp_path / "no.png"),
        7,
    )
    obj.data.materials.append(scenery.material("Paint", texture=image))
    result = export(animation=True)
    gltf = Gltf(result.paths[0])
    assert (sorted(gltf.named), gltf.scene["extras"]["level_id"]) == (["Crate", "Plain"], 7)
    assert result.notes == ['These images cannot be found: "Lost".']


def test_an_animated_scatter_keeps_its_animation(export):
    scatter = scenery.scatter_at(
        "Raft", [(0, 0, 0)], scenery.cube("Log", collection=scenery.kit("K"))
    )
    plants.move(scatter, {1: (0, 0, 0), 5: (4, 0, 0)})
    bpy.context.scene.frame_end = 5
    gltf = Gltf(export(animation=True).paths[0])
    (animation,) = gltf.json["animations"]
    assert gltf.json["nodes"][animation["channels"][0]["target"]["node"]]["name"] == "Raft"
    assert gltf.values(animation["samplers"][0]["output"])[-1].tolist() == [4, 0, 0]


def test_a_rig_is_written_as_it_is_posed(load_asset, export):
    load_asset(assets.FOX)
    assets.play_run(7)
    rig = bpy.data.objects["fox"].find_armature()
    joints = Gltf(export().paths[0]).named
    for bone in rig.pose.bones:
        assert np.allclose(joints[bone.name].location, rig.matrix_world @ bone.head, atol=1e-2)


def pushed_down(obj):
    plants.move(obj, {1: (0, 0, 0), 5: (0, 0, 5)})
    data, bpy.context.scene.frame_end = obj.animation_data, 5
    data.nla_tracks.new().strips.new("Strip", 1, data.action)
    data.action = None
    return obj


def test_a_plants_nla_is_written_and_unkeyed_motion_is_reported(export):
    plant = pushed_down(readings.steady(plants.blades("Plant", [(0, 0, 0)])).object)
    scenery.cube("Follower").constraints.new("COPY_LOCATION").target = plant
    result = export(animation=True)
    gltf = Gltf(result.paths[0])
    ((channel, *_),) = (each["channels"] for each in gltf.json["animations"])
    assert gltf.json["nodes"][channel["target"]["node"]]["name"] == "Plant"
    assert result.notes == ['glTF has only the motion that is keyed, so bake that of: "Follower".']


def test_edits_with_no_key_are_written_and_kept(world, export, tmp_path):
    plant = pushed_down(readings.steady(plants.blades("Plant", [(0, 0, 0)])).object)
    plant.constraints.new("LIMIT_SCALE")
    wind, crate, lamp = plants.wind(1), collider(world, "Crate"), bpy.data.lights.new("L", "POINT")
    scenery.add("Lamp", lamp)
    crate['a."b"'] = 1.0
    for holder, path in (wind.field, "strength"), (lamp, "color"), (crate, r'["a.\"b\""]'):
        holder.keyframe_insert(path, frame=1)
    for path in "location", "hide_viewport":
        crate.keyframe_insert(path, frame=1)
    bpy.context.scene.frame_set(1)
    plant.location.x, crate.location.x, wind.field.strength, lamp.color, crate['a."b"'] = (
        7,
        8,
        4,
        (1, 0, 0),
        5.0,
    )
    world.check()
    named = Gltf(export().paths[0]).named
    assert (named["Plant"].location[0], named["Crate"].location[0]) == (7, 8)
    export(animation=True)
    api.foliage(plant).bake_force_texture(tmp_path / "a.json", size=2, frames=(1, 2))
    bpy.context.view_layer.update()
    assert (wind.field.strength, lamp.color[:], crate['a."b"'], plant.location.x) == (
        4,
        (1, 0, 0),
        5,
        7,
    )


def test_a_driver_that_finds_a_plant_by_name_keeps_working(export):
    readings.steady(plants.blades("Plant", [(0, 0, 0)])).object.location.x = 4
    driver = scenery.cube("Lift").driver_add("location", 2).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = (
        "SCENE",
        bpy.context.scene,
        'objects["Plant"].location.x',
    )
    bpy.context.scene.frame_set(2)
    named = Gltf(export().paths[0]).named
    assert (sorted(named), named["Lift"].location[2]) == (["Lift", "Plant"], 4)
    assert export("a.fbx").notes[-1].endswith('get a number: "Plant".')


def test_a_removed_collider_is_in_no_export_while_it_is_shown(picker, world, export, tmp_path):
    rock = collider(world, "Rock", size=0.5, inside=scenery.kit("Kit"))
    scenery.scatter_at("Rocks", [(x, 0, 0) for x in range(3)], rock)
    api.remove_instances([picker.ray((1, 0, 9), (0, 0, -1)).instance])
    bpy.ops.tussock.show_removed()
    assert (world.export(tmp_path / "a.json")[1:], export().shapes) == ((2, []), 2)


@pytest.mark.parametrize("name", ["a.glb", "a.fbx"])
def test_an_unwritten_child_that_places_its_parent_is_not_followed(export, name):
    tower, kit = scenery.cube("Tower"), scenery.kit("Kit")
    kit.objects.link(tower)
    copy = scenery.place("Copy", kit, (9, 0, 0))
    copy.parent, copy.hide_render = tower, True
    path = export(name).paths[0]
    if name == "a.glb":
        assert [each.name for each in Gltf(path).placed] == ["Tower"]
    else:
        assert list(gardens.import_fbx(path)) == ["Tower", "Tussock"]


def test_a_body_that_is_a_parent_in_another_scene_keeps_its_shapes(world, export):
    cart, wheel = collider(world, "Cart", body="dynamic"), collider(world, "Wheel", shape="box")
    wheel.parent, cart.location = cart, (4, 0, 0)
    bpy.data.scenes.new("Garage").collection.objects.link(cart)
    bpy.context.scene.collection.objects.unlink(cart)
    (found,) = Gltf(export().paths[0]).with_meshes()
    assert (found.name, found.extras["tussock_actor"]) == ("Wheel", "Cart")
    assert found.parents[-1].extras["tussock_body"] == "dynamic"


def test_reading_a_disabled_placer_keeps_the_unkeyed_edits_of_its_pieces(world, export):
    kit = scenery.kit("Kit")
    piece = collider(world, "Piece", inside=kit)
    piece.keyframe_insert("location", frame=1)
    scenery.place("Placed", kit).hide_viewport, piece.location.x = True, 7
    # This leaves the piece's keys due for evaluation.
    export()
    world.check()
    bpy.context.view_layer.update()
    assert piece.location.x == 7
