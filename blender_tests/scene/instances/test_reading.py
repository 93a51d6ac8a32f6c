import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock.scene.instances import repeated_ids
from bl_ext.user_default.tussock.scene.instances.from_arrays import DirectReader, NeedsListingError
from bl_ext.user_default.tussock.scene.instances.from_depsgraph import read_listed
from bl_ext.user_default.tussock.scene.parts import PartReader
from hypothesis import given, settings
from hypothesis import strategies as st

from blender_tests import brute_force
from tools import scenery, session

DOWN = (0, 0, -1)


def pose(obj, random):
    obj.location = random.uniform(-6, 6, 3)
    obj.rotation_euler = random.uniform(0, 6, 3)
    obj.scale = random.uniform(0.5, 1.5, 3) * random.choice([1, 1, -1], 3)
    return obj


def text(name, collection=None):
    curve = bpy.data.curves.new(name, "FONT")
    curve.body = "T"
    return scenery.add(name, curve, collection=collection)


def random_nodes(obj, random, sources):
    tree, geometry, result = scenery.node_modifier(obj)
    line = scenery.node(tree, "GeometryNodeMeshLine", {0: 3, "Offset": random.normal(size=3) * 3})
    ids = scenery.node(tree, "FunctionNodeRandomValue", {"Min": -2, "Max": 2}, data_type="INT")
    points = scenery.node(tree, "GeometryNodeSetID", {0: line, "ID": ids})
    outputs = [geometry] if random.random() < 0.5 else []
    for _ in range(random.integers(1, 3)):
        instanced = scenery.node(tree, "GeometryNodeMeshCube", {0: random.uniform(0.5, 1, 3)})
        if random.random() < 0.7:
            instanced = scenery.reference(tree, sources[random.integers(len(sources))])
        if random.random() < 0.3:
            instanced = scenery.join(
                tree, instanced, scenery.node(tree, "GeometryNodeMeshCone", {0: 5})
            )
        inputs = {
            "Points": points if random.random() < 0.6 else line,
            "Instance": instanced,
            "Rotation": random.uniform(0, 6, 3),
        }
        outputs.append(scenery.node(tree, "GeometryNodeInstanceOnPoints", inputs))
    scenery.feed(result, scenery.join(tree, *outputs))


def random_level(seed):
    """Builds meshes, text and lights, instanced by empties and nodes two and three levels deep."""
    random = np.random.default_rng(seed)
    session.clear_scene()
    # Blender's list garbles its first entry if that is a hidden instancer's only instance.
    first = bpy.data.collections.new("First")
    bpy.context.scene.collection.children.link(first)
    scenery.add("First", collection=first)
    sources = []
    for depth in range(3):
        collection = scenery.kit(f"Kit {depth}") if depth < 2 else bpy.context.scene.collection
        inner = bpy.data.collections.new("Inner")
        collection.children.link(inner)
        collection.instance_offset = random.normal(size=3)
        made = []
        for _ in range(3):
            home, choice = (
                inner if random.random() < 0.3 else collection,
                random.integers(3 + 4 * bool(depth)),
            )
            if choice in {0, 3, 4}:
                obj = scenery.cube("Cube", size=1, collection=home)
            elif choice in {1, 5}:
                obj = text("Text", home)
            elif choice == 2:
                obj = scenery.add("Lamp", bpy.data.lights.new("Lamp", "POINT"), collection=home)
            else:
                obj = scenery.place(
                    "Empty", bpy.data.collections[f"Kit {depth - 1}"], collection=home
                )
            if choice in {3, 4, 5}:
                random_nodes(obj, random, sources)
            obj.hide_viewport = random.random() < 0.1
            obj.show_instancer_for_viewport = random.random() > 0.2
            made.append(pose(obj, random))
        inner.hide_viewport = random.random() < 0.2
        sources += [*made, collection, collection]


def rows(reading):
    parts, part_indices, matrices, keys, _ = reading.contents
    return {
        (tuple(key[key != 2**31 - 1].tolist()), parts[index].source, type(parts[index].shape)): (
            np.r_[matrix.ravel(), np.nan_to_num(parts[index].shape.bounds)]
        )
        for index, matrix, key in zip(part_indices, matrices, keys, strict=True)
    }


def as_far_as_listing_can_tell(found):
    """Gives substitute ids to the instances that follow an empty instance with the same id."""
    shown = {key[:2] for key, _, _ in found}

    def listed(key):
        if len(key) < 2 or all((key[0], earlier) in shown for earlier in range(key[1])):
            return key
        return (
            repeated_ids.with_substitutes(np.int32(key[:1]), np.int32(key[1:2])).item(),
            0,
            *key[2:],
        )

    return {(listed(key), *rest): values for (key, *rest), values in found.items()}


@settings(max_examples=150)
@given(st.integers(0, 9999))
def test_both_readers_give_the_same_rows_and_identities(seed):
    random_level(seed)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    instancers = [
        o.evaluated_get(depsgraph) for o in bpy.context.view_layer.objects if o.visible_get()
    ]
    listed = read_listed(depsgraph, instancers, PartReader(), lambda _: None)
    reader = DirectReader(depsgraph, PartReader())
    for instancer in instancers:
        expected = rows(listed[instancer.original.session_uid])
        try:
            found = as_far_as_listing_can_tell(rows(reader.read(instancer)))
        except NeedsListingError:
            continue
        assert found.keys() == expected.keys()
        for key, values in found.items():
            np.testing.assert_allclose(values, expected[key], atol=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_nested_instances_agree_with_brute_force(picker, seed):
    random_level(seed)
    brute_force.assert_agrees(picker, count=12, seed=seed, tolerance=1e-3)


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="node instances come as arrays from 4.5")
def test_a_scatter_is_read_without_listing_the_scene(picker):
    sources = scenery.kit("Kit")
    scenery.cube("Member", collection=sources)
    scatter = scenery.scatter_at("Scatter", [(0, 0, 0), (5, 0, 0)], sources)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    reading = DirectReader(depsgraph, PartReader()).read(scatter.evaluated_get(depsgraph))
    assert reading.contents.keys.tolist() == [[0, 0, 0, 0], [1, 0, 0, 0]]


def test_two_empties_instancing_an_excluded_collection(picker):
    sources = scenery.kit("Kit")
    member = scenery.cube("Member", collection=sources)
    for empty in (
        scenery.place("Left", sources, (-3, 0, 0)),
        scenery.place("Right", sources, (3, 0, 0)),
    ):
        hit = picker.ray((empty.location.x, 0.3, 9), DOWN)
        assert (hit.object, hit.source, hit.instance.placer) == (empty, member, empty.name)
    assert picker.ray((0, 0, 9), DOWN) is None


def test_geometry_made_by_nodes_has_no_source(picker):
    obj = scenery.add("Rocks", scenery.mesh("Points", [(0, 0, 0), (4, 0, 0)]))
    tree, geometry, result = scenery.node_modifier(obj)
    inputs = {"Points": geometry, "Instance": scenery.node(tree, "GeometryNodeMeshCube")}
    scenery.feed(result, scenery.node(tree, "GeometryNodeInstanceOnPoints", inputs))
    hit = picker.ray((4.1, 0, 9), DOWN)
    assert (hit.object, hit.source, hit.instance.id, hit.distance) == (obj, None, 1, 8.5)


def identities(picker):
    """Returns each instance that a grid of rays hits, with its source and the hit's location."""
    grid = [(x, y, 9) for x in np.linspace(-4, 4, 14) for y in np.linspace(-4, 4, 14)]
    return {
        (hit.instance, hit.source.name, tuple(round(v, 3) for v in hit.location))
        for origin in grid
        for hit in picker.ray_all(origin, DOWN)
        if hit.instance
    }


def test_identity_survives_more_density_and_reloading(picker, tmp_path):
    plant = scenery.cube("Plant", size=0.7, collection=scenery.kit("Kit"))
    density = scenery.scatter_over(scenery.quad("Ground", size=8), 0.5, plant)
    sparse = identities(picker)
    density.default_value = 2
    dense = identities(picker)
    assert len(sparse) > 20
    assert sparse < dense
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    assert identities(picker) == dense


def test_three_species_on_the_same_points_share_ids_and_differ_in_occurrence(picker):
    sources = scenery.kit("Kit")
    species = [scenery.cube(name, size=1, collection=sources) for name in "ABC"]
    scenery.scatter_over(scenery.quad("Ground", size=8), 0.3, *species)
    by_id = {}
    for instance, name, _ in identities(picker):
        by_id.setdefault(instance.id, set()).add((instance.occurrence, name))
    assert len(by_id) > 5
    (found,) = set(map(frozenset, by_id.values()))
    assert (sorted(n for n, _ in found), sorted(name for _, name in found)) == ([0, 1, 2], [*"ABC"])


def test_chance_matches_among_many_ids_are_not_taken_for_repeats():
    random = np.random.default_rng(0)
    ids = random.permutation(np.unique(random.integers(-(2**31), 2**31 - 1, 400_000, np.int32)))
    substitutes = repeated_ids.with_substitutes(ids, np.ones_like(ids))
    assert np.isin(substitutes, ids).sum() > 10
    found, counts = repeated_ids.without_substitutes(ids, random.random((len(ids), 3)))
    assert (found == ids).all()
    assert not counts.any()


@pytest.mark.parametrize("as_collection", [False, True])
def test_particle_instances(picker, as_collection):
    sources = scenery.kit("Kit")
    plant = scenery.cube("Plant", size=0.5, collection=sources)
    ground = scenery.quad("Ground", size=8)
    settings = ground.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.particle_size = "HAIR", 30, 0.4
    settings.render_type = "COLLECTION" if as_collection else "OBJECT"
    settings.instance_object, settings.instance_collection = plant, sources
    assert brute_force.assert_agrees(picker) > 25
    assert {instance.id for instance, _, _ in identities(picker)} <= set(range(30))
    assert len({instance.id for instance, _, _ in identities(picker)}) > 10
    ground.show_instancer_for_viewport = False
    plant.scale = 1.5, 1, 1
    assert brute_force.assert_agrees(picker) > 25


@pytest.mark.parametrize("instance_type", ["VERTS", "FACES"])
def test_children_instanced_on_their_parent(picker, instance_type):
    parent = scenery.cube("Parent", size=6)
    parent.instance_type = instance_type
    assert brute_force.assert_agrees(picker) > 25
    child = scenery.ball("Child")
    child.parent = parent
    assert brute_force.assert_agrees(picker) > 25
    child.location.x = 0.7
    assert brute_force.assert_agrees(picker) > 25
    child.hide_viewport = True
    assert brute_force.assert_agrees(picker) > 25


def test_nesting_as_deep_as_blender_allows_and_deeper(picker):
    inner = scenery.kit("Kit")
    for depth in range(11):
        scenery.cube("Member", (3 * depth, 0, 0), collection=inner)
        outer = scenery.kit("Kit")
        scenery.place("Nested", inner, (0, 3, 0), outer)
        inner = outer
    scenery.place("Top", inner)
    assert brute_force.assert_agrees(picker) > 25


@pytest.mark.parametrize(
    "add",
    [
        lambda: text("Text"),
        bpy.ops.object.metaball_add,
        bpy.ops.surface.primitive_nurbs_surface_sphere_add,
        lambda: bpy.ops.curve.primitive_bezier_circle_add(),
    ],
    ids=["text", "metaball", "surface", "curve"],
)
def test_objects_that_convert_to_a_mesh_are_hit_as_themselves(picker, add):
    add()
    (obj,) = bpy.data.objects
    if obj.type == "CURVE":
        obj.data.bevel_depth = 0.2
    assert brute_force.assert_agrees(picker) > 25
    origins, directions = brute_force.Scene().rays(2, seed=0)
    hit = picker.ray(origins[1], directions[1])
    assert (hit.object, hit.source, hit.instance) == (obj, obj, None)


@pytest.mark.skipif(
    bpy.app.version < (4, 5), reason="only `to_mesh` gives a text's mesh before 4.5"
)
def test_a_pick_leaves_the_callers_temporary_mesh_alone(picker):
    mesh = text("Text").evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    picker.prepare()
    assert len(mesh.vertices) == 8
