"""Capsules along a plant's solid stem.

Level slices cut the stem in rings, and leaf cards only in lines, so no material need be looked at.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...spatial import islands
from . import solids
from .model_mesh import ModelMesh
from .solids import Solid

_SLICES, _FOOT_SLICES, _MAX_SKIPPED = 80, 5, 3
_CAPSULES_A_STEM = 4
# A ring is at least this round, as the ratio of its narrow way to its wide way.
_ROUNDNESS = 0.2
# The stem ends where it is this thin beside its foot, or suddenly this much thicker.
_THIN, _THICK = 0.4, 1.7
# A solid crown's radius, as a share of the plant's height, is at least this.
_CROWN = 0.06
# In radii. A capsule is split where the stem strays farther from it.
_STRAY = 0.25


class Stem(NamedTuple):
    """Rings from the foot up: (n, 4) middles and radii, with Z up, and their slices' numbers."""

    rings: Floats
    slices: list[int]


class Trunk(NamedTuple):
    """`bark` has (n, 3) points of the mesh on the stem, and `height` is its share of the mesh's."""

    capsules: list[Solid]
    bark: Floats
    height: float


def fit(mesh: ModelMesh, up: Floats, max_parts: int) -> Trunk | None:
    """Returns None if nothing solid stands at the mesh's foot."""
    axes, mesh = solids.axes_round(up), mesh.welded
    points = mesh.points @ axes.T
    floor, top = points[:, 2].min(), points[:, 2].max()
    levels = floor + (np.arange(_SLICES) + 0.5) / _SLICES * (top - floor)
    heights = points[mesh.triangles, 2]
    low, high = heights.min(axis=1), heights.max(axis=1)
    cuts = [_rings(points, mesh.triangles[(low < z) & (high >= z)], z) for z in levels]
    # Leaves may hang lower than the stem's foot.
    foot = next((number for number, each in enumerate(cuts) if len(each[0])), _SLICES)
    cuts, step = cuts[foot:], (top - floor) / _SLICES
    floor += foot * step
    if not cuts or not (stems := _stems([each[0] for each in cuts], step)[:max_parts]):
        return None
    capsules, bark = [], []
    for stem in stems:
        rings = stem.rings.copy()
        rings[0, 2] = floor if stem.slices[0] <= 2 * _FOOT_SLICES else rings[0, 2]
        pieces = _pieces(rings, min(max_parts // len(stems), _CAPSULES_A_STEM))
        capsules += [_capsule(each, axes, is_top=each is pieces[-1]) for each in pieces]
        for ring, number in zip(stem.rings, stem.slices, strict=True):
            _, corners, middles = cuts[number]
            is_own = (middles == ring[:2]).all(axis=1)
            # Where a branch leaves the stem, their ring is one.
            is_near = np.linalg.norm(corners - ring[:3], axis=1) < 1.25 * ring[3]
            bark.append(corners[is_own & is_near])
    return Trunk(capsules, np.concatenate(bark) @ axes, (stems[0].slices[-1] + 1) / _SLICES)


def _rings(points: Floats, triangles: np.ndarray, level: float) -> tuple[Floats, Floats, Floats]:
    """Returns the (n, 4) rings in which a level cuts triangles, the corners, and their middles."""
    pairs = np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2).reshape(-1, 2)
    pairs = np.sort(pairs[np.not_equal(*(points[pairs, 2] < level).T)], axis=1).astype(np.int64)
    _, firsts, lines = np.unique(pairs @ (len(points), 1), return_index=True, return_inverse=True)
    low, high = points[pairs[firsts]].transpose(1, 0, 2)
    corners = low + (high - low) * ((level - low[:, 2]) / (high - low)[:, 2])[:, None]
    lines = lines.reshape(-1, 2)
    if not len(lines):
        return np.empty((0, 4)), corners, corners[:, :2]
    numbers = islands.labels(len(corners), lines)
    owners, (a, b) = numbers[lines[:, 0]], corners[lines, :2].transpose(1, 0, 2)
    lengths = np.linalg.norm(b - a, axis=1)
    totals = np.bincount(owners, lengths) + 1e-300

    def mean(values: Floats) -> Floats:
        return np.asarray(np.bincount(owners, values * lengths) / totals)

    middles = np.column_stack([mean(each) for each in ((a + b) / 2).T])
    a, b = a - middles[owners], b - middles[owners]
    xx, xy, yy = (
        mean(
            (2 * a[:, i] * a[:, j] + a[:, i] * b[:, j] + b[:, i] * a[:, j] + 2 * b[:, i] * b[:, j])
            / 6
        )
        for i, j in ((0, 0), (0, 1), (1, 1))
    )
    spread = np.hypot(xx - yy, 2 * xy)
    # The narrow way is true even where the stem leans, or a branch leaves it.
    narrow, wide = np.sqrt((xx + yy - spread).clip(0)), np.sqrt(xx + yy + spread)
    is_closed = np.bincount(owners) >= np.bincount(numbers)
    # A ring with a slit is as long as a whole one. A bent card is far shorter.
    is_ring = (is_closed | (totals > 5.2 * wide)) & (narrow > _ROUNDNESS * wide)
    rings = np.c_[middles, np.full(len(middles), level), narrow * 1.05]
    return rings[is_ring], corners, middles[numbers]


def _stems(slices: list[Floats], step: float) -> list[Stem]:
    """Returns the main stem, and any like it that stand apart from it."""
    # Anything wider, so low down, is a solid crown.
    widest = max(3 * slices[0][:, 3].max(), _CROWN * _SLICES * step)
    slices = [each[each[:, 3] <= widest] for each in slices]
    feet = [
        (number, ring)
        for number, rings in enumerate(slices[:_FOOT_SLICES])
        for ring in rings[rings[:, 3].argsort()[::-1][:16]]
    ]
    found = [stem for foot in feet if len((stem := _climbed(slices, *foot, step)).slices) > 2]
    # Length counts for more than girth, or a mound of roots would win.
    found.sort(key=lambda stem: -np.sqrt(stem.rings[:, 3]).sum())
    stems: list[Stem] = []
    for stem in found:
        taken = {ring.tobytes() for each in stems for ring in each.rings}
        own = sum(ring.tobytes() not in taken for ring in stem.rings)
        is_thick = stems and np.median(stem.rings[:, 3]) > np.median(stems[0].rings[:, 3]) / 2
        if not stems or (is_thick and own > max(len(stems[0].slices) / 2, 0.8 * len(stem.slices))):
            stems.append(stem)
    return stems


def _climbed(slices: list[Floats], first: int, foot: Floats, step: float) -> Stem:
    rings, numbers = [foot], [first]
    for number in range(first + 1, len(slices)):
        skipped, last, others = number - numbers[-1], rings[-1], slices[number]
        if skipped > _MAX_SKIPPED:
            break
        gaps = np.linalg.norm(others[:, :2] - last[:2], axis=1)
        is_next = gaps < np.maximum(others[:, 3], last[3]) + step * skipped / 2
        # At the foot, roots join the stem, and the stem is not yet known.
        if number > _FOOT_SLICES:
            is_next &= (others[:, 3] > _THIN * last[3]) & (others[:, 3] < _THICK * last[3])
        if is_next.any():
            near = others[is_next]
            rings.append(near[np.abs(np.log(near[:, 3] / last[3])).argmin()])
            numbers.append(number)
    every = np.array(rings)
    usual = np.median(every[: len(every) // 2 + 1, 3])
    start = int((every[:, 3] > 0.6 * usual).argmax())
    end = np.flatnonzero(every[:, 3] > _THIN * usual)[-1] + 1
    return Stem(every[start:end], numbers[start:end])


def _pieces(rings: Floats, limit: int) -> list[Floats]:
    """Cuts a stem where that best keeps it within its capsules. Neighbours share a ring."""
    pieces = [rings]
    while len(pieces) < limit:
        # The ends of a leaning stem are cut aslant, so the worst few rings do not count.
        strays = [float(np.quantile(_strays(each), 0.9)) if len(each) > 4 else 0 for each in pieces]
        if max(strays) < _STRAY:
            break
        piece = pieces[index := int(strays.index(max(strays)))]
        cuts = [[piece[: cut + 1], piece[cut:]] for cut in range(2, len(piece) - 2)]
        pieces[index : index + 1] = min(
            cuts, key=lambda two: sum((_strays(e) ** 2).sum() for e in two)
        )
    return pieces


def _line(rings: Floats) -> Floats:
    """Returns the (n, 3) points of the straight line that is nearest to the rings' middles."""
    middle = rings[:, :3].mean(axis=0)
    offsets = rings[:, :3] - middle
    return np.asarray(
        middle + np.outer(offsets[:, 2], offsets[:, 2] @ offsets / (offsets[:, 2] ** 2).sum())
    )


def _strays(rings: Floats) -> Floats:
    radius = rings[:, 3].mean()
    gaps = np.linalg.norm(rings[:, :3] - _line(rings), axis=1) + np.abs(rings[:, 3] - radius)
    return np.asarray(gaps / radius)


def _capsule(rings: Floats, axes: Floats, is_top: bool) -> Solid:
    """It has its full width at the first ring, so its foot is underground."""
    start, end = _line(rings)[[0, -1]] @ axes
    length, radius = float(np.linalg.norm(end - start)), float(rings[:, 3].mean())
    along, half = (end - start) / length, max(length - radius * is_top, radius / 10) / 2
    return solids.capsule(
        radius, half, solids.placed(solids.axes_round(along), start + along * half)
    )
