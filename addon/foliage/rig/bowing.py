"""How far each vertex moves when its plant bows.

Each bit of a plant turns by its share of the bend. A vertex then moves by the sum of what happens
to the bits between it and the root. For one size of bend, that sum needs only two vectors, the
moments: the path's steps weighted by the sine, and by the versine, of their turns.
"""

from __future__ import annotations

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...spatial import islands
from .limbs import BRANCH, TRUNK, Limbs
from .shape import PlantShape, highest, least_at, lengths, summed

# The tangent of half the bend for which the rig is exact: 46 degrees. Others are close.
_USUAL_BEND = 0.42
# Steps of smoothing, times edges.
_WORK = 3_000_000
# An error along an edge only turns the edge too far, so this share of it does not count.
_SLACK = 0.5


def weights(shares: Floats) -> Floats:
    """Returns the (n, 2) weights of the two moments, in units of the usual bend."""
    powers = np.column_stack([shares, shares**2])
    return np.asarray(powers / (1 + powers[:, 1:] * _USUAL_BEND**2))


def moments(
    shape: PlantShape, limbs: Limbs, bows: Floats, is_woody: Bools
) -> tuple[Floats, Floats]:
    """Returns each vertex's share (v,) and its two moments (v, 6). `bows` (p, 2) is per plant."""
    points, island, plant = shape.points, shape.island, shape.plant_of
    shares, found = np.zeros(len(points)), np.zeros((len(points), 6))
    bends = (limbs.level == TRUNK) | ((limbs.level == BRANCH) & ~is_woody[plant])
    for depth in range(int(limbs.depth.max()) + 1):
        is_now = (limbs.depth == depth)[island]
        if depth:
            starts = _carry(shape, limbs, is_now, shares, found)
        else:
            starts = _bases(shape, is_now)
            shares[is_now] = bows[shape.plant[is_now], 0]
            found[starts] = _of_bases(shape, starts, shares)
        own = shape.edges[(is_now & bends[island])[shape.edges[:, 0]]]
        if not len(own):
            continue
        distances, before = _paths(points, own, starts)
        reach = highest(island, distances, shape.count)
        if depth:
            # A short stalk bends less than a whole stem.
            reach = np.maximum(reach, 0.5 * shape.heights[plant])
        rate = (bows[plant, 1][island] - shares) / reach.clip(1e-12)[island]
        shares += rate * distances
        _add_up(points, shares, before, found)
        _smooth(points, own, shares, starts, found)
    return shares, found


def _bases(shape: PlantShape, is_trunk: Bools) -> Ints:
    """Returns the vertices of each trunk's lower rim, or those that are painted as fixed."""
    island, rise, (first, second) = shape.island, shape.rise, shape.edges.T
    above = rise - shape.low[island]
    span = np.maximum(shape.high - shape.low, 1e-12)[island]
    climb = rise[second] - rise[first]
    is_steep = np.abs(climb) > 0.6 * lengths(shape.points[second] - shape.points[first])
    is_low = is_trunk & (above < 0.3 * span)
    is_low[np.where(climb > 0, second, first)[is_steep]] = False
    # A leaf that leaves its root nearly level has no steep edge, and must not count as a rim.
    has_stem = np.zeros(len(rise), bool)
    has_stem[np.where(climb > 0, first, second)[is_steep]] = True
    is_low &= has_stem | (above <= 0.02 * span)
    # The tips of drooping leaves are low too. The rim is what lies nearest to the plant's axis.
    rims = islands.labels(len(rise), shape.edges[is_low[shape.edges].all(axis=1)])
    candidates = np.flatnonzero(is_low)
    nearest = least_at(island[candidates], (shape.aside + 0.5 * above)[candidates], shape.count)
    is_base = is_low & (rims == rims[candidates[nearest]][island])
    is_painted = (np.bincount(island, shape.is_pinned) > 0)[island]
    return np.flatnonzero(np.where(is_painted, shape.is_pinned & is_trunk, is_base))


def _of_bases(shape: PlantShape, starts: Ints, shares: Floats) -> Floats:
    """A base rocks about its middle, which spares a wide card much stretch. A wider one less."""
    island, points = shape.island[starts], shape.points[starts]
    counts = np.bincount(island, minlength=shape.count).clip(1)[:, None]
    offsets = points - (summed(island, points, shape.count) / counts)[island]
    widths = 2 * highest(island, lengths(offsets), shape.count).clip(1e-12)
    share = shares[starts] * ((shape.high - shape.low) / widths).clip(0, 1)[island]
    share *= ~shape.is_pinned[starts]
    return _steps(offsets, share, share)


def _carry(shape: PlantShape, limbs: Limbs, is_now: Bools, shares: Floats, found: Floats) -> Ints:
    """Makes islands follow their joints rigidly. Returns each island's vertex at its pivot."""
    vertices = np.flatnonzero(is_now)
    island = shape.island[vertices]
    corners, blend = limbs.corners[island], limbs.weights[island]
    joints, at_joints, share = (
        np.einsum("nk,nk...->n...", blend, each[corners]) for each in (shape.points, found, shares)
    )
    shares[vertices] = share
    found[vertices] = at_joints + _steps(shape.points[vertices] - joints, share, share)
    nearest = least_at(island, lengths(shape.points[vertices] - limbs.pivot[island]), shape.count)
    return np.asarray(vertices[nearest[nearest >= 0]])


def _steps(vectors: Floats, first: Floats, last: Floats) -> Floats:
    """Returns the moments of straight steps along which the share runs from `first` to `last`."""
    mean = (weights(first) + 4 * weights((first + last) / 2) + weights(last)) / 6
    return np.hstack([vectors * mean[:, :1], vectors * mean[:, 1:]])


def _paths(points: Floats, edges: Ints, starts: Ints) -> tuple[Floats, Ints]:
    """Returns each vertex's distance from a start along edges, and the vertex before it."""
    tails, heads = np.concatenate([edges, edges[:, ::-1]]).T
    steps = lengths(points[heads] - points[tails])
    distances, before = np.full(len(points), np.inf), np.arange(len(points))
    distances[starts] = 0
    is_new = distances == 0
    while len(active := np.flatnonzero(is_new[tails])):
        reached = distances[tails[active]] + steps[active]
        is_better = reached < distances[heads[active]] * (1 - 1e-9)
        # Of several writes to one vertex the last counts, so the shortest comes last.
        order = reached[is_better].argsort()[::-1]
        active, reached = active[is_better][order], reached[is_better][order]
        distances[heads[active]], before[heads[active]] = reached, tails[active]
        is_new[:] = False
        is_new[heads[active]] = True
    return np.where(np.isfinite(distances), distances, 0), before


def _add_up(points: Floats, shares: Floats, before: Ints, found: Floats) -> None:
    """Sums the steps along each path, doubling their reach each time."""
    moved = np.flatnonzero(before != np.arange(len(points)))
    sums = np.zeros_like(found)
    sums[moved] = _steps(
        points[moved] - points[before[moved]], shares[before[moved]], shares[moved]
    )
    while (before[before] != before).any():
        sums[moved] += sums[before[moved]]
        before = before[before]
    found[moved] = sums[moved] + found[before[moved]]


def _smooth(points: Floats, edges: Ints, shares: Floats, starts: Ints, found: Floats) -> None:
    """Spreads the strain between paths over all edges, by conjugate gradients."""
    if not len(edges):
        return
    (tails, heads), count = edges.T, len(points)
    vectors = points[heads] - points[tails]
    # An edge's error counts as a share of its length.
    sizes = lengths(vectors)
    ways = vectors / sizes.clip(1e-30)[:, None]
    firmness = 1 / sizes.clip(0.05 * np.median(sizes))[:, None] ** 2
    totals = np.bincount(edges.ravel(), firmness.repeat(2), count)
    totals[starts] = 0
    scales = np.divide(1, totals, out=np.zeros(count), where=totals > 0)[:, None]

    def pull(errors: Floats) -> Floats:
        errors = errors.reshape(-1, 2, 3)
        along = np.einsum("nkj,nj->nk", errors, ways)[:, :, None] * ways[:, None]
        errors = (errors - _SLACK * along).reshape(-1, 6)
        return summed(heads, errors * firmness, count) - summed(tails, errors * firmness, count)

    left = pull(_steps(vectors, shares[tails], shares[heads]) - (found[heads] - found[tails]))
    way = left * scales
    size = first_size = float((left * way).sum())
    for _ in range(int(np.clip(_WORK / len(edges), 8, 200))):
        if size <= 1e-8 * first_size:
            break
        pulled = pull(way[heads] - way[tails])
        stride = size / (way * pulled).sum()
        found += stride * way
        left -= stride * pulled
        last, size = size, float((left * left * scales).sum())
        way = left * scales + way * (size / last)
