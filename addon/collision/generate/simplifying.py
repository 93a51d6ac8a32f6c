"""Meshes with fewer triangles, by Blender's Decimate modifier."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import bpy
import numpy as np

from ...blender import mesh_arrays
from ...blender.temporary import TemporaryEdits
from .gaps import Ruler
from .model_mesh import ModelMesh
from .solids import Solid

_FEWEST = 8


def as_solid(mesh: ModelMesh) -> Solid:
    return Solid("mesh", mesh.points, mesh.triangles.tolist())


def within(mesh: ModelMesh, tolerance: float) -> Generator[float, None, Solid]:
    """Returns a mesh with as few triangles as keep it near. Yields its progress."""
    best, ratio, done = mesh.welded, 0.25, 0
    while ratio < 0.85 and len(best.triangles) * ratio >= _FEWEST:
        tried = decimated(best, ratio)
        is_fewer = 0 < len(tried.triangles) < len(best.triangles) * (1 + ratio) / 2
        if is_fewer and max(Ruler(mesh, [as_solid(tried)]).largest()) <= tolerance:
            best = tried
        else:
            ratio **= 0.5
        yield 1 - 0.6 ** (done := done + 1)
    return as_solid(best)


def decimated(mesh: ModelMesh, ratio: float) -> ModelMesh:
    context: Any = bpy.context
    with TemporaryEdits() as changes:
        data = changes.own(bpy.data.meshes.new("Tussock Probe"))
        data.from_pydata(mesh.points.tolist(), [], mesh.triangles.tolist())
        data.validate()
        obj = changes.link(changes.new_object("Tussock Probe", data))
        obj.modifiers.new("Decimate", "DECIMATE").ratio = ratio
        result = obj.evaluated_get(context.evaluated_depsgraph_get()).data
        if len(result.polygons):
            points = mesh_arrays.positions(result).T.astype(np.float64)
            mesh = ModelMesh(points, mesh_arrays.faces(result).vertices)
    context.view_layer.update()
    return mesh.only(np.arange(len(mesh.triangles)))
