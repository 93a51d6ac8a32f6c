"""A fitted shape, with the mesh that shows it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...spatial import affine, boxes
from .model_mesh import ModelMesh

# These counts put a vertex on every axis, so that the mesh's bounds are the shape's.
_SEGMENTS, _RINGS = 16, 4


@dataclass(eq=False)
class Solid:
    """`kind` is one of the engine's shapes. A rigid `matrix` places its (v, 3) `points`.

    A capsule lies along Z, and a sphere is a capsule with no length.
    """

    kind: str
    points: Floats
    faces: list[Any]
    matrix: Floats = field(default_factory=lambda: np.eye(4))

    @cached_property
    def mesh(self) -> ModelMesh:
        fans = [(f[0], f[i], f[i + 1]) for f in self.faces for i in range(1, len(f) - 1)]
        points = affine.transform_points(self.matrix, self.points)
        return ModelMesh(points, np.array(fans, np.int64).reshape(-1, 3))

    @property
    def volume(self) -> float:
        return abs(self.mesh.volume)

    @property
    def point_count(self) -> int:
        """What the engine stores: nothing for a box, a sphere or a capsule."""
        return len(self.points) if self.kind in ("convex", "mesh") else 0

    def heights(self, points: Floats) -> Floats:
        """Returns how far (n, 3) points are outside. Beside a hull's edge, it may be more."""
        if self.kind == "convex":
            planes = self.planes
            return np.asarray((points @ planes[:, :3].T - planes[:, 3]).max(axis=1))
        local = np.abs((points - self.matrix[:3, 3]) @ self.matrix[:3, :3])
        halves = self.points.max(axis=0)
        if self.kind == "box":
            beyond = local - halves
            return np.asarray(
                np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(axis=1).clip(max=0)
            )
        local[:, 2] = (local[:, 2] - halves[2] + halves[0]).clip(0)
        return np.asarray(np.linalg.norm(local, axis=1) - halves[0])

    @cached_property
    def planes(self) -> Floats:
        mesh = self.mesh
        a, b, c = mesh.points[mesh.triangles[mesh.areas > mesh.areas.max() * 1e-6]].transpose(
            1, 0, 2
        )
        normals = np.cross(b - a, c - a)
        normals *= np.sign(((a - mesh.points.mean(axis=0)) * normals).sum(axis=1))[:, None]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
        return np.column_stack([normals, (mesh.points @ normals.T).max(axis=0)])


def placed(axes: Floats, middle: Floats) -> Floats:
    """Returns a (4, 4) matrix whose first three columns are the rows of `axes`."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes.T, middle
    matrix[:3, 0] *= np.sign(np.linalg.det(axes))
    return matrix


def axes_round(axis: Floats) -> Floats:
    """Returns three unit rows at right angles, of which the last is `axis`."""
    across = np.cross(np.eye(3)[np.abs(axis).argmin()], axis)
    across /= np.linalg.norm(across)
    return np.array([across, np.cross(axis, across), axis])


def box(halves: Floats, matrix: Floats) -> Solid:
    return Solid(
        "box", boxes.corners(np.concatenate([-halves, halves])), boxes.QUADS.tolist(), matrix
    )


def capsule(radius: float, half_length: float, matrix: Floats) -> Solid:
    """`half_length` leaves out the round ends."""
    tilts = np.linspace(0, np.pi / 2, _RINGS, endpoint=False)
    upper = np.c_[radius * np.cos(tilts), half_length + radius * np.sin(tilts)]
    profile = np.concatenate([(upper * (1, -1))[::-1], upper if half_length else upper[1:]])
    points, faces = _turned(profile, _SEGMENTS)
    count, tip = len(points), half_length + radius
    last = count - _SEGMENTS
    for side in range(_SEGMENTS):
        following = (side + 1) % _SEGMENTS
        faces += [[count, following, side], [count + 1, last + side, last + following]]
    kind = "capsule" if half_length else "sphere"
    return Solid(kind, np.concatenate([points, [(0, 0, -tip), (0, 0, tip)]]), faces, matrix)


def prism(radius: float, half_length: float, sides: int, matrix: Floats) -> Solid:
    points, faces = _turned(np.array([(radius, -half_length), (radius, half_length)]), sides)
    ends = [list(range(sides))[::-1], list(range(sides, 2 * sides))]
    return Solid("convex", points, faces + ends, matrix)


def _turned(profile: Floats, sides: int) -> tuple[Floats, list[Any]]:
    """Turns (n, 2) radii and heights about Z."""
    angles = np.arange(sides) * 2 * np.pi / sides
    radii, heights = profile.repeat(sides, axis=0).T
    x, y = (radii * np.tile(each(angles), len(profile)) for each in (np.cos, np.sin))
    firsts = np.arange((len(profile) - 1) * sides)
    seconds = firsts - firsts % sides + (firsts + 1) % sides
    return np.c_[x, y, heights], np.c_[firsts, seconds, seconds + sides, firsts + sides].tolist()
