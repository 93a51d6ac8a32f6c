"""Levels of fitted colliders that both engines run."""

import bpy
import numpy as np
from mathutils import Matrix

from blender_tests.collision.generate import models
from blender_tests.export import gardens
from tools import scenery

# A character's capsule is 0.6 wide and 1.7 high. Each walks 6 along Y, from its middle's place.
# The last number is how far it gets.
WALKS = {
    "Through the gate": ((0, -3, 1.9), 6),
    "Into the wall": ((1.75, -3, 1.9), 3 - 0.25 - 0.3),
    "Under the crown": ((21, -3, 0.9), 6),
    "Into the trunk": ((20, -3, 0.9), 3 - 0.15 - 0.3),
}


def gate_and_tree(world, load_asset):
    """The tree is scattered, and its scatter places only the mesh that was fitted."""
    load_asset("kaykit_wall_gated/wall_gated.glb")
    assert world.fit_collider(models.gateway(), "decomposed").standing_off < 0.15
    load_asset("tree_lowpoly/scene.gltf")
    meshes = [obj for obj in bpy.context.selected_objects if obj.type == "MESH"]
    for obj in meshes:
        obj.data.transform(Matrix.Scale(0.003, 4) @ obj.matrix_world)
        obj.parent, obj.matrix_world = None, Matrix()
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "EMPTY"])
    tree = gardens.into(scenery.kit("Kit"), models.joined("Tree", meshes))
    tree.data.materials.clear()
    scenery.scatter_at("Wood", [(20, 0, 0)], tree)
    assert world.fit_collider(tree).shape == "trunk"


def cow(world, load_asset):
    """Returns the height of the cow's origin when it stands. It starts 10 cm higher."""
    load_asset("spot/spot_triangulated.obj")
    obj = bpy.context.selected_objects[0]
    obj.data.transform(obj.matrix_world)
    obj.name, obj.matrix_world = "Cow", Matrix()
    height = -models.world_points(obj)[:, 2].min()
    obj.location = 40, 0, height + 0.1
    world.assign(obj, "Default", "dynamic", density=1000)
    assert len(world.fit_collider(obj, "decomposed").objects) > 5
    world.assign(scenery.cube("Pasture", (40, 0, -3), 6), "Default", shape="box")
    return height, 1000 * models.volume(obj)


def surfaces(world):
    """A crate on an icy slope, one on a rough slope, and a ball over a rubber floor."""
    (
        world.set_material("Ice", 0.02),
        world.set_material("Rough", 1),
        world.set_material("Rubber", 0.5, 0.9),
    )
    for x, name in (60, "Ice"), (70, "Rough"):
        slope = scenery.cube(f"{name} Slope", (x, 0, 0), 6)
        crate = scenery.cube(
            f"On {name}", np.array([x, 0, 0]) + np.array([0, -np.sin(0.3), np.cos(0.3)]) * 3.25, 0.5
        )
        slope.rotation_euler.x = crate.rotation_euler.x = 0.3
        world.assign([slope, crate], "Default", shape="box", material=name)
        world.assign(crate, body="dynamic", mass=12)
    world.assign(scenery.cube("Mat", (80, 0, -1)), "Default", shape="box", material="Rubber")
    ball = scenery.ball("Bouncer", (80, 0, 1.75), 0.25)
    world.assign(ball, "Default", "dynamic", shape="sphere", material="Rubber")
