"""The attributes that Geometry Nodes store on instances are exported with each instance."""

import json

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.collision.levels import collider
from blender_tests.export import gardens
from blender_tests.export.gltf_reader import Gltf
from blender_tests.export.writers.test_usd import opened, with_usd
from tools import scenery
from tools.scenery import feed, node

XS = [0, 1, 2, 3]
READS_NESTED = hasattr(bpy.types.Object, "evaluated_geometry")


def store(scatter, name, data_type, value):
    tree = scatter.modifiers[0].node_group
    result = tree.nodes["Group Output"].inputs[0]
    inputs = {0: result.links[0].from_socket, "Name": name, "Value": value(tree)}
    feed(
        result,
        node(
            tree, "GeometryNodeStoreNamedAttribute", inputs, domain="INSTANCE", data_type=data_type
        ),
    )


def x_of(tree):
    return node(tree, "ShaderNodeSeparateXYZ", {0: node(tree, "GeometryNodeInputPosition")})


def tinted(source=None, home=None):
    """Each instance's values follow from its X."""
    source = source or scenery.cube("Rock", size=0.2, collection=scenery.kit("Kit"))
    scatter = scenery.scatter_at("Rocks", [(x, 0, 0) for x in XS], source, home)
    store(scatter, "wet ness", "FLOAT", x_of)
    store(scatter, "age", "INT", x_of)
    store(scatter, "is_old", "BOOLEAN", x_of)
    store(scatter, "tint", "FLOAT_COLOR", x_of)
    return scatter


def values_at(x):
    return {"wet ness": x, "age": x, "is_old": x > 0, "tint": [x, x, x, 1]}


def in_gltf(path):
    return [
        (round(each.location[0]), {key: each.extras[key] for key in values_at(0)})
        for each in Gltf(path).with_meshes()
    ]


@pytest.mark.parametrize("instances", ["nodes", "gpu"])
def test_gltf(picker, export, instances):
    tinted()
    result = export(instances=instances)
    found = in_gltf(result.paths[0])
    assert (sorted(x for x, _ in found), result.notes) == (XS, [])
    for x, values in found:
        assert all(np.allclose(values[key], value) for key, value in values_at(x).items())
    if instances == "nodes":
        assert list(map(type, found[1][1].values())) == [float, int, bool, list]


@pytest.mark.parametrize("is_collider", [False, True])
def test_fbx(world, export, is_collider):
    tinted(collider(world, "Rock", inside=scenery.kit("Kit")) if is_collider else None)
    rocks = [obj for obj in gardens.import_fbx(export("a.fbx").paths[0]).values() if obj.data]
    assert len(rocks) == len(XS)
    for obj in rocks:
        found = {key: obj[key] for key in values_at(0)} | {"tint": json.loads(obj["tint"])}
        assert found == values_at(round(obj.matrix_world.translation.x))


@with_usd
def test_usd(export):
    tinted()
    stage = opened(export("a.usdc"))
    (prim,) = (each for each in stage.Traverse() if each.GetTypeName() == "PointInstancer")
    xs = [round(each[0]) for each in prim.GetAttribute("positions").Get()]
    for key in values_at(0):
        found = prim.GetAttribute(f"primvars:{key.replace(' ', '_')}").Get()
        assert np.array(found).tolist() == [values_at(x)[key] for x in xs]


def test_values_stay_with_their_instances_after_a_removal_and_on_colliders(picker, world, export):
    tinted(collider(world, "Rock", size=0.2, inside=scenery.kit("Kit")))
    api.remove_instances(picker.ray((1, 0, 9), (0, 0, -1)).instance)
    assert sorted(in_gltf(export().paths[0])) == [(x, values_at(x)) for x in (0, 2, 3)]


def test_the_innermost_value_counts_in_a_nested_scatter_or_its_loss_is_noted(export):
    collection = scenery.kit("Patch")
    tinted(home=collection)
    outer = scenery.scatter_at("Patches", [(0, 0, 0), (0, 5, 0)], collection)
    store(outer, "age", "INT", lambda _: 9)
    store(outer, "patch", "INT", lambda tree: node(tree, "GeometryNodeInputIndex"))
    result = export()
    placed = Gltf(result.paths[0]).with_meshes()
    assert [each.extras["patch"] for each in placed] == [each.location[1] // 5 for each in placed]
    if READS_NESTED:
        assert in_gltf(result.paths[0]) == [(x, values_at(x)) for x in XS * 2]
    else:
        assert result.notes[0].endswith('are not written: "wet ness", "is_old", "tint".')


def test_a_matrix_and_a_number_too_large_for_a_float_are_named(export):
    scatter = tinted()
    store(scatter, "frame", "FLOAT4X4", lambda tree: node(tree, "GeometryNodeInstanceTransform"))
    store(scatter, "serial", "INT", lambda _: 2**30 + 1)
    as_nodes = export()
    assert as_nodes.notes == [
        'These attributes of the instances of "Rocks" are not written: "frame".'
    ]
    assert Gltf(as_nodes.paths[0]).with_meshes()[0].extras["serial"] == 2**30 + 1
    assert export(instances="gpu").notes[1].endswith('large numbers in: "serial".')
