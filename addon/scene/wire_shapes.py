"""The lines that the viewport draws for objects with no surface, so that they can be picked."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ..blender import compat, mesh_arrays
from ..core.arrays import Floats
from ..spatial import boxes
from ..spatial.wires import Wire

_SUN_LINE = 20.0
_BONE_THICKNESS = 0.1
_DEFAULT_POINT_RADIUS = 0.01


class Gizmo(Wire):
    """An overlay for a light, an empty or a camera. Outside a viewport, `ORIGIN` is used."""


class Light(Gizmo):
    """A light's overlay. The ring round its origin has a fixed size on screen."""

    first_radius_scale = 2.4


class Bones(Wire):
    def __init__(self, segments: Floats, radii: Floats, names: list[str]) -> None:
        super().__init__(segments, radii)
        self.names = names


ORIGIN = Gizmo(np.zeros((1, 2, 3)))


def of_object(evaluated: Any) -> Wire | None:
    """Returns the lines of an object that is no mesh and converts to none."""
    data = evaluated.data
    match evaluated.type:
        case "EMPTY":
            return _empty(evaluated)
        case "CAMERA":
            return _camera(data)
        case "LIGHT":
            return _light(data)
        case "ARMATURE":
            return _bones(evaluated)
        case "CURVES":
            return of_curves(data)
        case "POINTCLOUD":
            return of_points(data)
        case "LATTICE":
            return _lattice(data)
        case "VOLUME" | "GPENCIL" | "GREASEPENCIL":
            return Wire(boxes.edges(boxes.around(np.array(evaluated.bound_box).T)))
    return ORIGIN


def of_curves(curves: Any) -> Wire | None:
    """Returns hair as lines through its control points."""
    points = mesh_arrays.positions(curves).T
    if not len(points):
        return None
    ends = mesh_arrays.read(curves.curve_offset_data, "value", 1, np.int32)[1:, 0] - 1
    following = np.arange(1, len(points) + 1)
    following[ends] = ends
    return Wire(np.stack([points, points[following]], axis=1))


def of_points(cloud: Any) -> Wire | None:
    points = mesh_arrays.positions(cloud).T
    if not len(points):
        return None
    stored = mesh_arrays.layer(cloud, "radius")
    radii = stored.values[:, 0] if stored else _DEFAULT_POINT_RADIUS
    return Wire(np.stack([points, points], axis=1), radii)


_SQUARE = np.array([(-1.0, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])


def _gizmo(*segments: Floats) -> Gizmo:
    return Gizmo(np.concatenate([ORIGIN.segments, *segments]))


def _loop(points: Floats) -> Floats:
    return np.stack([points, np.roll(points, -1, axis=0)], axis=1)


def _spokes(hub: Any, points: Floats) -> Floats:
    return np.stack([np.broadcast_to(hub, points.shape), points], axis=1)


def _circle(first_axis: int, second_axis: int, sides: int = 32) -> Floats:
    angles = np.arange(sides) * 2 * np.pi / sides
    points = np.zeros((sides, 3))
    points[:, first_axis], points[:, second_axis] = np.cos(angles), np.sin(angles)
    return _loop(points)


def _empty(empty: Any) -> Gizmo:
    size = empty.empty_display_size
    if empty.empty_display_type != "IMAGE":
        return _empty_shape(empty.empty_display_type, size)
    pixels = np.array(empty.data.size[:] if empty.data else (0, 0))
    sides = pixels / pixels.max() if pixels.all() else np.ones(2)
    corners = (_SQUARE + 1) / 2 + (*empty.empty_image_offset, 0)
    return _gizmo(_loop(corners * (*sides, 0) * size))


@lru_cache(maxsize=64)
def _empty_shape(kind: str, size: float) -> Gizmo:
    axes = np.eye(3)
    match kind:
        case "ARROWS":
            lines = _spokes(0.0, axes)
        case "SINGLE_ARROW":
            lines = _spokes(0.0, axes[2:])
        case "CIRCLE":
            lines = _circle(0, 2)
        case "CUBE":
            lines = boxes.edges(np.array([-1.0, -1, -1, 1, 1, 1]))
        case "SPHERE":
            lines = np.concatenate([_circle(0, 1), _circle(0, 2), _circle(1, 2)])
        case "CONE":
            base = _circle(0, 2, sides=8)
            lines = np.concatenate([base, _spokes(2 * axes[1], base[:, 0])])
        case _:
            lines = np.stack([-axes, axes], axis=1)
    return _gizmo(lines * size)


def _light(light: Any) -> Light:
    lines = np.empty((0, 2, 3))
    if light.type == "SUN":
        lines = np.array([((0, 0, 0), (0, 0, -_SUN_LINE))])
    elif light.type == "AREA":
        height = light.size_y if light.shape in {"RECTANGLE", "ELLIPSE"} else light.size
        outline = _circle(0, 1) if light.shape in {"DISK", "ELLIPSE"} else _loop(_SQUARE)
        lines = outline * (light.size / 2, height / 2, 0)
    return Light(np.concatenate([ORIGIN.segments, lines]))


def _camera(camera: Any) -> Gizmo:
    frame = np.array(camera.view_frame(scene=bpy.context.scene))
    frame *= (1, 1, camera.display_size) if camera.type == "ORTHO" else camera.display_size
    return _gizmo(_loop(frame), _spokes(0.0, frame))


def _bones(armature: Any) -> Wire:
    shown = [bone for bone in armature.pose.bones if _is_shown(bone)]
    if not shown:
        return ORIGIN
    ends = np.array([(bone.head[:], bone.tail[:]) for bone in shown])
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    thick = armature.data.display_type not in {"STICK", "WIRE"}
    return Bones(ends, lengths * _BONE_THICKNESS * thick, [bone.name for bone in shown])


def _is_shown(bone: Any) -> bool:
    collections = [each.is_visible_effectively for each in bone.bone.collections]
    return not compat.is_pose_bone_hidden(bone) and (not collections or any(collections))


def _lattice(lattice: Any) -> Wire:
    grid = mesh_arrays.read(lattice.points, "co_deform", 3, np.float32).reshape(
        lattice.points_w, lattice.points_v, lattice.points_u, 3
    )
    lines = [np.stack([grid, grid], axis=-2)]
    for axis in range(3):
        rows = np.moveaxis(grid, axis, 0)
        lines.append(np.stack([rows[:-1], rows[1:]], axis=-2))
    return Wire(np.concatenate([each.reshape(-1, 2, 3) for each in lines]))
