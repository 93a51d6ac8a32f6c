import json

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import assets
from blender_tests.export import gardens, shading
from blender_tests.export.gltf_reader import TO_BLENDER, Gltf
from blender_tests.foliage import readings
from tools import plants, scenery


def shader_error(result, foliages, bake, **options):
    """Returns each vertex's distance from the modifier's result, and the largest move."""
    posed, rest = gardens.vertices(), gardens.at_rest(foliages)
    points, inputs = shading.inputs_of(Gltf(result.paths[0]))
    size = np.ptp(rest, axis=0).max()
    wanted = (posed - rest)[gardens.places_among(points, rest, 1e-5 * size)]
    moved = shading.offsets(inputs, bpy.context.scene.frame_current / 24, bake.paths[0], **options)
    return np.linalg.norm(moved - wanted, axis=1), np.linalg.norm(wanted, axis=1).max()


@pytest.mark.parametrize(
    ("image", "options"),
    [("png8", {"instances": "nodes", "chunk_size": 2}), ("exr", {"instances": "gpu"})],
)
def test_the_shader_bends_each_kind_of_plant_as_the_modifier(export, tmp_path, image, options):
    plants.field("WIND", rotation=(0.4, 2.0, 0.5), strength=2.5)
    plants.field("VORTEX", strength=0.1, shape="POINT")
    foliages = gardens.every_kind()
    for foliage, stiffness in zip(foliages, (0.5, 0.3, 0.6, 0.4), strict=True):
        foliage.gusts, foliage.stiffness = 0, stiffness
    bpy.context.scene.frame_set(30)
    settings = {"frames": (28, 30), "area": [(-9, -9), (9, 9)], "flipbook": True}
    bake = foliages[0].bake_force_texture(tmp_path / "wind.json", image=image, **settings)
    result = export(**options)
    assert result.notes == []
    errors, move = shader_error(result, foliages, bake, frame=2)
    gltf = Gltf(result.paths[0])
    heights = [
        gardens.LEAST_HEIGHTS[(*each.parents, each)[0].name]
        for each in gltf.with_meshes()
        for _ in gltf.points(each)
    ]
    assert (errors / heights).max() < 0.01 < move / 100


@pytest.mark.parametrize("model", [assets.TREE, assets.GRASS])
def test_the_shader_bends_other_peoples_plants(load_asset, export, tmp_path, model):
    load_asset(model)
    parts = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    plants.wind(6)
    foliages = api.add_foliage_as_one(parts) if len(parts) > 1 else [api.add_foliage(parts[0])]
    for foliage in foliages:
        foliage.gusts = foliage.flutter = 0
    bake = foliages[0].bake_force_texture(tmp_path / "a.json", size=4, frames=(1, 1), flipbook=True)
    error, move = shader_error(export(), foliages, bake)
    height = np.ptp(gardens.at_rest(foliages)[:, 2])
    assert error.max() < 0.01 * height < move / 10


def test_a_scattered_plant_with_its_own_foliage_keeps_it(export, tmp_path):
    plants.wind(2)
    for number, as_instance in enumerate((True, False)):
        reed = plants.blades("Reed", [(0, 0, 0)], 1 + number, curl=0.3)
        row = scenery.scatter_at("Row", [(3 + number, 0, 0), (3 + number, 2, 0)], reed)
        reed.location.y = 7 + number
        info = next(n for n in row.modifiers[0].node_group.nodes if n.type == "OBJECT_INFO")
        info.inputs["As Instance"].default_value = as_instance
    foliages = [readings.steady(bpy.data.objects[name]) for name in ("Reed", "Reed.001")]
    settings = {"size": 4, "frames": (1, 1), "area": [(-9, -9), (9, 9)], "flipbook": True}
    bake = foliages[0].bake_force_texture(tmp_path / "a.json", **settings)
    result = export()
    assert (result.plants, result.notes) == (2, [])
    error, move = shader_error(result, foliages, bake)
    assert error.max() < 0.01 < move / 30


def test_the_bend_array_has_springs_and_pushers(export):
    plants.wind(0.5)
    foliages, ball = gardens.every_kind(), scenery.add("Ball")
    plants.move(ball, {1: (1, 6, 0.5), 8: (9, 6, 0.5)})
    foliages[1].add_pusher(ball, radius=0.8)
    result = export(bends=True, frames=(3, 6))
    gltf, rest = Gltf(result.paths[0]), gardens.at_rest(foliages)
    stated = gltf.scene["extras"]["tussock_bends"]
    assert (stated["file"], stated["plants"]) == (result.paths[1].name, result.plants)
    bends = np.fromfile(result.paths[1], "<f2").reshape(4, result.plants, 4)
    points, inputs = shading.inputs_of(gltf)
    indices = gardens.places_among(points, rest)
    assert set(inputs["plant"][:, 0]) == set(range(result.plants))
    for frame in range(1, 7):
        bpy.context.scene.frame_set(frame)
        if frame >= 3:
            inputs["pin_baked"][:, 1:] = bends[frame - 3, inputs["plant"][:, 0].astype(int), :3]
            wanted = (gardens.vertices() - rest)[indices]
            assert np.abs(shading.offsets(inputs, 0) - wanted).max() < 0.003
    assert np.abs(wanted).max() > 0.5


def test_the_values_in_both_files_are_those_of_the_plants(export):
    roots = np.array([(0.5, -3.25, 0), (200.125, 7, 1.5), (-4, 0.75, -2)])
    grass = plants.blades("Grass", roots, np.array([0.5, 2, 8]), segments=2, width=1e-3)
    readings.steady(grass, curve=1)
    rest = readings.rest(grass)
    gltf, fbx = Gltf(export().paths[0]), export("level.fbx").paths[0]
    placed = gltf.named["Grass"]
    order = gardens.places_among(gltf.points(placed), rest)
    color = gltf.attribute(placed, "COLOR_0")
    uvs = np.hstack([gltf.attribute(placed, f"TEXCOORD_{n}") for n in range(2, 6)])
    assert np.allclose(color[:, 0], np.tile([0, 0, 0.5, 0.5, 1, 1], 3)[order], atol=1e-5)
    assert np.allclose(color[:, 2] * 1.5, np.repeat([1, 0.5, 0.25], 6)[order], atol=1e-5)
    assert len(set(color[:, 1])) == 3
    assert np.allclose(uvs[:, :3] @ TO_BLENDER.T, roots.repeat(6, axis=0)[order], atol=2e-5)
    assert np.array_equal(uvs[:, 3], np.repeat([0, 1, 2], 6)[order])

    mesh = gardens.import_fbx(fbx, colors_type="LINEAR")["Grass"].data
    corners = [list(order).index(loop.vertex_index) for loop in mesh.loops]
    found = np.hstack([[each.uv for each in layer.data] for layer in mesh.uv_layers[2:]])
    for first in 0, 4:
        assert np.allclose(
            found[:, first : first + 3], uvs[corners, first : first + 3] @ TO_BLENDER.T, atol=2e-5
        )
    assert np.array_equal(found[:, 3], uvs[corners, 3])
    assert set(found[:, 7]) == {1023 * 2048 + 1023}
    (layer,) = mesh.color_attributes
    rows = corners if layer.domain == "CORNER" else order.argsort()
    assert np.allclose([each.color[:3] for each in layer.data], color[rows], atol=3e-4)


@pytest.mark.parametrize("color_first", [False, True])
def test_the_artists_colours_and_uvs_are_as_blender_exports_them(export, tmp_path, color_first):
    tufts = gardens.cards("Tufts", plants.grid(2, 2))
    gardens.paint(tufts, "Tint")
    stock, stock_fbx = tmp_path / "stock.glb", tmp_path / "stock.fbx"
    bpy.ops.export_scene.gltf(filepath=str(stock))
    bpy.ops.export_scene.fbx(filepath=str(stock_fbx))
    readings.steady(tufts)
    ours, fbx = (export(name, color_first=color_first) for name in ("a.glb", "a.fbx"))
    assert ours.notes == fbx.notes
    assert ["behind the mesh's own" in note for note in ours.notes] == (
        [] if color_first else [True]
    )

    def of_gltf(path, color):
        gltf = Gltf(path)
        names = "POSITION", "TEXCOORD_0", color
        return np.unique(np.hstack([gltf.attribute(gltf.named["Tufts"], n) for n in names]), axis=0)

    def of_fbx(path, number):
        mesh = gardens.import_fbx(path, colors_type="LINEAR")["Tufts"].data
        uvs, colors = mesh.uv_layers[0], mesh.color_attributes[number]
        return uvs.name, colors.name, [d.uv[:] for d in uvs.data], [d.color[:] for d in colors.data]

    assert Gltf(ours.paths[0]).named["Tufts"].extras["tussock_color_set"] == int(not color_first)
    assert np.array_equal(
        of_gltf(ours.paths[0], f"COLOR_{color_first:d}"), of_gltf(stock, "COLOR_0")
    )
    assert of_fbx(fbx.paths[0], int(color_first)) == of_fbx(stock_fbx, 0)


def test_an_unused_colour_does_not_push_the_data_behind_a_white_one(export):
    grass = plants.blades("Grass", [(0, 0, 0)])
    grass.data.materials.append(scenery.material("Green"))
    readings.steady(grass).write_pin_color()
    gltf = Gltf(export().paths[0])
    assert gltf.named["Grass"].extras["tussock_color_set"] == 0
    assert gltf.attribute(gltf.named["Grass"], "COLOR_0")[:, 0].min() == 0


def test_fbx_keeps_instances_with_their_plants(export):
    foliages = gardens.every_kind()
    rest, gltf = gardens.at_rest(foliages), Gltf(export().paths[0])
    objects = gardens.import_fbx(export("level.fbx").paths[0])
    gardens.places_among(gardens.vertices(), rest)
    copies = [obj for obj in objects.values() if "tussock_plant" in obj]
    twins = [each for each in gltf.placed if "tussock_plant" in each.extras]
    assert (len(copies), len({obj.data for obj in copies})) == (len(twins), 3)
    indices = gardens.places_among(
        [o.matrix_world.translation for o in copies], [t.location for t in twins]
    )
    for obj, index in zip(copies, indices, strict=True):
        assert np.allclose(json.loads(obj["tussock_plant"]), twins[index].extras["tussock_plant"])


def test_chunks_hold_whole_plants_of_their_own_cells(export):
    lawn = plants.blades("Lawn", plants.grid(6, 1), 2, curl=1.5)
    lawn.location.x = 2
    readings.steady(lawn)
    gltf = Gltf(export(chunk_size=2).paths[0])
    assert (gltf.named["Lawn"].mesh, len(gltf.with_meshes())) == (None, 16)
    seen = []
    for chunk in gltf.with_meshes():
        data = np.hstack([gltf.attribute(chunk, f"TEXCOORD_{n}") for n in (2, 3)])
        roots = data[:, :3] @ TO_BLENDER.T + (2, 0, 0)
        assert (np.floor(roots[:, :2] / 2) == chunk.extras["tussock_chunk"]).all()
        seen += set(data[:, 3])
    assert sorted(seen) == list(range(36))


def test_without_its_data_foliage_is_written_at_rest(export):
    plants.wind(3)
    rest = gardens.at_rest(gardens.every_kind())
    result = export(foliage=False)
    gltf = Gltf(result.paths[0])
    gardens.places_among(np.concatenate([gltf.points(each) for each in gltf.with_meshes()]), rest)
    assert (result.plants, "TEXCOORD_1" in json.dumps(gltf.json)) == (0, False)


def test_what_plants_cannot_carry_is_reported(export):
    grass = plants.blades("Grass", [(0, 0, 0)])
    readings.steady(grass)
    for number in range(3):
        grass.data.uv_layers.new(name=f"Map{number}")
    collection = scenery.kit("Kit")
    patch = scenery.scatter_at(
        "Patch", [(0, 0, 0)], scenery.cube("Rock", collection=collection), collection
    )
    readings.steady(patch)
    scenery.scatter_at("Patches", [(0, 0, 0)], collection)
    joined = scenery.scatter_at("Joined", [(4, 0, 0), (9, 0, 0)], grass)
    tree, geometry, result = scenery.node_modifier(joined)
    scenery.feed(result, scenery.node(tree, "GeometryNodeRealizeInstances", {0: geometry}))
    assert [note.rpartition(": ")[2] for note in export().notes] == [
        '"Joined".',
        '"Patch".',
        '"Grass".',
    ]
    for number in range(2):
        grass.data.uv_layers.new(name=f"More{number}")
    with pytest.raises(api.TussockError, match='"Grass" has 5 UV maps'):
        export()


def realize(obj):
    tree, geometry, result = scenery.node_modifier(obj)
    scenery.feed(result, scenery.node(tree, "GeometryNodeRealizeInstances", {0: geometry}))


def test_realized_skinned_and_particle_plants_keep_their_data(export, tmp_path):
    plants.wind(2)
    collection = scenery.kit("Kit")
    reed = gardens.into(collection, plants.blades("Reed", [(0, 0, 0)], curl=0.3))
    bed, rigged = scenery.terrain("Bed", 2, 3), plants.blades("Rigged", [(5, 0, 0)])
    scenery.scatter_over(bed, 1, reed)
    rigged.modifiers.new("Skin", "ARMATURE").object = scenery.add(
        "Rig", bpy.data.armatures.new("R")
    )
    foliages = [readings.steady(bed), readings.steady(rigged)]
    realize(bed)
    settings = {"size": 4, "frames": (1, 1), "area": [(-9, -9), (9, 9)], "flipbook": True}
    bake, result = foliages[1].bake_force_texture(tmp_path / "a.json", **settings), export()
    assert result.notes == ['These are written as they are posed, with no skin: "Rigged".']
    error, move = shader_error(result, foliages, bake)
    assert error.max() < 0.005 < move / 50

    emitter, sown = (
        scenery.quad("Emitter"),
        gardens.into(collection, plants.blades("Sown", [(0, 0, 0)])),
    )
    settings = emitter.modifiers.new("Sowing", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.render_type = "HAIR", 2, "OBJECT"
    settings.instance_object = readings.steady(sown).object
    placed = Gltf(export(objects=[emitter]).paths[0]).with_meshes()
    assert ["tussock_foliage" in each.extras for each in placed] == [False, True, True]


def test_a_modifier_after_the_foliage_is_reported_if_it_moves_anything(export):
    for name in "MIRROR", "SUBSURF", "TRIANGULATE":
        readings.steady(plants.blades(name, [(1, 0, 0)], curl=1)).object.modifiers.new("", name)
    assert [note.rpartition(": ")[2] for note in export().notes] == ['"MIRROR".', '"SUBSURF".']


def test_chunks_keep_normals_and_materials_and_a_collider_stays_whole(world, export):
    lawn, ground = (
        plants.blades("Lawn", plants.grid(2, 3)),
        plants.blades("Hedge", plants.grid(2, 3)),
    )
    lawn.data.shade_smooth()
    lawn.data.normals_split_custom_set_from_vertices([(0, 0, 1)] * len(lawn.data.vertices))
    lawn.data.materials.append(scenery.material("Summer"))
    lawn.material_slots[0].link = "OBJECT"
    lawn.material_slots[0].material = scenery.material("Autumn")
    world.assign(readings.steady(ground).object, "Default")
    readings.steady(lawn)
    result = export(chunk_size=2)
    gltf = Gltf(result.paths[0])
    hedge, *chunks = gltf.with_meshes()
    assert (hedge.name, len(chunks), '"Hedge"' in result.notes[0]) == ("Hedge", 4, True)
    assert min(gltf.attribute(each, "NORMAL")[:, 1].min() for each in chunks) > 0.99
    assert [each["name"] for each in gltf.json["materials"]] == ["Autumn"]


def test_removed_plants_stay_out_even_while_they_are_shown(picker, export):
    blade = gardens.into(scenery.kit("Kit"), plants.blades("Blade", [(0, 0, 0)]))
    row = scenery.scatter_at("Row", [(x, 0, 0) for x in range(3)], blade)
    readings.steady(row)
    api.remove_instances([picker.ray((1, -1, 0.3), (0, 1, 0)).instance])
    bpy.ops.tussock.show_removed()
    result = export()
    found = {
        p.location[0]: p.extras["tussock_plant"][0] for p in Gltf(result.paths[0]).with_meshes()
    }
    assert (found, result.notes) == ({0: 0, 2: 1}, [])
