"""Plants as one welded mesh, with the measures of its islands."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints, distinct_values
from ...spatial import islands

_SAME_POINT = 2e-6


class PlantMesh(NamedTuple):
    """`plant`, `marks` and `is_pinned` are per vertex. `roots` and `axes` (p, 3) are per plant."""

    points: Floats
    edges: Ints
    triangles: Ints
    plant: Ints
    roots: Floats
    axes: Floats
    marks: Ints
    is_pinned: Bools


def summed(groups: Ints, values: Floats, count: int) -> Floats:
    """Returns the (count, width) sums of (n, width) values by group."""
    return np.column_stack([np.bincount(groups, each, count) for each in values.T])


def highest(groups: Ints, values: Floats | Ints, count: int) -> Floats:
    """Returns each group's greatest value, or minus infinity for an empty group."""
    found, order = np.full(count, -np.inf), values.argsort()
    found[groups[order]] = values[order]
    return found


def least_at(groups: Ints, values: Floats, count: int) -> Ints:
    """Returns the index of each group's least value, or -1 for an empty group."""
    found, order = np.full(count, -1), values.argsort(kind="stable")[::-1]
    found[groups[order]] = order
    return found


def lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


class PlantShape:
    """A `PlantMesh` with an exporter's seams closed. `twin` has each given vertex's new index."""

    def __init__(self, mesh: PlantMesh) -> None:
        points = np.nan_to_num(mesh.points.astype(np.float64), posinf=0, neginf=0)
        offsets = points - mesh.roots[mesh.plant]
        cells = (offsets / (np.abs(offsets).max() * _SAME_POINT or 1)).round().astype(np.int64)
        codes = cells @ np.array([2**42, 2**21, 1], np.int64)
        order = np.lexsort((codes, mesh.plant))
        is_new = np.r_[True, (np.diff(codes[order]) != 0) | (np.diff(mesh.plant[order]) != 0)]
        self.twin: Ints = np.empty(len(points), np.int64)
        self.twin[order] = is_new.cumsum() - 1
        firsts = order[is_new]
        self.points, self.plant = points[firsts], mesh.plant[firsts].astype(np.int64)
        self.marks = highest(self.twin, mesh.marks, len(firsts)).astype(np.int64)
        self.is_pinned = np.bincount(self.twin, mesh.is_pinned) > 0
        self.roots, self.axes = mesh.roots, mesh.axes
        triangles = self.twin[mesh.triangles]
        self.triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
        self.edges = _pairs(distinct_values(_codes(self.twin[mesh.edges])))
        self.edges = self.edges[self.plant[self.edges[:, 0]] == self.plant[self.edges[:, 1]]]
        self.island = islands.labels(len(firsts), self.edges)
        self.count = int(self.island.max()) + 1

    @cached_property
    def rise(self) -> Floats:
        """Each vertex's height above the lowest face of its plant."""
        rise = np.einsum("ij,ij->i", self.points - self.roots[self.plant], self.axes[self.plant])
        drawn = self.triangles.ravel()
        lows = -highest(self.plant[drawn], -rise[drawn], len(self.roots))
        # A stray vertex has no say in how tall a plant is.
        rise -= np.where(np.isfinite(lows), lows, 0)[self.plant]
        is_drawn = np.bincount(self.island[drawn], minlength=self.count) > 0
        return np.where(is_drawn[self.island], rise, 0)

    @cached_property
    def aside(self) -> Floats:
        """Each vertex's distance from its plant's axis."""
        return lengths(np.cross(self.points - self.roots[self.plant], self.axes[self.plant]))

    @cached_property
    def heights(self) -> Floats:
        return highest(self.plant, self.rise, len(self.roots)).clip(1e-9)

    @cached_property
    def plant_of(self) -> Ints:
        """Each island's plant. The properties below are per island too."""
        return highest(self.island, self.plant, self.count).astype(np.int64)

    @cached_property
    def low(self) -> Floats:
        return -highest(self.island, -self.rise, self.count)

    @cached_property
    def high(self) -> Floats:
        return highest(self.island, self.rise, self.count)

    @cached_property
    def centers(self) -> Floats:
        return summed(self.island, self.points, self.count) / np.bincount(self.island)[:, None]

    @cached_property
    def radii(self) -> Floats:
        return highest(self.island, lengths(self.points - self.centers[self.island]), self.count)

    @cached_property
    def areas(self) -> Floats:
        return summed(self._owners, lengths(self._normals)[:, None] / 2, self.count)[:, 0]

    @cached_property
    def is_sheet(self) -> Bools:
        """Whether an island is a blade or a card, and not a tube or a lump.

        A sheet has a long rim for its area, or faces mostly one way.
        """
        normals = self._normals
        scaled = normals / np.sqrt(lengths(normals)).clip(1e-30)[:, None]
        squares = (scaled[:, :, None] * scaled[:, None]).reshape(-1, 9)
        spread = np.linalg.eigvalsh(summed(self._owners, squares, self.count).reshape(-1, 3, 3))
        return np.asarray((spread[:, 2] >= 1.5 * self.areas) | (self.rims >= 4 * self.radii))

    @cached_property
    def rims(self) -> Floats:
        """The length of the edges that have one face."""
        codes, counts = np.unique(self._sides, return_counts=True)
        starts, ends = _pairs(codes[counts == 1]).T
        sides = lengths(self.points[starts] - self.points[ends])
        return summed(self.island[starts], sides[:, None], self.count)[:, 0]

    @cached_property
    def _owners(self) -> Ints:
        return np.asarray(self.island[self.triangles[:, 0]])

    @cached_property
    def _normals(self) -> Floats:
        a, b, c = self.points[self.triangles].transpose(1, 0, 2)
        return np.cross(b - a, c - a)

    @cached_property
    def _sides(self) -> Ints:
        return _codes(np.stack([self.triangles, np.roll(self.triangles, 1, axis=1)], axis=2))


def _codes(edges: Ints) -> Ints:
    ends = np.sort(edges.reshape(-1, 2), axis=1).astype(np.int64)
    return np.asarray((ends[:, 0] << 32 | ends[:, 1])[ends[:, 0] != ends[:, 1]])


def _pairs(codes: Ints) -> Ints:
    return np.column_stack([codes >> 32, codes & 0xFFFFFFFF])
