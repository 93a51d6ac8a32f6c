"""Instances of one reference share a measurement, and bend as if each had been measured."""

import bpy
import numpy as np
import pytest

from blender_tests.foliage import readings
from tools import plants, scenery

NODE = "GeometryNodeInputInstanceReference"


def mixed_scatter():
    """Three kinds and a nested pair, of uneven sizes. Some are mirrored, and some are flat."""
    kit, pair = scenery.kit("Kit"), scenery.kit("Pair")
    for height, home in (0.3, kit), (0.8, kit), (2.0, kit), (0.5, pair), (1.2, pair):
        plant = plants.blades("Stalk", [(0.1 * height, 0, 0)], height, width=0.1)
        plant.users_collection[0].objects.unlink(plant)
        home.objects.link(plant)
    scenery.place("Both", pair, collection=kit)
    ground = scenery.scatter_at("Ground", plants.grid(8, 0.3), kit)
    tree = ground.modifiers[0].node_group
    instancing = tree.nodes["Instance on Points"]
    tree.nodes["Collection Info"].inputs["Separate Children"].default_value = True
    instancing.inputs["Pick Instance"].default_value = True
    random = np.random.default_rng(0)
    sizes = random.uniform(0.5, 2, (64, 3))
    sizes[::5, 0] *= -1
    sizes[::7, 1] = 0
    sizes[:2] = 0
    turns = random.uniform(-0.4, 0.4, (64, 3)) * (random.random((64, 1)) < 0.5)
    for name, values in ("Scale", sizes), ("Rotation", turns):
        ground.data.attributes.new(name, "FLOAT_VECTOR", "POINT").data.foreach_set(
            "vector", values.ravel()
        )
        named = scenery.node(
            tree, "GeometryNodeInputNamedAttribute", {"Name": name}, data_type="FLOAT_VECTOR"
        )
        scenery.feed(instancing.inputs[name], named)
    return ground


def reference_nodes():
    return [n for group in bpy.data.node_groups for n in group.nodes if n.bl_idname == NODE]


@pytest.mark.parametrize("scale", [(1, 1, 1), (1, 2, 0.5)], ids=["plain", "sheared"])
def test_plants_bend_alike_in_a_blender_that_lacks_the_node(picker, scale):
    ground = mixed_scatter()
    ground.scale = scale
    rest = readings.matrices(ground)
    readings.steady(ground).add_pusher(scenery.ball("Ball", (0, 0, 1.1), 0.8))
    shared = readings.matrices(ground)
    assert np.abs(shared - rest).max() > 0.3
    assert bool(reference_nodes()) == hasattr(bpy.types, NODE)
    # An older Blender that opens the file gets zeros from the node, as from a missing link.
    for node in reference_nodes():
        node.id_data.nodes.remove(node)
    assert np.allclose(readings.matrices(ground), shared, atol=1e-4)


def test_scatters_share_one_group_for_it(picker):
    for _ in range(2):
        readings.steady(mixed_scatter())
    names = [group.name for group in bpy.data.node_groups if "References" in group.name]
    assert names == [".Tussock References"]
