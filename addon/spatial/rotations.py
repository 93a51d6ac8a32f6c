"""Rotations as (n, 3, 3) matrices, and as quaternions in the order x, y, z, w."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Bools, Floats

# From Blender's axes to glTF's. Both are right-handed.
Y_UP: Floats = np.array([(1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, -1.0, 0.0)])

# So many matrices fit in the processor's cache.
CHUNK = 4096

_ROUNDING = 1e-5
# A fraction of the largest scale. Less shear is treated as rounding error.
_SHEAR = 1e-4


def nearest(linear: Floats) -> Floats:
    """Returns the rotation of each (n, 3, 3) matrix. A mirror is assumed to be in local X."""
    return decomposed(linear)[0]


def decomposed(linear: Floats) -> tuple[Floats, Floats, Bools]:
    """Returns each matrix's rotation, scales (n, 3), and whether a shear is left over."""
    # NumPy is several times faster with the matrices along the last axis.
    columns = np.array(linear.transpose(1, 2, 0), np.float64, order="C")
    (a, b, c), (d, e, f), (g, h, i) = columns
    unmirrored = columns.copy()
    unmirrored[:, 0] *= np.where(
        a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g) < 0, -1, 1
    )
    frames = unmirrored / np.maximum(np.sqrt((columns * columns).sum(axis=0)), 1e-30)
    errors = np.einsum("kin,kjn->ijn", frames, frames) - np.eye(3)[:, :, None]
    # Most matrices are only scaled, and one Newton step removes their rounding error.
    frames -= np.einsum("ikn,kjn->ijn", frames, errors) / 2
    is_skewed = np.abs(errors).max(axis=(0, 1), initial=0) > _ROUNDING
    scales, is_sheared = (frames * columns).sum(axis=0).T, np.zeros(len(linear), bool)
    rotations = frames.transpose(2, 0, 1)
    if is_skewed.any():
        left, _, right = np.linalg.svd(unmirrored.transpose(2, 0, 1)[is_skewed])
        # A matrix with a zero scale does not determine the sign of the last axis.
        left[np.linalg.det(left @ right) < 0, :, 2] *= -1
        rotations[is_skewed] = left @ right
        stretches = rotations[is_skewed].transpose(0, 2, 1) @ linear[is_skewed]
        scales[is_skewed] = stretches.diagonal(axis1=1, axis2=2)
        is_sheared[is_skewed] = has_shear(stretches)
    return rotations, scales, is_sheared


def are_sheared(linear: Floats) -> Bools:
    """Returns the last result of `decomposed`, and spends little on matrices with square axes."""
    found = np.zeros(len(linear), bool)
    for first in range(0, len(linear), CHUNK):
        part = linear[first : first + CHUNK]
        columns = np.array(part.transpose(1, 2, 0), np.float64, order="C")
        squares = (columns * columns).sum(axis=0)
        cosines = (columns * columns[:, (1, 2, 0)]).sum(axis=0)
        is_skewed = (cosines**2 > _ROUNDING**2 * squares * squares[[1, 2, 0]]).any(axis=0)
        if is_skewed.any():
            found[first : first + CHUNK][is_skewed] = decomposed(part[is_skewed])[2]
    return found


def has_shear(stretches: Floats) -> Bools:
    """Tests (n, 3, 3) matrices for shear. Their `nearest` rotations must already be removed."""
    scales = np.abs(stretches.diagonal(axis1=1, axis2=2)).max(axis=1, initial=0)
    skews = np.abs(stretches * (1 - np.eye(3))).max(axis=(1, 2), initial=0)
    is_sheared: Bools = skews > _SHEAR * scales
    return is_sheared


def quaternions(rotations: Floats) -> Floats:
    """Returns quaternions (n, 4), signed so that the largest component is positive."""
    (a, b, c), (d, e, f), (g, h, i) = rotations.transpose(1, 2, 0)
    # Four times the product of each pair of components.
    products = np.array(
        [
            [1 + a - e - i, b + d, c + g, h - f],
            [b + d, 1 - a + e - i, f + h, c - g],
            [c + g, f + h, 1 - a - e + i, d - b],
            [h - f, c - g, d - b, 1 + a + e + i],
        ]
    )
    # Rounded, so that noise does not choose between equal components.
    largest = products.diagonal().round(4).argmax(axis=1)
    rows = products[largest, :, np.arange(len(largest))]
    units: Floats = rows / np.sqrt(np.einsum("ni,ni->n", rows, rows))[:, None]
    return units
