"""Collision that a file already has, and materials and masses in the exports."""

import json
from pathlib import Path

import bpy
import fastjsonschema
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.export import level as exporting
from bl_ext.user_default.tussock.export.writers.usd import pxr
from mathutils import Matrix

from blender_tests.collision.generate import models
from blender_tests.collision.generate.models import primitive
from blender_tests.collision.generate.test_parts import holds, kinds
from blender_tests.collision.generate.test_shapes import TURN, exported
from blender_tests.export.gltf_reader import Gltf
from tools import scenery, session

VERSION_1 = Path(__file__).parents[2] / "released/0.1.0/level.schema.json"


def test_unreals_meshes_become_parts_where_they_stand(world, tmp_path):
    wall = scenery.cube("Wall_01", (0, 0, 1))
    wall.rotation_euler.z, wall.scale = 0.5, (2, 2, 2)
    beam = primitive("cube", TURN @ Matrix.Diagonal((2, 0.1, 0.15, 1)))
    beam.name = "UBX_Wall_01_00"
    scenery.ball("USP_Wall_01", (9, 0, 0)), scenery.cube("UCX_Nobody")
    models.joined(
        "UCX_Wall_01_02", [primitive("cube", Matrix.Translation((x, 9, 0))) for x in (0, 5)]
    )
    world.fit_collider(wall, "capsule")
    result = world.adopt([wall, bpy.data.objects["UCX_Nobody"]])
    assert (len(result.objects), "UCX_Nobody" in result.notes[0]) == (4, True)
    assert {(each.parent, each.hide_render) for each in result.objects} == {(wall, True)}
    level = exported(world, tmp_path)
    assert (kinds(world, tmp_path), len(level["actors"])) == (
        ["box", "convex", "convex", "sphere"],
        1,
    )
    level["shapes"] = [each for each in level["shapes"] if each["type"] != "convex"]
    probes = [(TURN @ Matrix.Translation(p)).translation for p in ((1.9, 0, 0), (0, 0.2, 0))]
    assert holds(level, [*probes, (9.9, 0, 0), (0, 0, 1)]).tolist() == [True, False, True, False]
    assert (world.adopt().objects, world.check()) == ([], [])
    assert len(world.fit_collider(wall, "box").notes) == 1


def test_godots_suffixes_and_blenders_rigid_bodies_become_settings(world, tmp_path):
    names = "A-col", "B-convcol.001", "C_colonly", "D-convcolonly", "E-rigid", "Protocol", "F"
    objects = [scenery.cube(name) for name in names]
    bpy.context.view_layer.objects.active = objects[-1]
    bpy.ops.rigidbody.object_add()
    body = objects[-1].rigid_body
    body.collision_shape, body.mass, body.friction, body.restitution = "SPHERE", 7, 0.1, 0.8
    bpy.ops.tussock.adopt_colliders()
    assert world.adopt().objects == []
    found = [
        (c := world.collider(each)) and (c.body, c.surface_kind, each.hide_render)
        for each in objects
    ]
    assert found == [
        ("static", "mesh", False),
        ("static", "convex", False),
        ("static", "mesh", True),
        ("static", "convex", True),
        ("dynamic", "convex", False),
        None,
        ("dynamic", "sphere", False),
    ]
    level = exported(world, tmp_path)
    assert level["actors"][-1]["mass"] == 7
    assert [(each["friction"], each["bounce"]) for each in level["materials"]] == [(0.1, 0.8)]


def furnish(world):
    world.set_material("Ice", 0.05), world.set_material('Rubber "é"', 1, 0.9)
    floor, ball, crate = (
        scenery.cube(n, (3 * x, 0, 0)) for x, n in enumerate(["Floor", "Ball", "Crate"])
    )
    world.assign(floor, "Default", material="Ice")
    world.assign(ball, "Default", "dynamic", material='Rubber "é"', mass=2.5)
    world.assign(crate, "Default", "dynamic", density=600)
    world.fit_collider(ball, "sphere")


def physics_of(level):
    return sorted(
        (
            str(level["materials"][shape["material"]]) if "material" in shape else "",
            *(level["actors"][shape["actor"]].get(key, 0) for key in ("mass", "density")),
        )
        for shape in level["shapes"]
    )


def test_materials_and_masses_make_a_version_2_file_that_imports_again(world, tmp_path):
    furnish(world)
    level = exported(world, tmp_path)
    assert (level["format_version"], [each[1:] for each in physics_of(level)]) == (
        2,
        [(0, 600), (0, 0), (2.5, 0)],
    )
    session.clear_scene()
    api.collision().import_level(tmp_path / "level.json")
    assert physics_of(exported(api.collision(), tmp_path)) == physics_of(level)


def test_fitted_parts_alone_still_make_a_file_that_version_1_accepts(world, tmp_path):
    world.set_material("Unused")
    world.fit_collider(models.tree(), "trunk"), world.fit_collider(models.rock("Rock", 1), "convex")
    level, schema = exported(world, tmp_path), json.loads(VERSION_1.read_text())
    fastjsonschema.validate(schema, level)
    assert level.keys() == set(schema["required"])


def test_they_reach_gltf(world, tmp_path):
    furnish(world)
    api.export_level(tmp_path / "level.glb")
    nodes = Gltf(tmp_path / "level.glb").named
    (part,) = (
        each.extras for each in nodes.values() if each.extras.get("tussock_shape") == "sphere"
    )
    assert [part[f"tussock_{k}"] for k in ("material", "friction", "bounce", "mass")] == [
        'Rubber "é"',
        1,
        0.9,
        2.5,
    ]
    assert (
        nodes["Crate"].extras["tussock_density"],
        nodes["Floor"].extras["tussock_friction"],
    ) == (600, 0.05)


def test_they_reach_usd_in_the_stages_units(world, tmp_path):
    if reason := exporting.why_unavailable("usd"):
        pytest.skip(reason)
    furnish(world)
    bpy.context.scene.unit_settings.scale_length = 0.1
    api.export_level(tmp_path / "level.usda")
    stage, physics = pxr("Usd").Stage.Open(str(tmp_path / "level.usda")), pxr("UsdPhysics")
    masses = [physics.MassAPI(each) for each in stage.Traverse() if each.HasAPI(physics.MassAPI)]
    found = sorted((each.GetMassAttr().Get(), each.GetDensityAttr().Get()) for each in masses)
    assert np.allclose(found, [(0, 0.6), (2.5, 0)])
    shapes = (each for each in stage.Traverse() if each.HasAPI(physics.CollisionAPI))
    bound = (
        pxr("UsdShade").MaterialBindingAPI(e).ComputeBoundMaterial("physics")[0] for e in shapes
    )
    surfaces = [physics.MaterialAPI(each.GetPrim()) for each in bound if each]
    found = sorted(
        (e.GetDynamicFrictionAttr().Get(), e.GetRestitutionAttr().Get()) for e in surfaces
    )
    assert np.allclose(found, [(0.05, 0), (1, 0.9)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"material": "Jam"}, 'no physics material "Jam"'),
        ({"mass": 0}, "mass must"),
        ({"mass": 1, "density": 1}, "not both"),
        ({"radius": -1}, "radius must"),
    ],
)
def test_bad_physics_is_named(world, settings, message):
    crate = scenery.cube("Crate")
    with pytest.raises(api.TussockError, match=message):
        world.assign(crate, "Default", **settings)
    assert world.collider(crate) is None
