"""Presets, the plants that must keep tilting, and picks and edits among poses."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils import Matrix

from blender_tests.export import gardens
from blender_tests.foliage import readings
from blender_tests.foliage.readings import plants_at_rest, plants_of, posed, rest, steady
from blender_tests.foliage.test_arching import blade
from tools import plants, scenery


def layers(*sources, **settings):
    """A scatter with a row of four of each source, and those rows 10 m apart."""
    kit, field = (
        scenery.kit("Kit"),
        scenery.add("Field", scenery.mesh("Field", [(x, 0, 0) for x in range(4)])),
    )
    tree, geometry, result = scenery.node_modifier(field)
    rows = []
    for number, source in enumerate(sources):
        if isinstance(source, bpy.types.Object):
            gardens.into(kit, source)
        points = scenery.node(
            tree, "GeometryNodeSetPosition", {0: geometry, "Offset": (0, 10 * number, 0)}
        )
        inputs = {"Points": points, "Instance": scenery.reference(tree, source)}
        rows.append(scenery.node(tree, "GeometryNodeInstanceOnPoints", inputs))
    scenery.feed(result, scenery.join(tree, *rows))
    return steady(field, **{"bending": "arch"} | settings)


def named(foliage):
    return {each.name: each for each in foliage.species}


def moves(foliage):
    """Returns the largest move in each row of `layers`."""
    pairs = zip(plants_at_rest(foliage), plants_of(foliage.object), strict=True)
    found = {round(a[0, 1] / 10): np.linalg.norm(b - a, axis=1).max() for a, b in pairs}
    return [found[row] for row in sorted(found)]


def picks(obj):
    """Returns what a ray at the first face of each instance finds."""
    rays = []
    for entry in bpy.context.evaluated_depsgraph_get().object_instances:
        if entry.parent and entry.parent.original == obj and entry.object.type == "MESH":
            mesh, matrix = entry.object.data, entry.matrix_world
            for face in {*mesh.polygons[:1], *mesh.polygons[-1:]}:
                normal = (matrix.to_3x3() @ face.normal).normalized()
                rays.append((matrix @ face.center + normal * 2e-3, -normal))
    hits = [api.picker().ray(*ray) for ray in rays]
    for hit in (each for each in hits if each.source and not each.source.modifiers):
        assert hit.face in (0, len(hit.source.data.polygons) - 1)
    return {(hit.instance, hit.source, hit.material) for hit in hits}


def test_presets_follow_the_shape_and_rocks_stay_still(picker):
    plants.wind(2)
    hanging = blade(1)
    hanging.data.transform(Matrix.Rotation(np.pi, 4, "X"))
    sources = blade(), blade(2), plants.tree(), plants.tree(height=0.5, branches=2), hanging
    sources += scenery.ball("Lump", radius=0.3), scenery.cube("Block", size=0.5), blade()
    for obj, name in zip(sources, ["A", "B", "C", "D", "E", "F", "G", "SM_Wheat_01"], strict=True):
        obj.name = name
    sources[-1].data.vertices[-1].co.z += 0.01
    foliage = layers(*sources)
    presets = [each.preset for each in foliage.species]
    assert presets == ["grass", "reed", "tree", "flower", "vine", "still", "still", "reed"]
    assert [each > 0.05 for each in moves(foliage)] == [each != "still" for each in presets]
    assert (moves(foliage)[5:7], foliage.problems()) == ([0, 0], [])
    vine = next(each for each in plants_of(foliage.object) if round(each[0, 1]) == 40)
    assert vine[-1, 0] - vine[0, 0] > 0.2


def test_settings_act_on_one_species_and_outlast_changes_to_the_plants(picker):
    plants.wind(2)
    short, long = blade(), blade(0.7)
    foliage = layers(short, long)
    twin = foliage.object.copy()
    bpy.context.scene.collection.objects.link(twin)
    before = moves(foliage)
    named(foliage)["Blade"].stiffness = 0.9
    assert moves(foliage) == [pytest.approx(before[0] / 5.5, rel=0.15), before[1]]
    assert moves(api.foliage(twin)) == before
    named(foliage)["Blade.001"].preset = "still"
    short.name = "Sedge"
    short.data.transform(Matrix.Scale(1.1, 4))
    assert "Update the foliage" in foliage.problems()[0]
    # Until then it keeps its settings, and shows the changed mesh.
    assert moves(foliage) == [pytest.approx(before[0] / 5.5, rel=0.2), 0]
    foliage.sync()
    found = named(foliage)
    assert (found["Sedge"].stiffness, found["Blade.001"].preset) == (pytest.approx(0.9), "still")
    found["Blade.001"].preset = "auto"
    assert (moves(foliage)[1], foliage.problems()) == (pytest.approx(before[1]), [])
    for key, value in ("stiffness", 2), ("preset", "cactus"), ("arch", "yes"), ("sway", None):
        with pytest.raises(api.TussockError, match=f"{key} must be"):
            setattr(found["Sedge"], key, value)


def linked_material(obj):
    obj.data.materials.append(None)
    obj.material_slots[0].link, obj.material_slots[0].material = "OBJECT", scenery.material("Red")


def object_color(obj):
    obj.data.materials.append(material := scenery.material("Tinted"))
    info = scenery.node(material.node_tree, "ShaderNodeObjectInfo")
    shader = next(n for n in material.node_tree.nodes if n.type == "BSDF_PRINCIPLED")
    scenery.feed(shader.inputs["Base Color"], info.outputs["Color"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (linked_material, "linked to the object"),
        (object_color, "reads its object's color"),
        (api.add_foliage, "foliage of its own"),
        (lambda obj: setattr(obj, "visible_shadow", False), "ray visibility"),
    ],
)
def test_a_plant_that_would_lose_something_tilts_and_says_so(picker, change, words):
    plants.wind(2)
    change(special := blade(0.8))
    foliage = layers(special, blade())
    entries = bpy.context.evaluated_depsgraph_get().object_instances
    shown = [e.instance_object.original for e in entries if e.is_instance]
    assert (shown.count(special), shown.count(foliage.object)) == (4, 4)
    assert foliage.problems() == [named(foliage)["Blade"].why_tilting]
    assert (words in foliage.problems()[0], min(moves(foliage)) > 0.1) == (True, True)


def test_twins_keep_their_looks(picker):
    plants.wind(2)
    red, blue, plain = blade(), blade(), blade(0.8)
    for obj in red, blue:
        obj.data.materials.append(scenery.material(obj.name))
    linked_material(hidden := scenery.add("Hidden", blade(0.8).data))
    bpy.data.objects.remove(bpy.data.objects["Blade.003"])
    plain.data = hidden.data
    foliage = layers(red, blue, plain, hidden, bending="tilt")
    before, foliage.bending = picks(foliage.object), "arch"
    assert picks(foliage.object) == before
    assert [bool(each.why_tilting) for each in foliage.species] == [False, False, True]


def two_part_flower():
    flower = scenery.kit("Flower")
    gardens.into(flower, blade()).data.materials.append(scenery.material("Green"))
    head = scenery.cube("Head", (0, 0, 0.55), 0.1, flower)
    head.rotation_euler.x = 0.4
    head.data.materials.append(scenery.material("Yellow"))
    return flower


def test_picks_name_the_same_instances_and_sources_as_with_tilt(picker):
    plants.wind(2)
    foliage = layers(
        two_part_flower(), blade(0.7), scenery.ball("Stone", radius=0.2), bending="tilt"
    )
    kit = scenery.kit("Bed")
    kit.objects.link(foliage.object)
    placed = scenery.place("Placed", kit, (50, 0, 0))
    before, foliage.bending = [picks(foliage.object), picks(placed)], "arch"
    assert [picks(foliage.object), picks(placed)] == before
    assert {source.name for _, source, _ in before[0]} == {"Blade", "Head", "Blade.001", "Stone"}


@pytest.mark.parametrize("as_instance", [True, False])
def test_edits_and_colliders_are_as_with_tilt(world, tmp_path, as_instance):
    plants.wind(3)
    tall, spare = blade(0.8), blade(1.1)
    foliage = layers(blade(), tall)
    field = foliage.object
    for node in field.modifiers[0].node_group.nodes:
        if node.type == "OBJECT_INFO":
            node.inputs["As Instance"].default_value = as_instance
    foliage.update()
    found = sorted({each for each, *_ in picks(field)}, key=lambda each: each.id)
    api.remove_instances(found[0])
    api.transform_instances(found[1], Matrix.Translation((0, 3, 0)))
    api.swap_instances(found[2], gardens.into(bpy.data.collections["Kit"], spare))
    foliage.sync()
    at_rest = plants_at_rest(foliage)
    assert sorted(round(np.ptp(each[:, 2]), 2) for each in at_rest).count(1.1) == 1
    assert (len(at_rest), sum(abs(each[0, 1] % 10 - 3) < 0.1 for each in at_rest)) == (7, 1)
    assert {each.id for each, *_ in picks(field)} == {each.id for each in found[1:]}
    assert len(foliage.species) == 3
    world.apply_preset("Starter")
    world.assign(field, "World", shape="convex")
    for foliage.bending in "arch", "tilt":
        world.export(tmp_path / f"{foliage.bending}.json")
    assert (tmp_path / "arch.json").read_text() == (tmp_path / "tilt.json").read_text()


def test_a_plant_made_real_arches_as_it_did(picker):
    plants.wind(3)
    foliage = layers(two_part_flower())
    foliage.species[0].stiffness = 0.4
    before = plants_of(foliage.object)[0]
    instance = min((each for each, *_ in picks(foliage.object)), key=lambda each: each.id)
    made = sorted(api.make_real(instance), key=lambda obj: obj.name)
    assert [api.foliage(obj).species[0].stiffness for obj in made] == pytest.approx([0.4, 0.4])
    assert np.abs(np.concatenate(list(map(posed, made))) - before).max() < 0.03 * 0.6


def test_rocks_among_realized_plants_stay_still(picker):
    plants.wind(2)
    grass, rock = (
        plants.blades("Lawn", plants.grid(4, 0.6), 0.5),
        scenery.ball("Rock", (3, 0, 0.2), 0.2),
    )
    count = len(grass.data.vertices)
    with bpy.context.temp_override(active_object=grass, selected_editable_objects=[grass, rock]):
        bpy.ops.object.join()
    steady(grass, bending="arch")
    found = np.linalg.norm(posed(grass) - rest(grass), axis=1)
    assert (found[:count].max() > 0.2, found[count:].max()) == (True, 0)


def test_a_render_with_more_subdivision_still_arches(picker):
    plants.wind(3)
    source = blade()
    foliage = layers(source)
    coarse = plants_of(foliage.object)[0]
    source.modifiers.new("Subdivision", "SUBSURF").subdivision_type = "SIMPLE"
    bpy.context.scene.frame_set(50)
    fine = plants_of(foliage.object)[0]
    assert len(fine) > 2 * len(coarse)
    assert np.abs(fine[: len(coarse)] - coarse).max() < 0.002


def test_the_button_arches_and_remove_leaves_nothing(picker):
    tree = plants.tree()
    bpy.context.view_layer.objects.active = tree
    before = [len(each) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes)]
    bpy.ops.tussock.add_foliage()
    assert [each.preset for each in api.foliage(tree).species] == ["tree"]
    bpy.ops.tussock.remove_foliage()
    assert [len(each) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes)] == before
    assert not bpy.data.node_groups
    assert (api.add_foliage(tree).bending, api.foliage(tree).species) == ("tilt", [])


def looks(obj):
    """Returns the materials and the first UV of each instance, in order."""
    entries = bpy.context.evaluated_depsgraph_get().object_instances
    meshes = (e.object.data for e in entries if e.parent and e.parent.original == obj)
    return [([m.name for m in mesh.materials], mesh.uv_layers[0].data[0].uv[:]) for mesh in meshes]


@pytest.mark.parametrize("difference", ["turn", "material", "map1", "Unusual"])
def test_no_plant_takes_the_looks_of_one_that_is_nearly_the_same(picker, difference):
    stem = scenery.material("Stem")
    first, second = (gardens.cards("Card", [(0, 0, 0)]) for _ in range(2))
    for obj in first, second:
        obj.data.materials.append(stem)
        obj.data.materials.append(scenery.material("Petal") if difference == "material" else stem)
        obj.data.polygons[1].material_index = 1
        obj.data.uv_layers[0].name = "UVMap" if difference in ("turn", "material") else difference
    if difference == "turn":
        second.data.transform(Matrix.Rotation(0.7, 4, "Z"))
    elif difference != "material":
        second.data.uv_layers[0].data[0].uv.x += 0.5
    foliage = layers(first, second, bending="tilt")
    for node in foliage.object.modifiers[0].node_group.nodes:
        if node.type == "OBJECT_INFO":
            node.inputs["As Instance"].default_value = False
    before, foliage.bending = (looks(foliage.object), plants_of(foliage.object)), "arch"
    assert looks(foliage.object) == before[0]
    np.testing.assert_allclose(plants_of(foliage.object), before[1], atol=1e-5)
    wanted = [True] if difference == "Unusual" else [False, False]
    assert [bool(each.why_tilting) for each in foliage.species] == wanted


def test_choices_outlast_an_absence_and_new_names(picker):
    flower = two_part_flower()
    foliage = layers(flower)
    foliage.species[0].stiffness, scatter = 0.11, foliage.object.modifiers[0]
    scatter.show_viewport = scatter.show_render = False
    foliage.update()
    scatter.show_viewport = scatter.show_render = True
    foliage.sync()
    flower.name, flower.objects[0].name = "Daisy", "Stalk"
    foliage.species[0].arch = False
    (species,) = foliage.species
    assert (species.name, species.stiffness, species.arch) == ("Daisy", pytest.approx(0.11), False)


def test_species_that_only_a_render_or_a_higher_density_shows_are_found(picker):
    ground, kit = scenery.quad("Ground", size=4), scenery.kit("Kit")
    density = scenery.scatter_over(ground, 0, gardens.into(kit, plants.tree()))
    foliage = steady(ground, bending="arch")
    density.default_value = 1
    assert "Update the foliage" in foliage.problems()[0]
    foliage.sync()
    assert [each.name for each in foliage.species] == ["Oak"]
    tree = density.id_data
    inputs = {0: scenery.node(tree, "GeometryNodeIsViewport"), "False": 1, "True": 0}
    scenery.feed(density, scenery.node(tree, "GeometryNodeSwitch", inputs, input_type="FLOAT"))
    foliage.update()
    assert ([each.name for each in foliage.species], plants_of(ground)) == (["Oak"], [])


def test_realized_plants_that_the_table_lacks_do_not_tear(picker):
    plants.wind(3)
    ground = scenery.quad("Ground", size=3)
    density = scenery.scatter_over(ground, 5, gardens.into(scenery.kit("Kit"), blade()))
    tree, geometry, result = scenery.node_modifier(ground)
    scenery.feed(result, scenery.node(tree, "GeometryNodeRealizeInstances", {0: geometry}))
    foliage = steady(ground, bending="arch")
    density.default_value = 15
    for limit in 0.2, 0.03:
        foliage.modifier.show_viewport = False
        before, foliage.modifier.show_viewport = posed(ground), True
        after = posed(ground)
        assert readings.stretch(readings.evaluated(ground).data, before, after) < limit
        foliage.sync()


def test_painted_pins_and_named_rocks_of_meshes(picker):
    plants.wind(5)
    tree, rock = plants.tree(), scenery.ball("Rock", (5, 0, 0))
    group = tree.vertex_groups.new(name="Pin")
    group.add(range(len(tree.data.vertices)), 0, "REPLACE")
    foliage = steady(tree, pinning="weight", bending="arch")
    steady(rock, bending="arch")
    assert (np.abs(posed(tree) - rest(tree)).max(), np.abs(posed(rock) - rest(rock)).max()) == (
        0,
        0,
    )
    group.add(range(5, len(tree.data.vertices)), 1, "REPLACE")
    foliage.sync()
    assert np.abs(posed(tree) - rest(tree)).max() > 0.3


def test_bad_vertices_spoil_nothing_else(picker):
    plants.wind(3)
    broken, stray = blade(0.9), plants.tree()
    broken.data.vertices[5].co.x = np.nan
    stray.data.vertices.add(1)
    stray.data.vertices[-1].co.z = -0.9
    foliage = layers(blade(), broken, stray)
    entries = bpy.context.evaluated_depsgraph_get().object_instances
    assert (
        sum("tussock_pose_of" in e.object.data.attributes for e in entries if e.is_instance) == 12
    )
    assert sum(np.isnan(each).any(axis=1).sum() for each in plants_of(foliage.object)) == 4
    assert [level for level, *_ in named(foliage)["Oak"].limbs].count("branch") == 5


def test_a_source_in_edit_mode_breaks_neither_picks_nor_species(picker):
    foliage = layers(source := blade())
    bpy.context.scene.collection.objects.link(source)
    bpy.context.view_layer.objects.active = source
    bpy.ops.object.mode_set(mode="EDIT")
    foliage.sync()
    assert picker.ray((50, 0, 5), (0, 0, -1)) is None
    with pytest.raises(api.TussockError, match="Object Mode"):
        foliage.species[0].preset = "reed"
    bpy.ops.object.mode_set(mode="OBJECT")
    assert foliage.species[0].preset == "grass"
