"""Affine transforms, as (3, 4) matrices that may be mirrored, sheared or flattened."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Floats, Number, Triple

# Three rows of four floats, or a (3, 4, n) array.
Rows = Sequence[Sequence[Number]] | Floats

_FLAT = 1e-9
_THINNEST = 1e-12
_CHUNK = 16_384


def dot(a: Triple | Floats, b: Triple | Floats) -> Number:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def determinant(matrix: Rows) -> Number:
    (a, b, c, _), (d, e, f, _), (g, h, i, _) = matrix
    return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g)


def handedness(matrix: Rows) -> Number:
    """Returns -1 for a matrix that mirrors, else 1."""
    return (determinant(matrix) >= 0) * 2.0 - 1.0


def invert_one(matrix: Sequence[Sequence[float]]) -> Sequence[Triple]:
    """Inverts the 3x3 part of a matrix. A zero scale is first replaced by a tiny scale."""
    adjugate, volume, is_invertible = _adjugate(matrix)
    if not is_invertible:
        thickened: list[Triple] = _invert_thickened(np.array([matrix]))[0].tolist()
        return thickened
    return [(x / volume, y / volume, z / volume) for x, y, z in adjugate]


def invert_many(matrices: Floats) -> Floats:
    """Inverts (3, 4, n) matrices as `invert_one` does. Returns (3, 3, n)."""
    adjugate, volume, is_invertible = _adjugate(matrices)
    inverses: Floats = np.array(adjugate) / np.where(is_invertible, volume, 1.0)
    if not is_invertible.all():
        flat = matrices[:, :, ~is_invertible].transpose(2, 0, 1)
        inverses[:, :, ~is_invertible] = _invert_thickened(flat).transpose(1, 2, 0)
    return inverses


def transform_boxes(matrices: Floats, boxes: Floats) -> Floats:
    """Returns the world bounds (6, n) of local boxes (n, 6) under matrices (n, 3, 4).

    Bounds that are not finite become NaN.
    """
    result = np.empty((6, len(matrices)), np.float32)
    with np.errstate(invalid="ignore", over="ignore"):
        for first in range(0, len(matrices), _CHUNK):
            part = slice(first, first + _CHUNK)
            rows = np.array(matrices[part].transpose(1, 2, 0), np.float64, order="C")
            local = np.array(boxes[part].T, np.float64, order="C")
            low, high = rows[:, :3] * local[:3], rows[:, :3] * local[3:]
            result[:3, part] = np.minimum(low, high).sum(axis=1) + rows[:, 3]
            result[3:, part] = np.maximum(low, high).sum(axis=1) + rows[:, 3]
    result[:, ~np.isfinite(result).all(axis=0)] = np.nan
    return result


def transform_points(matrix: Floats, points: Floats) -> Floats:
    """Transforms points (..., 3) by one matrix, in float64."""
    precise = matrix.astype(np.float64)
    moved: Floats = points @ precise[:3, :3].T + precise[:3, 3]
    return moved


def products(first: Floats, matrices: Floats) -> Floats:
    """Applies a (4, 4) matrix after each of (n, 4, 4) float32 matrices, working in float64."""
    result = np.empty(matrices.shape, np.float32)
    with np.errstate(over="ignore"):
        for start in range(0, len(matrices), _CHUNK):
            result[start : start + _CHUNK] = first @ matrices[start : start + _CHUNK]
    return result


def square(matrices: Floats) -> Floats:
    """Completes (n, 3, 4) matrices to (n, 4, 4), in float64."""
    result = np.tile(np.eye(4), (len(matrices), 1, 1))
    result[:, :3] = matrices
    return result


def between(before: Floats, after: Floats) -> Floats | None:
    """Returns the (4, 4) matrix that takes (n, 3) points to others, or None if none does."""
    if not len(before) or not (np.isfinite(before).all() and np.isfinite(after).all()):
        return None
    rows, change = np.c_[before, np.ones(len(before))], np.eye(4)
    change[:3] += np.linalg.lstsq(rows, after - before, rcond=1e-6)[0].T
    errors = np.abs(rows @ change[:3].T - after)
    return change if errors.max() <= 1e-4 * np.abs(after).max() else None


def planes_into(matrix: Floats, planes: Floats) -> Floats:
    """Transforms world planes (k, 4) into a matrix's local space, which needs no inverse."""
    local: Floats = planes[:, :3] @ matrix
    local[:, 3] += planes[:, 3]
    return local


def _adjugate(matrix: Rows) -> tuple[tuple[Triple, Triple, Triple], Number, Number]:
    (a, b, c, _), (d, e, f, _), (g, h, i, _) = matrix
    adjugate = (
        (e * i - f * h, c * h - b * i, b * f - c * e),
        (f * g - d * i, a * i - c * g, c * d - a * f),
        (d * h - e * g, b * g - a * h, a * e - b * d),
    )
    volume = a * adjugate[0][0] + b * adjugate[1][0] + c * adjugate[2][0]
    size = a * a + b * b + c * c + d * d + e * e + f * f + g * g + h * h + i * i
    return adjugate, volume, volume * volume > _FLAT * _FLAT * size * size * size


def _invert_thickened(matrices: Floats) -> Floats:
    left, scales, right = np.linalg.svd(matrices[:, :, :3])
    scales = np.maximum(scales, np.maximum(scales[:, :1] * _THINNEST, 1e-30))
    inverses: Floats = right.transpose(0, 2, 1) / scales[:, None, :] @ left.transpose(0, 2, 1)
    return inverses
