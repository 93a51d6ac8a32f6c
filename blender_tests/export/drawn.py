"""The triangles that an engine would draw from each format, as (n, 3, 3) in Blender's world."""

import bpy
import numpy as np
from bl_ext.user_default.tussock.export.writers import usd

from blender_tests import render_truth
from blender_tests.export import gardens
from blender_tests.export.gltf_reader import Gltf


def triangles(path):
    """Reading an FBX file replaces the scene."""
    read = {".glb": _in_gltf, ".gltf": _in_gltf, ".fbx": _in_fbx}.get(path.suffix, _in_usd)
    return np.concatenate([np.empty((0, 3, 3)), *read(path)])


def _in_gltf(path):
    gltf = Gltf(path)
    for placed in gltf.with_meshes():
        points, first = gltf.points(placed), 0
        for each in gltf.json["meshes"][placed.mesh]["primitives"]:
            if not placed.extras.get("tussock_hidden"):
                yield points[gltf.values(each["indices"]).astype(int).reshape(-1, 3) + first]
            first += gltf.json["accessors"][each["attributes"]["POSITION"]]["count"]


def _in_fbx(path):
    for obj in gardens.import_fbx(path).values():
        obj.hide_viewport = bool(obj.get("tussock_hidden"))
    yield render_truth.triangles_in(bpy.context.evaluated_depsgraph_get())


def _in_usd(path):
    stage, geom = usd.pxr("Usd").Stage.Open(str(path)), usd.pxr("UsdGeom")
    stage.SetEditTarget(stage.GetSessionLayer())
    usd.pxr("UsdSkel").BakeSkinning(stage.Traverse())
    prims = iter(stage.Traverse())
    for prim in prims:
        matrices = [np.eye(4)]
        if prim.IsA(geom.PointInstancer):
            prims.PruneChildren()
            instancer = geom.PointInstancer(prim)
            above = np.array(instancer.ComputeLocalToWorldTransform(1))
            matrices = np.array(instancer.ComputeInstanceTransformsAtTime(1, 1)) @ above
            (prototype,) = instancer.GetPrototypesRel().GetTargets()
            (prim,) = stage.GetPrimAtPath(prototype).GetChildren()
            matrices = np.linalg.inv(above) @ matrices
        mesh = geom.Mesh(prim)
        if mesh and mesh.ComputePurpose() == "default" and mesh.ComputeVisibility() != "invisible":
            assert mesh.GetSubdivisionSchemeAttr().Get() == "none"
            points, counts = np.array(mesh.GetPointsAttr().Get(1)), mesh.GetFaceVertexCountsAttr()
            faces = np.split(mesh.GetFaceVertexIndicesAttr().Get(), np.cumsum(counts.Get())[:-1])
            fans = [(f[0], f[at], f[at + 1]) for f in faces for at in range(1, len(f) - 1)]
            for matrix in np.array(mesh.ComputeLocalToWorldTransform(1)) @ matrices:
                yield (points @ matrix[:3, :3] + matrix[3, :3])[np.array(fans, int).reshape(-1, 3)]
