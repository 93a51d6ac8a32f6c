"""Rotations as (n, 3, 3) matrices, and as quaternions in the order x, y, z, w."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Bools, Floats

# From Blender's axes to glTF's. Both are right-handed.
Y_UP: Floats = np.array([(1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, -1.0, 0.0)])

_ROUNDING = 1e-5
# A fraction of the largest scale. Less shear is treated as rounding error.
_SHEAR = 1e-4


def nearest(linear: Floats) -> Floats:
    """Returns the rotation of each (n, 3, 3) matrix. A mirror is assumed to be in local X."""
    unmirrored = linear.copy()
    unmirrored[np.linalg.det(linear) < 0, :, 0] *= -1
    lengths = np.linalg.norm(unmirrored, axis=1, keepdims=True)
    rotations: Floats = unmirrored / np.maximum(lengths, 1e-30)
    errors = rotations.transpose(0, 2, 1) @ rotations - np.eye(3)
    # Most matrices are only scaled, and one Newton step removes their rounding error.
    rotations -= rotations @ errors / 2
    is_skewed = np.abs(errors).max(axis=(1, 2), initial=0) > _ROUNDING
    left, _, right = np.linalg.svd(unmirrored[is_skewed])
    # A matrix with a zero scale does not determine the sign of the last axis.
    left[np.linalg.det(left @ right) < 0, :, 2] *= -1
    rotations[is_skewed] = left @ right
    return rotations


def decomposed(linear: Floats) -> tuple[Floats, Floats, Bools]:
    """Returns each matrix's rotation, scales (n, 3), and whether a shear is left over."""
    frames = nearest(linear)
    stretches = frames.transpose(0, 2, 1) @ linear
    return frames, stretches.diagonal(axis1=1, axis2=2), has_shear(stretches)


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
    ).transpose(2, 0, 1)
    # Rounded, so that noise does not choose between equal components.
    largest = products.diagonal(axis1=1, axis2=2).round(4).argmax(axis=1)
    rows = products[np.arange(len(products)), largest]
    units: Floats = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return units
