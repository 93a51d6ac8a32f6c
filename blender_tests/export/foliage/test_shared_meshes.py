"""Objects with one mesh in Blender have one mesh in the file, where their data allows."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.editing.test_remove import instances
from blender_tests.export import gardens, shading
from blender_tests.export.foliage.test_plants import shader_error
from blender_tests.export.gltf_reader import Gltf
from blender_tests.foliage import readings
from tools import plants, scenery


@pytest.fixture
def reeds(picker):
    """Plants of many sizes and turns, made real from a scatter with foliage."""
    plants.wind(2)
    reed = gardens.into(scenery.kit("Kit"), plants.blades("Reed", [(0, 0, 0)], curl=0.4, width=0.2))
    ground = scenery.quad("Ground", size=4)
    scenery.scatter_over(ground, 0.6, reed)
    readings.steady(ground)
    made = api.make_real(instances(picker))
    bpy.data.objects.remove(ground)
    assert len(made) > 4
    return made


@pytest.mark.parametrize("options", [{}, {"foliage": False}, {"chunk_size": 1}])
def test_plants_that_were_made_real_share_a_mesh(reeds, export, options):
    gltf = Gltf(export(**options).paths[0])
    assert (len(gltf.json["meshes"]), len(gltf.with_meshes())) == (1, len(reeds))
    objects = gardens.import_fbx(export("level.fbx", **options).paths[0]).values()
    assert len({obj.data for obj in objects if obj.type == "MESH"}) == 1


def test_each_copy_bends_as_its_own_modifier_does(reeds, export, tmp_path):
    foliages = list(map(api.foliage, reeds))
    foliages[0].stiffness, foliages[1].curve, reeds[2].scale.z = 0.2, 1, 3
    reeds[0].data.materials.append(scenery.material("Summer"))
    reeds[3].material_slots[0].link = "OBJECT"
    reeds[3].material_slots[0].material = scenery.material("Autumn")
    settings = {"size": 4, "frames": (1, 1), "area": [(-9, -9), (9, 9)], "flipbook": True}
    bake = foliages[0].bake_force_texture(tmp_path / "a.json", **settings)
    result = export(bends=True, frames=(1, 1))
    gltf = Gltf(result.paths[0])
    assert (len(gltf.json["meshes"]), len(gltf.json["materials"])) == (4, 2)
    error, move = shader_error(result, foliages, bake)
    assert error.max() < 0.01 < move / 30

    points, inputs = shading.inputs_of(gltf)
    indices, rest = inputs["plant"][:, 0].astype(int), gardens.at_rest(foliages)
    assert set(indices) == set(range(len(reeds)))
    inputs["pin_baked"][:, 1:] = np.fromfile(result.paths[1], "<f2").reshape(-1, 4)[indices, :3]
    wanted = (gardens.vertices() - rest)[gardens.places_among(points, rest)]
    assert np.abs(shading.offsets(inputs, 0) - wanted).max() < 0.005


def test_copies_of_a_lawn_keep_their_own_plant_indices(export):
    lawn = readings.steady(plants.blades("Lawn", plants.grid(2, 1))).object
    bpy.context.scene.collection.objects.link(lawn.copy())
    gltf = Gltf(export().paths[0])
    assert set(shading.inputs_of(gltf)[1]["plant"][:, 0]) == set(range(8))


def test_copies_with_nodes_share_a_mesh_only_where_the_results_are_equal(export):
    mesh = scenery.cube("Rock").data
    for value in 1, 1, 2:
        tree, geometry, result = scenery.node_modifier(scenery.add(f"Wet {value}", mesh))
        inputs = {0: geometry, "Name": "_WET", "Value": value}
        scenery.feed(result, scenery.node(tree, "GeometryNodeStoreNamedAttribute", inputs))
    gltf = Gltf(export().paths[0])
    first, same, other = (gltf.named[name] for name in ("Wet 1", "Wet 1.001", "Wet 2"))
    assert first.mesh == same.mesh
    assert [gltf.attribute(each, "_WET").max() for each in (first, other)] == [1, 2]
