"""A triangle mesh with an octree, shared by all placements of the mesh."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints, Triple, numbers
from . import affine, triangles
from .intersections import Intersection, Intersections
from .octree import one_ray, traverse
from .octree.topology import Layout
from .octree.tree import Octree
from .rays import Ray, Rays, frame_of

LEAF_SIZE = 4

# Up to these sizes, testing every triangle costs less than walking the tree.
_FEW_TRIANGLES = 256
_FEW_TESTS = 4096
_TESTS_FOR_ONE_RAY = 1024
_FEW_TO_LOOP_OVER = 20
_CHUNK = 16_384

# A placement's index, a triangle that may cover the ray, and its corners in the ray's frame.
_Near = tuple[int, int, triangles.Corners]


class TriangleMesh:
    """`positions` is (3, v) float32, NaN where not finite. `triangles` is (t, 3) int32, t > 0."""

    def __init__(self, positions: Floats, triangles: Ints) -> None:
        self.positions = positions
        self.triangles = triangles
        self.tree: Octree | None = None
        self._max_coordinate = float(np.fmax.reduce(np.abs(positions), axis=None, initial=0.0))
        few = len(triangles) <= _FEW_TRIANGLES
        self.batch_size = min(32, _TESTS_FOR_ONE_RAY // len(triangles)) if few else 1

    def build(self, layout: Layout | None = None) -> Octree:
        """Returns the octree. The first call builds the tree, from `layout` if given."""
        if self.tree is None:
            self.tree = Octree(self._boxes, LEAF_SIZE, layout)
            del self._boxes
        return self.tree

    def build_further(self) -> bool:
        """Does the next half of `build`, or returns False if the tree is built."""
        if self.tree is not None:
            return False
        return (self.build() if "_boxes" in vars(self) else self._boxes) is not None

    @cached_property
    def _boxes(self) -> Floats:
        boxes = np.empty((6, len(self.triangles)), np.float32)
        for first in range(0, len(self.triangles), _CHUNK):
            part = slice(first, first + _CHUNK)
            corners = self.positions.take(self.triangles[part].T, axis=1)
            corners.min(axis=1, out=boxes[:3, part])
            corners.max(axis=1, out=boxes[3:, part])
        return boxes

    def tidied(self) -> TriangleMesh | None:
        """Returns the mesh without loose vertices and non-finite triangles, or None if empty."""
        return self if self._is_tidy else self._tidied

    @cached_property
    def _is_tidy(self) -> bool:
        is_used = np.zeros(self.positions.shape[1], bool)
        is_used[self.triangles] = True
        return bool(is_used.all() and not np.isnan(self.positions).any())

    @cached_property
    def _tidied(self) -> TriangleMesh | None:
        is_nan = np.isnan(self.positions.sum(axis=0))
        kept = self.triangles[~is_nan[self.triangles].any(axis=1)]
        used, renumbered = np.unique(kept, return_inverse=True)
        triangles = renumbered.reshape(-1, 3).astype(np.int32)
        return TriangleMesh(self.positions.take(used, 1), triangles) if len(kept) else None

    def share_a_vertex(self, first: int, second: int) -> bool:
        return not set(self.triangles[first].tolist()).isdisjoint(self.triangles[second].tolist())

    def intersect_one(self, ray: Ray, matrices: Floats, rows: list[int]) -> list[Intersection]:
        frame, shifted = frame_of(ray.direction), matrices.tolist()
        at_x, at_y, at_z = ray.origin
        for x, y, z in shifted:
            x[3], y[3], z[3] = x[3] - at_x, y[3] - at_y, z[3] - at_z
        tested = None if self.batch_size > 1 else self._triangles_near(ray, shifted[0])
        count = len(self.triangles) if tested is None else len(tested)
        if count * len(rows) <= _FEW_TO_LOOP_OVER:
            near = self._near_in_a_loop(frame, shifted, range(count) if tested is None else tested)
        else:
            near = self._near_in_arrays(frame, np.array(shifted), tested)

        found = []
        for placement, triangle, points in near:
            x, y, z = matrix = shifted[placement]
            covers, unscaled, slack = triangles.cover(points, abs(x[3]) + abs(y[3]) + abs(z[3]))
            if covers:
                distance, weights = triangles.locate(points, unscaled)
                if ray.start - slack <= distance <= ray.end + slack:
                    normal = triangles.world_normal(points, frame, affine.handedness(matrix))
                    distance = max(distance, ray.start)
                    found.append(Intersection(distance, rows[placement], triangle, weights, normal))
        return found

    def _near_in_a_loop(
        self, frame: Sequence[Triple], shifted: list[list[list[float]]], tested: Iterable[int]
    ) -> Iterable[_Near]:
        xs, ys, zs, firsts, seconds, thirds = self._views
        near = []
        for placement, ((a, b, c, d), (e, f, g, h), (i, j, k, m)) in enumerate(shifted):
            margin = self._margin(math.hypot(a, b, c, d, e, f, g, h, i, j, k, m))
            (ux, uy, uz, u), (vx, vy, vz, v), (wx, wy, wz, w) = [
                (
                    x * a + y * e + z * i,
                    x * b + y * f + z * j,
                    x * c + y * g + z * k,
                    x * d + y * h + z * m,
                )
                for x, y, z in frame
            ]
            for triangle in tested:
                first, second, third = firsts[triangle], seconds[triangle], thirds[triangle]
                x0, x1, x2 = xs[first], xs[second], xs[third]
                y0, y1, y2 = ys[first], ys[second], ys[third]
                z0, z1, z2 = zs[first], zs[second], zs[third]
                u0 = ux * x0 + uy * y0 + uz * z0 + u
                u1 = ux * x1 + uy * y1 + uz * z1 + u
                u2 = ux * x2 + uy * y2 + uz * z2 + u
                if _is_aside(u0, u1, u2, margin):
                    continue
                v0 = vx * x0 + vy * y0 + vz * z0 + v
                v1 = vx * x1 + vy * y1 + vz * z1 + v
                v2 = vx * x2 + vy * y2 + vz * z2 + v
                if _is_aside(v0, v1, v2, margin):
                    continue
                w0 = wx * x0 + wy * y0 + wz * z0 + w
                w1 = wx * x1 + wy * y1 + wz * z1 + w
                w2 = wx * x2 + wy * y2 + wz * z2 + w
                near.append((placement, triangle, ((u0, u1, u2), (v0, v1, v2), (w0, w1, w2))))
        return near

    def _near_in_arrays(
        self, frame: Sequence[Triple], shifted: Floats, tested: list[int] | None
    ) -> Iterable[_Near]:
        if tested is None:
            local = self._all_corners
        else:
            local = self.positions.take(self.triangles.take(tested, 0).T.ravel(), 1)
        to_frame = np.array(frame) @ shifted
        corners = to_frame[:, :, :3] @ local
        corners += to_frame[:, :, 3:]
        corners = corners.reshape(len(shifted), 3, 3, -1)
        across = corners[:, :2]
        gaps = np.maximum(np.minimum.reduce(across, 2), -np.maximum.reduce(across, 2))
        margin = self._margin(np.maximum.reduce(np.abs(shifted), None))
        placements, near = (np.maximum.reduce(gaps, 1) <= margin).nonzero()
        if len(near) > _FEW_TO_LOOP_OVER:
            in_bulk = corners[placements, :, :, near].transpose(1, 2, 0).copy()
            covering, _, _ = triangles.cover(in_bulk, abs(shifted[placements, :, 3]).sum(axis=1))
            placements, near = placements[covering], near[covering]
        chosen = near.tolist() if tested is None else [tested[each] for each in near.tolist()]
        return zip(
            placements.tolist(), chosen, corners[placements, :, :, near].tolist(), strict=True
        )

    @cached_property
    def _views(self) -> list[Any]:
        """The columns of the positions and triangles, which give Python numbers quickly."""
        return list(map(numbers, (*self.positions, *self.triangles.T)))

    def intersect_many(
        self, rays: Rays, matrices: Floats, only: Ints | None, nearest_only: bool = False
    ) -> Iterator[Intersections]:
        count = len(rays.ends)
        shifts = matrices[:, 3] - rays.origins
        frames: Floats = np.array(frame_of(rays.directions))
        to_frame = np.empty((3, 4, count))
        for column in range(4):
            source = shifts if column == 3 else matrices[:, column]
            to_frame[:, column] = affine.dot(frames.transpose(1, 0, 2), source)
        offsets = np.abs(shifts).sum(axis=0)
        margin = self._margin(max(offsets.max(), np.abs(matrices).max()))
        handedness = np.broadcast_to(affine.handedness(matrices), count)

        ends = rays.ends.copy()
        near = self._triangles_near_each(rays._replace(ends=ends), matrices, shifts, nearest_only)
        for pairs, tested in near if only is None else [(np.arange(count), only)]:
            local = self.positions.take(self.triangles.take(tested, 0).T, 1).astype(np.float64)
            # Most triangles lie to one side of the ray, so cull after each axis.
            moved: list[Floats] = []
            for axis in range(3):
                row = to_frame[axis].take(pairs, 1)
                moved.append(affine.dot(local, row) + row[3])
                if axis < 2:
                    spanning = (moved[-1].min(0) <= margin) & (moved[-1].max(0) >= -margin)
                    kept = np.flatnonzero(spanning)
                    pairs, tested, local = pairs.take(kept), tested.take(kept), local.take(kept, 2)
                    moved = [values.take(kept, 1) for values in moved]

            covers, unscaled, slack = triangles.cover(moved, offsets.take(pairs))
            kept = np.flatnonzero(covers)
            pairs, tested, slack = pairs.take(kept), tested.take(kept), slack.take(kept)
            moved = [values.take(kept, 1) for values in moved]
            distances, weights = triangles.locate(moved, np.array(unscaled).take(kept, 1))
            normals = triangles.world_normal(moved, frames.take(pairs, 2), handedness[pairs])
            kept = np.flatnonzero((distances >= -slack) & (distances <= rays.ends[pairs] + slack))
            if nearest_only:
                np.minimum.at(
                    ends, pairs.take(kept), np.abs(distances.take(kept)) + slack.take(kept)
                )
            yield Intersections(
                np.maximum(distances.take(kept), 0.0),
                pairs.take(kept),
                tested.take(kept),
                np.array(weights).take(kept, 1),
                np.array(normals).take(kept, 1),
            )

    @cached_property
    def _all_corners(self) -> Floats:
        return self.positions.take(self.triangles.T.ravel(), 1).astype(np.float64)

    def _margin(self, max_entry: float) -> float:
        """Returns an upper bound on the rounding error that `triangles.cover` allows."""
        return 256 * triangles.ROUNDING * max_entry * (1.0 + self._max_coordinate)

    def _triangles_near(self, ray: Ray, shifted: list[list[float]]) -> list[int]:
        first, second, third = affine.invert_one(shifted)
        eye = -shifted[0][3], -shifted[1][3], -shifted[2][3]
        dot, direction = affine.dot, ray.direction
        tree = self.build()
        leaves, _ = one_ray.along_ray(
            tree,
            (dot(first, eye), dot(second, eye), dot(third, eye)),
            (dot(first, direction), dot(second, direction), dot(third, direction)),
            ray.start,
            ray.end,
        )
        order, starts = tree.order_and_leaves
        return [each for leaf in leaves for each in order[starts[leaf] : starts[leaf + 1]]]

    def _triangles_near_each(
        self, rays: Rays, matrices: Floats, shifts: Floats, nearest_first: bool
    ) -> Iterator[tuple[Ints, Ints]]:
        tests = len(rays.ends) * len(self.triangles)
        if tests <= _FEW_TESTS:
            yield np.divmod(np.arange(tests), len(self.triangles))
            return
        inverses = affine.invert_many(matrices).transpose(1, 0, 2)
        origins, directions = -affine.dot(inverses, shifts), affine.dot(inverses, rays.directions)
        tree = self.build()
        for pairs, leaves, _ in traverse.along_rays(
            tree, origins, directions, rays.ends, nearest_first
        ):
            tested, counts = tree.items_in(leaves)
            yield np.repeat(pairs, counts), tested


def _is_aside(a: float, b: float, c: float, margin: float) -> bool:
    return (a > margin and b > margin and c > margin) or (
        a < -margin and b < -margin and c < -margin
    )
