"""Lines and points, which have no area and so are picked by their distance in pixels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from . import affine, boxes
from .mesh import TriangleMesh
from .octree import traverse
from .octree.tree import Octree
from .projection import Projection

_LEAF_SIZE = 8
_FEW_SEGMENTS = 512
_TESTS_IN_A_CALL = 100_000


class Touches(NamedTuple):
    """The segments near the cursor: placement and segment indices (n,), and points (n, 3)."""

    placements: Ints
    segments: Ints
    points: Floats


class Wire:
    """(k, 2, 3) segments, k > 0, with a thickness. A point is a segment with equal ends."""

    # Multiplies the pick radius for the first segment.
    first_radius_scale = 1.0

    def __init__(self, segments: Floats, radii: Floats | float = 0.0) -> None:
        self.segments = np.where(np.isfinite(segments), segments, np.nan).astype(np.float32)
        self.radii = np.broadcast_to(np.abs(np.asarray(radii, np.float32)), len(segments))

    @cached_property
    def bounds(self) -> Floats:
        each = self._boxes()
        return np.concatenate([boxes.around(each[:3])[:3], boxes.around(each[3:])[3:]])

    @cached_property
    def flat_mesh(self) -> TriangleMesh:
        """A mesh with one zero-area triangle for each segment."""
        firsts = np.arange(0, 2 * len(self.segments), 2, dtype=np.int32)[:, None]
        triangles = firsts + np.array([0, 1, 1], np.int32)
        return TriangleMesh(self.segments.reshape(-1, 3).T.copy(), triangles)

    def touches(
        self, matrices: Floats, view: Projection, x: float, y: float, radius: float, planes: Floats
    ) -> Iterator[Touches]:
        """Yields the segments within `radius` pixels of (x, y), under each (n, 3, 4) matrix.

        `planes` is a frustum around the pick circle, and is used only for culling.
        """
        to_view = view.to_view
        for placements, segments in self._near(matrices, planes):
            placed = matrices.take(placements, 0).astype(np.float64)
            linear = placed[:, :, :3]
            ends = self.segments.take(segments, 0) @ linear.transpose(0, 2, 1)
            ends = (ends + placed[:, None, :, 3]) @ to_view[:3, :3].T + to_view[:3, 3]
            radii = self.radii[segments] * np.linalg.norm(linear, axis=1).max(axis=1)
            with np.errstate(invalid="ignore", divide="ignore"):
                points, gaps = _nearest_on_screen(ends, view, np.array([x, y]))
                pick_radii = np.where(segments, radius, radius * self.first_radius_scale)
                near = gaps <= pick_radii + radii / view.pixel_size(-points[:, 2])
            points = points[near]
            points[:, 2] = np.minimum(points[:, 2] + radii[near], -view.near)
            in_world = points @ view.to_world[:3, :3].T + view.to_world[:3, 3]
            yield Touches(placements[near], segments[near], in_world)

    @cached_property
    def _tree(self) -> Octree:
        return Octree(self._boxes(), _LEAF_SIZE)

    def _boxes(self) -> Floats:
        ends = self.segments.transpose(1, 2, 0)
        return np.concatenate([ends.min(axis=0) - self.radii, ends.max(axis=0) + self.radii])

    def _near(self, matrices: Floats, planes: Floats) -> Iterator[tuple[Ints, Ints]]:
        count = len(self.segments)
        if count <= _FEW_SEGMENTS:
            tests = len(matrices) * count
            for first in range(0, tests, _TESTS_IN_A_CALL):
                yield np.divmod(np.arange(first, min(first + _TESTS_IN_A_CALL, tests)), count)
            return
        for placement, matrix in enumerate(matrices):
            local = affine.planes_into(matrix, planes)
            segments, _ = self._tree.items_in(traverse.within_planes(self._tree, local))
            yield np.full(len(segments), placement), segments


def _nearest_on_screen(ends: Floats, view: Projection, cursor: Floats) -> tuple[Floats, Floats]:
    """Returns each segment's point nearest the cursor, and that point's distance in pixels.

    `ends` (n, 2, 3) are the segments in view space.
    """
    depths = -ends[:, :, 2]
    clipped = np.clip(depths, view.near, view.far)
    span = ends[:, 1:] - ends[:, :1]
    shares = np.where(clipped == depths, (0.0, 1.0), (clipped - depths[:, :1]) / -span[:, :, 2])
    ends = ends[:, :1] + shares[:, :, None] * span
    pixels = view.pixels(ends)
    line, to_cursor = pixels[:, 1] - pixels[:, 0], cursor - pixels[:, 0]
    length_squared = (line * line).sum(axis=1)
    along = np.clip((line * to_cursor).sum(axis=1) / length_squared, 0, 1)
    # For a segment seen end on, use the nearer end.
    along = np.where(length_squared > 1e-12, along, clipped[:, 1] < clipped[:, 0])
    gaps = np.linalg.norm(to_cursor - along[:, None] * line, axis=1)
    gaps[(depths.max(axis=1) < view.near) | (depths.min(axis=1) > view.far)] = np.inf
    if view.is_perspective:
        along = along * clipped[:, 0] / (along * clipped[:, 0] + (1 - along) * clipped[:, 1])
    return ends[:, 0] + along[:, None] * (ends[:, 1] - ends[:, 0]), gaps
