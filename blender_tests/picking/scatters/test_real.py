import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import brute_force
from blender_tests.picking.scatters.test_removal import LEFT, contents, instances, meadow, shown
from tools import scenery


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
    tree, paint = bpy.data.node_groups[0], scenery.material("Paint")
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
    kit = scenery.kit("Kit")
    scenery.cube("Crate", (1, 0, 0), collection=kit)
    scenery.add("Lamp", bpy.data.lights.new("Lamp", "POINT"), collection=kit)
    scenery.place("Placed", kit, (-3, 0, 0))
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
