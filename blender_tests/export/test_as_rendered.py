"""An export holds what Blender hands to a render engine."""

import os

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils import kdtree

from blender_tests import render_truth
from blender_tests.collision.levels import collider, kinds
from blender_tests.export import drawn, random_levels
from blender_tests.export.gltf_reader import Gltf
from blender_tests.export.writers.test_usd import HAS_USD
from tools import plants, scenery

# The FBX file is last, as reading it replaces the scene.
FILES = ["a.glb", *(["a.usdc"] if HAS_USD else []), "a.fbx"]
SEEDS = range(*map(int, os.environ.get("TUSSOCK_SEEDS", "0 24").split()))


def assert_same_triangles(found, wanted, name):
    """A format may cut a face along its other diagonal, so they are compared by their corners."""
    assert len(found) == len(wanted), name
    for points, others in (found, wanted), (wanted, found):
        known = np.unique(others.reshape(-1, 3), axis=0)
        tree = kdtree.KDTree(len(known))
        for index, point in enumerate(known):
            tree.insert(point, index)
        tree.balance()
        corners = np.unique(points.reshape(-1, 3), axis=0)
        assert max(tree.find(point)[2] for point in corners) < 2e-3, name


@pytest.mark.parametrize("seed", SEEDS)
def test_each_format_draws_what_a_render_does(export, seed):
    random_levels.build(seed)
    wanted = render_truth.triangles()
    for name in FILES:
        path = export(name, instances="gpu" if seed % 2 else "nodes").paths[0]
        assert_same_triangles(drawn.triangles(path), wanted, name)


def thinned_rocks(world):
    rock = collider(world, "Rock", size=0.2, inside=scenery.kit("Kit"), shape="box")
    ground = scenery.terrain("Ground", 1, 4)
    density = scenery.scatter_over(ground, 1, rock)
    tree = density.id_data
    inputs = {0: scenery.node(tree, "GeometryNodeIsViewport"), "False": 5.0, "True": 0.5}
    scenery.feed(density, scenery.node(tree, "GeometryNodeSwitch", inputs, input_type="FLOAT"))
    return ground


def test_colliders_and_plants_are_whole_and_viewport_detail_is_a_choice(world, export, tmp_path):
    ground = thinned_rocks(world)
    count = len(render_truth.instances())
    api.add_foliage(ground)
    shown = sum(each.is_instance for each in bpy.context.evaluated_depsgraph_get().object_instances)
    assert count > 5 * shown > 0
    assert export()[2:] == (count, count, count, [])
    assert (world.export(tmp_path / "a.json")[1:], world.check()) == ((count, []), [])
    quick = export(detail="viewport")
    assert quick[2:5] == (shown, shown, shown)
    assert any(note.endswith('not as they render: "Ground".') for note in quick.notes)
    shapes, (note,) = world.export(tmp_path / "a.json", detail="viewport")[1:]
    assert (shapes, "less detail than a render" in note) == (shown, True)


def test_a_linked_scatter_and_keyed_viewport_settings(world, export, tmp_path):
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {thinned_rocks(world)})
    bpy.data.batch_remove(bpy.data.objects)
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (_, linked):
        linked.objects = ["Ground"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    smooth = scenery.cube("Smooth").modifiers.new("Smooth", "SUBSURF")
    smooth.levels, smooth.show_viewport = 0, False
    for name in "levels", "show_viewport":
        smooth.keyframe_insert(name, frame=1)
    assert_same_triangles(drawn.triangles(export().paths[0]), render_truth.triangles(), "glb")
    assert (smooth.levels, smooth.show_viewport) == (0, False)


def test_text_metaballs_and_oceans_have_their_render_resolution(export):
    bpy.ops.object.text_add()
    text = bpy.context.object.data
    text.body, text.resolution_u, text.render_resolution_u = "o", 1, 3
    bpy.ops.object.metaball_add(location=(5, 0, 0))
    bpy.context.object.data.resolution, bpy.context.object.data.render_resolution = 2, 0.8
    ocean = scenery.quad("Sea", (0, 0, -9)).modifiers.new("Sea", "OCEAN")
    ocean.viewport_resolution, ocean.resolution = 2, 3
    wanted = render_truth.triangles()
    for name in FILES:
        assert_same_triangles(drawn.triangles(export(name).paths[0]), wanted, name)


def test_combed_hair_outlasts_an_export_at_render_detail(export):
    ground = bpy.context.view_layer.objects.active = scenery.terrain("Ground", 1, 4)
    system = ground.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system
    settings = system.settings
    settings.type, settings.count, settings.render_type = "HAIR", 10, "OBJECT"
    settings.instance_object = scenery.cube("Rock", collection=scenery.kit("Kit"))
    settings.display_percentage = 50
    # Combing needs a window. Hair that comes from curves counts as combed too.
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([9] * 10)
    points = [(i / 20 + k / 9, 0, k / 9) for i in range(10) for k in range(9)]
    curves.position_data.foreach_set("vector", np.ravel(points))
    curves.surface = ground
    combed = bpy.data.objects.new("Hair", curves)
    bpy.context.scene.collection.objects.link(combed)
    bpy.context.view_layer.objects.active = combed
    bpy.ops.curves.convert_to_particle_system()
    bpy.data.objects.remove(combed)
    assert system.is_edited
    wanted = render_truth.triangles()
    assert_same_triangles(drawn.triangles(export().paths[0]), wanted, "glb")
    assert (system.is_edited, len(system.particles[0].hair_keys)) == (True, 9)
    assert_same_triangles(render_truth.triangles(), wanted, "render")


def test_a_hidden_source_that_is_a_collider_is_hidden_only_where_it_stands(world, export):
    rock = collider(world, "Rock", location=(9, 9, 9), shape="box")
    scenery.scatter_at("Rocks", [(0, 0, 0), (5, 0, 0)], rock)
    rock.hide_render = True
    placed = Gltf(export().paths[0]).with_meshes()
    assert [each.name for each in placed if each.extras.get("tussock_hidden")] == ["Rock"]
    assert sum("tussock_id" in each.extras for each in placed) == 3


def test_a_ground_that_renders_only_its_scatter_keeps_its_mesh_as_a_collider(world, export):
    ground = scenery.terrain("Ground", 1, 2)
    scenery.scatter_over(ground, 1, scenery.cube("Rock", collection=scenery.kit("Kit")))
    ground.show_instancer_for_render = False
    assert Gltf(export().paths[0]).named["Ground"].mesh is None
    world.assign(ground, "Default")
    found = Gltf(export().paths[0]).named["Ground"]
    assert (found.mesh is not None, found.extras["tussock_hidden"]) == (True, True)


@pytest.mark.parametrize("depth", [6, 7, 8, 9])
def test_collection_instances_past_blenders_depth_are_named(world, export, depth):
    kit = scenery.kit("Kit")
    collider(world, "Rock", inside=kit)
    for _ in range(depth - 1):
        kit, inner = scenery.kit("Kit"), kit
        scenery.place("Inner", inner, collection=kit)
    scenery.place("Placed", kit)
    is_lost = not len(render_truth.triangles())
    assert is_lost == (depth > 7)
    result = export(collision=False)
    assert any("eight nested" in note and '"Placed"' in note for note in result.notes) == is_lost
    assert (("error", "too_deep", "Placed") in kinds(world.check())) == is_lost
    assert export().shapes == (not is_lost)


def test_what_renders_and_cannot_be_written_is_named(export):
    scenery.quad("Fur").modifiers.new(
        "Fur", "PARTICLE_SYSTEM"
    ).particle_system.settings.type = "HAIR"
    tree, geometry, result = scenery.node_modifier(scenery.quad("Dust"))
    scenery.feed(result, scenery.node(tree, "GeometryNodeMeshToPoints", {0: geometry}))
    leaning = scenery.cube("Leaning")
    leaning.parent, leaning.matrix_parent_inverse[0][2] = scenery.add("Root"), 0.5
    bpy.context.scene.background_set = background = bpy.data.scenes.new("Hills")
    scenery.cube("Hill", collection=background.collection)
    notes = export().notes
    assert [sum(f'"{name}"' in note for note in notes) for name in ("Fur", "Dust")] == [1, 1]
    assert [sum(f'"{name}"' in note for note in notes) for name in ("Leaning", "Hills")] == [1, 1]


@pytest.mark.parametrize("name", FILES)
def test_a_broken_transform_or_vertex_is_named_and_the_rest_is_written(export, name):
    scenery.cube("Whole")
    huge = scenery.cube("Huge")
    huge.scale.x, scenery.cube("Child").parent = float("inf"), huge
    scenery.cube("Far").location.x = 1e30
    result = export(name)
    assert result.notes[0].endswith('left out: "Child", "Far", "Huge".')
    assert len(drawn.triangles(result.paths[0])) == 12


@pytest.mark.parametrize("name", FILES)
def test_a_chain_of_1200_parents_arrives_in_place(export, name):
    mesh, above = scenery.mesh("Link", np.eye(3), [(0, 1, 2)]), None
    for _ in range(1200):
        link = scenery.add("Link", mesh, (0.01, 0, 0))
        link.parent, above = above, link
    bpy.context.view_layer.update()
    wanted = render_truth.triangles_in(bpy.context.evaluated_depsgraph_get())
    result = export(name)
    assert "more than 100 parents" in result.notes[0]
    assert_same_triangles(drawn.triangles(result.paths[0]), wanted, name)


def test_a_missing_library_is_noted_once_with_collision_on_or_off(export, tmp_path):
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {scenery.cube("Wall")})
    bpy.data.batch_remove(bpy.data.objects)
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (_, linked):
        linked.objects = ["Wall"]
    scenery.scatter_at("Walls", [(0, 0, 0)], linked.objects[0])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    (tmp_path / "kit.blend").unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    for is_on in True, False:
        (note,) = export(collision=is_on).notes
        assert '"kit.blend" is missing' in note


def test_removed_plants_are_not_counted_and_their_list_is_never_a_collider(
    picker, world, export, tmp_path
):
    grass = plants.blades("Grass", [(0, 0, 0)])
    field = scenery.scatter_at("Field", [(x, 0, 0) for x in range(5)], grass)
    grass.hide_render, grass.location.y = True, 9
    api.add_foliage(field)
    api.remove_instances(picker.ray((2, -1, 0.1), (0, 1, 0)).instance)
    # Appending the scatter does this.
    bpy.context.scene.collection.objects.link(holder := bpy.data.objects["Field Edits"])
    world.set_default_group(bpy.context.scene.collection, "Default")
    holder.hide_render = False
    result = export()
    assert (result.plants, result.instances, world.group_of(holder)) == (4, 4, None)
    assert holder.name not in Gltf(result.paths[0]).named
    assert not any("Edits" in problem.message for problem in world.check())


@pytest.mark.parametrize("ground_is", ["the scatter", "another object"])
@pytest.mark.parametrize("render_levels", [1, 2])
def test_a_cleared_path_that_grows_back_in_a_render_is_named(
    picker, world, export, ground_is, render_levels
):
    rock = collider(world, "Rock", size=0.05, inside=scenery.kit("Kit"), shape="box")
    ground = scatter = scenery.quad("Ground", size=8)
    smooth = ground.modifiers.new("Smooth", "SUBSURF")
    smooth.subdivision_type, smooth.levels, smooth.render_levels = "SIMPLE", 1, render_levels
    if ground_is == "another object":
        scatter = scenery.quad("Rocks")
    tree, geometry, result = scenery.node_modifier(scatter)
    if scatter != ground:
        geometry = scenery.node(tree, "GeometryNodeObjectInfo", {0: ground}).outputs["Geometry"]
    points = scenery.node(tree, "GeometryNodeDistributePointsOnFaces", {0: geometry})
    inputs = {0: points, "Instance": scenery.reference(tree, rock)}
    scenery.feed(result, scenery.node(tree, "GeometryNodeInstanceOnPoints", inputs))
    view = api.View.from_camera(scenery.camera((0, 0, 20), (0, 0, 0)), 400, 400)
    path = picker.marquee(
        view, [(100, 100), (300, 100), (300, 300), (100, 300)], "origin"
    ).instances
    is_lost = render_levels != 1
    assert api.remove_instances(path).unstable == ([scatter.name] if is_lost else [])
    distances = np.linalg.norm(np.array(render_truth.instances())[:, :3, 3], axis=1)
    assert (distances.min() < 1.5) == is_lost
    notes = [note for note in export().notes if "lost edits" in note]
    assert [note.split('"')[1] for note in notes] == ([scatter.name] if is_lost else [])
    assert (("warning", "renumbered", scatter.name) in kinds(world.check())) == is_lost
    assert not any("lost edits" in note for note in export(detail="viewport").notes)


@pytest.mark.parametrize("hidden", ["itself", "by its collection", "inside an instance"])
def test_a_collider_that_never_renders_keeps_the_shape_that_the_viewport_shows(
    world, export, tmp_path, hidden
):
    scenery.cube("Wall")
    inside = bpy.data.collections.new("Collision")
    proxy = collider(world, "Proxy", inside=inside, shape="mesh")
    proxy.modifiers.new("Smooth", "SUBSURF")
    proxy.modifiers.new("Twice", "ARRAY").show_render = False
    if hidden == "inside an instance":
        scenery.place("Placed", inside)
    else:
        bpy.context.scene.collection.children.link(inside)
    (inside if hidden == "by its collection" else proxy).hide_render = True
    for detail in "render", "viewport":
        world.export(tmp_path / f"{detail}.json", detail=detail)
    assert (tmp_path / "render.json").read_bytes() == (tmp_path / "viewport.json").read_bytes()
    gltf = Gltf(export().paths[0])
    (written,) = (each for each in gltf.with_meshes() if each.name != "Wall")
    assert written.extras["tussock_hidden"]
    assert len(gltf.points(written)) == 2 * 4 * 24


@pytest.mark.parametrize("operand", ["OBJECT", "COLLECTION"])
def test_a_hidden_cutter_has_its_render_detail(export, operand):
    cutters = bpy.data.collections.new("Cutters")
    cutter = scenery.cube("Cutter", (1, 0, 0), collection=cutters)
    cutter.modifiers.new("Smooth", "SUBSURF")
    bpy.context.scene.collection.children.link(cutters)
    cutter.hide_render = True
    cut = scenery.cube("Wall").modifiers.new("Cut", "BOOLEAN")
    cut.operand_type = operand
    setattr(cut, operand.lower(), cutter if operand == "OBJECT" else cutters)
    assert_same_triangles(drawn.triangles(export().paths[0]), render_truth.triangles(), "glb")


def test_unbaked_particles_stay_where_they_have_fallen_and_are_named(world, export):
    rock = collider(world, "Rock", size=0.1, inside=scenery.kit("Kit"), shape="box")
    emitter = scenery.quad("Emitter", (0, 0, 9))
    system = emitter.modifiers.new("Rain", "PARTICLE_SYSTEM").particle_system
    settings = system.settings
    settings.count, settings.frame_end, settings.display_percentage = 20, 2, 50
    settings.render_type, settings.instance_object = "OBJECT", rock
    plants.play(12)

    def shown():
        return render_truth.triangles_in(bpy.context.evaluated_depsgraph_get())

    wanted = shown()
    assert wanted[..., 2].min() < 8.8
    assert ("warning", "unplaced", "Emitter") in kinds(world.check())
    result = export()
    assert_same_triangles(drawn.triangles(result.paths[0]), wanted, "glb")
    assert any("not baked" in note and '"Emitter"' in note for note in result.notes)
    assert_same_triangles(shown(), wanted, "viewport")


def test_check_and_export_keep_an_unbaked_cloths_cache(world, export):
    flag = scenery.terrain("Flag", 1, 4)
    world.assign(flag, "Default")
    cloth = flag.modifiers.new("Cloth", "CLOTH")
    flag.modifiers.new("Smooth", "SUBSURF")
    plants.play(8)
    assert not cloth.point_cache.is_outdated
    world.check()
    assert not cloth.point_cache.is_outdated
    assert any("not baked" in note and '"Flag"' in note for note in export().notes)
    assert not cloth.point_cache.is_outdated
