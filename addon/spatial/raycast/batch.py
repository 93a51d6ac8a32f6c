"""Finds the nearest intersection of many rays at once."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints, distinct, grouped
from ..affine import dot
from ..intersections import Intersections, Rules, Surface
from ..rays import Rays
from ..top_level import Placements

# Candidates are gathered in bulk, so that each mesh is visited seldom and with many rays.
_GATHERED = 500_000
_PAIRS_IN_A_CALL = 8192
_PARTS_AT_ONCE = 12
# NumPy holds the interpreter lock between its calls, which bounds what more threads could gain.
_MAX_THREADS = 4
# Scales entry distances down. In float32, a box entry can round to beyond a later intersection.
_ENTRY_SCALE = 1.0 - 2.0**-19


class Nearest(NamedTuple):
    """One result per ray, shaped like `Intersections`. A miss has distance inf and row -1."""

    distances: Floats
    rows: Ints
    triangles: Ints
    weights: Floats
    normals: Floats


def nearest_intersections(
    placements: Placements, rays: Rays, rules: Rules, for_spheres: bool = False
) -> Nearest:
    nearest = _all_misses(len(rays.ends))
    for met, rows, entries in _gathered(placements.along_rays(rays, for_spheres)):
        owners = placements.owners.take(rows)
        refused = [owner for owner in distinct(owners) if not rules.admits(owner)]
        if refused or rules.filters_rows:
            is_kept = rules.keeps(rows) if rules.filters_rows else ~np.isin(owners, refused)
            kept = np.flatnonzero(is_kept)
            met, rows, entries = met.take(kept), rows.take(kept), entries.take(kept)
        for wave in _nearest_first(met, entries):
            wave = wave[entries.take(wave) * _ENTRY_SCALE <= nearest.distances.take(met.take(wave))]
            for prototype, group in grouped(placements.prototypes.take(rows.take(wave))):
                if surface := rules.surface(prototype):
                    pairs = wave[group]
                    if len(pairs) > _PAIRS_IN_A_CALL and surface.shape.batch_size == 1:
                        pairs = pairs.take(_by_place(rays.select(met[pairs]), entries[pairs]))
                    _intersect(
                        surface, placements, rays, met.take(pairs), rows.take(pairs), nearest
                    )
    return nearest


def confirmed_intersections(
    placements: Placements, rays: Rays, rules: Rules, rows: Ints, triangles: Ints
) -> Nearest:
    """Tests each ray against only its proposed triangle. A negative row proposes nothing."""
    nearest, proposed = _all_misses(len(rays.ends)), np.flatnonzero(rows >= 0)
    for prototype, group in grouped(placements.prototypes.take(rows.take(proposed))):
        if surface := rules.surface(prototype):
            met = proposed.take(group)
            _intersect(surface, placements, rays, met, rows.take(met), nearest, triangles.take(met))
    return nearest


def _all_misses(count: int) -> Nearest:
    return Nearest(
        np.full(count, np.inf),
        np.full(count, -1),
        np.full(count, -1),
        np.full((3, count), np.nan),
        np.full((3, count), np.nan),
    )


def _gathered(chunks: Iterator[tuple[Ints, Ints, Floats]]) -> Iterator[list[np.ndarray]]:
    held, size = [], 0
    for chunk in chunks:
        held.append(chunk)
        size += len(chunk[0])
        if size >= _GATHERED:
            yield [np.concatenate(column) for column in zip(*held, strict=True)]
            held, size = [], 0
    if held:
        yield [np.concatenate(column) for column in zip(*held, strict=True)]


def _nearest_first(rays: Ints, entries: Floats) -> Iterator[Ints]:
    """Yields the indices of each ray's nearest two candidates, then the next six, and so on."""
    if (rays[2:] > rays[:-2]).all() and (rays[1:] >= rays[:-1]).all():
        yield np.arange(len(rays))
        return
    # Non-negative float32 values sort in the same order as their bits.
    depths = np.abs(np.maximum(entries, 0)).view(np.int32)
    order = (rays.astype(np.int64) << 32 | depths).argsort()
    indices = np.arange(len(order))
    is_first = np.diff(rays.take(order), prepend=-1) != 0
    ranks = indices - np.maximum.accumulate(indices * is_first)
    first, last, longest = 0, 2, ranks.max()
    while first <= longest:
        yield order[(ranks >= first) & (ranks < last)]
        first, last = last, last * 4


def _by_place(rays: Rays, entries: Floats) -> Ints:
    """Orders rays by where they enter a box, so that neighbours find a large mesh in the cache."""
    points = rays.origins + rays.directions * np.maximum(entries, 0)
    points -= points.min(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        x, y, z = (points * (31 / points.max())).astype(np.int16)
    order: Ints = (z << 10 | y << 5 | x).argsort(kind="stable")
    return order


def _intersect(
    surface: Surface,
    placements: Placements,
    rays: Rays,
    met: Ints,
    rows: Ints,
    nearest: Nearest,
    only: Ints | None = None,
) -> None:
    def intersect_part(first: int) -> list[Intersections]:
        part = slice(first, first + _PAIRS_IN_A_CALL)
        chosen, placed = rays.select(met[part]), rows[part]
        np.minimum(chosen.ends, nearest.distances.take(met[part]), out=chosen.ends)
        matrices = placements.matrices.take(placed[:1] if np.ptp(placed) == 0 else placed, 0)
        columns = np.array(matrices.transpose(1, 2, 0), np.float64, order="C")
        proposed = None if only is None else only[part]
        chunks = surface.shape.intersect_many(chosen, columns, proposed, not surface.hit_filter)
        return [found._replace(pairs=found.pairs + first) for found in chunks]

    # The hit filter may read from Blender, so the filter runs on the calling thread.
    for chunks in _on_threads(intersect_part, range(0, len(met), _PAIRS_IN_A_CALL)):
        for found in chunks:
            if surface.hit_filter and len(found.pairs):
                behind = dot(found.normals, rays.directions.take(met.take(found.pairs), 1)) > 0
                kept = np.flatnonzero(surface.hit_filter(found.triangles, found.weights, behind))
                found = Intersections._make(column.take(kept, -1) for column in found)
            _keep_nearer(nearest, found, met.take(found.pairs), rows.take(found.pairs))


def _on_threads(
    work: Callable[[int], list[Intersections]], parts: range
) -> Iterator[list[Intersections]]:
    """Yields the result of `work` for each part, using a thread pool.

    The first part runs alone, because it may build a tree. No thread is alive at any yield.
    """
    yield work(parts[0])
    for first in range(1, len(parts), _PARTS_AT_ONCE):
        with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
            results = list(pool.map(work, parts[first : first + _PARTS_AT_ONCE]))
        yield from results


def _keep_nearer(nearest: Nearest, found: Intersections, rays: Ints, rows: Ints) -> None:
    np.minimum.at(nearest.distances, rays, found.distances)
    won = np.flatnonzero(found.distances == nearest.distances.take(rays))
    winners = rays.take(won)
    nearest.rows[winners] = rows.take(won)
    nearest.triangles[winners] = found.triangles.take(won)
    for axis in range(3):
        nearest.weights[axis][winners] = found.weights[axis].take(won)
        nearest.normals[axis][winners] = found.normals[axis].take(won)
