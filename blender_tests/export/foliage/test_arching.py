"""Arching plants in an exported file, against the modifier."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.export import gardens
from blender_tests.export.foliage.test_plants import shader_error
from blender_tests.export.gltf_reader import Gltf
from blender_tests.foliage.test_trees import shared_tree
from tools import plants, scenery


def steady_bake(foliage, folder):
    bpy.context.scene.frame_set(30)
    settings = {"size": 4, "frames": (30, 30), "area": [(-9, -9), (9, 9)], "flipbook": True}
    return foliage.bake_force_texture(folder / "wind.json", **settings)


@pytest.mark.parametrize("instances", ["nodes", "gpu"])
def test_the_shader_arches_sways_and_flutters_as_the_modifier(export, tmp_path, instances):
    plants.field("WIND", rotation=(0.4, 1.6, 0.5), strength=4)
    foliages = gardens.arching_kinds()
    bake, result = steady_bake(foliages[0], tmp_path), export(instances=instances)
    errors, move = shader_error(result, foliages, bake)
    gltf = Gltf(result.paths[0])
    heights = [
        gardens.ARCHING_HEIGHTS[(*each.parents, each)[0].name]
        for each in gltf.with_meshes()
        for _ in gltf.points(each)
    ]
    assert (result.notes, move > 0.8) == ([], True)
    assert (errors / heights).max() < 0.015
    # The tree, the ferns, two grounds, and one mesh for each thing that is scattered.
    assert len({each.mesh for each in gltf.with_meshes()}) == 7


def test_the_shared_tree_sways_in_the_shader_as_its_two_objects_do(load_asset, export, tmp_path):
    parts = shared_tree(load_asset)
    plants.wind(8)
    for obj in bpy.data.objects:
        obj.select_set(obj in parts)
    bpy.ops.tussock.add_foliage()
    foliages = list(map(api.foliage, parts))
    api.set_wind(gusts=0)
    errors, move = shader_error(export(), foliages, steady_bake(foliages[0], tmp_path))
    assert errors.max() < 0.005 * 8 < move / 20


def test_each_species_has_its_own_settings_and_a_rock_has_no_freedom(export):
    plants.wind(2)
    ground, kit = scenery.quad("Ground"), scenery.kit("Kit")
    sources = plants.blades("Blade", [(0, 0, 0)]), plants.tree(), scenery.ball("Rock", radius=0.2)
    scenery.scatter_over(ground, 1, *(gardens.into(kit, each) for each in sources))
    foliage = api.add_foliage(ground)
    foliage.bending, foliage.stiffness = "arch", 0.6
    gltf = Gltf(export(instances="nodes").paths[0])
    found = {
        len(gltf.points(each)): each.extras
        for each in gltf.with_meshes()
        if "tussock_plant" in each.extras
    }
    blade, *others = (found[key] for key in sorted(found))
    rock, tree = sorted(others, key=lambda extras: "tussock_arch" in extras)
    assert blade["tussock_foliage"] == pytest.approx([0.6, 0.4, np.radians(70), 0.4], abs=1e-5)
    assert tree["tussock_foliage"] == pytest.approx([0.82, 0.4, np.radians(12), 0.28], abs=1e-5)
    assert (rock["tussock_plant"][3], "tussock_arch" in rock) == (0, False)
