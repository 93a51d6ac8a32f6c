"""Runs in a new Blender: enables a copy of the add-on, and reports what it does with some files.

The folder in TUSSOCK_NEXT has the copy as `tussock_next`, and a folder for each level.
"""

import importlib
import json
import os
import shutil
import sys
import traceback
from pathlib import Path

import bpy
import numpy as np


def versions():
    groups = (each for each in bpy.data.node_groups if each.users and "tussock_role" in each)
    return sorted({(each["tussock_role"], each["tussock_version"]) for each in groups})


def points_at(frame):
    """Every vertex in the world. After a jump in time, only a bake has springs and trails."""
    bpy.context.scene.frame_set(1)
    bpy.context.scene.frame_set(frame)
    return [
        (entry.matrix_world @ vertex.co)[:]
        for entry in bpy.context.evaluated_depsgraph_get().object_instances
        if entry.object.type == "MESH"
        for vertex in entry.object.data.vertices
    ]


def state(api):
    points, found = points_at(6), {}
    for foliage in filter(None, map(api.foliage, bpy.data.objects)):
        keys = "stiffness", "damping", "gusts", "plants", "pin_attribute", "root", "is_baked"
        found[foliage.object.name] = {key: getattr(foliage, key) for key in keys} | {
            "sources": [(kind, obj.name) for kind, obj in foliage.sources],
            "fields": [obj.name for obj in foliage.fields],
            "problems": foliage.problems(),
        }
    return {"points": points, "foliage": found, "removed": removed_ids(api), "groups": versions()}


def removed_ids(api):
    return [each.id for each in api.removed_instances(bpy.data.objects["Field"])]


def remove_one_more(api):
    """Returns the id of the instance, and how many instances Blender then lists less."""
    field = bpy.data.objects["Field"]

    def middles():
        entries = bpy.context.evaluated_depsgraph_get().object_instances
        return [
            np.mean([e.matrix_world @ e.object.data.vertices[i].co for i in face.vertices], axis=0)
            for e in entries
            if e.is_instance and e.parent.original == field
            for face in e.object.data.polygons[:1]
        ]

    before, step = middles(), np.array((0.01, 0.02, 0.005))
    instance = api.picker().ray(before[0] - step, step).instance
    api.remove_instances(instance)
    return instance.id, len(before) - len(middles())


def try_level(api, folder):
    def reopen(where):
        bpy.ops.wm.open_mainfile(filepath=str(where / "level.blend"), load_ui=False)
        return list(filter(None, map(api.foliage, bpy.data.objects)))

    foliages = reopen(folder)
    found = {"opened": state(api), "notes": api.export_level(folder / "next.glb").notes}
    for foliage in foliages:
        foliage.update()
    found["updated"] = state(api)
    found["removed more"] = remove_one_more(api)
    found["edited"] = state(api)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "newer.blend"))
    # Removing foliage deletes a bake on disk, which the newer file still needs.
    for foliage in reopen(shutil.copytree(folder, folder.with_name(f"{folder.name} copy"))):
        foliage.remove()
    found["without foliage"] = state(api)
    return found


def main():
    root = Path(os.environ["TUSSOCK_NEXT"])
    sys.path.insert(0, str(root))
    importlib.import_module("addon_utils").enable("tussock_next", default_set=True, persistent=True)
    api = importlib.import_module("tussock_next.api")
    for level in list(root.glob("*/level.blend")):
        (level.parent / "report.json").write_text(json.dumps(try_level(api, level.parent)))


if __name__ == "__main__":
    try:
        main()
    except Exception:
        traceback.print_exc()
        os._exit(1)
    # Blender 4's wheels can hang in their own shutdown.
    os._exit(0)
