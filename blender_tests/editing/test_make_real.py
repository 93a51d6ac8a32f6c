import json

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.blender import compat

from blender_tests import brute_force, render_truth
from blender_tests.editing.test_remove import LEFT, contents, instances, meadow, shown
from blender_tests.export import gardens
from blender_tests.foliage import readings
from tools import plants, scenery


def world_corners():
    corners = [c @ m[:3, :3].T + m[:3, 3] for _, m, c, _ in brute_force.Scene().placed]
    return np.sort(np.concatenate(corners).reshape(-1, 3), axis=0)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (1.2, 0.5, 1)])
def test_real_objects_replace_the_instances_exactly(picker, scale):
    ground, _ = meadow("Grass", "Fern")
    ground.scale = scale
    source = bpy.data.objects["Grass"]
    source.delta_location, source.hide_render = (1, 2, 3), True
    source.keyframe_insert("location")
    left, before = instances(picker, LEFT), world_corners()
    made = api.make_real(left)
    assert len(made) == len(left) == len(api.removed_instances(ground)) > 10
    assert {obj.data.name for obj in made} == {"Grass", "Fern"}
    assert all(obj.visible_get() and not obj.hide_render for obj in made)
    assert any(obj.parent for obj in made) == (scale[1] != 1)
    np.testing.assert_allclose(world_corners(), before, atol=1e-4)


@pytest.mark.parametrize("is_changed", [False, True])
def test_geometry_from_nodes_becomes_one_shared_mesh(picker, is_changed):
    meadow()
    (tree,) = (each for each in bpy.data.node_groups if "tussock_role" not in each)
    paint = scenery.material("Paint")
    bpy.data.meshes["Grass"].materials.append(paint)
    info = next(node for node in tree.nodes if node.type == "OBJECT_INFO")
    info.inputs["As Instance"].default_value = False
    if is_changed:
        target = info.outputs["Geometry"].links[0].to_socket
        inputs = {"Geometry": info.outputs["Geometry"], "Offset": (0, 0, 1)}
        scenery.feed(target, scenery.node(tree, "GeometryNodeSetPosition", inputs))
    before = world_corners()
    (mesh,) = {obj.data for obj in api.make_real(instances(picker, LEFT))}
    assert (mesh == bpy.data.meshes["Grass"], mesh.materials[:]) == (not is_changed, [paint])
    np.testing.assert_allclose(world_corners(), before, atol=1e-4)


def test_instances_that_cannot_be_removed_can_still_be_copied(picker):
    collection = scenery.kit("Kit")
    scenery.cube("Crate", (1, 0, 0), collection=collection)
    scenery.add("Lamp", bpy.data.lights.new("Lamp", "POINT"), collection=collection)
    scenery.place("Placed", collection, (-3, 0, 0))
    chosen, before = instances(picker), contents()
    with pytest.raises(api.TussockError, match="turn removing off"):
        api.make_real(chosen)
    assert contents() == before
    made = api.make_real(chosen, remove=False)
    assert [(obj.data.name, obj.location.x) for obj in made] == [("Crate", -2), ("Lamp", -3)]
    assert len(shown()) == 2


def test_a_modifier_that_depends_on_another_object_is_baked_once(picker):
    meadow()
    source = bpy.data.objects["Grass"]
    source["kind"] = "grass"
    mirror = source.modifiers.new("Mirror", "MIRROR")
    mirror.mirror_object = scenery.add("Axis", None, (0.4, 0, 0))
    before = world_corners()
    made = api.make_real(instances(picker)[:3]) + api.make_real(instances(picker)[:3])
    assert {(obj.data.name, obj["kind"], len(obj.modifiers)) for obj in made} == {
        ("Grass Instance", "grass", 0)
    }
    np.testing.assert_allclose(world_corners(), before, atol=1e-4)


def test_a_source_with_plain_modifiers_stays_linked_and_lands_in_a_visible_collection(picker):
    ground, _ = meadow()
    source = bpy.data.objects["Grass"]
    source.modifiers.new("Bevel", "BEVEL")
    tree, geometry, result = scenery.node_modifier(source)
    scenery.feed(result, scenery.node(tree, "GeometryNodeSetShadeSmooth", {0: geometry}))
    scenery.kit("Export").objects.link(ground)
    (obj,) = api.make_real(instances(picker)[0])
    assert (obj.data, len(obj.modifiers), obj.visible_get()) == (source.data, 2, True)


def grove(*parts):
    """Returns a scatter of two trees made of these parts, at X = 0 and 5."""
    collection = scenery.kit("Tree")
    for part in parts:
        gardens.into(collection, part)
    return scenery.scatter_at("Grove", [(0, 0, 0), (5, 0, 0)], collection)


def trunk():
    return plants.blades("Trunk", [(0, 0, 0)], 0.5, width=0.2)


def first_tree(picker):
    return [each for each in instances(picker) if each.id == 0]


def test_a_plant_under_wind_comes_out_upright_and_keeps_its_wind_and_pushers(picker):
    wind, hero = plants.wind(), scenery.add("Hero", location=(0, 9, 0.3))
    foliage = readings.steady(grove(trunk()), stiffness=0.45)
    foliage.add_pusher(hero, radius=0.3)
    lean = np.degrees(np.arcsin(readings.matrices(foliage.object)[0, 0, 2]))
    (tree,) = api.make_real(first_tree(picker))
    assert (np.array(tree.matrix_world) == np.eye(4)).all()
    assert (lean > 20, api.foliage(tree).stiffness) == (True, pytest.approx(0.45))
    assert readings.leans(tree)[0] == pytest.approx(lean, abs=3)
    assert (foliage.modifier.show_viewport, api.foliage(tree).problems()) == (True, [])
    wind.field.strength, hero.location = 0, (0, 0.2, 0.3)
    assert readings.tip_moves(tree)[0, 1] < -0.1


def test_the_parts_of_a_tree_bend_about_one_root(picker):
    plants.wind()
    crown = plants.blades("Crown", [(0, 0, 0)], 0.3)
    crown.location.z = 0.5
    readings.steady(grove(trunk(), crown))
    made = {obj.data.name: obj for obj in api.make_real(first_tree(picker))}
    top, foot = (readings.spines(readings.posed(made[name]))[0] for name in ("Trunk", "Crown"))
    assert (top[-1, 0] > 0.05, np.abs(top[-1] - foot[0]).max() < 1e-3) == (True, True)


@pytest.mark.parametrize("as_instance", [True, False])
def test_a_source_with_foliage_of_its_own_is_not_frozen(picker, as_instance):
    wind, source = plants.wind(), gardens.into(scenery.kit("Kit"), trunk())
    readings.steady(source)
    scatter = scenery.scatter_at("Grove", [(0, 0, 0)], source)
    scatter.modifiers[0].node_group.nodes["Object Info"].inputs[1].default_value = as_instance
    (tree,) = api.make_real(first_tree(picker))
    assert (tree.data, readings.leans(tree)[0] > 15) == (source.data, True)
    wind.field.strength = 0
    assert readings.leans(tree)[0] == 0


def test_a_rock_that_is_pinned_in_the_scatter_gets_no_foliage(picker):
    scatter = grove(trunk())
    scatter.data.attributes.new("Pin", "FLOAT", "POINT").data.foreach_set("value", [0, 1])
    readings.steady(scatter, pinning="weight")
    made = sorted(api.make_real(instances(picker)), key=lambda obj: obj.location.x)
    assert [api.foliage(obj) is not None for obj in made] == [False, True]


@pytest.mark.parametrize("is_disabled", [False, True])
def test_a_hidden_child_stays_hidden_and_stays_a_child_and_a_collider(picker, is_disabled):
    stem, hull = trunk(), scenery.cube("Hull", (0, 0, 0.2), 0.3)
    stem.rotation_euler.z, hull.parent, world = 1, stem, api.collision()
    hull.hide_render, hull.hide_viewport = True, is_disabled
    world.assign(hull, "Default", shape="box")
    readings.steady(grove(stem, hull))
    wanted = render_truth.triangles()
    made = {obj.data.name: obj for obj in api.make_real(first_tree(picker))}
    child = made["Hull"]
    assert (child.hide_render, child.hide_viewport, child.parent) == (
        True,
        is_disabled,
        made["Trunk"],
    )
    assert (world.collider(child).shape, api.foliage(child)) == ("box", None)
    assert np.allclose(child.location, (0, 0, 0.2), atol=1e-6)
    assert np.allclose(
        *(np.sort(each.reshape(-1, 3), 0) for each in (wanted, render_truth.triangles())), atol=1e-6
    )


@pytest.mark.parametrize("giver", ["collection", "scatter", "nobody"])
def test_a_real_object_collides_as_the_instance_did(picker, tmp_path, giver):
    scatter, world = grove(scenery.cube("Rock")), api.collision()
    world.apply_preset("Starter")
    bpy.context.scene.collection.children.link(home := bpy.data.collections.new("Home"))
    gardens.into(home, scatter)
    if giver == "collection":
        world.set_default_group(bpy.data.collections["Tree"], "Prop")
    if giver == "scatter":
        world.assign(scatter, "Debris", "dynamic", shape="sphere", ignores=["World"])
    if giver == "nobody":
        world.assign(scatter, instances="none")
        world.set_default_group(home, "World")

    def shapes():
        world.export(tmp_path / "a.json")
        document = json.loads((tmp_path / "a.json").read_bytes())
        keys = "group", "type", "simulation", "position"
        return sorted(
            [*map(each.get, keys), document["actors"][each["actor"]]["body"]]
            for each in document["shapes"]
        )

    before = shapes()
    api.make_real(first_tree(picker))
    assert (shapes(), len(before)) == (before, 0 if giver == "nobody" else 2)


def test_a_viewport_proxy_gives_the_plant_that_renders(picker):
    scatter = grove(trunk())
    tree = scatter.modifiers[0].node_group
    target = tree.nodes["Instance on Points"].inputs["Instance"]
    inputs = {
        "False": target.links[0].from_socket,
        "True": scenery.node(tree, "GeometryNodeMeshCube"),
    }
    inputs[0] = scenery.node(tree, "GeometryNodeIsViewport")
    scenery.feed(target, scenery.node(tree, "GeometryNodeSwitch", inputs, input_type="GEOMETRY"))
    assert [obj.data.name for obj in api.make_real(first_tree(picker))] == ["Trunk"]


@pytest.mark.parametrize("owner", ["scatter", "source"])
@pytest.mark.parametrize("how", ["keys", "strip", "faded strip", "driver"])
def test_animated_foliage_settings_stay_animated(picker, owner, how):
    scene, scatter = bpy.context.scene, grove(source := trunk())
    foliage = readings.steady(scatter if owner == "scatter" else source)
    donor, foliage.modifier.name = foliage.object, "Sway"
    inputs_owner, name = compat.input_property(foliage.modifier, "Stiffness")
    if how == "driver":
        inputs_owner.driver_add(name).driver.expression = "frame / 20"
    else:
        for frame, foliage.stiffness in (1, 0.1), (9, 0.9):
            inputs_owner.keyframe_insert(name, frame=frame)
    donor.keyframe_insert("location", frame=1)
    if how.endswith("strip"):
        data = donor.animation_data
        strip = data.nla_tracks.new().strips.new("Calm", 3, data.action)
        data.action, strip.scale = None, 0.5
    if how == "faded strip":
        strip.use_animated_influence = True
        for frame, strip.influence in (3, 0.4), (9, 0.8):
            strip.keyframe_insert("influence", frame=frame)

    def stiffnesses(obj):
        found = []
        for frame in range(1, 11):
            scene.frame_set(frame)
            found.append(api.foliage(obj).stiffness)
        return found

    wanted = stiffnesses(donor)
    trees = api.make_real(instances(picker))
    assert (np.ptp(wanted) > 0.4, stiffnesses(donor)) == (True, wanted)
    bpy.data.objects.remove(donor)
    trees[0].keyframe_insert("location")
    assert list(map(stiffnesses, trees)) == [pytest.approx(wanted)] * 2
    assert sorted(tree.location.x for tree in trees) == [0, 5]
