"""Inside Blender: plants and forces for the foliage's tests, benchmarks and demo."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from . import scenery


def grid(side: int, spacing: float) -> Any:
    """(side * side, 3) roots round the origin."""
    line = (np.arange(side) - (side - 1) / 2) * spacing
    return np.c_[np.tile(line, side), line.repeat(side), np.zeros(side * side)]


def blades(
    name: str,
    roots: Any,
    height: Any = 1.0,
    curl: float = 0.0,
    segments: int = 4,
    width: float = 0.03,
) -> Any:
    """One mesh. Each blade has two vertices a level, and faces a random way.

    `height` is its length, and `curl` the angle through which it curves.
    """
    roots = np.asarray(roots, float)
    turns = np.random.default_rng(0).uniform(0, 2 * np.pi, len(roots))[:, None, None]
    along, side = (
        np.linspace(0, 1, segments + 1).repeat(2)[:, None],
        np.tile([-0.5, 0.5], segments + 1)[:, None],
    )
    angle = along * (curl or 1e-9)
    ahead = np.concatenate([np.cos(turns), np.sin(turns), 0 * turns], axis=2)
    spine = (ahead * (1 - np.cos(angle)) + np.sin(angle) * (0, 0, 1)) / (curl or 1e-9)
    across = np.cross(ahead, (0, 0, 1)) * side * width * (1 - 0.8 * along)
    vertices = roots[:, None] + spine * np.reshape(height, (-1, 1, 1)) + across
    firsts = np.arange(len(roots))[:, None] * len(along) + 2 * np.arange(segments)
    faces = firsts.reshape(-1, 1) + np.array([0, 1, 3, 2])
    return scenery.add(name, scenery.mesh(name, vertices.reshape(-1, 3), faces))


def field(kind: str, location: Any = (0, 0, 0), rotation: Any = (0, 0, 0), **settings: Any) -> Any:
    context: Any = bpy.context
    operators: Any = bpy.ops.object
    operators.effector_add(type=kind, location=location, rotation=rotation)
    for name, value in settings.items():
        setattr(context.object.field, name, value)
    return context.object


def wind(strength: float = 1.0) -> Any:
    """Along +X."""
    return field("WIND", rotation=(0, np.pi / 2, 0), strength=strength)


def move(obj: Any, path: dict[float, Any]) -> None:
    """Through these locations at these frames, at a steady speed."""
    for frame, location in path.items():
        obj.location = location
        obj.keyframe_insert("location", frame=frame)
    action = obj.animation_data.action
    layers = getattr(action, "layers", None)
    for curve in (layers[0].strips[0].channelbags[0] if layers else action).fcurves:
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"


def play(last: int, first: int = 1) -> None:
    scene: Any = bpy.context.scene
    for frame in range(first, last + 1):
        scene.frame_set(frame)


def tree(name: str = "Oak", height: float = 6.0, branches: int = 5) -> Any:
    """One mesh: a trunk, branches that start inside it, and three leaf cards on each branch."""
    points: list[Any] = []
    faces: list[Any] = []

    def tube(start: Any, end: Any, radius: float, rings: int) -> None:
        side = np.cross(end - start, (0.3, 1, 0))
        side, ahead = (each / np.linalg.norm(each) for each in (side, np.cross(end - start, side)))
        for ring, share in enumerate(np.linspace(0, 1, rings)):
            first = len(points)
            for angle in np.arange(5) * 2 * np.pi / 5:
                out = (side * np.cos(angle) + ahead * np.sin(angle)) * radius * (1 - 0.7 * share)
                points.append(start + (end - start) * share + out)
            corners = [(first + k, first + (k + 1) % 5) for k in range(5 * bool(ring))]
            faces.extend((a - 5, b - 5, b, a) for a, b in corners)

    up = np.array((0, 0, height))
    tube(0 * up, up, 0.03 * height, 9)
    for number in range(branches):
        out = np.array((np.cos(2.4 * number), np.sin(2.4 * number), 0.5)) * 0.3 * height
        start, side = up * (0.35 + 0.5 * number / branches), np.cross(out, (0, 0, 0.3))
        tube(start, start + out, 0.012 * height, 3)
        for share in 0.5, 0.75, 1.0:
            faces.append(len(points) + np.arange(4))
            foot, along = start + out * share, 0.03 * up + 0.2 * out
            points.extend([foot, foot + side, foot + side + along, foot + along])
    return scenery.add(name, scenery.mesh(name, np.array(points), np.array(faces)))
