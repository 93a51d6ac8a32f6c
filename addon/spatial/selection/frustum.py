"""The volume behind a marquee's outline, with tests for boxes, points and triangles."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Bools, Floats, Ints, expand_runs
from .. import affine
from ..projection import Projection
from .polygon import BORDER, INSIDE, Polygon

# The rows of a measured point (see `Frustum.measure`). The point's pixel is (X / W, Y / W). HEIGHTS
# are signed distances from the planes, and are negative outside.
X, Y, W, HEIGHTS = 0, 1, 2, slice(3, None)

_SIDES = range(5, 9)
_SAMPLE_SPACING = 3.0
_MAX_SAMPLES = 128


@dataclass(frozen=True, eq=False)
class Frustum:
    """An outline extruded through the view.

    `projector` (r, 4) maps a point to X, Y, W and HEIGHTS. The planes are the clip range, the
    polygon's bounds and any extra clip planes.
    """

    polygon: Polygon
    projector: Floats

    @classmethod
    def behind(cls, polygon: Polygon, view: Projection, clip_planes: Floats | None) -> Frustum:
        """Returns the frustum behind a polygon, which must not be empty."""
        x, y, _, w = view.lens @ view.to_view
        to_pixels = [(x + w) * view.width / 2, (y + w) * view.height / 2, w]
        # The near plane comes first, so that no later cut sees anything behind the eye.
        planes = view.planes(*polygon.bounds, view.far)[[4, 5, 0, 1, 2, 3]]
        extra = () if clip_planes is None else clip_planes
        return cls(polygon, np.array([*to_pixels, *planes, *extra]))

    def into(self, matrix: Floats) -> Frustum:
        """Returns this frustum in the local space of a (3, 4) matrix."""
        return Frustum(self.polygon, affine.planes_into(matrix, self.projector))

    def measure(self, points: Floats) -> Floats:
        """Converts points (3, n) to measured points (r, n): X, Y, W and HEIGHTS."""
        measured: Floats = self.projector[:, :3] @ points
        measured += self.projector[:, 3:]
        return measured

    def contains(self, measured: Floats) -> Bools:
        inside: Bools = measured[HEIGHTS].min(axis=0) >= 0
        if not self.polygon.is_rectangle:
            candidates = np.flatnonzero(inside)
            inside[candidates] = self.polygon.contains(*pixels_of(measured[:3].take(candidates, 1)))
        return inside

    def box_states(self, boxes: Floats) -> Ints:
        """Classifies (6, n) boxes. An unsure box is BORDER, and a NaN box is OUTSIDE."""
        weights, limits = self._box_weights
        with np.errstate(invalid="ignore"):
            holds = np.dot(weights, boxes) >= limits
        reaches, stays = np.logical_and.reduce(holds.reshape(2, -1, boxes.shape[1]), 1)
        states: Ints = np.add(reaches, stays, dtype=np.int8)
        if self.polygon.is_rectangle:
            return states
        candidates = np.flatnonzero(states)
        low, high = boxes.take(candidates, 1).astype(np.float64).reshape(2, 3, -1)
        halves = (high - low) / 2
        centres = self.measure(low + halves)
        nearest = centres[W] - np.abs(self.projector[W, :3]) @ halves
        states[candidates[nearest <= 0]] = BORDER
        candidates, halves, centres, nearest = (
            each.compress(nearest > 0, -1) for each in (candidates, halves, centres[:3], nearest)
        )
        middle = pixels_of(centres)
        # Bounding a box about its centre's pixel is nearly tight, even in perspective.
        slopes = self.projector[:2, :3, None] - middle[:, None] * self.projector[W, :3, None]
        spread = (np.abs(slopes) * halves).sum(axis=1) / nearest
        on_screen = self.polygon.rectangle_states(*(middle - spread), *(middle + spread))
        states[candidates] = np.minimum(states.take(candidates), on_screen)
        return states

    def touches(self, corners: Floats) -> Bools:
        """Returns which measured triangles (r, 3, t) are at least partly inside."""
        touched = np.zeros(corners.shape[2], bool)
        indices: Ints = np.flatnonzero(corners[HEIGHTS].max(axis=1).min(axis=0) >= 0)
        # The rectangle test handles the side planes, so they need no clipping.
        planes = [
            p for p in range(3, len(corners)) if not (self.polygon.is_rectangle and p in _SIDES)
        ]
        clipped, indices = _clipped(corners.take(indices, 2), indices, planes)
        touched[indices[self.polygon.touches(*pixels_of(clipped))]] = True
        return touched

    def encloses(self, corners: Floats) -> Bools:
        """Returns which measured triangles (r, 3, t) are fully inside."""
        enclosed: Bools = corners[HEIGHTS].min(axis=(0, 1)) >= 0
        if not self.polygon.is_rectangle:
            candidates = np.flatnonzero(enclosed)
            pixels = pixels_of(corners[:3].take(candidates, 2))
            enclosed[candidates] = self.polygon.triangle_states(*pixels) == INSIDE
        return enclosed

    def samples(self, starts: Floats, ends: Floats) -> tuple[Ints, Floats]:
        """Samples (3, k) segments every few pixels inside the frustum, never at an end point.

        Returns each sample's segment (m,), and its fraction of the way along the segment (m,).
        """
        first, last = self.measure(starts), self.measure(ends)
        heights, rises = first[HEIGHTS], (last - first)[HEIGHTS]
        at_planes = -heights / np.where(rises == 0, 1e-30, rises)
        low = np.where(rises >= 0, at_planes, 0).max(axis=0).clip(0, None)
        high = np.where(rises < 0, at_planes, 1).min(axis=0).clip(None, 1)
        kept = np.flatnonzero(low <= high)
        low, high, first, last = low[kept], high[kept], first[:3, kept], last[:3, kept]
        first, last = first + low * (last - first), first + high * (last - first)
        lengths = np.hypot(*(pixels_of(last) - pixels_of(first)))
        counts = (lengths / _SAMPLE_SPACING).clip(1, _MAX_SAMPLES).astype(np.intp)
        which = np.arange(len(kept)).repeat(counts)
        on_screen = (expand_runs(np.zeros_like(counts), counts) + 0.5) / counts.take(which)
        first, last = first.take(which, 1), last.take(which, 1)
        along = on_screen * first[W] / (on_screen * first[W] + (1 - on_screen) * last[W])
        inside = self.polygon.contains(*pixels_of(first + along * (last - first)))
        shares = low.take(which) + along * (high - low).take(which)
        return kept.take(which)[inside], shares[inside]

    @cached_property
    def _box_weights(self) -> tuple[Floats, Floats]:
        """Weights and limits that test a box's farthest, then nearest, corner on each plane."""
        normals, offsets = self.projector[HEIGHTS, :3], -self.projector[HEIGHTS, 3:]
        down, up = np.minimum(normals, 0), np.maximum(normals, 0)
        weights = np.concatenate([down, up, up, down], axis=1).reshape(-1, 2, 6).swapaxes(0, 1)
        return weights.reshape(-1, 6), np.concatenate([offsets, offsets])


def pixels_of(measured: Floats) -> Floats:
    """Returns the pixels (2, ...) of measured points (r, ...) in front of the eye."""
    pixels: Floats = measured[:2] / measured[W]
    return pixels


def _clipped(corners: Floats, indices: Ints, planes: list[int]) -> tuple[Floats, Ints]:
    """Clips triangles to the planes. Returns (r, 3, m) triangles and their `indices`."""
    for plane in planes:
        is_in = corners[plane] >= 0
        if is_in.all():
            continue
        counts = is_in.sum(axis=0)
        cut = np.flatnonzero((counts == 1) | (counts == 2))
        is_tip = counts.take(cut) == 1
        # The corner that is alone on its side comes first.
        alone = (is_in.take(cut, 1) == is_tip).argmax(axis=0)
        a, b, c = (corners[:, (alone + step) % 3, cut] for step in range(3))
        ab, ac = (a + a[plane] / (a[plane] - end[plane]) * (end - a) for end in (b, c))
        parts = [
            corners[:, :, counts == 3],
            np.stack([np.where(is_tip, a, b), ab, ac], axis=1),
            np.stack([b, c, ac], axis=1)[:, :, ~is_tip],
        ]
        corners = np.concatenate(parts, axis=2)
        indices = np.concatenate([indices[counts == 3], indices[cut], indices[cut[~is_tip]]])
    return corners, indices
