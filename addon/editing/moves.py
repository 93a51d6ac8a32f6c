"""New (n, 4, 4) world matrices for plants that are moved, turned, scaled or set down."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.arrays import Bools, Floats
from ..spatial import rotations
from .ground import UP, Ground, unit


def frames(matrices: Floats) -> Floats:
    """Returns each plant's own axes, as (n, 3, 3) rotations."""
    return rotations.nearest(matrices[:, :3, :3].astype(np.float64))


def moved(matrices: Floats, offsets: Floats) -> Floats:
    result = matrices.copy()
    result[:, :3, 3] += offsets
    return result


def about(matrices: Floats, linear: Floats, pivot: Floats | None) -> Floats:
    """Applies (3, 3) or (n, 3, 3) matrices about a pivot, or about each plant's own root."""
    result = matrices.copy()
    result[:, :3, :3] = linear @ matrices[:, :3, :3]
    if pivot is not None:
        result[:, :3, 3] = pivot + (linear @ (matrices[:, :3, 3] - pivot)[:, :, None])[:, :, 0]
    return result


def turns(axes: Floats, angles: Floats | float) -> Floats:
    """Returns (n, 3, 3) rotations about (n, 3) axes."""
    crosses, angles = np.cross(np.eye(3), unit(axes)[:, None]), np.reshape(angles, (-1, 1, 1))
    return np.asarray(
        np.eye(3) + np.sin(angles) * crosses + (1 - np.cos(angles)) * crosses @ crosses
    )


def leaning(ups: Floats, towards: Floats, share: float = 1.0) -> Floats:
    """Returns the rotations that take (n, 3) unit vectors this share of the way to others."""
    axes, cosines = np.cross(ups, towards), (ups * towards).sum(axis=1).clip(-1, 1)
    axes[(cosines < 0) & (np.abs(axes).max(axis=1) < 1e-9)] = 1, 0, 0
    return turns(axes, share * np.arccos(cosines))


def following(ground: Ground, scatter: Any, old: Floats, new: Floats, rise: float = 0.0) -> Floats:
    """Raises or lowers moved plants by as much as the ground differs at their new places.

    Where there are several surfaces, the one that is nearest to `rise` above the old one counts.
    """
    gone = np.flatnonzero(np.abs(new - old)[:, :2, 3].max(axis=1, initial=0) > 0)
    before = ground.standing(scatter, old[gone, :3, 3])
    after = ground.under(scatter, np.c_[new[gone, :2, 3], before.points[:, 2] + rise])
    result, has_ground = new.copy(), before.is_hit & after.is_hit
    result[gone, 2, 3] += np.where(has_ground, after.points[:, 2] - before.points[:, 2], 0)
    return result


def dropped(
    ground: Ground, scatter: Any, matrices: Floats, align: float, sink: float
) -> tuple[Floats, Bools]:
    """Sets plants on the surface below, or above if buried. Also returns which have one."""
    roots = matrices[:, :3, 3]
    found = ground.cast(roots + UP * (0.01 * ground.meter), -UP)
    buried = np.flatnonzero(~found.is_hit)
    found.improve(buried, ground.under(scatter, roots[buried]))
    normals = found.normals * np.sign(found.normals[:, 2:] + 1e-12)
    # A source may be modelled along any axis, so the most upright one is the plant's own up.
    axes = frames(matrices)
    ups = axes[np.arange(len(axes)), :, np.abs(axes[:, 2]).argmax(axis=1)]
    result = about(matrices, leaning(ups * np.sign(ups[:, 2:]), normals, align), None)
    result[:, :3, 3] = found.points - sink * UP
    return result, found.is_hit


def random_looks(
    random: np.random.Generator, count: int, turn: float, tilt: float, sizes: tuple[float, float]
) -> Floats:
    """Returns (n, 3, 3) matrices that turn about Z by up to `turn` in all, tilt, and scale."""
    shares = random.random((count, 4))
    headings = 2 * np.pi * shares[:, 0]
    sideways = np.c_[np.cos(headings), np.sin(headings), np.zeros(count)]
    turned = turns(np.tile(UP, (count, 1)), turn * (shares[:, 1] - 0.5))
    scales = sizes[0] + (sizes[1] - sizes[0]) * shares[:, 3, None, None]
    return np.asarray(turns(sideways, tilt * np.sqrt(shares[:, 2])) @ turned * scales)


def stance(source: Any) -> Floats:
    """Returns the (3, 3) rotation and scale with which a source stands as it was modelled."""
    if source is None or source.id_type != "OBJECT":
        return np.eye(3)
    return world_matrix(source)[:3, :3]


def world_matrix(obj: Any) -> Floats:
    """Blender does not update `matrix_world` for an object of an excluded collection."""
    own = np.array(obj.matrix_basis)
    if obj.parent is None:
        return own
    return np.asarray(world_matrix(obj.parent) @ np.array(obj.matrix_parent_inverse) @ own)


def restanced(matrices: Floats, old: Any, new: Any) -> Floats:
    """Returns matrices with which the source `new` stands as `old` did, such as if one is Y-up.

    A scatter may or may not apply its source's own transform, so the likelier reading is taken.
    """

    def oddness(linear: Floats) -> Floats:
        sizes = np.abs(np.linalg.det(linear)) ** (1 / 3)
        return np.asarray(np.abs(np.log(sizes + 1e-30)) - 2 * unit(linear[:, :, 2])[:, 2])

    result, plain = matrices.copy(), matrices[:, :3, :3]
    without = plain @ np.linalg.pinv(stance(old))
    is_applied = np.median(oddness(without)) < np.median(oddness(plain)) - 1e-3
    result[:, :3, :3] = (without if is_applied else plain) @ stance(new)
    return result
