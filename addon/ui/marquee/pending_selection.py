"""Collects what a marquee has found so far, in Object or Edit Mode, and then selects it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np

from ...blender import lookup
from ...core.arrays import Bools, Floats, Ints, distinct_values
from ...editing.targets import InstanceRows, is_scatter
from ...picking.marquee import edit_mesh, row_groups
from ...picking.marquee.elements import ElementMarquee
from ...picking.marquee.search import NOTHING, Marquee, MarqueeOptions, MarqueeResult, polygon_of
from ...picking.marquee.selection import by_owner
from ...picking.query import Query
from ...picking.view import View
from ...scene.index import registry
from ...scene.instances.ids import followed
from ..drawing import Color, OverlayBatch
from ..instances import highlight, species_limit
from ..instances.last_outlines import DrawnOutline
from ..operator_base import amount
from ..preferences import pick_settings, selecting_options, surface_options
from ..select_modes import combined
from ..tint import Tint
from .gestures import Gesture

_ELEMENT_NAMES = (("vertex", "vertices"), ("edge", "edges"), ("face", "faces"))
_MAX_PREVIEWED = 500_000


class PendingSelection(Protocol):
    is_visible_only: bool

    def take(self, outline: Floats, rule: str, adds: bool) -> None: ...

    def summary(self) -> str: ...

    def preview(self) -> Callable[[Color], None]: ...

    def outline(self, gesture: Gesture) -> DrawnOutline | None:
        """Returns the gesture with the plants that it took, or None if it took none."""

    def apply(self, context: Any, mode: str) -> bool:
        """Changes the selection, and returns whether anything changed."""


def start(context: Any, settings: Any) -> PendingSelection:
    view = View.from_context(context)
    assert view.viewport is not None
    is_through = settings.visibility == "THROUGH"
    is_through |= settings.visibility == "XRAY" and view.viewport.shows_through
    marquee_options = MarqueeOptions(
        "touch", not is_through, settings.min_pixels, whole_instances=True
    )
    options, method = surface_options(context, view), pick_settings(context).method.lower()
    if context.mode == "EDIT_MESH":
        marquee = ElementMarquee(view, options, marquee_options, method, settings.skip_back_faces)
        return _PendingElements(marquee, context.tool_settings.mesh_select_mode[:])
    options = selecting_options(context, view)._replace(
        against="box" if settings.use_bounds else "surface"
    )
    return _PendingObjects(Marquee(view, options, marquee_options, method), settings.targets)


def select(
    context: Any, result: MarqueeResult, mode: str, targets: str, again: Callable[[], MarqueeResult]
) -> bool:
    """Applies a marquee result to the selection, and returns whether anything changed.

    `again` repeats the marquee in a later state of the scene.
    """
    if targets == "AUTO":
        result, targets = _plants_first(result), "BOTH"
    has_changed = targets != "OBJECTS" and highlight.change(
        context, mode, _scattered(result), lambda: _scattered(again())
    )
    if targets != "INSTANCES":
        old = {obj.session_uid for obj in context.selected_objects}
        new = combined(mode, old, set(result.owners.tolist()))
        for uid, obj in lookup.objects.many(old ^ new).items():
            # A background scene's objects can be seen but not selected.
            if uid in old or obj.visible_get():
                obj.select_set(uid in new)
                has_changed = True
    return has_changed


def summary_of(result: MarqueeResult, targets: str) -> str:
    if targets == "AUTO":
        targets = "INSTANCES" if _of_scatters(result) else "OBJECTS"
    parts = [] if targets == "INSTANCES" else [amount(len(result.owners), "object")]
    count = 0 if targets == "OBJECTS" else highlight.top_level_count(_scattered(result))
    if count or not parts:
        parts.append(amount(count, "instance"))
    return ", ".join(parts)


def _plants_first(result: MarqueeResult) -> MarqueeResult:
    """Leaves out the objects, such as the ground and the sun, if there is any plant."""
    return result._replace(owners=NOTHING.owners) if _of_scatters(result) else result


def _scattered(result: MarqueeResult) -> InstanceRows:
    return species_limit.apply(_of_scatters(result))


def _of_scatters(result: MarqueeResult) -> InstanceRows:
    indices = by_owner(registry.current(), result.rows)
    return {
        uid: indices[uid] for uid, obj in lookup.objects.many(indices).items() if is_scatter(obj)
    }


class _PendingObjects:
    def __init__(self, marquee: Marquee, targets: str) -> None:
        self._marquee, self._targets, self._result = marquee, targets, NOTHING
        self._revision = registry.current().revision
        self._chosen: dict[int, tuple[Ints, Ints]] = {}
        self._outlines: list[tuple[Floats, MarqueeOptions]] = []
        self.is_visible_only = marquee.marquee_options.visible_only

    def take(self, outline: Floats, rule: str, adds: bool) -> None:
        marquee = self._marquee
        marquee.marquee_options = marquee.marquee_options._replace(rule=rule)
        old, new = self._current(), marquee.find(polygon_of(marquee.view, outline))
        self._result = MarqueeResult(*map(_union, old, new)) if adds else new
        self._outlines = [*(self._outlines if adds else ()), (outline, marquee.marquee_options)]
        index = registry.current()
        indices = by_owner(index, self._result.rows)
        self._chosen = {uid: (index.records[uid].keys, indices[uid]) for uid in indices}

    def summary(self) -> str:
        return summary_of(self._current(), self._targets)

    def preview(self) -> Callable[[Color], None]:
        result, query = self._current(), Query(self._marquee.options._replace(against="surface"))
        result = _plants_first(result) if self._targets == "AUTO" else result
        placements, rows = query.index.placements, [NOTHING.rows]
        if self._targets != "OBJECTS":
            rows += [each + placements.spans[u].start for u, each in _scattered(result).items()]
        if self._targets != "INSTANCES" and len(result.owners):
            owners, listed = result.owners.tolist(), row_groups.of(query.index)
            # A scatter's instances are tinted only if the marquee found them individually.
            scatters = {
                u
                for u in owners
                if query.index.records[u].instance_count and is_scatter(query.objects[u])
            }
            object_rows = placements.rows_of([uid for uid in owners if uid not in scatters])
            scatter_rows = placements.rows_of(list(scatters))
            if self._targets != "OBJECTS":
                scatter_rows = scatter_rows[~listed.is_instance.take(scatter_rows)]
            rows += [
                each[listed.looks.take(each) != row_groups.IGNORED]
                for each in (object_rows, scatter_rows)
            ]
        return Tint.of_rows(query, np.concatenate(rows)).draw

    def outline(self, gesture: Gesture) -> DrawnOutline | None:
        rows = _of_scatters(self._current()) if self._targets != "OBJECTS" else {}
        if not rows:
            return None
        placements = registry.current().placements
        some = [rows[u][:: len(rows[u]) // 1000 + 1] + placements.spans[u].start for u in rows]
        roots = placements.matrices[np.concatenate(some), :, 3]
        pixels, radius = gesture.covered()
        reach = float(np.linalg.norm(np.ptp(roots, axis=0)))
        return DrawnOutline(
            self._marquee.view, pixels, radius, list(rows), roots.mean(axis=0), reach
        )

    def apply(self, context: Any, mode: str) -> bool:
        again = partial(_take_all, self._marquee.without_caches(), self._outlines)
        return select(context, self._current(), mode, self._targets, again)

    def _current(self) -> MarqueeResult:
        """Returns the result, with its rows found again if the scene changed, as in playback."""
        index = registry.current()
        if index.revision != self._revision:
            owners, spans, rows = self._result.owners, index.placements.spans, [NOTHING.rows]
            for uid in self._chosen.keys() & spans.keys():
                rows.append(
                    followed(*self._chosen[uid], index.records[uid].keys) + spans[uid].start
                )
            self._result = MarqueeResult(
                owners[np.isin(owners, list(spans))], np.sort(np.concatenate(rows))
            )
            self._revision = index.revision
        return self._result


class _PendingElements:
    """A pending selection in Edit Mode, which uses the finest select mode that finds anything."""

    def __init__(self, marquee: ElementMarquee, modes: tuple[bool, ...]) -> None:
        self._marquee, self.is_visible_only = marquee, marquee.marquee_options.visible_only
        self._taken: dict[int, list[Bools]] = {
            element_type: [
                np.zeros_like(edited.shown[element_type]) for edited in marquee.edit_meshes
            ]
            for element_type in np.flatnonzero(modes).tolist()
        }
        self._element_type = min(self._taken)

    def take(self, outline: Floats, rule: str, adds: bool) -> None:
        marquee = self._marquee
        marquee.marquee_options = marquee.marquee_options._replace(rule=rule)
        polygon, self._element_type = polygon_of(marquee.view, outline), min(self._taken)
        for element_type, old in self._taken.items():
            new = marquee.find(polygon, element_type)
            self._taken[element_type] = list(map(np.logical_or, old, new)) if adds else new
            if any(each.any() for each in self._taken[element_type]):
                self._element_type = element_type
                break

    def summary(self) -> str:
        count = sum(int(each.sum()) for each in self._taken[self._element_type])
        return amount(count, *_ELEMENT_NAMES[self._element_type])

    def preview(self) -> Callable[[Color], None]:
        element_type = self._element_type
        corners = [
            self._marquee.corners(i, element_type, each)
            for i, each in enumerate(self._taken[element_type])
        ]
        shapes = [OverlayBatch(each[:: len(each) // _MAX_PREVIEWED + 1]) for each in corners]

        def draw(color: Color) -> None:
            for shape in shapes:
                shape.draw(
                    (*color[:3], (1.0, 1.0, color[3])[element_type]), (6, 2, 1)[element_type]
                )

        return draw

    def outline(self, gesture: Gesture) -> None:
        return None

    def apply(self, context: Any, mode: str) -> bool:
        has_changed = False
        for edited, taken in zip(
            self._marquee.edit_meshes, self._taken[self._element_type], strict=True
        ):
            wanted = combined(mode, edited.selected[self._element_type], taken)
            obj = lookup.objects.one(edited.uid)
            has_changed |= edit_mesh.select(
                obj, edited, self._element_type, wanted, mode in {"SET", "AND"}
            )
        return has_changed


def _take_all(marquee: Marquee, outlines: list[tuple[Floats, MarqueeOptions]]) -> MarqueeResult:
    marquee, found = marquee.without_caches(), NOTHING
    for outline, marquee.marquee_options in outlines:
        found = MarqueeResult(*map(_union, found, marquee.find(polygon_of(marquee.view, outline))))
    return found


def _union(first: Any, second: Any) -> Any:
    return distinct_values(np.concatenate([first, second]))
