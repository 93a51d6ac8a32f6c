"""Fits PhysX's shapes to objects. A PhysX pose is rigid, so scale goes into the sizes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...spatial import rotations
from .collider import KINDS

BOX, SPHERE, CAPSULE, CONVEX, MESH = range(len(KINDS))

# The least half-size: PhysX refuses a flat box, and cannot cook a flat hull.
THINNEST_METRES = 0.001
# PhysX's cooking drops points past 255 polygons, and n points can make 2n - 4.
MAX_HULL_POINTS = 128

# Cooking merges planes nearer than 0.00035 of a hull's three sides, and bodies then fall through.
_MIN_THICKNESS_SHARE = 0.0003
_PROBES = 1024
_HEIGHTS_AT_ONCE = 2**20
_MIN_SCALE = 1e-4
# Where axes are equally long, a capsule stands upright.
_UPRIGHT_FIRST = (1, 1.0001, 1.0002)
# PhysX's capsules lie along X. These matrices turn X onto X, Y and Z.
_ONTO_AXIS = np.array([np.roll(np.eye(3), steps, axis=0) for steps in range(3)])


class Fit(NamedTuple):
    """An entry for each shape, in world space. `bounds` is (6, n).

    `sizes` (n, 3) has a box's half extents, a sphere's radius, a capsule's radius and half height,
    or a mesh's scale. `stretches` (n, 3, 3) takes local points into the pose's frame.
    """

    shape_types: Ints
    positions: Floats
    rotations: Floats
    sizes: Floats
    stretches: Floats
    is_sheared: Bools
    bounds: Floats

    @property
    def is_scalable(self) -> Bools:
        """Whether each mesh can be placed by a scale alone, with a mirrored copy if needed."""
        has_volume: Bools = self.sizes.min(axis=1) >= _MIN_SCALE
        return ~self.is_sheared & has_volume


def fit(shape_types: Ints, local_bounds: Floats, matrices: Floats, thinnest: float) -> Fit:
    linear, origins = matrices[:, :, :3], matrices[:, :, 3]
    frames = rotations.nearest(linear)
    stretches = frames.transpose(0, 2, 1) @ linear
    scales = np.abs(stretches.diagonal(axis1=1, axis2=2))
    local_centres = (local_bounds[:, :3] + local_bounds[:, 3:]) / 2
    local_halves = local_bounds[:, 3:] - local_centres
    centres = _applied(linear, local_centres) + origins
    halves = np.maximum(_applied(np.abs(stretches), local_halves), thinnest)
    sizes, reaches = halves.copy(), _applied(np.abs(frames), halves)

    is_sphere = shape_types == SPHERE
    sizes[is_sphere] = reaches[is_sphere] = halves[is_sphere].max(axis=1, keepdims=True)

    is_capsule = shape_types == CAPSULE
    axes = (halves[is_capsule] * _UPRIGHT_FIRST).argmax(axis=1)
    _, radii, lengths = np.sort(halves[is_capsule], axis=1).T
    half_heights = np.maximum(lengths - radii, thinnest)
    frames[is_capsule] = frames[is_capsule] @ _ONTO_AXIS[axes]
    sizes[is_capsule] = np.column_stack([radii, half_heights, radii])
    reaches[is_capsule] = np.abs(frames[is_capsule, :, 0]) * half_heights[:, None] + radii[:, None]

    has_mesh = shape_types >= CONVEX
    sizes[has_mesh] = scales[has_mesh]
    reaches[has_mesh] = _applied(np.abs(linear), local_halves)[has_mesh]
    return Fit(
        shape_types,
        np.where(has_mesh[:, None], origins, centres),
        frames,
        sizes,
        stretches,
        rotations.has_shear(stretches),
        np.concatenate([(centres - reaches).T, (centres + reaches).T]),
    )


def adjusted(bounds: Floats, kind: str, radius: float, height: float, up: int) -> Floats:
    """Returns (6,) bounds to which a round shape of this radius and height is fitted.

    A size of zero stays as it was. A capsule with a height stands along the axis `up`.
    """
    middle, halves = (bounds[:3] + bounds[3:]) / 2, (bounds[3:] - bounds[:3]) / 2
    if kind == "sphere" and radius:
        halves = np.full(3, radius)
    elif kind == "capsule" and (radius or height):
        axis = up if height else int((halves * _UPRIGHT_FIRST).argmax())
        length = height / 2 or halves[axis]
        halves = np.full(3, radius or min(np.delete(halves, axis).max(), length))
        halves[axis] = max(length, halves[axis] * 1.001)
    return np.concatenate([middle - halves, middle + halves])


def least_thickness(points: Floats, thinnest: float) -> float:
    """Returns the least half-thickness of a hull of these (n, 3) points that PhysX can use."""
    return float(max(thinnest, _MIN_THICKNESS_SHARE * np.ptp(points, axis=0).sum()))


def hull_points(vertices: Floats, thinnest: float) -> Floats:
    """Returns at most 128 points (n, 3) whose hull has volume and follows the vertices' hull.

    Where points are dropped, the result lies just inside the vertices' hull.
    """
    points = np.unique(vertices.astype(np.float64), axis=0)
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    thinnest = least_thickness(points, thinnest)
    is_flat = np.ptp(points @ axes.T, axis=0) < 1.5 * thinnest
    limit = MAX_HULL_POINTS >> int(is_flat.sum())
    if len(points) > limit:
        # In a unit cube, so that a long thin prop keeps its cross-section.
        cubed = centred / np.maximum(np.ptp(points, axis=0), thinnest)
        points = points[_outermost(cubed, limit)]
    for axis in axes[is_flat]:
        points = np.concatenate([points - axis * thinnest, points + axis * thinnest])
    return np.unique(points, axis=0)


def _outermost(points: Floats, limit: int) -> Ints:
    """Returns up to `limit` indices of (n, 3) points, keeping the bounds and most of the hull."""
    directions = np.concatenate(
        [np.eye(3), -np.eye(3), spread_directions(limit - 6), spread_directions(_PROBES)]
    )
    batches = np.array_split(directions, min(len(points) * _PROBES // _HEIGHTS_AT_ONCE + 1, 64))
    tips: Ints = np.concatenate([(each @ points.T).argmax(axis=1) for each in batches])
    # How far tip i falls short of the hull in direction j.
    heights = points[tips] @ directions.T
    gaps = heights.diagonal() - heights
    greedy, left = list(range(6)), gaps[:6].min(axis=0)
    while len(greedy) < limit:
        greedy.append(int(left.argmax()))
        left = np.minimum(left, gaps[greedy[-1]])
    # An even spread suits a ball, and filling the worst gap first suits a rock.
    is_even_better = gaps[:limit].min(axis=0).max() < left.max()
    return np.unique(tips[:limit] if is_even_better else tips[greedy])


def spread_directions(count: int) -> Floats:
    steps = np.arange(count) + 0.5
    heights, turns = 1 - 2 * steps / count, steps * np.pi * (3 - 5**0.5)
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(turns), radii * np.sin(turns), heights])


def _applied(matrices: Floats, vectors: Floats) -> Floats:
    result: Floats = np.einsum("nij,nj->ni", matrices, vectors)
    return result
