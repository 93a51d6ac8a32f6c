"""A modifier after the foliage either adds plants that miss it, or puts leaves on a bent mesh."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.export import gardens
from blender_tests.foliage import readings
from blender_tests.foliage.test_staleness import open_version_1
from tools import plants, scenery


def add_layer(obj, name):
    """Adds a modifier that keeps its input, and puts a blade on each vertex of the mesh."""
    source = gardens.into(scenery.kit(name), plants.blades(name, [(0, 0, 0)], 0.3))
    tree, geometry, result = scenery.node_modifier(obj)
    mesh = scenery.node(tree, "GeometryNodeSeparateComponents", {0: geometry})
    inputs = {0: mesh, "Instance": scenery.reference(tree, source)}
    layer = scenery.node(tree, "GeometryNodeInstanceOnPoints", inputs)
    scenery.feed(result, scenery.join(tree, geometry, layer))
    obj.modifiers[-1].name = name


def add_realize(obj, is_optional=False):
    tree, geometry, result = scenery.node_modifier(obj)
    real = scenery.node(tree, "GeometryNodeRealizeInstances", {0: geometry})
    if is_optional:
        inputs = {0: True, "False": geometry, "True": real}
        real = scenery.node(tree, "GeometryNodeSwitch", inputs, input_type="GEOMETRY")
    scenery.feed(result, real)


def bent_mesh(case):
    if case == "first release":
        return open_version_1()
    plants.wind(3)
    obj = plants.blades("Trunk", plants.grid(4, 3) if case == "lawn" else [(0, 0, 0)], 2, width=0.3)
    if case in ("realized", "realized by choice", "one plant"):
        add_layer(obj, "Branches")
    if case.startswith("realized"):
        add_realize(obj, is_optional=case != "realized")
    return readings.steady(obj, plants="one" if case == "one plant" else "auto")


@pytest.mark.parametrize(
    "case", ["trunk", "lawn", "realized", "realized by choice", "one plant", "first release"]
)
def test_leaves_on_a_bent_mesh_are_no_problem_and_sway_after_an_update(picker, case):
    foliage = bent_mesh(case)
    obj = foliage.object
    add_layer(obj, "Leaves")
    foliage.modifier.show_viewport = False
    rest, foliage.modifier.show_viewport = readings.matrices(obj)[:, :3, 3], True
    swaying, order = readings.matrices(obj)[:, :3, 3], obj.modifiers.keys()
    assert np.abs(swaying - rest).max() > 0.05
    assert foliage.problems() == []
    foliage.update()
    assert obj.modifiers.keys() == order
    assert np.allclose(readings.matrices(obj)[:, :3, 3], swaying, atol=1e-4)


def test_an_export_says_that_the_leaves_do_not_follow_the_trunk(picker, tmp_path):
    add_layer(bent_mesh("trunk").object, "Leaves")
    (note,) = api.export_level(tmp_path / "a.glb").notes
    assert ('"Leaves"' in note, "Realize" in note) == (True, True)


@pytest.mark.parametrize(
    "case", ["terrain", "slope", "hill", "points", "scatter", "scatter that is realized last"]
)
def test_plants_that_miss_the_foliage_are_reported_and_then_bend(picker, case):
    plants.wind()
    if case in ("terrain", "slope", "hill"):
        ground = scenery.terrain("Ground", 8, 10)
        ground.rotation_euler.x = 0.6 if case == "slope" else 0
        if case == "hill":
            for vertex in ground.data.vertices:
                vertex.co.z = 5.5 * np.exp(-vertex.co.xy.length_squared / 8)
    elif case == "points":
        ground = scenery.add("Ground", scenery.mesh("Ground", plants.grid(2, 1)))
    else:
        ground = scenery.cube("Ground")
        add_layer(ground, "Grass")
    foliage = readings.steady(ground)
    add_layer(ground, "Flowers")
    if case.endswith("last"):
        add_realize(ground)
    (problem,) = foliage.problems()
    assert '"Flowers"' in problem
    foliage.update()
    ground.modifiers[-1].show_viewport = not case.endswith("last")
    assert (foliage.problems(), readings.matrices(ground)[:, 0, 2].min() > 0.15) == ([], True)


def test_a_leaf_that_is_made_real_is_no_plant(picker):
    add_layer(bent_mesh("trunk").object, "Leaves")
    leaf = bpy.data.objects["Leaves"]
    leaf.data.vertices.foreach_set("co", np.array(readings.rest(leaf) * (30, 30, 9)).ravel())
    leaf.data.update()
    hits = (picker.ray((x, -9, 3), (0, 1, 0)) for x in np.linspace(-1, 3, 80))
    (made,) = api.make_real(next(hit.instance for hit in hits if hit and hit.instance))
    assert api.foliage(made) is None
