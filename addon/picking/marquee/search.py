"""Finds the objects and instances inside an outline."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender import mesh_arrays
from ...core import arguments
from ...core.arrays import Bools, Floats, Ints, distinct, grouped
from ...scene import wire_shapes
from ...scene.index.records import Prototype
from ...spatial.mesh import TriangleMesh
from ...spatial.selection import overlap
from ...spatial.selection.frustum import Frustum
from ...spatial.selection.polygon import Polygon
from .. import backends
from ..query import Query, QueryOptions
from ..view import View
from . import row_groups
from .row_groups import Units
from .visible_pixels import VisiblePixels

RULES = ("touch", "enclose", "center", "origin")

# Far past any screen, and small enough that float64 still resolves a millionth of a pixel.
_MAX_COORDINATE = 1e9
_SEGMENTS_AT_ONCE = 16_384
_POINTS_AT_ONCE = 32_768
# A wire may lie this many pixel widths behind a surface and still show.
_WIRE_SLACK = 2.0


class MarqueeOptions(NamedTuple):
    """The options that decide what a marquee selects. `Picker.marquee` describes them."""

    rule: str = "touch"
    visible_only: bool = False
    min_pixels: int = 2
    whole_instances: bool = False
    wires: bool = True

    def checked(self) -> MarqueeOptions:
        return MarqueeOptions(
            arguments.choice(self.rule, "rule", RULES),
            arguments.flag(self.visible_only, "visible_only"),
            int(arguments.number(self.min_pixels, "min_pixels", 1, 1e9)),
            arguments.flag(self.whole_instances, "whole_instances"),
            arguments.flag(self.wires, "wires"),
        )


class MarqueeResult(NamedTuple):
    """The uids of the objects found, and the ascending rows of the instances found."""

    owners: Ints
    rows: Ints


NOTHING = MarqueeResult(np.empty(0, np.int64), np.empty(0, np.int32))

# Gives the row that each counted pixel shows, or -1.
Pixels = Callable[[Query], Ints]


def polygon_of(view: View, outline: Any) -> Polygon:
    corners = arguments.vectors(outline, "outline", 2, _MAX_COORDINATE)
    return Polygon(corners, view.width, view.height)


def with_locked(view: View) -> View:
    """Returns the view with unselectable objects included, because they still hide others."""
    viewport = view.viewport and replace(view.viewport, selectable_only=False)
    return replace(view, viewport=viewport)


class Marquee:
    """One view and one set of rules, for any number of outlines. Holds no Blender reference."""

    def __init__(
        self, view: View, options: QueryOptions, marquee_options: MarqueeOptions, method: str
    ) -> None:
        self.view, self.options, self.marquee_options = view, options, marquee_options.checked()
        arguments.choice(options.against, "against", ("surface", "box"))
        arguments.choice(method, "method", backends.METHODS)
        is_wireframe = view.viewport and view.viewport.is_wireframe
        self._method, self._visible_pixels = method, None
        if self.marquee_options.visible_only and not is_wireframe:
            backends.prepare(method, "surface")
            self._visible_pixels = VisiblePixels(view, method)

    def without_caches(self) -> Marquee:
        return Marquee(self.view, self.options, self.marquee_options, self._method)

    def find(
        self, polygon: Polygon, pixels: Pixels | None = None, planes: Floats | None = None
    ) -> MarqueeResult:
        """Returns the objects and instances in `polygon` that pass the rule.

        `pixels` replaces the view's visibility pass, and `planes` replaces the view's clip planes.
        """
        query = Query(self.options._replace(against="surface"), self.view)
        if polygon.is_empty or not query.index.placements.count:
            return NOTHING
        planes = self.view.clip_planes if planes is None else planes
        frustum = Frustum.behind(polygon, self.view.projection, planes)
        search = _Search(
            query, self.view, frustum, self.marquee_options, self.options.against == "box"
        )
        objects, instances = search.by_rule()
        if self._visible_pixels and (len(objects) or len(instances)):
            occluders = Query(self.options._replace(against="surface"), with_locked(self.view))
            shown = (
                pixels(occluders)
                if pixels
                else self._visible_pixels.within(occluders, polygon).rows
            )
            objects, instances = search.visible(
                objects, instances, shown, self._visible_pixels, occluders
            )
        return search.finish(objects, instances)


class _Search:
    """Tests one outline against one index revision. Objects and instances are `Units` indices."""

    def __init__(
        self,
        query: Query,
        view: View,
        frustum: Frustum,
        marquee_options: MarqueeOptions,
        by_boxes: bool,
    ) -> None:
        self._query, self._view, self._marquee_options, self._by_boxes = (
            query,
            view,
            marquee_options,
            by_boxes,
        )
        self._frustum = frustum
        self._placements, self._row_groups = query.index.placements, row_groups.of(query.index)
        self._objects = self._row_groups.objects
        self._instances = (
            self._row_groups.instances
            if marquee_options.whole_instances
            else self._row_groups.single_rows
        )
        samples = [query.index.prototypes.by_serial[serial] for serial in self._row_groups.samples]
        self._is_wire = np.array(
            [False, *(marquee_options.wires and self._draws_wire(p) for p in samples)]
        )
        self._is_shown = self._is_wire | [False, *map(query.shows_surface, samples)]

    def by_rule(self) -> tuple[Ints, Ints]:
        rule = self._marquee_options.rule
        if rule in {"center", "origin"}:
            objects, instances = self._by_point(self._objects), self._by_point(self._instances)
        else:
            rows = self._matching_rows()
            objects, instances = (self._by_rows(u, rows) for u in (self._objects, self._instances))
        return objects, instances[
            self._row_groups.is_instance[self._instances.starts.take(instances)]
        ]

    def visible(
        self,
        objects: Ints,
        instances: Ints,
        shown: Ints,
        visible_pixels: VisiblePixels,
        occluders: Query,
    ) -> tuple[Ints, Ints]:
        """Returns the objects and instances that show in at least `min_pixels` pixels.

        In an outline with fewer pixels, they must show in every pixel.
        """
        least = max(min(self._marquee_options.min_pixels, len(shown)), 1)
        shown = shown[shown >= 0]
        if self._is_wire.any():
            rows = np.concatenate([self._objects.rows(objects), self._instances.rows(instances)])
            wires = np.unique(rows[self._is_wire.take(self._row_groups.looks.take(rows))])
            shown = np.concatenate(
                [shown, self._showing(wires, visible_pixels, occluders).repeat(least)]
            )

        def enough(units: Units, chosen: Ints) -> Ints:
            counts = np.bincount(units.of_row.take(shown), minlength=len(units.starts))
            return chosen[counts.take(chosen) >= least]

        return enough(self._objects, objects), enough(self._instances, instances)

    def finish(self, objects: Ints, instances: Ints) -> MarqueeResult:
        rows = self._instances.rows(instances)
        if not self._instances.are_rows:
            rows = rows[np.isfinite(self._placements.boxes[0].take(rows))]
        return MarqueeResult(self._placements.owners.take(self._objects.starts.take(objects)), rows)

    def _draws_wire(self, prototype: Prototype) -> bool:
        return self._query.shows_wire(prototype) and self._query.wire(prototype) is not None

    def _admitted(self, rows: Ints) -> Ints:
        """Filters ascending rows down to the rows that the query admits."""
        if self._query.filters_rows:
            return self._query.admitted(rows)
        units, counts = self._objects.tally(rows)
        owners = self._placements.owners.take(self._objects.starts.take(units))
        admitted = np.fromiter(map(self._query.admits, owners.tolist()), bool, len(owners))
        return rows if admitted.all() else rows[admitted.repeat(counts)]

    def _matching_rows(self) -> Ints:
        inside, border = (
            rows[self._is_shown.take(self._row_groups.looks.take(rows))]
            for rows in self._placements.split(self._frustum.box_states)
        )
        border = self._admitted(np.sort(border))
        rows = np.concatenate([inside, border[self._exactly(border)]])
        if len(rows) * 32 < len(self._row_groups.looks):
            return self._admitted(np.sort(rows))
        flags = np.zeros(len(self._row_groups.looks), bool)
        flags[rows] = True
        return self._admitted(np.flatnonzero(flags))

    def _exactly(self, rows: Ints) -> Bools:
        prototypes = self._placements.prototypes.take(rows)
        serials, by_serial = distinct(prototypes), self._query.index.prototypes.by_serial
        prototype_indices = np.array(serials, np.int32).searchsorted(prototypes)
        meshes = [self._geometry(by_serial[serial]) for serial in serials]
        exists = np.array([mesh is not None for mesh in meshes], bool)
        holds = exists.take(prototype_indices)
        if holds.any():
            placed = overlap.PlacedMeshes(
                list(filter(None, meshes)),
                (exists.cumsum() - 1).take(prototype_indices[holds]),
                self._placements.matrices.take(rows[holds], 0),
            )
            holds[holds] = overlap.judge(
                self._frustum, placed, self._marquee_options.rule == "enclose"
            )
        return holds

    def _geometry(self, prototype: Prototype) -> TriangleMesh | None:
        query = self._query
        if isinstance(prototype.shape, wire_shapes.Gizmo):
            # Enclose tests only the origin. A sun's long line would never fit in the outline.
            wire = (
                wire_shapes.ORIGIN
                if self._marquee_options.rule == "enclose"
                else query.wire(prototype)
            )
        elif self._by_boxes:
            return prototype.box.tidied()
        elif prototype.surface and query.shows_surface(prototype):
            return prototype.surface.triangle_mesh().tidied()
        else:
            wire = query.wire(prototype)
        return wire.flat_mesh.tidied() if wire else None

    def _by_rows(self, units: Units, rows: Ints) -> Ints:
        if units.are_rows:
            return rows
        found, counts = units.tally(rows)
        if self._marquee_options.rule != "enclose":
            return found
        if self._query.filters_rows:
            return found.compress(counts == units.tally(self._rows_in_limit(units, found))[1])
        return found.compress(counts == units.counts(self._is_shown).take(found))

    def _rows_in_limit(self, units: Units, chosen: Ints) -> Ints:
        rows = units.rows(chosen)
        return self._query.admitted(rows[self._is_shown.take(self._row_groups.looks.take(rows))])

    def _by_point(self, units: Units) -> Ints:
        key = units, self._marquee_options.rule
        if key not in self._row_groups.points:
            self._row_groups.points[key] = self._points(units)
        points, frustum = self._row_groups.points[key], self._frustum
        parts = np.split(points, range(_POINTS_AT_ONCE, points.shape[1], _POINTS_AT_ONCE), axis=1)
        inside = np.concatenate([frustum.contains(frustum.measure(part)) for part in parts])
        found = np.flatnonzero(inside & (units.counts(self._is_shown) > 0))
        if self._query.filters_rows:
            return units.tally(self._rows_in_limit(units, found))[0]
        admitted: Ints = units.of_row.take(self._admitted(units.starts.take(found)))
        return admitted

    def _points(self, units: Units) -> Floats:
        placements, looks = self._placements, self._row_groups.looks
        origins = placements.matrices[: len(looks), :, 3].T
        if self._marquee_options.rule == "center":
            boxes = placements.boxes[:, : len(looks)].copy()
            gizmos = np.flatnonzero(self._row_groups.is_gizmo.take(looks))
            boxes[:, gizmos] = np.tile(origins[:, gizmos], (2, 1))
            return units.middles(boxes)
        if units is self._objects:
            return _origins(placements.owners.take(units.starts))
        return units.middles(np.tile(origins, (2, 1)))

    def _showing(self, rows: Ints, visible_pixels: VisiblePixels, occluders: Query) -> Ints:
        """Returns the rows whose wire is partly inside the outline and not hidden by a surface."""
        index, projection = self._query.index, self._view.projection
        showing = np.zeros(len(rows), bool)
        if self._view.viewport:
            showing = np.isin(self._placements.owners.take(rows), list(index.in_front))
        for serial, group in grouped(self._placements.prototypes.take(rows)):
            wire = self._query.wire(index.prototypes.by_serial[serial])
            assert wire is not None
            segments = wire.segments[np.isfinite(wire.segments).all(axis=(1, 2))]
            count = len(group) * len(segments)
            for first in range(0, count, _SEGMENTS_AT_ONCE):
                pairs = np.arange(first, min(first + _SEGMENTS_AT_ONCE, count))
                indices = group.take(pairs // len(segments))
                pairs, indices = pairs[~showing[indices]], indices[~showing[indices]]
                matrices = self._placements.matrices.take(rows.take(indices), 0).astype(np.float64)
                local = segments.take(pairs % len(segments), 0)
                starts, ends = np.einsum("nij,nkj->kin", matrices[:, :, :3], local)
                starts, ends = starts + matrices[:, :, 3].T, ends + matrices[:, :, 3].T
                which, shares = self._frustum.samples(starts, ends)
                if len(which):
                    points = starts[:, which] + shares * (ends - starts)[:, which]
                    depths = projection.depths(points)
                    _, farthest = visible_pixels.depths_around(
                        occluders, self._frustum.measure(points)
                    )
                    is_clear = depths <= farthest + _WIRE_SLACK * projection.pixel_size(depths)
                    showing[indices.take(which[is_clear])] = True
        return rows.compress(showing)


def _origins(uids: Ints) -> Floats:
    """Returns the objects' origins (3, n), read from Blender: an instancer may have no own row."""
    known = mesh_arrays.read(bpy.data.objects, "session_uid", 1, np.int32)[:, 0]
    matrices = mesh_arrays.read(bpy.data.objects, "matrix_world", 16, np.float32)
    order = known.argsort()
    indices = order.take(known.searchsorted(uids, sorter=order), mode="clip")
    origins = matrices[indices, 12:15].T.astype(np.float64)
    return np.where(np.isfinite(origins), origins, np.nan)
