"""The smallest box, sphere, capsule and cylinder round some points, at any angle."""

from __future__ import annotations

from functools import cached_property
from itertools import combinations, permutations

import numpy as np
from mathutils import geometry

from ...core.arrays import Floats
from . import hulls, solids
from .solids import Solid

_MAX_FACES, _REFINED, _ROUNDS = 400, 6, 3
# A shape along the object's own axes may be this much larger, as it is easier to edit.
_OWN_AXES = 1.01
_WIDER = (1.0, 1.02, 1.05, 1.1, 1.2, 1.35)
_MAX_SIDES = 16


class Primitives:
    """Fits shapes to (n, 3) points. No half-size is under `thinnest`."""

    def __init__(self, points: Floats, thinnest: float) -> None:
        self._points, self._thinnest = points, thinnest

    @cached_property
    def hull(self) -> Solid:
        return hulls.of(self._points, self._thinnest)

    def box(self) -> Solid:
        along = self._points @ self._axes.T
        low, high = along.min(axis=0), along.max(axis=0)
        halves = np.maximum((high - low) / 2, self._thinnest)
        return solids.box(halves, solids.placed(self._axes, (low + high) / 2 @ self._axes))

    def sphere(self) -> Solid:
        middle, radius = _ball(self._points)
        return solids.capsule(max(radius, self._thinnest), 0, solids.placed(np.eye(3), middle))

    def cylinder(self, max_points: int) -> Solid:
        """PhysX has no cylinder, so this is a hull whose sides touch one."""
        sides = max(min(_MAX_SIDES, max_points // 2), 3)
        axes, middle, radius = min(
            self._tubes, key=lambda e: e[2] ** 2 * np.ptp(self.hull.points @ e[0][2])
        )
        along = self._points @ axes.T
        angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
        radius = ((along[:, :2] - middle) @ [np.cos(angles), np.sin(angles)]).max()
        low, high = along[:, 2].min(), along[:, 2].max()
        matrix = solids.placed(axes, np.append(middle, (low + high) / 2) @ axes)
        sizes = np.maximum([radius / np.cos(np.pi / sides), (high - low) / 2], self._thinnest)
        return solids.prism(sizes[0], sizes[1], sides, matrix)

    def capsule(self) -> Solid:
        def sized(points: Floats, axes: Floats, middle: Floats, wider: float) -> Floats:
            along = points @ axes.T
            squares = ((along[:, :2] - middle) ** 2).sum(axis=1)
            radius = max(squares.max() ** 0.5 * wider, self._thinnest)
            ends = np.sqrt((radius**2 - squares).clip(0))
            low, high = (along[:, 2] + ends).min(), (along[:, 2] - ends).max()
            half = max((high - low) / 2, self._thinnest)
            return np.array(
                [radius**2 * (radius * 4 / 3 + 2 * half), radius, half, (low + high) / 2]
            )

        tries = [(axes, middle, wider) for axes, middle, _ in self._tubes for wider in _WIDER]
        axes, middle, wider = min(tries, key=lambda each: sized(self.hull.points, *each)[0])
        _, radius, half, height = sized(self._points, axes, middle, wider)
        return solids.capsule(radius, half, solids.placed(axes, np.append(middle, height) @ axes))

    @cached_property
    def _tubes(self) -> list[tuple[Floats, Floats, float]]:
        """Some likely axes, each with the middle and radius of the circle round the points."""
        found: list[tuple[Floats, Floats, float]] = []
        for axis in *self._axes[::-1], self._principal_axes[2], self._principal_axes[0]:
            if all(abs(axis @ axes[2]) < 1 - 1e-6 for axes, _, _ in found):
                axes = solids.axes_round(axis)
                found.append((axes, *_ball(self.hull.points @ axes[:2].T)))
        return found

    @cached_property
    def _principal_axes(self) -> Floats:
        """Of the hull's surface, so that where the vertices crowd does not matter."""
        mesh = self.hull.mesh
        corners = mesh.points[mesh.triangles]
        # The middles of a triangle's edges have its own second moments.
        middles = ((corners + np.roll(corners, 1, axis=1)) / 2).reshape(-1, 3)
        return np.linalg.eigh(np.cov(middles.T, aweights=mesh.areas.repeat(3) + 1e-300))[1].T

    @cached_property
    def _axes(self) -> Floats:
        """The smallest box's axes, as rows. Such a box nearly always lies on a face of the hull."""
        mesh = self.hull.mesh
        points = mesh.points - mesh.points.mean(axis=0)
        faces = mesh.areas.argsort()[::-1][:_MAX_FACES]
        corners = points[mesh.triangles[faces[mesh.areas[faces] > mesh.areas.max() * 1e-6]]]
        edges = np.roll(corners, 1, axis=1) - corners
        normals = np.cross(edges[:, 0], edges[:, 1]).repeat(3, axis=0)
        edges = edges.reshape(-1, 3)
        frames = np.stack([edges, np.cross(normals, edges), normals], axis=1)
        frames /= np.linalg.norm(frames, axis=2, keepdims=True)
        frames = np.concatenate([frames, self._principal_axes[None]])

        def volumes(tried: Floats) -> Floats:
            sides = np.ptp(
                tried.reshape(-1, 3).astype(np.float32) @ points.T.astype(np.float32), axis=1
            )
            return np.asarray(np.maximum(sides, 2 * self._thinnest).reshape(-1, 3).prod(axis=1))

        first = volumes(frames)
        distinct = np.unique((np.log(first) * 1e4).round(), return_index=True)[1]
        best = frames[distinct[:_REFINED]]
        for _ in range(_ROUNDS):
            tried = np.array([_turned(points, each, axis) for each in best for axis in range(3)])
            tried = np.concatenate([best, tried])
            best = tried[volumes(tried).argsort(kind="stable")[: max(len(best) // 3, 1)]]
        if volumes(np.eye(3))[0] <= volumes(best[0])[0] * _OWN_AXES:
            return np.eye(3)
        # Of the box's 24 orientations, the one nearest to the object's.
        axes = max(
            (best[0][list(o)] for o in permutations(range(3))), key=lambda a: np.abs(a).trace()
        )
        return np.asarray(axes * np.where(axes.diagonal() < 0, -1, 1)[:, None])


def _turned(points: Floats, axes: Floats, about: int) -> Floats:
    """Turns three axes about one of them, to the smallest rectangle round the points."""
    first, second, third = np.roll(axes, -about, axis=0)
    flat = points @ np.array([second, third]).T
    angle = geometry.box_fit_2d((flat / np.abs(flat).max()).tolist())
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([cosine * second - sine * third, sine * second + cosine * third, first])


def _ball(points: Floats) -> tuple[Floats, float]:
    """Returns the middle and radius of the smallest ball round points of 2 or 3 dimensions."""
    middle, radius, held = points[0], 0.0, points[:1]
    for _ in range(64):
        distances = np.linalg.norm(points - middle, axis=1)
        if distances.max() <= radius * (1 + 1e-4):
            break
        # The next ball touches the farthest point, and some of those that held the last one.
        new, tries = points[distances.argmax()], []
        for count in range(1, min(len(held), points.shape[1]) + 1):
            subsets = held[list(combinations(range(len(held)), count)), :] - new
            grams = subsets @ subsets.transpose(0, 2, 1)
            halves = grams.diagonal(axis1=1, axis2=2)[:, None] / 2
            middles = (halves @ np.linalg.pinv(grams, 1e-12) @ subsets)[:, 0] + new
            reaches = np.linalg.norm(np.vstack([held, new]) - middles[:, None], axis=2).max(axis=1)
            best = reaches.argmin()
            tries.append((reaches[best], middles[best], np.vstack([subsets[best] + new, new])))
        radius, middle, held = min(tries, key=lambda each: each[0])
    return middle, float(np.linalg.norm(points - middle, axis=1).max())
