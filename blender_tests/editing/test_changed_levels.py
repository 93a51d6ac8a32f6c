"""What becomes of edits when the ground or the scatter changes."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.blender import compat
from mathutils import Matrix

from blender_tests.editing import meadows
from blender_tests.editing.meadows import assert_same, meadow, nearest, plant_at, roots, shown
from tools import scenery

RENUMBERING = meadows.subdivide, meadows.delete_faces, meadows.reseed
PAINTED = [(1, 1), (-2.2, 3.1), (4.1, -0.7)]


def unedited(ground):
    ground.modifiers["Tussock Edits"].show_viewport = False
    found = shown()
    ground.modifiers["Tussock Edits"].show_viewport = True
    return found


def distances(points, others):
    return np.array([np.linalg.norm(others[:, :2] - each[:2], axis=1).min() for each in points])


@pytest.mark.parametrize("change", [meadows.sculpt, meadows.extend, *RENUMBERING])
def test_a_removal_never_takes_a_plant_that_stands_elsewhere(picker, change):
    ground = meadow(density=8)
    path = roots()[np.abs(roots()[:, 0]) < 0.7]
    api.remove_instances([plant_at(each) for each in path if distances([each], roots())[0] == 0])
    removed = unedited(ground)[1][:, :3, 3]
    removed = removed[distances(removed, roots()) > 0]
    assert len(removed) > 80
    change(ground)
    every = unedited(ground)[1][:, :3, 3]
    missing = every[distances(every, roots()) > 0]
    lost = api.lost_edits(ground)
    assert len(missing) + len(lost) == len(removed)
    assert lost.is_removal.all()
    assert (distances(missing, removed) < 0.002).all()
    assert (distances(lost.matrices[:, :3, 3], removed) < 0.002).all()
    if change in {meadows.sculpt, meadows.extend}:
        assert len(lost) == 0


@pytest.mark.parametrize("change", [meadows.sculpt, meadows.extend, *RENUMBERING])
def test_moved_and_painted_plants_stay_on_the_ground_or_are_reported(picker, change):
    ground, (oak, fern) = meadow(), meadows.sources("Oak", "Fern")
    root, plant = nearest((2, 2))
    meadows.carry(ground, plant, root, (-3, -1))
    api.swap_instances(plant, oak)
    api.add_instances(ground, fern, meadows.standing(ground, PAINTED))
    meadows.sculpt(ground)
    change(ground)
    lost = api.lost_edits(ground)
    assert len(lost) == (change in RENUMBERING) == 1 - len(roots("Oak"))
    assert lost.keep_as_placed() == len(lost)
    assert len(api.lost_edits(ground)) == 0
    for _ in range(2):
        assert np.allclose(roots("Oak"), meadows.standing(ground, [(-3, -1)])[:, :3, 3], atol=1e-3)
        wanted = meadows.standing(ground, PAINTED)[:, :3, 3]
        assert np.allclose(sorted(roots("Fern").tolist()), sorted(wanted.tolist()), atol=1e-3)
        meadows.sculpt(ground)


def test_a_lost_edit_holds_again_when_its_plant_returns_unless_discarded(picker):
    ground = meadow()
    plain = shown()
    meadows.carry(ground, *nearest((2, 2))[::-1], (-3, -1))
    api.remove_instances(nearest((0, 0))[1])
    wanted, seed = shown(), meadows.setting(ground, "Seed")
    seed.default_value = 5
    assert_same(shown(), unedited(ground))
    assert sorted(api.lost_edits(ground).is_removal) == [False, True]
    seed.default_value = 0
    assert_same(shown(), wanted)
    seed.default_value = 5
    assert api.lost_edits(ground).discard() == 2
    seed.default_value = 0
    assert_same(shown(), plain)
    assert len(ground.modifiers) == 1


def test_a_lost_move_is_kept_with_its_own_species_and_look(picker):
    ground = meadow("Grass", "Fern")
    root, plant = nearest((2, 2), "Fern")
    api.transform_instances(plant, Matrix.Translation((20, 0, 0)))
    names, matrices = shown()
    meadows.reseed(ground)
    assert api.lost_edits(ground).keep_as_placed() == 1
    now = shown()
    assert_same(*((n[m[:, 0, 3] > 10], m[m[:, 0, 3] > 10]) for n, m in (now, (names, matrices))))
    assert plant_at(root + np.array([20, 0, 0]), "Fern")


def test_edits_follow_plants_that_were_only_renumbered(picker):
    grass, oak = meadows.sources("Grass", "Oak")
    row = scenery.scatter_at("Row", [(x, 0, 0) for x in range(8)], grass)
    api.remove_instances(plant_at((3, 0, 0)))
    api.swap_instances(plant_at((5, 0, 0)), oak)
    api.transform_instances(plant_at((6, 0, 0)), Matrix.Translation((0, 2, 0)))
    meadows.remesh(row, lambda mesh: mesh.verts.remove(mesh.verts[:][0]))
    assert sorted(roots("Grass")[:, :2].tolist()) == [[1, 0], [2, 0], [4, 0], [6, 2], [7, 0]]
    assert (roots("Oak").tolist(), len(api.lost_edits(row))) == ([[5, 0, 0]], 0)
    api.transform_instances(plant_at((6, 2, 0)), Matrix.Translation((0, 2, 0)))
    api.reset_instances(plant_at((5, 0, 0)))
    api.remove_instances(plant_at((4, 0, 0)))
    assert sorted(roots("Grass")[:, :2].tolist()) == [[1, 0], [2, 0], [5, 0], [6, 4], [7, 0]]


def test_a_moved_plant_still_follows_its_nodes_and_its_scatter(picker):
    ground = meadow()
    root, plant = nearest((0, 0))
    api.transform_instances(plant, Matrix.Translation((20, 0, 0)))
    (before,) = (m for m in shown()[1] if m[0, 3] > 10)
    size = ground.modifiers[0].node_group.nodes["Random Value.001"]
    for socket in (each for each in size.inputs if each.enabled and each.name in {"Min", "Max"}):
        socket.default_value *= 2
    ground.location.y = 4
    (after,) = (m for m in shown()[1] if m[0, 3] > 10)
    assert np.allclose(after[:3, :3], 2 * before[:3, :3], atol=1e-5)
    assert np.allclose(after[:3, 3], root + np.array([20, 4, 0]), atol=1e-5)


def test_plants_painted_on_another_object_follow_that_object(picker):
    ground, (moss,) = meadow(), meadows.sources("Moss")
    rock = scenery.cube("Rock", (0, 0, 2))
    api.add_instances(ground, moss, [Matrix.Translation((0.3, 0.2, 3))])
    rock.location, rock.scale.z = (4, 1, 2), 2
    assert np.allclose(roots("Moss"), [(4.3, 1.2, 4)], atol=1e-5)
    bpy.data.objects.remove(rock)
    assert np.allclose(roots("Moss"), [(0.3, 0.2, 3)], atol=1e-5)


def test_the_plants_of_a_deleted_source_are_reported(picker):
    ground, (oak, fern) = meadow(), meadows.sources("Oak", "Fern")
    api.add_instances(ground, oak, meadows.standing(ground, PAINTED))
    bpy.data.objects.remove(oak)
    api.add_instances(ground, fern, meadows.standing(ground, [(0, 0)]))
    assert (len(roots("Fern")), len(api.lost_edits(ground))) == (1, 3)


def test_an_export_says_that_edits_are_lost(picker, tmp_path):
    ground = meadow()
    api.remove_instances(nearest((0, 0))[1])
    assert api.export_level(tmp_path / "a.glb").notes == []
    meadows.reseed(ground)
    (warning,) = api.export_level(tmp_path / "a.glb").notes
    assert warning.startswith('"Ground" has 1 lost edit,')


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="the empty instances hide the ids before 4.5")
def test_stacked_scatters_with_one_seed_are_edited_apart(picker):
    ground = meadow()
    fern, oak, reed = meadows.sources("Fern", "Oak", "Reed")
    scenery.scatter_over(ground, 1, fern)
    root, plant = nearest((1, 1), "Fern")
    api.swap_instances(plant, oak)
    api.remove_instances(nearest((-3, -3), "Grass")[1])
    api.keep_clear(ground, [(2, -6), (6, -6), (6, 0), (2, 0)])
    before = shown()
    assert plant_at(root, "Grass")
    assert not plant_at(root, "Fern")
    # A layer that is added later still goes ahead of the edits.
    scenery.scatter_over(ground, 3, reed).node.inputs["Seed"].default_value = 9
    names, matrices = shown()
    assert_same((names[names != "Reed"], matrices[names != "Reed"]), before)
    x, y, _ = roots("Reed").T
    assert len(x) > 100
    assert not ((x > 2) & (y < 0)).any()


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="Scatter on Surface came with 5.0")
def test_blenders_own_scatters_are_edited_when_stacked(picker):
    ground = scenery.terrain("Ground", 8, 10, meadows.slopes)
    grass, fern, oak = meadows.sources("Grass", "Fern", "Oak")
    first = scenery.scatter_on_surface(ground, Object=grass, Density=2.0)
    scenery.scatter_on_surface(ground, Object=fern, Density=1.0)
    counts = len(roots("Grass")), len(roots("Fern"))
    root, plant = nearest((1, 1), "Fern")
    meadows.carry(ground, plant, root, (-2, -2))
    api.swap_instances(plant, oak)
    assert (len(roots("Grass")), len(roots("Fern")) + 1) == counts
    meadows.sculpt(ground)
    compat.set_modifier_input(first, "Density", 3.0)
    assert np.allclose(roots("Oak"), meadows.standing(ground, [(-2, -2)])[:, :3, 3], atol=1e-4)
    assert distances([root], roots("Grass"))[0] < 1e-4 < distances([root], roots("Fern"))[0]


@pytest.mark.parametrize("is_extended_first", [False, True])
def test_plants_follow_a_ground_that_is_moved_turned_and_remeshed(picker, is_extended_first):
    ground, (oak,) = scenery.terrain("Ground", 8, 10, meadows.slopes), meadows.sources("Oak")
    placed = meadows.standing(ground, PAINTED)
    api.add_instances(
        scenery.add("Painted", scenery.mesh("Painted", np.empty((0, 3)))), oak, placed
    )
    if is_extended_first:
        meadows.extend(ground)
    ground.location, ground.rotation_euler = (20, 0, 3), (0.2, 0, 1)
    meadows.extend(ground)
    bpy.context.view_layer.update()
    assert_same(shown(), (["Oak"] * 3, np.array(ground.matrix_world) @ placed))


def test_a_plant_whose_ground_is_gone_stays_and_is_reported(picker):
    ground, (oak,) = meadow(), meadows.sources("Oak")
    api.add_instances(ground, oak, meadows.standing(ground, [(-4.5, -4.5), (0, 0)]))
    before = roots("Oak")
    meadows.delete_faces(ground)
    lost = api.lost_edits(ground)
    assert np.allclose(lost.matrices[:, :2, 3], [(-4.5, -4.5)])
    assert (lost.keep_as_placed(), len(api.lost_edits(ground))) == (1, 0)
    assert np.allclose(np.sort(roots("Oak"), 0), np.sort(before, 0), atol=1e-5)


def test_a_lost_move_is_kept_after_its_species_was_renamed(picker):
    ground = meadow("Grass", "Fern")
    api.transform_instances(nearest((2, 2), "Fern")[1], Matrix.Translation((20, 0, 0)))
    bpy.data.objects["Fern"].name = "Bracken"
    meadows.reseed(ground)
    assert api.lost_edits(ground).keep_as_placed() == 1
    assert roots("Bracken")[:, 0].max() > 15


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("is_hidden_first", [False, True])
def test_an_edit_stays_with_its_species_whatever_shares_its_point(picker, has_ids, is_hidden_first):
    row = scenery.add("Row", scenery.mesh("Row", [(x, 0, 0) for x in range(4)]))
    if has_ids:
        row.data.attributes.new("id", "INT", "POINT").data.foreach_set("value", [9**9, 8**9, 7, 6])
    for source in meadows.sources("Grass", "Fern"):
        tree, geometry, result = scenery.node_modifier(row)
        mesh = scenery.node(tree, "GeometryNodeSeparateComponents", {0: geometry}).outputs["Mesh"]
        inputs = {"Points": mesh, "Instance": scenery.reference(tree, source)}
        placed = scenery.node(tree, "GeometryNodeInstanceOnPoints", inputs)
        scenery.feed(result, scenery.join(tree, geometry, placed))
    grass, fern = row.modifiers
    grass.show_viewport = not is_hidden_first
    api.transform_instances(plant_at((1, 0, 0), "Fern"), Matrix.Translation((0, 5, 0)))
    api.remove_instances(plant_at((2, 0, 0), "Fern"))
    for _ in range(2):
        for grass.show_viewport in False, True:
            assert sorted(roots("Fern")[:, :2].tolist()) == [[0, 0], [1, 5], [3, 0]]
            assert roots("Grass")[:, 1].tolist() == ([0] * 4 if grass.show_viewport else [])
        row.modifiers.move(0, 1)
    # A source that is remodelled keeps its edits.
    bpy.data.objects["Fern"].data.transform(Matrix.Scale(3, 4))
    if not is_hidden_first:
        assert sorted(roots("Fern")[:, :2].tolist()) == [[0, 0], [1, 5], [3, 0]]
        fern.show_viewport = False
        assert roots("Grass")[:, 1].tolist() == [0] * 4
