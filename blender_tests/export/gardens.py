"""Plants of each kind that an export must carry."""

import bpy
import numpy as np
from bl_ext.user_default.tussock import api
from mathutils import kdtree

from tools import plants, scenery


def cards(name, roots):
    """Wide crossed cards with their own UVs, as one mesh."""
    one = scenery.crossed_cards("One", 2)
    points = np.array([vertex.co for vertex in one.vertices])
    faces = np.array([face.vertices for face in one.polygons])
    bpy.data.meshes.remove(one)
    steps = np.arange(len(roots))[:, None, None] * len(points)
    mesh = scenery.mesh(
        name, (np.array(roots)[:, None] + points).reshape(-1, 3), (faces + steps).reshape(-1, 4)
    )
    scenery.set_uvs(mesh, np.random.default_rng(0).random((len(mesh.loops), 2)))
    return scenery.add(name, mesh)


def into(kit, obj):
    obj.users_collection[0].objects.unlink(obj)
    kit.objects.link(obj)
    return obj


LEAST_HEIGHTS = {"Lawn": 0.57, "Tufts": 1, "Bed": 0.66, "Row": 1.97}


def every_kind():
    """Returns the foliages."""
    lawn = plants.blades("Lawn", plants.grid(4, 0.5), np.linspace(0.7, 1.4, 16), curl=0.7)
    lawn.location, lawn.rotation_euler, lawn.scale = (-6, 3, 1), (0.3, 0.1, 2), (1, -1.5, 0.9)
    tufts = cards("Tufts", plants.grid(3, 2) + np.array((5, 6, 0)))
    flower, spare = scenery.kit("Flower"), scenery.kit("Spare")
    into(flower, plants.blades("Stem", [(0, 0, 0)]))
    head = scenery.cube("Head", (0.1, 0, 1), 0.2, flower)
    head.rotation_euler = 0.5, 0.2, 0
    bed = scenery.terrain("Bed", 2, 3)
    bed.location, bed.rotation_euler = (4, -5, 0), (0.2, 0, 1)
    scenery.scatter_over(bed, 1.5, flower)
    reed = into(spare, plants.blades("Reed", [(0, 0, 0)], 2, curl=0.3))
    row = scenery.scatter_at("Row", plants.grid(2, 1) + np.array((-5, -5, 0)), reed)
    return [api.add_foliage(obj) for obj in (lawn, tufts, bed, row)]


def vertices():
    """Of every mesh and instance in the world, from Blender's own list."""
    found = []
    for entry in bpy.context.evaluated_depsgraph_get().object_instances:
        parent = None if entry.is_instance else entry.object.parent
        # A render leaves out the original of what is placed on its parent's vertices.
        is_rendered = not parent or parent.instance_type != "VERTS"
        is_rendered &= entry.is_instance or not entry.object.hide_render
        if is_rendered and entry.object.type == "MESH" and len(entry.object.data.polygons):
            matrix = entry.matrix_world
            found += [matrix @ vertex.co for vertex in entry.object.data.vertices]
    return np.array(found)


def at_rest(foliages):
    for foliage in foliages:
        foliage.modifier.show_viewport = False
    rest = vertices()
    for foliage in foliages:
        foliage.modifier.show_viewport = True
    return rest


def places_among(points, known, tolerance=1e-4):
    """Each point's index in `known`, every one of which must be met."""
    tree = kdtree.KDTree(len(known))
    for place, point in enumerate(known):
        tree.insert(point, place)
    tree.balance()
    _, places, gaps = zip(*map(tree.find, points), strict=True)
    assert max(gaps) < tolerance, (max(gaps), points[np.argmax(gaps)])
    assert len(set(places)) == len({tree.find(point)[1] for point in known})
    return np.array(places)


def paint(obj, name, kind="FLOAT_COLOR"):
    colors = np.random.default_rng(1).random((len(obj.data.vertices), 4)).astype(np.float32)
    colors[:, 3] = 1
    layer = obj.data.color_attributes.new(name, kind, "POINT")
    layer.data.foreach_set("color", colors.ravel())
    obj.data.color_attributes.active_color = layer
    obj.data.color_attributes.default_color_name = name
    return colors


def import_fbx(path, **options):
    """Into an empty file. Returns the objects by name."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.fbx(filepath=str(path), **options)
    bpy.context.view_layer.update()
    return {obj.name: obj for obj in bpy.data.objects}


ARCHING_HEIGHTS = {"Oak": 6, "Fern": 0.7, "Wood": 3.6, "Bed": 0.66}


def arching_kinds():
    """Returns the foliages of a tree, a mirrored mesh, a scatter of trees and one of flowers."""
    oak = plants.tree()
    oak.location, oak.rotation_euler.z = (-5, -5, 0), 1
    fern = plants.blades("Fern", plants.grid(3, 0.6), np.linspace(0.8, 1.3, 9), curl=0.7)
    fern.location, fern.scale = (-6, 3, 1), (-1, 1, 1)
    flower, spare = scenery.kit("Flower"), scenery.kit("Spare")
    into(flower, plants.blades("Stem", [(0, 0, 0)], segments=6))
    scenery.cube("Head", (0.1, 0, 1), 0.2, flower).rotation_euler = 0.5, 0.2, 0
    wood, bed = scenery.quad("Wood", (5, 5, 0), 6), scenery.quad("Bed", (4, -5, 0), 3)
    scenery.scatter_over(wood, 0.12, into(spare, plants.tree("Elm")))
    scenery.scatter_over(bed, 1.5, flower)
    foliages = [api.add_foliage(obj) for obj in (oak, fern, wood, bed)]
    for foliage in foliages:
        foliage.bending, foliage.gusts, foliage.phases = "arch", 0, 32
    foliages[3].species[0].stiffness = 0.4
    return foliages
