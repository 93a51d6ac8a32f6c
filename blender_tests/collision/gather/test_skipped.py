"""Whatever an export cannot see is reported."""

import bpy
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.collision import levels
from blender_tests.collision.levels import collider, kinds
from tools import scenery, session


@pytest.fixture
def scatter(world):
    rock = collider(world, "Rock", inside=scenery.kit("Kit"))
    return scenery.scatter_at("Rocks", [(0, 0, 0), (5, 0, 0)], rock)


@pytest.mark.parametrize("use", ["placed", "collection", "object"])
def test_a_missing_library_is_an_error(world, tmp_path, use):
    collider(world, "Wall", inside=levels.collection("Kit"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    session.clear_scene()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.collections = ["Kit"]
    (props,), home = linked.collections, bpy.context.scene.collection
    if use == "placed":
        scenery.place("Placed", props)
    else:
        home.children.link(props) if use == "collection" else home.objects.link(props.objects[0])
    assert api.collision().check() == []
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    (tmp_path / "library.blend").unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    (problem,) = api.collision().check()
    assert (problem.severity, problem.kind) == ("error", "missing_library")
    assert api.collision().export(tmp_path / "level.json").notes == [problem.message]


def test_a_scatter_that_is_off_in_the_viewport(world, scatter, exported):
    scatter.modifiers[0].show_viewport = False
    assert (len(exported()["shapes"]), world.check()) == (2, [])
    assert "less detail than a render" in exported(detail="viewport")["notes"][0]
    world.assign(scatter, instances="none")
    assert kinds(world.check()) == [("warning", "excluded", "Rock")]


def test_a_scatter_that_is_realized(world, scatter):
    tree = scatter.modifiers[0].node_group
    result = tree.nodes["Group Output"].inputs[0]
    realized = scenery.node(tree, "GeometryNodeRealizeInstances", {0: result.links[0].from_socket})
    scenery.feed(result, realized)
    assert kinds(world.check()) == [("warning", "unplaced", "Rocks")]
    world.assign(scatter, "Default")
    assert world.check() == []


def test_particles_that_the_viewport_thins_out(world, exported):
    ground = scenery.terrain("Ground", 2, 20)
    settings = ground.modifiers.new("Rocks", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.render_type = "HAIR", 20, "OBJECT"
    settings.instance_object = collider(world, "Rock", inside=scenery.kit("Kit"), shape="box")
    assert (len(exported()["shapes"]), world.check()) == (20, [])
    settings.display_percentage = 10
    ground.hide_set(True)
    assert (len(exported()["shapes"]), world.check()) == (20, [])
    assert (settings.display_percentage, ground.hide_get()) == (10, True)


def test_copied_meshes_that_cannot_be_told_apart(world, scatter):
    tree = scatter.modifiers[0].node_group
    tree.nodes["Object Info"].inputs["As Instance"].default_value = False
    twin = collider(world, "Bush", trigger=True)
    scenery.node(tree, "GeometryNodeObjectInfo", {"Object": twin})
    assert ("error", "twin_sources", "Rocks", "Bush", "Rock") in kinds(world.check())


def test_the_colliders_of_a_background_scene(world):
    bpy.context.scene.background_set = background = bpy.data.scenes.new("Set")
    collider(world, "Hill", inside=background.collection)
    assert kinds(world.check()) == [("warning", "excluded", "Hill")]
