"""Makes objects for imported shapes that the scene has no object for."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from ...blender import convex_hull
from ...core.arrays import Floats
from ...spatial import boxes
from ..formats.axes import AXES, UNITS_PER_METRE

# These counts put vertices on every axis, so that a shape fitted to the mesh has the imported size.
_SEGMENTS, _RINGS = 16, 8


class Placeholders:
    def __init__(self, content: dict[str, Any], metres_per_unit: float) -> None:
        self._content, self._axes = content, AXES[content["up_axis"]]
        self._factor = 1 / (UNITS_PER_METRE[content["units"]] * metres_per_unit)
        self._meshes: dict[tuple[int, bytes], Any] = {}

    def points(self, values: Any) -> Floats:
        """Converts the file's points to Blender's units and axes."""
        points: Floats = np.reshape(values, (-1, 3)) @ self._axes * self._factor
        return points

    def pose(self, position: list[float], rotation: list[float]) -> Floats:
        x, y, z, w = rotation
        turn = np.array(Quaternion((w, x, y, z)).normalized().to_matrix())
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self._axes.T @ turn @ self._axes, self.points(position)[0]
        return matrix

    def for_shape(self, shape: dict[str, Any], actor_pose: Floats, is_root: bool) -> Any:
        """Returns a new object for a shape.

        A root object stands at its actor's pose, so the shape's local pose is baked into the mesh.
        """
        local = self.pose(shape["local_position"], shape["local_rotation"])
        has_mesh = shape["type"] in ("convex", "mesh")
        scale = np.diag([*(np.abs(self._axes.T) @ shape["scale"] if has_mesh else (1, 1, 1)), 1])
        inner = np.linalg.inv(scale) @ local @ scale if is_root else np.eye(4)
        mesh = self._listed_mesh(shape, inner) if has_mesh else self._primitive(shape, inner)
        obj = bpy.data.objects.new(shape["id"], mesh)
        obj.matrix_world = Matrix((actor_pose @ (np.eye(4) if is_root else local) @ scale).tolist())
        return obj

    def _listed_mesh(self, shape: dict[str, Any], inner: Floats) -> Any:
        key = shape["mesh"], inner.round(6).tobytes()
        if key not in self._meshes:
            listed = self._content["meshes"][shape["mesh"]]
            triangles = np.reshape(listed["triangles"], (-1, 3))
            self._meshes[key] = _mesh(
                shape["source"], self.points(listed["vertices"]), triangles, inner
            )
        return self._meshes[key]

    def _primitive(self, shape: dict[str, Any], inner: Floats) -> Any:
        if shape["type"] == "box":
            half = np.abs(self.points(shape["half_extents"])[0])
            corners = boxes.corners(np.concatenate([-half, half]))
            return _mesh(shape["source"], corners, boxes.TRIANGLES, inner)
        length = shape["half_height"] if shape["type"] == "capsule" else 0.0
        points = _capsule_points(shape["radius"], length) * self._factor
        return _mesh(shape["source"], points, (), inner)


def _capsule_points(radius: float, half_height: float) -> Floats:
    turns = np.linspace(0, 2 * np.pi, _SEGMENTS, endpoint=False)
    tilts = np.linspace(0, np.pi / 2, _RINGS // 2, endpoint=False)[:, None]
    ring = np.cos(tilts) * np.cos(turns), np.cos(tilts) * np.sin(turns)
    dome = np.column_stack([np.sin(tilts).repeat(_SEGMENTS), *(each.ravel() for each in ring)])
    end = np.vstack([dome, (1, 0, 0)]) * radius + (half_height, 0, 0)
    return np.unique(np.vstack([end, end * (-1, 1, 1)]) + 0.0, axis=0)


def _mesh(name: str, points: Floats, triangles: Any, matrix: Floats) -> Any:
    """Returns a new mesh. Without triangles, the mesh gets the faces of the points' convex hull."""
    mesh: Any = bpy.data.meshes.new(name)
    moved = points @ matrix[:3, :3].T + matrix[:3, 3]
    if not len(triangles):
        triangles = convex_hull.triangles(moved)
    mesh.from_pydata(moved.tolist(), [], np.asarray(triangles).tolist())
    # A file may list a triangle that uses a vertex twice, which Blender cannot hold.
    mesh.validate()
    return mesh
