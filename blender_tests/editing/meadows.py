"""Scatters for the tests of edits, and Blender's own list of what they show."""

import json
import os
import subprocess
import sys
import zlib
from pathlib import Path

import bmesh
import bpy
import numpy as np
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking.marquee import outlines
from mathutils import Euler, Matrix
from mathutils.bvhtree import BVHTree

from tools import scenery

_LISTING = """
import bpy, json, sys
bpy.ops.wm.open_mainfile(filepath=sys.argv[-1], use_scripts=False)
assert not any('tussock' in name for name in sys.modules)
listed = bpy.context.evaluated_depsgraph_get().object_instances
rows = [(e.object.name, [r[:] for r in e.matrix_world]) for e in listed if e.is_instance]
open(sys.argv[-1] + '.json', 'w').write(json.dumps(rows))
"""


def slopes(x, y):
    return 0.5 * np.sin(x / 2) * np.cos(y / 3)


def sources(*names):
    kit = bpy.data.collections.get("Kit") or scenery.kit("Kit")
    sizes = (0.04 + zlib.crc32(name.encode()) % 100 / 5000 for name in names)
    return [scenery.cube(n, size=s, collection=kit) for n, s in zip(names, sizes, strict=True)]


def meadow(*species, density=1):
    """Returns a hilly ground, 10 wide, with each species on the same random points."""
    ground = scenery.terrain("Ground", 7, 10, slopes)
    scenery.scatter_over(ground, density, *sources(*species or ["Grass"]))
    return ground


def setting(ground, name):
    return ground.modifiers[0].node_group.nodes["Distribute Points on Faces"].inputs[name]


def shown():
    """The names and (n, 4, 4) matrices of every instance."""
    listed = bpy.context.evaluated_depsgraph_get().object_instances
    rows = [(e.object.name, np.array(e.matrix_world)) for e in listed if e.is_instance]
    return np.array([n for n, _ in rows], "U63"), np.array([m for _, m in rows]).reshape(-1, 4, 4)


def roots(name=None):
    names, matrices = shown()
    return matrices[(names == name) | (name is None), :3, 3]


def shown_without_tussock(path):
    """As `shown`, for a saved file in a new Blender that has no extension."""
    command = [sys.executable, "-c", f"{_LISTING}\nimport os; os._exit(0)"]
    if bpy.app.binary_path:
        options = "--factory-startup", "--background", "--python-exit-code", "1"
        command = [bpy.app.binary_path, *options, "--python-expr", _LISTING, "--"]
    profile = {"BLENDER_USER_RESOURCES": str(Path(path).parent)}
    subprocess.run([*command, path], env=os.environ | profile, check=True, capture_output=True)
    names, matrices = zip(*json.loads(Path(f"{path}.json").read_text()), strict=True)
    return np.array(names), np.array(matrices)


def assert_same(found, wanted, tolerance=2e-4):
    """Each is a pair of names and matrices, in any order."""
    assert sorted(found[0]) == sorted(wanted[0])
    for name in set(wanted[0]):
        own, other = (np.array(m)[np.array(n) == name].reshape(-1, 16) for n, m in (found, wanted))
        for first, second in (own, other), (other, own):
            gaps = [np.abs(second - each).max(axis=1).min() for each in first]
            assert max(gaps) < tolerance, f"a {name} is {max(gaps)} from where it should be"


def every_plant():
    camera = bpy.context.scene.camera or scenery.camera((0, 0, 90), type="ORTHO", ortho_scale=80)
    view = api.View.from_camera(camera, 400, 400)
    return api.picker().marquee(view, outlines.box((0, 0), (400, 400)), "origin").instances


def plant_at(root, name=None):
    hits = api.picker().ray_all((root[0], root[1], root[2] + 30), (0, 0, -1))
    hits = [h for h in hits if h.instance and (name is None or h.source.name == name)]
    return hits[0].instance if hits else None


def nearest(point, name=None):
    """Returns the root of the plant that is nearest to (x, y), and the plant."""
    every = roots(name)
    root = every[np.linalg.norm(every[:, :2] - point, axis=1).argmin()]
    return root, plant_at(root, name)


def heights(ground, points):
    """The ground's heights under the points, by Blender's own ray casting."""
    mesh = bmesh.new()
    mesh.from_mesh(ground.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
    mesh.transform(ground.matrix_world)
    tree = BVHTree.FromBMesh(mesh)
    return np.array([tree.ray_cast((p[0], p[1], 100), (0, 0, -1))[0].z for p in points])


def standing(ground, points):
    """Upright matrices at (x, y) points of the ground."""
    places = np.c_[points, heights(ground, points)]
    return np.array([Matrix.Translation(each) for each in places])


def carry(ground, plant, root, point):
    """Moves a plant to the ground at (x, y)."""
    api.transform_instances(plant, Matrix.Translation(standing(ground, [point])[0, :3, 3] - root))


def random_matrix(random):
    parts = random.uniform(-2, 2, 3), Euler(random.uniform(-1, 1, 3)), random.uniform(0.8, 1.3, 3)
    return np.array(Matrix.LocRotScale(*parts))


def sculpt(ground):
    for vertex in ground.data.vertices:
        vertex.co.z += 0.4 * np.sin(vertex.co.x) + 0.03 * vertex.co.y**2
    ground.data.update()


def remesh(ground, change):
    mesh = bmesh.new()
    mesh.from_mesh(ground.data)
    change(mesh)
    mesh.to_mesh(ground.data)
    ground.data.update()


def subdivide(ground):
    remesh(
        ground, lambda m: bmesh.ops.subdivide_edges(m, edges=m.edges, cuts=1, use_grid_fill=True)
    )


def extend(ground):
    def extrude(mesh):
        east = max(vertex.co.x for vertex in mesh.verts) - 1e-4
        edges = [e for e in mesh.edges if all(vertex.co.x > east for vertex in e.verts)]
        made = bmesh.ops.extrude_edge_only(mesh, edges=edges)["geom"]
        for vertex in (each for each in made if isinstance(each, bmesh.types.BMVert)):
            vertex.co.x += 3

    remesh(ground, extrude)


def delete_faces(ground):
    remesh(ground, lambda m: bmesh.ops.delete(m, geom=m.faces[:][:3], context="FACES"))


def reseed(ground):
    setting(ground, "Seed").default_value += 7


def edited_meadow():
    ground, (oak,) = meadow("Grass", "Fern"), sources("Oak")
    carry(ground, *nearest((0, 0), "Grass")[::-1], (3, 3))
    api.swap_instances(nearest((-3, 3), "Fern")[1], oak)
    api.remove_instances(nearest((3, -3))[1])
    api.add_instances(ground, oak, standing(ground, [(1, 1), (2, 2)]))
    api.keep_clear(ground, [(-6, -6), (-2, -6), (-2, 0), (-6, 0)])
    return ground
