"""Meshes for the tests of fitting, and independent measures of the results."""

import bmesh
import bpy
import numpy as np
from mathutils import Euler, Matrix

from tools import scenery


def cloud(name, points, faces=()):
    return scenery.add(name, scenery.mesh(name, np.array(points, float), faces))


def rock(name, seed, count=40):
    """A closed, uneven and turned hull."""
    random, mesh = np.random.default_rng(seed), bmesh.new()
    points = random.normal(size=(count, 3)) * 10 ** random.uniform(-0.7, 0.3, 3)
    for point in points @ np.array(Euler(random.uniform(0, 6, 3)).to_matrix()):
        mesh.verts.new(point)
    inside = bmesh.ops.convex_hull(mesh, input=mesh.verts)["geom_interior"]
    bmesh.ops.delete(mesh, geom=inside, context="VERTS")
    mesh.to_mesh(data := bpy.data.meshes.new(name))
    return scenery.add(name, data)


def primitive(kind, matrix=None, **options):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    obj = bpy.context.object
    obj.data.transform(matrix or Matrix())
    return obj


def joined(name, objects):
    with bpy.context.temp_override(active_object=objects[0], selected_editable_objects=objects):
        bpy.ops.object.join()
    objects[0].name = name
    return objects[0]


def tree(name="Tree", lean=0.0):
    """One mesh with no alpha: a stem of radius 0.2 and height 3, a branch, and low leaf cards."""
    random, up = np.random.default_rng(0), Matrix.Translation
    pieces = [
        primitive("cylinder", up((0, 0, 1.5)), radius=0.2, depth=3, vertices=12),
        primitive(
            "cylinder", up((0.7, 0, 2.5)) @ Matrix.Rotation(1.2, 4, "Y"), radius=0.05, depth=1.5
        ),
    ]
    for place in random.uniform((-2, -2, 2.2), (2, 2, 5), (30, 3)):
        turn = Euler(random.uniform(0, 6, 3)).to_matrix().to_4x4()
        pieces.append(primitive("plane", up(place) @ turn, size=1))
    obj = joined(name, pieces)
    obj.data.transform(Matrix.Rotation(lean, 4, "X"))
    return obj


def gateway():
    """The shared wall, which has just been loaded, with its bars and rubble taken out."""
    wall, mesh = bpy.data.objects["wall_gated"], bmesh.new()
    mesh.from_mesh(wall.data)
    bmesh.ops.remove_doubles(mesh, verts=mesh.verts, dist=1e-5)
    kept = [max(mesh.verts, key=lambda vertex: vertex.co.z)]
    for vertex in kept:
        kept += {edge.other_vert(vertex) for edge in vertex.link_edges} - set(kept)
    bmesh.ops.delete(mesh, geom=list(set(mesh.verts) - set(kept)), context="VERTS")
    mesh.to_mesh(wall.data)
    return wall


def world_points(obj):
    bpy.context.view_layer.update()
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return np.array([obj.matrix_world @ vertex.co for vertex in mesh.vertices])


def volume(obj):
    bpy.context.view_layer.update()
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    mesh.transform(obj.matrix_world)
    return mesh.calc_volume()
