"""A watertight ray-triangle test that works on floats and on arrays.

Corners are transformed into the ray's frame, where the ray runs from (0, 0) along z. Transforming
the triangle instead of the ray needs no inverse, so flattened objects work. Each edge is widened by
the transform's rounding error, so a ray cannot slip through a seam, even between two objects.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..core.arrays import Floats, Number, Triple

# Indexed by axis and then by corner.
Corners = Sequence[Sequence[Number] | Floats] | Floats

ROUNDING = 2.0**-46


def cover(corners: Corners, offset: Number) -> tuple[Number, Triple, Number]:
    """Returns whether the ray meets the triangle, the unscaled weights, and the tolerance.

    `offset` is the distance from the ray's origin to the mesh's origin. A triangle that has no area
    or is seen edge on is never hit. The widened edges of its neighbours close the gap.
    """
    (x0, x1, x2), (y0, y1, y2), (z0, z1, z2) = corners
    side0 = abs(x1 - x2) + abs(y1 - y2)
    side1 = abs(x2 - x0) + abs(y2 - y0)
    side2 = abs(x0 - x1) + abs(y0 - y1)
    outline = side0 + side1 + side2
    slack = ROUNDING * (offset + outline + abs(z0) + abs(z1) + abs(z2))
    weight0 = x1 * (y2 - y1) - y1 * (x2 - x1)
    weight1 = x2 * (y0 - y2) - y2 * (x0 - x2)
    weight2 = x0 * (y1 - y0) - y0 * (x1 - x0)
    area = weight0 + weight1 + weight2
    sign = (area > 0) * 2.0 - 1.0
    weight0, weight1, weight2 = weight0 * sign, weight1 * sign, weight2 * sign
    covers = (
        (weight0 >= -slack * side0)
        & (weight1 >= -slack * side1)
        & (weight2 >= -slack * side2)
        & (area * sign > slack * outline * 0.125)
    )
    return covers, (weight0, weight1, weight2), slack


def locate(corners: Corners, unscaled: Triple | Floats) -> tuple[Number, Triple]:
    """Returns the distance and barycentric weights for a triangle that passed `cover`."""
    weight0, weight1, weight2 = unscaled
    # Doubles positive weights, and zeroes the negative weights that a widened edge allows.
    weight0, weight1 = weight0 + abs(weight0), weight1 + abs(weight1)
    weight2 = weight2 + abs(weight2)
    total = weight0 + weight1 + weight2
    weight0, weight1, weight2 = weight0 / total, weight1 / total, weight2 / total
    z0, z1, z2 = corners[2]
    return z0 + weight1 * (z1 - z0) + weight2 * (z2 - z0), (weight0, weight1, weight2)


def world_normal(corners: Corners, frame: Corners, handedness: Number) -> Triple:
    (x0, x1, x2), (y0, y1, y2), (z0, z1, z2) = corners
    x1, y1, z1, x2, y2, z2 = x1 - x0, y1 - y0, z1 - z0, x2 - x0, y2 - y0, z2 - z0
    x = (y1 * z2 - z1 * y2) * handedness
    y = (z1 * x2 - x1 * z2) * handedness
    z = (x1 * y2 - y1 * x2) * handedness
    (a, b, c), (d, e, f), (g, h, i) = frame
    return a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z
