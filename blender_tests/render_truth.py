"""What Blender hands to a render engine."""

import bpy
import numpy as np

from tools import scenery

_ENGINE = "TRUTH_FOR_TESTS"


def seen_by_a_render(look):
    """Calls `look` with a render's dependency graph, and gives its result."""
    found, scene = [], bpy.context.scene

    class Engine(bpy.types.RenderEngine):
        bl_idname = bl_label = _ENGINE

        def render(self, depsgraph):
            found.append(look(depsgraph))

    bpy.utils.register_class(Engine)
    before = scene.render.engine, scene.camera, scene.render.resolution_percentage
    camera = scenery.camera((0, 0, 9))
    scene.render.engine, scene.render.resolution_percentage = _ENGINE, 1
    try:
        bpy.ops.render.render()
    finally:
        scene.render.engine, scene.camera, scene.render.resolution_percentage = before
        bpy.data.batch_remove([camera, camera.data])
        bpy.utils.unregister_class(Engine)
    (result,) = found
    return result


def triangles_in(depsgraph):
    """(n, 3, 3) corners in the world."""
    found = [np.empty((0, 3, 3))]
    for entry in depsgraph.object_instances:
        parent = None if entry.is_instance else entry.object.parent
        # Engines leave out the original of what is placed on its parent.
        is_template = parent and parent.instance_type in ("VERTS", "FACES")
        if entry.object.type == "MESH" and entry.show_self and not is_template:
            mesh, matrix = entry.object.data, np.array(entry.matrix_world)
            points = np.array([vertex.co for vertex in mesh.vertices]).reshape(-1, 3)
            corners = np.array([each.vertices for each in mesh.loop_triangles], int).reshape(-1, 3)
            found.append((points @ matrix[:3, :3].T + matrix[:3, 3])[corners])
    return np.concatenate(found)


def triangles():
    return seen_by_a_render(triangles_in)


def instances():
    """(n, 4, 4) matrices."""
    return seen_by_a_render(
        lambda depsgraph: np.array(
            [np.array(each.matrix_world) for each in depsgraph.object_instances if each.is_instance]
        )
    )
