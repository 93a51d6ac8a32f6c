"""Finds the surfaces on a pixel's ray, and the wires that pass near the pixel."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from mathutils import Vector

from ..core.arrays import Floats, grouped
from ..scene import wire_shapes
from ..spatial.intersections import Intersection
from ..spatial.rays import Ray
from ..spatial.wires import Wire
from . import backends, soft_pick
from .hit_details import identify, surface_hit
from .hits import Hit
from .query import Query
from .view import View


class IndexedHit(NamedTuple):
    """A hit with its row in the index. The row is valid until the index's next revision."""

    hit: Hit
    row: int


class _Touch(NamedTuple):
    """A wire near the pixel.

    `rank` is the distance minus the pick radius, so a wire that lies on a surface wins.
    """

    rank: float
    row: int
    distance: float
    point: Floats
    wire: Wire
    segment: int


class PickRadius(NamedTuple):
    """How far from the pixel wires and surfaces count, in pixels."""

    wires: float
    surfaces: float = 0.0
    prefer_thin: bool = False


def under_pixel(
    query: Query, view: View, x: float, y: float, method: str, radii: PickRadius, nearest_only: bool
) -> Iterator[IndexedHit]:
    """Yields the hits nearest first. In a viewport, objects drawn In Front come first."""
    if not (0 <= x <= view.width and 0 <= y <= view.height):
        return
    exact = _exactly_at(query, view, x, y, method, radii.wires, nearest_only)
    if radii.surfaces < 1:
        yield from exact
        return
    found = list(exact)
    # A hit on a wire is final. A hit on a surface is final unless thin objects are preferred.
    may_move = radii.prefer_thin and query.against == "surface"
    is_final = found and not (may_move and found[0].hit.face >= 0)
    clicked = found[0].hit if found else None
    moved = None if is_final else soft_pick.snap(query, view, x, y, method, radii.surfaces, clicked)
    if moved is None:
        yield from found
    elif nearest_only and query.against == "surface":
        # The new pixel is on an edge, so a second query there might miss.
        ray = view.projection.ray(moved.x, moved.y)
        intersection = backends.intersection_at(query, ray, moved.row, moved.triangle)
        yield IndexedHit(surface_hit(query, ray, intersection), moved.row)
    else:
        yield from _exactly_at(query, view, moved.x, moved.y, method, 0, nearest_only)


def _exactly_at(
    query: Query, view: View, x: float, y: float, method: str, wires: float, nearest_only: bool
) -> Iterator[IndexedHit]:
    ray = view.projection.ray(x, y)
    for _ in query.in_drawing_order():
        intersections = backends.under_pixel(query, view, x, y, method, nearest_only)
        limit = intersections[0].distance if intersections and nearest_only else np.inf
        touches = _touches(query, view, x, y, wires, limit) if wires else []
        if intersections:
            # An empty's axes poke out of its instances, and the instance is the better hit.
            owners = query.index.placements.owners
            touches = [
                touch
                for touch in touches
                if owners[touch.row] != owners[intersections[0].row]
                or not isinstance(touch.wire, wire_shapes.Gizmo)
            ]
        everything: list[Intersection | _Touch] = [*intersections, *touches]
        for met in sorted(everything, key=lambda each: each[:2]):
            if isinstance(met, Intersection):
                yield IndexedHit(surface_hit(query, ray, met), met.row)
            else:
                yield IndexedHit(_wire_hit(query, ray, met), met.row)


def _touches(
    query: Query, view: View, x: float, y: float, radius: float, limit: float
) -> list[_Touch]:
    """Returns the nearest touch of each placed wire that ranks before `limit`."""
    index, projection = query.index, view.projection
    ray = projection.ray(x, y)
    far = min(projection.far, limit + 2 * radius * projection.pixel_size(limit))
    widest = radius * (wire_shapes.Light.first_radius_scale if view.viewport else 1)
    planes = projection.planes(x - widest, y - widest, x + widest, y + widest, far)
    candidates = index.placements.within_planes(planes)
    clip_planes = view.clip_planes
    nearest: dict[int, _Touch] = {}
    for serial, group in grouped(index.placements.prototypes.take(candidates)):
        prototype, rows = index.prototypes.by_serial[serial], candidates.take(group)
        if not query.shows_wire(prototype):
            continue
        rows = query.admitted(rows)
        wire = query.wire(prototype) if len(rows) else None
        if wire is None:
            continue
        matrices = index.placements.matrices.take(rows, 0)
        for placed, segments, points in wire.touches(matrices, projection, x, y, radius, planes):
            distances = (points - ray.origin) @ ray.direction
            ranks = distances - radius * projection.pixel_size(distances)
            if clip_planes is not None:
                ranks[(points @ clip_planes[:, :3].T + clip_planes[:, 3] < 0).any(axis=1)] = np.inf
            for i in np.flatnonzero(ranks < limit).tolist():
                row, rank = int(rows[placed[i]]), float(ranks[i])
                if row not in nearest or rank < nearest[row].rank:
                    distance, segment = float(distances[i]), int(segments[i])
                    nearest[row] = _Touch(rank, row, distance, points[i], wire, segment)
    return list(nearest.values())


def _wire_hit(query: Query, ray: Ray, touch: _Touch) -> Hit:
    _, obj, source, instance = identify(query, touch.row)
    bone = touch.wire.names[touch.segment] if isinstance(touch.wire, wire_shapes.Bones) else None
    location, normal = Vector(touch.point.tolist()), -Vector(ray.direction)
    return Hit(obj, source, instance, location, normal, touch.distance, bone=bone)
