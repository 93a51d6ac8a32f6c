"""What a foliage modifier puts out, as arrays in the world."""

import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from tools import scenery


def steady(obj, **settings):
    """Adds foliage with nothing random in it."""
    foliage = api.add_foliage(obj)
    for name, value in ({"gusts": 0, "flutter": 0, "variation": 0} | settings).items():
        setattr(foliage, name, value)
    return foliage


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def vectors(mesh, name):
    values = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.attributes[name].data.foreach_get("vector", values.ravel())
    return values.astype(float)


def in_world(obj, points):
    matrix = np.array(evaluated(obj).matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def rest(obj):
    return in_world(obj, vectors(obj.data, "position"))


def posed(obj):
    return in_world(obj, vectors(evaluated(obj).data, "position"))


def forces(obj):
    return vectors(evaluated(obj).data, "tussock_force")


def spines(points, levels=5):
    """Returns (blades, levels, 3): the middle line of each of `plants.blades`."""
    return points.reshape(-1, levels, 2, 3).mean(axis=2)


def lengths(points, levels=5):
    return np.linalg.norm(np.diff(spines(points, levels), axis=1), axis=2).sum(axis=1)


def leans(obj, levels=5):
    """Returns the degrees from each blade's rest to its pose, at the tip."""
    before, after = (
        s[:, -1] - s[:, 0] for s in (spines(rest(obj), levels), spines(posed(obj), levels))
    )
    return np.degrees(
        np.arctan2(np.linalg.norm(np.cross(before, after), axis=1), (before * after).sum(axis=1))
    )


def tip_moves(obj, levels=5):
    return spines(posed(obj) - rest(obj), levels)[:, -1]


def matrices(obj):
    """Returns the matrices of the object's instances, from Blender's own list."""
    entries = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array(
        [np.array(e.matrix_world) for e in entries if e.parent and e.parent.original == obj]
    )


def instance_forces(obj):
    """Reads the forces through nodes, as older versions hide instance attributes."""
    reader = scenery.add("Reader", scenery.mesh("Reader", [(0, 0, 0)]))
    tree, _, result = scenery.node_modifier(reader)
    info = scenery.node(tree, "GeometryNodeObjectInfo", {"Object": obj})
    points = scenery.node(tree, "GeometryNodeInstancesToPoints", {0: info.outputs["Geometry"]})
    scenery.feed(result, scenery.node(tree, "GeometryNodePointsToVertices", {0: points}))
    found = forces(reader)
    bpy.data.objects.remove(reader)
    return found


def plant_numbers(obj):
    """Returns each vertex's plant. The scene needs a field that differs everywhere."""
    return np.unique(forces(obj), axis=0, return_inverse=True)[1].ravel()


def plants_of(obj):
    """Returns the (v, 3) vertices of each of the object's instances, from Blender's own list."""
    found = []
    for entry in bpy.context.evaluated_depsgraph_get().object_instances:
        if entry.parent and entry.parent.original == obj and entry.object.type == "MESH":
            matrix = np.array(entry.matrix_world)
            found.append(vectors(entry.object.data, "position") @ matrix[:3, :3].T + matrix[:3, 3])
    return found


def plants_at_rest(foliage):
    foliage.modifier.show_viewport = False
    found = plants_of(foliage.object)
    foliage.modifier.show_viewport = True
    return found


def stretch(mesh, before, after):
    """Returns the largest change in the length of an edge, as a share of that length."""
    edges = np.array([edge.vertices for edge in mesh.edges])
    old, new = (np.linalg.norm(np.diff(each[edges], axis=1), axis=2) for each in (before, after))
    is_long = old > 1e-4 * np.ptp(before[:, 2])
    return np.abs(new[is_long] / old[is_long] - 1).max()
