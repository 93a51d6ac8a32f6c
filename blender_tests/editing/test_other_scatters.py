"""Plants inside nested instances, particles, and files with the first release's removals."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils import Matrix

from blender_tests import render_truth, snapshots
from blender_tests.editing import meadows
from blender_tests.editing.meadows import plant_at, roots, shown
from blender_tests.export import gardens
from blender_tests.foliage import readings
from blender_tests.released.test_promises import open_the_level
from tools import plants, scenery

UP = Matrix.Translation((0, 0, 5))


def test_a_plant_inside_a_clump_is_edited_once_that_is_ungrouped(picker):
    flower, oak = meadows.sources("Flower", "Oak")
    kit = bpy.data.collections["Kit"]
    clump = scenery.scatter_at("Clump", [(x, 0, 0) for x in (-0.5, 0, 0.5)], flower, kit)
    bed = scenery.scatter_at("Bed", [(0, y, 0) for y in (0, 2)], clump, kit)
    garden = scenery.scatter_at("Garden", [(x, 0, 0) for x in (0, 10)], bed)
    before = sorted(roots("Flower").tolist())
    for _ in range(2):
        api.ungroup_instances(plant_at((10.5, 2, 0)))
        assert sorted(roots("Flower").tolist()) == before
    api.transform_instances(plant_at((10.5, 2, 0)), UP)
    api.swap_instances(plant_at((10, 2, 0)), oak)
    api.remove_instances(plant_at((9.5, 2, 0)))
    for _ in range(2):
        assert roots()[roots()[:, 2] > 0].tolist() == [[10.5, 2, 5]]
        assert roots("Oak").tolist() == [[10, 2, 0]]
        assert (roots("Flower")[:, 0] > 5).sum() == 4
        assert len(api.lost_edits(garden)) == 0
        meadows.remesh(garden, lambda m: [m.verts.remove(v) for v in m.verts[:] if v.co.x < 5])


def test_an_ungrouped_trees_own_mesh_is_a_plant_beside_its_leaves(picker):
    leaf, trunk = meadows.sources("Leaf", "Trunk")
    trunk.data.transform(Matrix.Scale(20, 4))
    tree, geometry, result = scenery.node_modifier(trunk)
    inputs = {"Points": geometry, "Instance": scenery.reference(tree, leaf)}
    leaves = scenery.node(tree, "GeometryNodeInstanceOnPoints", inputs)
    scenery.feed(result, scenery.join(tree, geometry, leaves))
    ground = scenery.terrain("Ground", 8, 10, meadows.slopes)
    scenery.scatter_over(ground, 0.05, trunk)
    before, root = render_truth.triangles().mean(axis=1), roots("Trunk")[0]
    api.ungroup_instances(plant_at(root))
    gardens.places_among(render_truth.triangles().mean(axis=1), before)
    assert len(readings.evaluated(ground).data.vertices) == 81
    api.transform_instances(plant_at(root), UP)
    assert np.allclose(roots()[roots()[:, 2] > 3], [root + np.array([0, 0, 5])])


def emitter(source):
    ground = scenery.terrain("Ground", 8, 10, meadows.slopes)
    hair = ground.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    hair.type, hair.count, hair.size_random, hair.display_percentage = "HAIR", 60, 0.5, 30
    hair.render_type = "COLLECTION" if source.id_type == "COLLECTION" else "OBJECT"
    setattr(hair, f"instance_{hair.render_type.lower()}", source)
    ground.location, ground.rotation_euler.z = (2, 1, 0), 0.4
    return ground


@pytest.mark.parametrize("kind", ["object", "collection", "vertices"])
def test_converting_keeps_every_plant_of_a_render_in_place(picker, kind):
    fern, _ = meadows.sources("Fern", "Grass")
    fern.scale, fern.rotation_euler.x = (1, 2, 3), 0.3
    if kind == "vertices":
        ground = scenery.terrain("Ground", 8, 10, meadows.slopes)
        scenery.cube("Post", size=0.1).parent, ground.instance_type = ground, "VERTS"
    else:
        ground = emitter(fern if kind == "object" else bpy.data.collections["Kit"])
    wanted, count = render_truth.triangles(), len(render_truth.instances())
    scatter = api.convert_to_scatter(ground)
    found = render_truth.triangles()
    assert len(readings.matrices(scatter)) == count >= 60
    assert len(found) == len(wanted)
    assert np.allclose(
        np.sort(found.reshape(-1, 3), 0), np.sort(wanted.reshape(-1, 3), 0), atol=1e-4
    )


def test_converted_plants_take_edits_foliage_and_follow_the_ground(picker):
    ground = emitter(reed := plants.blades("Reed", [(0, 0, 0)]))
    reed.hide_set(True)
    with pytest.raises(api.TussockError, match=r"particles\. Use Convert to Scatter"):
        api.transform_instances(meadows.every_plant(), UP)
    scatter = api.convert_to_scatter(ground)
    api.remove_instances(meadows.every_plant()[:10])
    meadows.sculpt(ground)
    assert len(roots()) == 50
    assert np.abs(roots()[:, 2] - meadows.heights(ground, roots())).max() < 0.05
    rest = shown()[1]
    plants.wind(3)
    readings.steady(scatter)
    plants.play(3)
    assert np.median(np.abs(shown()[1] - rest).max(axis=(1, 2))) > 0.001


def test_an_object_without_particles_is_not_converted(picker):
    ground, before = meadows.meadow(), snapshots.take()
    with pytest.raises(api.TussockError, match="places no objects by particles"):
        api.convert_to_scatter(ground)
    assert not snapshots.differences(before, snapshots.take())


def test_the_first_releases_removals_are_taken_over_by_the_first_edit(picker):
    open_the_level()
    field = bpy.data.objects["Field"]
    before, (removed,) = readings.matrices(field), api.removed_instances(field)
    assert "Tussock Removal" in field.modifiers
    plant = next(each for each in meadows.every_plant() if each.placer == "Field")
    api.transform_instances(plant, UP)
    assert "Tussock Removal" not in field.modifiers
    assert list(api.removed_instances(field)) == [removed]
    assert (readings.matrices(field)[:, 2, 3] > 4).sum() == 1
    api.reset_instances(plant)
    assert np.allclose(readings.matrices(field), before, atol=1e-5)
    assert api.restore_instances(field) == 1
    assert len(readings.matrices(field)) == len(before) + 1


def test_the_first_releases_removals_are_restored_as_they_are(picker):
    open_the_level()
    field = bpy.data.objects["Field"]
    count = len(readings.matrices(field))
    assert api.restore_instances(field) == 1
    assert len(readings.matrices(field)) == count + 1
    assert not {"Tussock Removal", "Tussock Edits"} & set(field.modifiers.keys())
