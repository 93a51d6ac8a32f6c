import random
from itertools import combinations

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.export.writers import usd

from blender_tests.collision import levels
from blender_tests.collision.levels import collider
from blender_tests.export import gardens
from blender_tests.export.test_level import as_json, placements
from tools import scenery

HAS_USD = bpy.app.version >= (4, 5, 0)


def with_usd(test):
    """4.2's wheel and Debian's build have no USD. There, the test checks the error instead."""
    if HAS_USD:
        return test

    def refused(export):
        scenery.cube("Cube")
        with pytest.raises(api.TussockError, match="built without USD"):
            export("level.usda")

    return refused


def opened(result):
    return usd.pxr("Usd").Stage.Open(str(result.paths[0]))


def colliders(stage):
    found = (p for p in stage.Traverse() if p.HasAPI(usd.pxr("UsdPhysics").CollisionAPI))
    return {prim.GetAttribute("tussock:id").Get(): prim for prim in found}


def schemas(prim):
    listed = prim.GetMetadata("apiSchemas")
    return list(listed.GetAddedOrExplicitItems()) if listed else []


def in_world(prim, points):
    matrix = np.array(usd.pxr("UsdGeom").Xformable(prim).ComputeLocalToWorldTransform(1))
    return np.array(points) @ matrix[:3, :3] + matrix[3, :3]


@with_usd
def test_openusd_filters_every_pair_as_the_predicate_does(world, export):
    levels.random_groups(world, 5)
    world.rename_group("G3", "플레이어 /1")
    names, chance = world.group_names(), random.Random(1)
    objects = [
        collider(world, f"Plain {n}", name, body="dynamic") for n, name in enumerate(names * 2)
    ]
    for n in range(24):
        settings = {"ignores": chance.sample(names, 5), "trigger": n % 4 == 0, "body": "dynamic"}
        objects.append(collider(world, f"Odd {n}", chance.choice(names), **settings))
    stage, physics = opened(export("level.usda")), usd.pxr("UsdPhysics")
    table, prims = physics.CollisionGroup.ComputeCollisionGroupTable(stage), colliders(stage)
    queries = {
        prim.GetPath(): physics.CollisionGroup(prim)
        .GetCollidersCollectionAPI()
        .ComputeMembershipQuery()
        for prim in stage.Traverse()
        if prim.IsA(physics.CollisionGroup)
    }
    groups = {}
    for obj in objects:
        path = prims[obj.name].GetPath()
        (groups[obj],) = [group for group, query in queries.items() if query.IsPathIncluded(path)]
    exceptions = 0
    for a, b in combinations(objects, 2):
        if not (world.collider(a).trigger and world.collider(b).trigger):
            meets = world.explain(a, b).outcome != "ignore"
            assert table.IsCollisionEnabled(groups[a], groups[b]) == meets
            exceptions += (
                not meets and world.response(world.group_of(a), world.group_of(b)) != "ignore"
            )
    assert exceptions > 100


@with_usd
def test_shapes_and_bodies_are_those_of_the_json(world, export, tmp_path):
    levels.everything(world)
    bpy.data.objects["Fence"].hide_render = True
    collider(world, "Flat", "World", (0, 20, 0), shape="box").scale.z = 0
    document, result = as_json(world, tmp_path), export("level.usdc")
    stage, physics = opened(result), usd.pxr("UsdPhysics")
    prims = colliders(stage)
    assert prims.keys() == levels.by_id(document).keys()
    for name, shape in levels.by_id(document).items():
        prim, actor = prims[name], document["actors"][shape["actor"]]
        value = {attribute.GetName(): attribute.Get() for attribute in prim.GetAttributes()}
        if "radius" in shape:
            points = np.multiply([(-0.5, 0, 0), (0.5, 0, 0)], value.get("height", 0))
            rim = in_world(prim, np.eye(3) * value["radius"]) - in_world(prim, [(0, 0, 0)])
            assert np.allclose(np.linalg.norm(rim, axis=1), shape["radius"], atol=1e-5)
        elif shape["type"] == "box":
            points = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * value["size"]
        else:
            points = np.array(value["points"])[list(value["faceVertexIndices"])]
            assert value["physics:approximation"] == {"mesh": "none"}.get(
                shape["type"], "convexHull"
            )
        levels.assert_same_points(in_world(prim, points), levels.world_points(document, shape))
        assert list(value["tussock:simulation"]) == shape["simulation"]
        assert ("PhysxTriggerAPI" in schemas(prim)) == shape["trigger"]
        body = prim.GetParent()
        assert body.HasAPI(physics.RigidBodyAPI) == (actor["body"] != "static")
        assert bool(body.GetAttribute("physics:kinematicEnabled").Get()) == (
            actor["body"] == "kinematic"
        )
        reports = actor["body"] != "static" and shape["simulation"][2] != 0
        assert ("PhysxContactReportAPI" in schemas(body)) == reports
        assert body.GetAttribute("physxContactReport:threshold").Get() == (0 if reports else None)
    assert prims["Limb 0"].GetRelationship("physics:filteredPairs").GetTargets() == [
        prims["Limb 1"].GetPath()
    ]
    fence = [p for p in prims["Fence"].GetParent().GetChildren() if p.GetTypeName() == "Mesh"]
    assert [p.GetAttribute("visibility").Get() for p in fence] == ["invisible"]
    assert any("reports all of a body's contacts" in note for note in result.notes)


@with_usd
def test_every_object_and_instance_arrives_once_with_its_images(export):
    placements()
    paint = scenery.material("Paint", texture=scenery.grass_image())
    bpy.data.objects["Ground"].data.materials.append(paint)
    wanted, result = gardens.vertices(), export("level.usda")
    stage, geom, found = opened(result), usd.pxr("UsdGeom"), []
    for prim in (each for each in stage.Traverse() if each.IsA(geom.Mesh)):
        points, parent = np.array(prim.GetAttribute("points").Get()), prim.GetParent().GetParent()
        if parent.IsA(geom.PointInstancer):
            for matrix in np.array(
                geom.PointInstancer(parent).ComputeInstanceTransformsAtTime(1, 1)
            ):
                found.append(in_world(parent, points @ matrix[:3, :3] + matrix[3, :3]))
        else:
            found.append(in_world(prim, points))
    gardens.places_among(np.concatenate(found), wanted)
    assert sum(map(len, found)) == len(wanted)
    images = [a.Get() for p in stage.Traverse() if (a := p.GetAttribute("inputs:file"))]
    assert {image.resolvedPath for image in images} == {str(result.paths[1])}


@with_usd
def test_names_that_usd_spells_alike_stay_apart(export, tmp_path):
    library = str(tmp_path / "library.blend")
    bpy.data.libraries.write(library, {scenery.cube("Far.001").data})
    bpy.data.batch_remove([bpy.data.objects["Far.001"], bpy.data.meshes["Far.001"]])
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.meshes = ["Far.001"]
    near, far = scenery.cube("Near"), scenery.add("Far", linked.meshes[0], (0, 9, 0))
    near.data.name = "Near.001"
    for height, name in enumerate(["Near.001", "Near_001", "Near 001"], 1):
        scenery.cube(name, (0, 0, 3 * height)).parent = near
    scenery.cube("Far.001", (5, 0, 0)).parent = far
    stage = opened(export("level.usda"))
    meshes = [prim for prim in stage.Traverse() if prim.GetTypeName() == "Mesh"]
    found = np.concatenate([in_world(prim, prim.GetAttribute("points").Get()) for prim in meshes])
    gardens.places_among(found, gardens.vertices())
    assert (len(found), near.data.name) == (6 * 8, "Near.001")
