"""Converts between a view's pixels and world space."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Number
from .rays import Ray, Rays


class Patch(NamedTuple):
    """A grid of samples over a view: `width` by `height`, each `step` pixels wide."""

    left: float
    bottom: float
    width: int
    height: int
    step: float = 1.0

    @classmethod
    def around(cls, x: float, y: float, radius: int) -> Patch:
        """Returns a square patch centred on (x, y), with `radius` samples to each side."""
        return cls(x - 0.5, y - 0.5, 1, 1).grown(radius)

    def grown(self, samples: int) -> Patch:
        left, bottom, width, height, step = self
        shift = samples * step
        return Patch(left - shift, bottom - shift, width + 2 * samples, height + 2 * samples, step)

    @property
    def edges(self) -> tuple[float, float, float, float]:
        left, bottom, width, height, step = self
        return left, bottom, left + width * step, bottom + height * step

    def tiles(self, side: int) -> Iterator[tuple[tuple[slice, slice], Patch]]:
        """Splits the patch into tiles. Yields each tile's (height, width) slices and patch."""
        for line in range(0, self.height, side):
            for column in range(0, self.width, side):
                size = min(side, self.width - column), min(side, self.height - line)
                corner = self.left + column * self.step, self.bottom + line * self.step
                window = slice(line, line + side), slice(column, column + side)
                yield window, Patch(*corner, *size, self.step)


@dataclass(frozen=True, eq=False)
class Projection:
    """A view's transform, lens, size and clip range.

    Pixels count from the bottom left. Depth is measured from the eye along the line of sight.

    `to_world` (4, 4) is the transform of the eye, which looks down its -Z. `lens` is the OpenGL
    projection matrix. The depth row of `lens` is not used, because float32 holds the clip range
    badly. An orthographic view's `near` may be negative.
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
        """Returns the ray through a pixel, limited to the clip range.

        The origin is at the eye, or on the near plane if the near plane is behind the eye.
        """
        across, up = self.sideways(x, y)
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

    def rays(self, patch: Patch, clip_planes: Floats | None) -> Rays:
        """Returns a clipped ray through each sample of the patch, line by line."""
        lines, columns = np.indices((patch.height, patch.width)).reshape(2, -1) + 0.5
        x, y = patch.left + columns * patch.step, patch.bottom + lines * patch.step
        return self.rays_through(x, y, self.far, clip_planes)

    def rays_through(self, x: Floats, y: Floats, depth: Number, clip_planes: Floats | None) -> Rays:
        """Returns clipped rays through the pixels (x, y) that end at `depth`."""
        across, up = self.sideways(x, y)
        zeros = np.zeros_like(across)
        sideways, ahead = np.array([across, up, zeros]), np.array([zeros, zeros, zeros - 1])
        starts, steps = (0 * ahead, sideways + ahead) if self.is_perspective else (sideways, ahead)
        starts = self.to_world[:3, :3] @ starts + self.to_world[:3, 3:]
        steps = self.to_world[:3, :3] @ steps
        near, far = zeros + self.near, zeros + depth
        if clip_planes is not None:
            for plane in clip_planes:
                heights, rises = plane[:3] @ starts + plane[3], plane[:3] @ steps
                plane_depths = -heights / np.where(rises == 0, 1e-30, rises)
                near = np.where(rises >= 0, np.maximum(near, plane_depths), near)
                far = np.where(rises < 0, np.minimum(far, plane_depths), far)
        lengths = np.linalg.norm(steps, axis=0)
        origins = starts + steps * np.minimum(near, self.far)
        return Rays(origins, steps / lengths, np.where(near <= far, (far - near) * lengths, -1.0))

    def planes(self, left: float, bottom: float, right: float, top: float, far: float) -> Floats:
        """Returns the inward-facing world planes (6, 4) of a pixel rectangle's frustum."""
        (x0, y0), (x1, y1) = self.sideways(left, bottom), self.sideways(right, top)
        sides: list[tuple[float, float, float, float]]
        if self.is_perspective:
            sides = [(1, 0, x0, 0), (-1, 0, -x1, 0), (0, 1, y0, 0), (0, -1, -y1, 0)]
        else:
            sides = [(1, 0, 0, -x0), (-1, 0, 0, x1), (0, 1, 0, -y0), (0, -1, 0, y1)]
        local = np.array([*sides, (0, 0, -1, -self.near), (0, 0, 1, far)])
        planes: Floats = local @ self.to_view
        return planes

    @cached_property
    def to_view(self) -> Floats:
        return np.linalg.inv(self.to_world)

    def pixels(self, points: Floats) -> Floats:
        """Projects view-space points (..., 3) in front of the eye to pixels (..., 2)."""
        clip = points @ self.lens[:, :3].T + self.lens[:, 3]
        found: Floats = (clip[..., :2] / clip[..., 3:] + 1) * (self.width / 2, self.height / 2)
        return found

    def depths(self, points: Floats) -> Floats:
        """Returns the depths of world points (3, n)."""
        depths: Floats = -(self.to_view[2, :3] @ points + self.to_view[2, 3])
        return depths

    def pixel_size(self, depth: Number) -> Number:
        """Returns the width of a pixel at `depth`, in world units."""
        return 2 / (self.lens[0, 0] * self.width) * (depth if self.is_perspective else 1.0)

    def sideways(self, x: Number, y: Number) -> tuple[Number, Number]:
        """Returns a pixel's view-space x and y, at depth 1 in a perspective view."""
        (x_scale, _, x_shear, x_shift), (_, y_scale, y_shear, y_shift) = self.lens[:2].tolist()
        return (
            (2 * x / self.width - 1 + x_shear - x_shift) / x_scale,
            (2 * y / self.height - 1 + y_shear - y_shift) / y_scale,
        )


def clip_ray(ray: Ray, planes: Floats) -> Ray:
    """Clips a ray to inward-facing (k, 4) planes. If nothing is left, `end` is before `start`."""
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
