"""A level's shapes, aggregates and regions as lines and triangles to draw."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...blender import convex_hull
from ...collision.model import fitting
from ...collision.model.groups import Color
from ...collision.model.level import Geometry, Level
from ...core.arrays import Floats, Ints, grouped
from ...spatial import boxes

MAX_SHAPES = 50_000
_MAX_TRIANGLES = 1_000_000
# A mesh with more triangles gets no outline, since its edges would cover its faces.
_MAX_OUTLINED = 300
_DASHES = 5

_UNIT_BOX = np.array([-1.0, -1, -1, 1, 1, 1])
_NO_LINES, _NO_TRIANGLES = np.empty((0, 2, 3)), np.empty((0, 3, 3))


class Figure(NamedTuple):
    """Lines (k, 2, 3) and triangles (t, 3, 3)."""

    lines: Floats
    triangles: Floats = _NO_TRIANGLES


class Picture(NamedTuple):
    groups: list[tuple[Color, Figure]]
    aggregates: Floats
    regions: Floats
    note: str


_BOX = Figure(boxes.edges(_UNIT_BOX), boxes.corners(_UNIT_BOX)[boxes.TRIANGLES])


def picture_of(level: Level) -> Picture:
    by_bit: dict[int, list[Figure]] = {}
    templates, shown = level.templates, min(len(level.shapes), MAX_SHAPES)
    note = f"Showing {shown:,} of {len(level.shapes):,} shapes" if shown < len(level.shapes) else ""
    number_of_look: dict[tuple[Any, ...], int] = {}
    looks = [
        (
            each.collider.group,
            each.collider.trigger,
            each.kind,
            each.geometry.vertices is not None and each.geometry,
        )
        for each in templates
    ]
    numbers = np.array(
        [number_of_look.setdefault(look, len(number_of_look)) for look in looks], np.int64
    )
    budget = _MAX_TRIANGLES
    for _, rows in grouped(numbers.take(level.shape_templates[:shown])):
        template = templates[level.shapes[rows[0]].template]
        local = _local_figure(template.kind, template.geometry)
        cost = len(local.triangles) * len(rows)
        if cost > max(budget, len(_BOX.triangles) * len(rows)):
            figure, note = _boxed(level, rows), note or "Some dense shapes show as boxes"
        else:
            figure, budget = _placed(level, rows, local), budget - cost
        if template.collider.trigger:
            figure = Figure(_dashed(figure.lines))
        by_bit.setdefault(level.table.group(template.collider.group).bit, []).append(figure)
    groups = [
        (group.color, Figure(*map(np.concatenate, zip(*by_bit[group.bit], strict=True))))
        for group in level.table.groups
        if group.bit in by_bit
    ]
    regions = [each.box for each in level.regions] if level.broad_phase == "MBP" else []
    edges = boxes.edges(np.reshape(regions, (-1, 6))).reshape(-1, 2, 3)
    return Picture(groups, _brackets(_aggregate_boxes(level)), edges, note)


def _local_figure(shape_type: str, geometry: Geometry) -> Figure:
    if shape_type == "box":
        return _BOX
    if geometry.vertices is None or geometry.triangles is None:
        return _round(is_capsule=shape_type == "capsule")
    if shape_type == "convex":
        return _hull(fitting.hull_points(geometry.vertices, fitting.THINNEST_METRES))
    triangles = geometry.vertices[geometry.triangles]
    return Figure(_creases(triangles) if len(triangles) <= _MAX_OUTLINED else _NO_LINES, triangles)


def _placed(level: Level, rows: Ints, local: Figure) -> Figure:
    fit = level.fit
    shape_type, sizes = fit.shape_types[rows[0]], fit.sizes[rows, None]

    def to_world(points: Floats) -> Floats:
        flat = points.reshape(-1, 3)
        if shape_type >= fitting.CONVEX:
            sized = flat @ fit.stretches[rows].transpose(0, 2, 1)
        elif shape_type == fitting.CAPSULE:
            ends = np.sign(flat) * (1, 0, 0)
            sized = flat * sizes[:, :, :1] + ends * sizes[:, :, 1:2]
        else:
            sized = flat * sizes
        world: Floats = sized @ fit.rotations[rows].transpose(0, 2, 1) + fit.positions[rows, None]
        return world.astype(np.float32).reshape(-1, *points.shape[1:])

    return Figure(to_world(local.lines), to_world(local.triangles))


def _boxed(level: Level, rows: Ints) -> Figure:
    return Figure(boxes.edges(level.fit.bounds.T[rows]).reshape(-1, 2, 3))


def _round(is_capsule: bool) -> Figure:
    """Returns a unit sphere. A capsule's equator is doubled, so the halves can be moved apart."""
    half = np.linspace(1e-6, np.pi / 2, 5)
    tilts = np.concatenate([-half[::-1], half if is_capsule else half[1:]])[:, None]
    turns = np.linspace(0, 2 * np.pi, 17)
    x, y, z = np.sin(tilts), np.cos(tilts) * np.cos(turns), np.cos(tilts) * np.sin(turns)
    grid = np.stack(np.broadcast_arrays(x, y, z), axis=-1)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    equators = slice(4, 5 + is_capsule)
    lines = np.stack([a[:, ::4], d[:, ::4]], 2), np.stack([a[equators], b[equators]], 2)
    triangles = np.stack([a, b, c], 2), np.stack([a, c, d], 2)
    return Figure(
        np.concatenate([each.reshape(-1, 2, 3) for each in lines]),
        np.concatenate([each.reshape(-1, 3, 3) for each in triangles]),
    )


def _hull(points: Floats) -> Figure:
    triangles = points[convex_hull.triangles(points)]
    return Figure(_creases(triangles), triangles)


def _creases(triangles: Floats) -> Floats:
    """Returns the edges that do not lie between two coplanar triangles."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    edges = triangles[:, [(0, 1), (1, 2), (2, 0)]].reshape(-1, 2, 3)
    _, firsts, twins = np.unique(edges.sum(axis=1), axis=0, return_index=True, return_inverse=True)
    sums = np.zeros((len(firsts), 3))
    np.add.at(sums, twins.ravel(), normals.repeat(3, axis=0))
    creases: Floats = edges[firsts[np.linalg.norm(sums, axis=1) < 1.9999]]
    return creases


def _dashed(lines: Floats) -> Floats:
    shares = np.linspace(0, 1, 2 * _DASHES).reshape(_DASHES, 2, 1)
    return _parts_of(lines, shares)


def _brackets(bounds: Floats) -> Floats:
    """Returns short lines that mark the corners of (n, 6) boxes."""
    shares = np.array([(0, 0.15), (0.85, 1)])[:, :, None]
    return _parts_of(boxes.edges(bounds).reshape(-1, 2, 3), shares)


def _parts_of(lines: Floats, shares: Floats) -> Floats:
    starts, ends = lines[:, None, :1], lines[:, None, 1:]
    parts: Floats = starts + (ends - starts) * shares
    return parts.reshape(-1, 2, 3)


def _aggregate_boxes(level: Level) -> Floats:
    count = len(level.aggregates)
    indices = np.array([count if a.aggregate is None else a.aggregate for a in level.actors], int)
    low, high = np.full((count + 1, 3), np.inf), np.full((count + 1, 3), -np.inf)
    np.minimum.at(low, indices[level.filters.actor], level.fit.bounds[:3].T)
    np.maximum.at(high, indices[level.filters.actor], level.fit.bounds[3:].T)
    margin = 0.03 * (high - low)[:count].max(axis=1, keepdims=True)
    return np.hstack([low[:count] - margin, high[:count] + margin])
