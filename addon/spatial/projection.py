"""Between a view's pixels and the world."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Number
from .rays import Ray


@dataclass(frozen=True, eq=False)
class Projection:
    """Pixels count from the bottom left. Depth is measured from the eye along the line of sight.

    `to_world` (4, 4) places the eye, which looks down its -Z. `lens` is the OpenGL projection
    matrix; its depth row is not used, because float32 holds the clip range badly. An orthographic
    view's `near` may be negative.
    """

    to_world: Floats
    lens: Floats
    width: int
    height: int
    near: float
    far: float

    @property
    def is_perspective(self) -> bool:
        return bool(self.lens[3, 3] == 0)

    def ray(self, x: float, y: float) -> Ray:
        """The ray through a pixel, within the clip range.

        It starts at the eye, or at the near plane where that is behind the eye.
        """
        across, up = self._sideways(x, y)
        if self.is_perspective:
            start, local = self.to_world[:3, 3], (across, up, -1.0)
            behind = 0.0
        else:
            behind = min(self.near, 0.0)
            start, local = self.to_world[:3] @ (across, up, -behind, 1.0), (0.0, 0.0, -1.0)
        dx, dy, dz = (self.to_world[:3, :3] @ local).tolist()
        length = math.hypot(dx, dy, dz)
        return Ray(
            tuple(start.tolist()),
            (dx / length, dy / length, dz / length),
            (self.near - behind) * length,
            (self.far - behind) * length,
        )

    def planes(self, left: float, bottom: float, right: float, top: float, far: float) -> Floats:
        """The (6, 4) world planes, facing inwards, of the frustum behind a pixel rectangle."""
        (x0, y0), (x1, y1) = self._sideways(left, bottom), self._sideways(right, top)
        sides: list[tuple[float, float, float, float]]
        if self.is_perspective:
            sides = [(1, 0, x0, 0), (-1, 0, -x1, 0), (0, 1, y0, 0), (0, -1, -y1, 0)]
        else:
            sides = [(1, 0, 0, -x0), (-1, 0, 0, x1), (0, 1, 0, -y0), (0, -1, 0, y1)]
        local = np.array([*sides, (0, 0, -1, -self.near), (0, 0, 1, far)])
        planes: Floats = local @ self.to_view
        return planes

    @property
    def to_view(self) -> Floats:
        return np.linalg.inv(self.to_world)

    def pixels(self, points: Floats) -> Floats:
        """View-space points (..., 3) in front of the eye, as pixels (..., 2)."""
        clip = points @ self.lens[:, :3].T + self.lens[:, 3]
        found: Floats = (clip[..., :2] / clip[..., 3:] + 1) * (self.width / 2, self.height / 2)
        return found

    def pixel_size(self, depth: Number) -> Number:
        """How wide a pixel is in the world at that depth."""
        return 2 / (self.lens[0, 0] * self.width) * (depth if self.is_perspective else 1.0)

    def _sideways(self, x: float, y: float) -> tuple[float, float]:
        """A pixel's view-space x and y, at depth 1 if the view is in perspective."""
        (x_scale, _, x_shear, x_shift), (_, y_scale, y_shear, y_shift) = self.lens[:2].tolist()
        return (
            (2 * x / self.width - 1 + x_shear - x_shift) / x_scale,
            (2 * y / self.height - 1 + y_shear - y_shift) / y_scale,
        )


def clip_ray(ray: Ray, planes: Floats) -> Ray:
    """The part of a ray inside (k, 4) planes that face inwards. It may end before it starts."""
    start, end = ray.start, ray.end
    heights = (planes @ (*ray.origin, 1.0)).tolist()
    for height, rise in zip(heights, (planes[:, :3] @ ray.direction).tolist(), strict=True):
        if rise > 0:
            start = max(start, -height / rise)
        elif rise < 0:
            end = min(end, -height / rise)
        elif height < 0:
            end = -math.inf
    return ray._replace(start=start, end=end)
