import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.collision.levels import collider
from blender_tests.export import gardens
from blender_tests.export.engines import fbx_reader
from blender_tests.foliage.test_libraries import save_and_link
from tools import plants, scenery


def written(result):
    """Returns each mesh's corners in Blender's world, by name."""
    models = fbx_reader.models(result.scene, "unreal")
    return {each.name: each.in_world() @ fbx_reader.AXES["unreal"] / 100 for each in models}


def bounds(points):
    return np.r_[points.min(axis=0), points.max(axis=0)]


def test_each_simple_shape_has_its_prefix_and_a_name_that_matches_its_mesh(world, export):
    for index, shape in enumerate(("box", "sphere", "capsule", "convex")):
        obj = collider(world, "Rock", location=(5 * index, 1, 2), shape=shape)
        obj.scale.z = 1 if shape == "sphere" else -2
    scenery.cube("Rock_001", (0, 9, 0))
    result = export("level.fbx", engine="unreal")
    found = written(result)
    pairs = {"Rock": "UBX", "Rock_001_2": "USP", "Rock_002": "UCP", "Rock_003": "UCX"}
    assert found.keys() == {"Rock_001", *pairs, *(f"{pairs[name]}_{name}_00" for name in pairs)}
    for name, prefix in pairs.items():
        assert bounds(found[f"{prefix}_{name}_00"]) == pytest.approx(bounds(found[name]), abs=1e-3)
    assert result.notes == []


def test_hidden_parts_join_the_mesh_that_is_drawn_in_every_instance(world, export):
    kit = scenery.kit("Tree")
    crown = scenery.cube("Crown", collection=kit)
    for height in 2, 4:
        part = collider(world, "Part", location=(0, 0, height), inside=kit, shape="box")
        part.parent, part.hide_render = crown, True
    scenery.scatter_at("Trees", [(0, 0, 0), (7, 0, 0)], kit)
    found = written(export("level.fbx", engine="unreal"))
    crowns = [f"Trees_{number}_Crown" for number in range(2)]
    assert found.keys() == {*crowns, *(f"UBX_{name}_0{n}" for name in crowns for n in range(2))}
    assert bounds(found["UBX_Trees_1_Crown_01"]) == pytest.approx([6, -1, 3, 8, 1, 5], abs=1e-3)


def test_a_library_override_keeps_its_name(world, export, tmp_path):
    kit = scenery.kit("Kit")
    collider(world, "Rock.001", inside=kit, shape="box")
    (linked,) = save_and_link(tmp_path, kit).objects
    bpy.context.scene.collection.objects.link(linked)
    assert linked.override_create(remap_local_usages=True).override_library
    found = written(export("level.fbx", engine="unreal"))
    assert found.keys() == {"Rock.001", "UBX_Rock.001_00"}


def test_what_unreal_cannot_import_is_named(world, export):
    collider(world, "Zone", trigger=True), collider(world, "Terrain", shape="mesh")
    collider(world, "Wall", shape="box").hide_render = True
    result = export("level.fbx", engine="unreal")
    assert [note.split('"')[1] for note in sorted(result.notes)] == ["Terrain", "Wall", "Zone"]
    assert not any(name.startswith("U") for name in written(result))


@pytest.mark.parametrize("engine", ["unity", "unreal"])
def test_a_plant_keeps_the_uv_map_that_renders_and_its_data_comes_first(export, engine):
    tufts = gardens.cards("Tufts", plants.grid(2, 2))
    wanted = np.array([each.uv for each in tufts.data.uv_layers[0].data]) * 0.5
    scenery.set_uvs(tufts.data, wanted, "Shown")
    tufts.data.uv_layers["Shown"].active_render = True
    gardens.paint(tufts, "Paint")
    api.add_foliage(tufts)
    bpy.context.scene.unit_settings.scale_length = 0.5
    result = export("level.fbx", engine=engine)
    (model,) = fbx_reader.models(result.scene, engine)
    assert (len(model.uvs), len(model.colors), result.notes[0].split('"')[3]) == (4, 2, "UVMap")
    assert model.uvs[0][:, 0] == pytest.approx(wanted[:, 0], abs=1e-6)
    # The arm of a card's tip is the card's height, in the engine's units.
    assert model.uvs[2][:, 0].max() == pytest.approx(np.ptp(model.positions[:, 2]), rel=0.02)
    with pytest.raises(api.TussockError, match=r"is a \.fbx file"):
        export("level.glb", engine=engine)
