"""Rotations as (n, 3, 3) matrices, and as quaternions in the order x, y, z, w."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Bools, Floats

# From Blender's axes to glTF's. Both are right-handed.
Y_UP: Floats = np.array([(1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, -1.0, 0.0)])

_ROUNDING = 1e-5
# As a share of the largest scale. Less than this is taken for rounding.
_SHEAR = 1e-4


def nearest(linear: Floats) -> Floats:
    """The rotation of each (n, 3, 3) matrix. One that mirrors is taken to mirror its own X."""
    unmirrored = linear.copy()
    unmirrored[np.linalg.det(linear) < 0, :, 0] *= -1
    lengths = np.linalg.norm(unmirrored, axis=1, keepdims=True)
    rotations: Floats = unmirrored / np.maximum(lengths, 1e-30)
    errors = rotations.transpose(0, 2, 1) @ rotations - np.eye(3)
    # Most matrices are only scaled, and one Newton step takes out their rounding.
    rotations -= rotations @ errors / 2
    is_skewed = np.abs(errors).max(axis=(1, 2), initial=0) > _ROUNDING
    left, _, right = np.linalg.svd(unmirrored[is_skewed])
    # A flattened matrix leaves the sign of its last axis open.
    left[np.linalg.det(left @ right) < 0, :, 2] *= -1
    rotations[is_skewed] = left @ right
    return rotations


def decomposed(linear: Floats) -> tuple[Floats, Floats, Bools]:
    """Each matrix's rotation, its scales (n, 3), and whether those two leave out a shear."""
    frames = nearest(linear)
    stretches = frames.transpose(0, 2, 1) @ linear
    return frames, stretches.diagonal(axis1=1, axis2=2), has_shear(stretches)


def has_shear(stretches: Floats) -> Bools:
    """`stretches` (n, 3, 3) are matrices with their `nearest` rotations taken out."""
    scales = np.abs(stretches.diagonal(axis1=1, axis2=2)).max(axis=1, initial=0)
    skews = np.abs(stretches * (1 - np.eye(3))).max(axis=(1, 2), initial=0)
    is_sheared: Bools = skews > _SHEAR * scales
    return is_sheared


def quaternions(rotations: Floats) -> Floats:
    """(n, 4). Of the two for each rotation, this is the one whose largest part is positive."""
    (a, b, c), (d, e, f), (g, h, i) = rotations.transpose(1, 2, 0)
    # Four times the product of each part with each other part.
    products = np.array(
        [
            [1 + a - e - i, b + d, c + g, h - f],
            [b + d, 1 - a + e - i, f + h, c - g],
            [c + g, f + h, 1 - a - e + i, d - b],
            [h - f, c - g, d - b, 1 + a + e + i],
        ]
    ).transpose(2, 0, 1)
    # Rounded, so that noise does not choose between equal parts.
    largest = products.diagonal(axis1=1, axis2=2).round(4).argmax(axis=1)
    rows = products[np.arange(len(products)), largest]
    units: Floats = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return units
