"""A mesh's bounding sphere, for coarse hits."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats, Ints
from . import affine, boxes
from .intersections import Intersection, Intersections
from .rays import Ray, Rays


class BoundingSphere:
    """Centred on the bounding box of (3, n) points. Stays a sphere under any transform."""

    batch_size = 32

    def __init__(self, points: Floats) -> None:
        box = boxes.around(points).astype(np.float64)
        self._centre = (box[:3] + box[3:]) / 2
        self._corners = boxes.corners(box) - self._centre
        self._radius = np.sqrt(np.nanmax(((points - self._centre[:, None]) ** 2).sum(axis=0)))

    def share_a_vertex(self, first: int, second: int) -> bool:
        return False

    def intersect_one(self, ray: Ray, matrices: Floats, rows: list[int]) -> list[Intersection]:
        ones = np.ones(len(rows))
        rays = Rays(
            np.outer(ray.at(ray.start), ones),
            np.outer(ray.direction, ones),
            ones * (ray.end - ray.start),
        )
        found = next(
            self.intersect_many(rays, matrices.transpose(1, 2, 0).astype(np.float64), None)
        )
        return [
            Intersection(ray.start + float(distance), rows[pair], -1, (1, 1, 1), tuple(normal))
            for distance, pair, normal in zip(
                found.distances, found.pairs, found.normals.T.tolist(), strict=True
            )
        ]

    def intersect_many(
        self, rays: Rays, matrices: Floats, only: Ints | None, nearest_only: bool = False
    ) -> Iterator[Intersections]:
        """Yields each ray's entry point only, or the exit point if the ray starts inside."""
        linear = matrices[:, :3].transpose(2, 0, 1)
        # Both radii enclose every point. The second is tighter under non-uniform scale.
        radii = np.minimum(
            self._radius * np.linalg.norm(linear, 2, axis=(1, 2)),
            np.linalg.norm(linear @ self._corners.T, axis=1).max(axis=1),
        )
        to_centre = (linear @ self._centre).T + matrices[:, 3] - rays.origins
        along = affine.dot(to_centre, rays.directions)
        aside = to_centre - along * rays.directions
        depth_squared = radii * radii - affine.dot(aside, aside)
        depth = np.sqrt(np.maximum(depth_squared, 0.0))
        distances = np.where(along >= depth, along - depth, along + depth)
        pairs = np.flatnonzero((depth_squared > 0) & (distances >= 0) & (distances <= rays.ends))
        normals = (distances * rays.directions - to_centre).take(pairs, 1)
        none = np.full(len(pairs), -1)
        yield Intersections(distances[pairs], pairs, none, np.ones_like(normals), normals)


def sphere_bounds(world_boxes: Floats) -> Floats:
    """Enlarges (6, n) boxes to enclose the bounding sphere of anything inside each box."""
    precise = world_boxes.astype(np.float64)
    centres = (precise[:3] + precise[3:]) / 2
    radii = np.linalg.norm(precise[3:] - centres, axis=0) + np.abs(precise).max(axis=0) * 2.0**-22
    with np.errstate(over="ignore"):
        return np.concatenate([centres - radii, centres + radii], dtype=np.float32)
