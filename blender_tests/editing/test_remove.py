import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking.marquee import outlines
from hypothesis import given, settings
from hypothesis import strategies as st

from tools import scenery, session

WHOLE = outlines.box((0, 0), (400, 400))
LEFT = outlines.box((0, 0), (200, 400))


def shown():
    """(source, x, y, z) of every instance, from Blender's own list."""
    return sorted(
        (entry.object.name, *(round(v, 4) for v in entry.matrix_world.translation))
        for entry in bpy.context.evaluated_depsgraph_get().object_instances
        if entry.is_instance
    )


def above():
    camera = bpy.context.scene.camera or scenery.camera((0, 0, 30), type="ORTHO", ortho_scale=14)
    return api.View.from_camera(camera, 400, 400)


def meadow(*species):
    kit, ground = scenery.kit("Kit"), scenery.quad("Ground", size=10)
    sources = [scenery.cube(name, size=0.1, collection=kit) for name in species or ["Grass"]]
    return ground, scenery.scatter_over(ground, 1, *sources)


def instances(picker, outline=WHOLE):
    return picker.marquee(above(), outline, "origin").instances


def contents():
    return [
        sorted(each.keys()) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.node_groups)
    ]


def test_removing_and_restoring_leaves_nothing_behind(picker):
    ground, _ = meadow()
    left, before, file = instances(picker, LEFT), shown(), contents()
    assert api.remove_instances(left) == (len(left), [])
    assert shown() == [plant for plant in before if plant[1] > 0]
    assert set(api.removed_instances(ground)) == {each._replace(path=()) for each in left}
    assert picker.ray((-2, 0, 5), (0, 0, -1)).object == ground
    assert ground.modifiers.active == ground.modifiers[0]
    assert api.restore_instances(left[3]) == 1
    assert list(instances(picker, LEFT)) == [left[3]]
    assert api.restore_instances(ground) == len(left) - 1
    assert (shown(), contents(), len(ground.modifiers)) == (before, file, 1)
    assert api.restore_instances(ground) == len(api.removed_instances(ground)) == 0


def test_of_two_species_on_one_point_only_the_chosen_plant_goes(picker):
    meadow("Grass", "Fern")
    before = shown()
    _, x, y, _ = before[0]
    hits = {
        hit.source.name: hit.instance
        for hit in picker.ray_all((x, y, 5), (0, 0, -1))
        if hit.instance
    }
    for first, second in ("Grass", "Fern"), ("Fern", "Grass"):
        api.remove_instances(hits[first])
        assert set(before) - set(shown()) == {(first, x, y, 0)}
        assert picker.ray((x, y, 5), (0, 0, -1)).instance == hits[second]
        api.remove_instances([hits[second]])
        assert set(before) - set(shown()) == {(name, x, y, 0) for name in hits}
        assert api.restore_instances(hits.values()) == 2


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_any_series_of_removals_keeps_every_identity(seed):
    session.clear_scene()
    picker, random = api.picker(), np.random.default_rng(seed)
    points = np.c_[np.linspace(-6, 6, 60), np.zeros((60, 2))]
    scatter = scenery.scatter_at(
        "S", points, scenery.cube("C", size=0.1, collection=scenery.kit("K"))
    )
    # Neighbours past 2**24, which a float could not tell apart.
    ids = random.choice([0, 1, -5, 2**31 - 2, 2**31 - 3, -(2**31), 2**24, 2**24 + 1], 60)
    scatter.data.attributes.new("id", "INT", "POINT").data.foreach_set(
        "value", ids.astype(np.int32)
    )
    everyone = [picker.ray((x, 0, 5), (0, 0, -1)).instance for x, _, _ in points]
    is_shown = np.ones(60, bool)
    for _ in range(4):
        gone, back = is_shown & (random.random(60) < 0.3), ~is_shown & (random.random(60) < 0.3)
        api.remove_instances([everyone[i] for i in np.flatnonzero(gone)])
        api.restore_instances([everyone[i] for i in np.flatnonzero(back)])
        is_shown ^= gone | back
        hits = [picker.ray((x, 0, 5), (0, 0, -1)) for x, _, _ in points]
        assert [h and h.instance for h in hits] == [
            i if s else None for i, s in zip(everyone, is_shown, strict=True)
        ]


def test_removal_stays_on_the_same_plants_when_density_changes(picker):
    ground, density = meadow("Grass", "Fern")
    before = shown()
    api.remove_instances(list(instances(picker, LEFT))[::3])
    gone = set(before) - set(shown())
    for density.default_value in 3, 0.4, 1:
        with_removal = set(shown())
        ground.modifiers[-1].show_viewport = False
        assert with_removal == set(shown()) - gone
        ground.modifiers[-1].show_viewport = True
    assert len(gone) > 10


def test_a_scatter_that_only_numbers_its_instances_is_reported(picker):
    cube = scenery.cube("Cube", size=0.1, collection=scenery.kit("Kit"))
    scenery.scatter_at("Row", [(x, 0, 0) for x in (-3, -1, 1, 3)], cube)
    assert api.remove_instances(instances(picker)[0]) == (1, ["Row"])
    assert api.remove_instances(instances(picker)[1]) == (1, ["Row"])
    assert ([plant[1] for plant in shown()], list(instances(picker).id)) == ([-1, 3], [1, 3])


def test_one_piece_takes_its_whole_instance_and_the_last_may_go(picker):
    kit = scenery.kit("Kit")
    scenery.cube("Stem", size=0.1, collection=kit)
    scenery.cube("Crown", (0, 1, 0), 0.1, kit)
    trees = scenery.scatter_at("Trees", [(-3, 0, 0), (3, 0, 0)], kit)
    assert api.remove_instances(picker.ray((3, 1, 5), (0, 0, -1)).instance).removed == 1
    assert [plant[:2] for plant in shown()] == [("Crown", -3), ("Stem", -3)]
    assert api.remove_instances(instances(picker)).removed == 1
    assert (shown(), api.restore_instances(trees), len(shown())) == ([], 2, 4)


def test_the_modifier_stays_last(picker):
    ground, _ = meadow()
    api.remove_instances(instances(picker, LEFT))
    bpy.context.view_layer.objects.active = ground
    bpy.ops.object.modifier_add(type="TRIANGULATE")
    ground.modifiers.new("Later", "NODES")
    assert ground.modifiers[-1].name == "Tussock Edits"


def test_a_copy_of_a_scatter_has_its_own_list(picker):
    ground, _ = meadow()
    api.remove_instances(instances(picker)[0])
    copy = ground.copy()
    bpy.context.scene.collection.objects.link(copy)
    api.remove_instances([each for each in instances(picker) if each.placer == copy.name][:4])
    assert [len(api.removed_instances(each)) for each in (ground, copy)] == [1, 5]
    api.restore_instances(ground)
    assert len(api.removed_instances(copy)) == 5


def test_a_saved_file_keeps_its_removals(picker, tmp_path):
    meadow("Grass", "Fern")
    left, total = instances(picker, LEFT), len(shown())
    api.remove_instances(left)
    path = str(tmp_path / "level.blend")
    bpy.data.orphans_purge(do_recursive=True)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path, load_ui=False)
    assert api.restore_instances(bpy.data.objects["Ground"]) == len(left)
    assert len(shown()) == total


def test_other_kinds_of_instance_get_a_reason_and_nothing_changes(picker):
    ground, _ = meadow()
    scenery.place("Placed", bpy.data.collections["Kit"])
    emitter, parent = scenery.quad("Emitter"), scenery.quad("Parent")
    particles = emitter.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    particles.type, particles.count, particles.render_type = "HAIR", 5, "OBJECT"
    particles.instance_object = bpy.data.objects["Grass"]
    scenery.cube("Child", size=0.1).parent, parent.instance_type = parent, "VERTS"
    everything, before = list(instances(picker)), contents()
    for placer, message in [
        ("Placed", '"Placed" places a collection'),
        ("Emitter", '"Emitter" scatters with particles'),
        ("Parent", '"Parent" places its children'),
    ]:
        with pytest.raises(api.TussockError, match=message):
            api.remove_instances([each for each in everything if each.placer in {placer, "Ground"}])
    assert (contents(), len(ground.modifiers)) == (before, 1)


def test_a_removal_that_does_not_take_effect_is_undone(picker):
    ground, _ = meadow()
    api.remove_instances(instances(picker)[0])
    group = ground.modifiers[-1].node_group
    next(node for node in group.nodes if node.type == "DELETE_GEOMETRY").mute = True
    before, listed = contents(), list(api.removed_instances(ground))
    with pytest.raises(api.TussockError, match="none was removed"):
        api.remove_instances(instances(picker, LEFT))
    assert (contents(), list(api.removed_instances(ground))) == (before, listed)


def test_the_list_is_stored_as_the_manual_says(picker):
    ground, _ = meadow("Grass", "Fern")
    first, second = sorted(set(instances(picker).id.tolist()))[:2]
    wanted, before = [(first, 1), (second, 0)], shown()
    api.remove_instances([i for i in instances(picker) if (i.id, i.occurrence) in wanted])
    mesh, group = bpy.data.meshes["Ground Edits"], ground.modifiers[-1].node_group
    names = "plant_id", "occurrence", "is_removed", "base"
    ids, occurrences, flags, matrices = ([e.value for e in mesh.attributes[n].data] for n in names)
    assert (list(zip(ids, occurrences, strict=True)), flags) == (wanted, [True, True])
    gone = {plant[1:] for plant in set(before) - set(shown())}
    assert {tuple(round(v, 4) for v in each.translation) for each in matrices} == gone
    assert (mesh["tussock_role"], mesh["tussock_version"], mesh["removed"]) == ("edit list", 1, 2)
    assert (group["tussock_role"], group["tussock_version"]) == ("edits", 1)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (None, "instances must be a marquee's"),
        ([None], "instances must be a marquee's"),
        ([api.Instance("Nobody", (), 1, 0)], 'There is no object "Nobody"'),
        ([api.Instance("Ground", (), 1, 0)], '"Ground" does not show 1 of those'),
    ],
)
def test_bad_instances_are_named(picker, wanted, message):
    meadow()
    with pytest.raises(api.TussockError, match=message):
        api.remove_instances(wanted)


@pytest.mark.parametrize(("seed", "unstable"), [(0, ["Ground"]), (1, [])])
def test_layers_that_share_only_some_ids_are_reported(picker, seed, unstable):
    ground, _ = meadow("Grass", "Fern")
    tree = ground.modifiers[0].node_group
    inputs = {"Mesh": tree.nodes["Group Input"], "Density": 0.5, "Seed": seed}
    layer = scenery.node(tree, "GeometryNodeDistributePointsOnFaces", inputs)
    scenery.feed(tree.nodes["Instance on Points"].inputs["Points"], layer)
    assert api.remove_instances(instances(picker, LEFT)).unstable == unstable


def test_numbered_instances_among_hashed_ones_are_reported_only_when_removed(picker):
    ground, _ = meadow()
    tree = ground.modifiers[0].node_group
    inputs = {
        "Points": tree.nodes["Group Input"],
        "Instance": tree.nodes["Object Info"].outputs["Geometry"],
    }
    scenery.feed(
        tree.nodes["Join Geometry"].inputs[0],
        scenery.node(tree, "GeometryNodeInstanceOnPoints", inputs),
    )
    everyone = instances(picker)
    is_post = np.abs(everyone.id.astype(int)) < 1000
    assert api.remove_instances(everyone[~is_post][:5]) == (5, [])
    assert api.remove_instances(everyone[is_post][:1]) == (1, ["Ground"])


def test_evaluated_deleted_and_overflowing_arguments(picker):
    ground, _ = meadow()
    first = instances(picker)[0]
    with pytest.raises(api.TussockError, match="32-bit"):
        api.remove_instances(first._replace(id=first.id + 2**32))
    api.remove_instances(first)
    assert api.restore_instances(ground.evaluated_get(bpy.context.evaluated_depsgraph_get())) == 1
    assert len(ground.modifiers) == 1
    bpy.data.objects.remove(ground)
    with pytest.raises(api.TussockError, match="scatter has been deleted"):
        api.removed_instances(ground)
