"""Arching instances, against the same plants as meshes."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils import Matrix

from blender_tests import assets
from blender_tests.export import gardens
from blender_tests.foliage import readings
from blender_tests.foliage.readings import plants_at_rest, plants_of, posed, rest, steady
from blender_tests.foliage.test_files import played_elsewhere
from tools import plants, scenery


def blade(height=0.5, **more):
    return plants.blades("Blade", [(0, 0, 0)], height, segments=8, width=0.03 * height, **more)


def imported(load_asset, model):
    """The model as one object at the origin, half a metre tall."""
    load_asset(model)
    (obj,) = (each for each in bpy.data.objects if each.type == "MESH")
    size = 0.5 / np.ptp(rest(obj)[:, 2])
    obj.data.transform(Matrix.Scale(size, 4) @ obj.matrix_world)
    obj.parent, obj.matrix_world = None, Matrix()
    return obj


def meadow(source, count=400, size=16, **settings):
    ground = scenery.quad("Ground", size=size)
    scenery.scatter_over(ground, count / size**2, gardens.into(scenery.kit("Kit"), source))
    return steady(ground, bending="arch", **settings)


def as_meshes(source, matrices, **settings):
    """Returns the vertices of the source as a mesh with foliage, at each matrix in turn."""
    alone = steady(scenery.add(source.name, source.data), plants="one", bending="arch", **settings)
    found = []
    for matrix in matrices:
        alone.object.matrix_world = Matrix(matrix.tolist())
        found.append(posed(alone.object))
    bpy.data.objects.remove(alone.object)
    return np.array(found)


def rest_matrices(foliage):
    foliage.modifier.show_viewport = False
    found = readings.matrices(foliage.object)
    foliage.modifier.show_viewport = True
    return found


@pytest.mark.parametrize("plant", ["blade", "flower"])
def test_an_instance_is_where_the_curved_mesh_would_be(load_asset, plant):
    source = blade() if plant == "blade" else imported(load_asset, assets.FLOWER)
    plants.wind(3)
    foliage = meadow(source)
    matrices, at_rest = rest_matrices(foliage)[:50], np.array(plants_at_rest(foliage))[:50]
    heights = np.ptp(at_rest[:, :, 2], axis=1)
    bpy.context.scene.frame_set(110)
    for foliage.gusts, limit in (0, 0.03), (0.6, 0.05):
        found = np.array(plants_of(foliage.object))[:50]
        wanted = as_meshes(source, matrices, gusts=foliage.gusts)
        assert (np.linalg.norm(found - wanted, axis=2).max(axis=1) / heights).max() < limit
    # No rigid motion comes as near to the meshes, so they are clearly curved.
    before, after = at_rest[0] - matrices[0, :3, 3], wanted[0] - matrices[0, :3, 3]
    left, _, right = np.linalg.svd(before.T @ after)
    assert np.linalg.norm(before @ left @ right - after, axis=1).max() > 0.03 * heights[0]


def test_no_vertex_jumps_under_a_turning_wind(picker):
    wind, source = plants.wind(3), blade(curl=0.4)
    for frame, wind.rotation_euler.z in (1, 0), (41, 0.8):
        wind.keyframe_insert("rotation_euler", frame=frame)
    foliage, count = meadow(source), 12
    truths = [scenery.add("Blade", source.data) for _ in range(count)]
    for obj, matrix in zip(truths, rest_matrices(foliage), strict=False):
        obj.matrix_world = Matrix(matrix.tolist())
        steady(obj, bending="arch")
    errors, tips = [], []
    for frame in range(1, 42):
        bpy.context.scene.frame_set(frame)
        wanted = np.array(list(map(posed, truths)))
        errors.append(np.array(plants_of(foliage.object)[:count]) - wanted)
        tips.append(wanted[0, -1])
    assert np.linalg.norm(np.diff(errors, axis=0), axis=3).max() < 0.0025 * 0.5 * 0.6
    assert np.linalg.norm(tips[0] - tips[-1]) > 0.1


@pytest.mark.parametrize("curl", [0, 0.5])
def test_a_blade_keeps_its_length_and_its_root(picker, curl):
    plants.wind(3)
    foliage = meadow(source := blade(curl=curl), 200)
    pairs = list(zip(plants_at_rest(foliage), plants_of(foliage.object), strict=True))
    assert max(readings.stretch(source.data, *pair) for pair in pairs) < 0.02
    assert max(np.abs(a[:2].mean(axis=0) - b[:2].mean(axis=0)).max() for a, b in pairs) < 1e-4
    assert min(np.linalg.norm(a[-1] - b[-1]) / np.ptp(a[:, 2]) for a, b in pairs) > 0.55


@pytest.mark.parametrize(("model", "limit"), [(assets.GRASS, 0.22), (assets.FLOWER, 0.04)])
def test_a_wide_plant_stretches_less_than_with_tilt(load_asset, model, limit):
    obj, wind = imported(load_asset, model), plants.wind()
    foliage, found = steady(obj, plants="one"), {}
    for foliage.bending in "tilt", "arch":
        rows = []
        for wind.field.strength in np.linspace(1, 4, 7):
            travel = np.linalg.norm(posed(obj) - rest(obj), axis=1).max() / 0.5
            rows.append((travel, readings.stretch(obj.data, rest(obj), posed(obj))))
        found[foliage.bending] = np.interp(0.6, *np.transpose(rows))
    assert found["arch"] < limit < found["tilt"]


def test_mirrored_leaning_and_stretched_instances_lean_with_the_wind(picker):
    plants.wind(2)
    field = scenery.scatter_at(
        "Field", plants.grid(9, 1), gardens.into(scenery.kit("Kit"), blade())
    )
    tree = field.modifiers[0].node_group
    node = next(each for each in tree.nodes if each.type == "INSTANCE_ON_POINTS")
    for name, low, high in (
        ("Rotation", (-0.2, -0.2, 0), (0.2, 0.2, 6.3)),
        ("Scale", (-1, 0.7, 0.8), (1, 1.3, 1.3)),
    ):
        values = scenery.node(
            tree,
            "FunctionNodeRandomValue",
            {"Min": low, "Max": high, "Seed": len(name)},
            data_type="FLOAT_VECTOR",
        )
        scenery.feed(node.inputs[name], values)
    field.scale, field.rotation_euler.z = (-1, 1, 1), 0.7
    foliage = steady(field, bending="arch")
    moves = (np.array(plants_of(field)) - plants_at_rest(foliage))[:, -1]
    assert (moves[:, 0] > 2 * np.abs(moves[:, 1])).all()
    assert moves[:, 0].min() > 0.1


def test_order_ids_roots_and_forces_are_those_of_tilting(picker):
    plants.wind(2), plants.field("VORTEX", strength=0.1)
    ground, kit = scenery.quad("Ground", size=4), scenery.kit("Kit")
    sources = blade(), scenery.ball("Pebble", radius=0.1), plants.tree()
    scenery.scatter_over(ground, 2, *(gardens.into(kit, each) for each in sources))
    foliage, found = api.add_foliage(ground), []
    for foliage.bending in "tilt", "arch":
        entries = bpy.context.evaluated_depsgraph_get().object_instances
        listed = [
            (len(e.object.data.vertices), *e.matrix_world.translation, e.persistent_id[1])
            for e in entries
            if e.is_instance
        ]
        found.append((listed, readings.instance_forces(ground).tolist(), posed(ground).tolist()))
    assert found[0] == found[1]


def test_the_number_of_meshes_follows_poses(picker):
    plants.wind(2)
    foliage = meadow(blade(), 2000)
    for foliage.poses in 16, 128:
        entries = bpy.context.evaluated_depsgraph_get().object_instances
        assert len({e.object.data.as_pointer() for e in entries if e.is_instance}) == foliage.poses


def test_it_plays_the_same_without_tussock(picker, tmp_path):
    plants.wind(2)
    ball = scenery.ball("Ball", radius=0.3)
    plants.move(ball, {1: (-1, 0, 0.3), 8: (1, 0, 0.3)})
    foliage = meadow(blade(), 60, 3, gusts=0.6, flutter=0.4, variation=0.4)
    foliage.add_pusher(ball)
    # What reads the scatter is a mesh, whose vertices the other Blender reports.
    tree, _, result = scenery.node_modifier(scenery.quad("Grass"))
    info = scenery.node(tree, "GeometryNodeObjectInfo", {"Object": foliage.object})
    scenery.feed(
        result, scenery.node(tree, "GeometryNodeRealizeInstances", {0: info.outputs["Geometry"]})
    )
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    plants.play(6)
    found = played_elsewhere(tmp_path / "level.blend", range(1, 7), tmp_path)
    np.testing.assert_allclose(found, posed(bpy.data.objects["Grass"]), atol=1e-5)


def walk_through(foliage, frames=24):
    ball = scenery.ball("Ball", radius=0.25)
    plants.move(ball, {1: (-1.5, 0.02, 0.25), 25: (1.5, 0.02, 0.25)})
    foliage.add_pusher(ball)
    foliage.recovery = 3
    found = []
    for frame in range(1, frames + 1):
        bpy.context.scene.frame_set(frame)
        found.append(plants_of(foliage.object))
    return np.array(found)


def test_neighbours_lean_away_from_a_pusher(picker):
    row = [(0, y, 0) for y in (-0.7, 0.7, 1.5)]
    foliage = steady(
        scenery.scatter_at("Row", row, gardens.into(scenery.kit("Kit"), blade())), bending="arch"
    )
    for foliage.parting, least, most in (0.6, 0.05, 0.4), (0, 0, 0.01):
        moves = (walk_through(foliage, 15)[-1] - plants_at_rest(foliage))[:, -1, 1]
        assert (least <= -moves[0] <= most, least <= moves[1] <= most, moves[2]) == (True, True, 0)


def test_pressed_plants_curve_up_to_the_cap_and_do_not_jump_at_it(picker):
    foliage = meadow(blade(), 150, 2)

    def curved(frames):
        spines = readings.spines(frames[-1], 9)
        first, last = spines[:, 1] - spines[:, 0], spines[:, -1] - spines[:, -2]
        cosines = (
            (first * last).sum(axis=1)
            / np.linalg.norm(first, axis=1)
            / np.linalg.norm(last, axis=1)
        )
        return (cosines < np.cos(0.02)).sum()

    found = {}
    for foliage.own_poses in 0, 10, 500:
        found[foliage.own_poses] = walk_through(foliage, 14)
        foliage.remove_source(bpy.data.objects["Ball"])
        bpy.data.objects.remove(bpy.data.objects["Ball"])
    assert (curved(found[0]), 0 < curved(found[10]) <= 10, curved(found[500]) > 40) == (
        0,
        True,
        True,
    )
    # A plant's own pose only curves it. Its tip stays near where tilting puts it.
    assert np.linalg.norm(found[10] - found[0], axis=3).max() < 0.2 * 0.6


def test_a_patch_opens_on_both_sides_of_a_pusher(picker):
    roots = plants.grid(7, 0.25)
    patch = gardens.into(scenery.kit("Kit"), plants.blades("Patch", roots, 0.5))
    foliage = steady(scenery.scatter_at("Field", [(0, 0, 0), (9, 9, 0)], patch), bending="arch")
    moves = readings.spines(walk_through(foliage, 22)[-1] - plants_at_rest(foliage))
    near, far = moves.reshape(2, len(roots), 5, 3)
    beside = np.abs(np.abs(roots[:, 1]) - 0.25) < 0.01
    assert (near[beside, -1, 1] * np.sign(roots[beside, 1]) > 0.15).all()
    assert (np.abs(near[:, 0]).max() < 0.002, np.abs(far).max() < 1e-5) == (True, True)
