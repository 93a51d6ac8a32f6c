"""Groups the index's rows into objects and instances. Cached until the rows change."""

from __future__ import annotations

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ...core.arrays import Bools, Floats, Ints, expand_runs
from ...scene.index.scene_index import Index
from ...scene.instances.contents import ID, NO_ID, OCCURRENCE
from ...scene.wire_shapes import Gizmo

# The look (see `RowGroups`) of a row that every marquee ignores.
IGNORED = 0


class Units:
    """Runs of rows that are tested together: objects, top-level instances or single rows.

    Unit i has the rows starts[i] : starts[i] + sizes[i].
    """

    def __init__(self, is_start: Bools, looks: Ints) -> None:
        self.starts = np.flatnonzero(is_start).astype(np.int32)
        self.sizes = np.diff(self.starts, append=np.int32(len(is_start)))
        self.of_row = is_start.cumsum(dtype=np.int32) - 1
        self.are_rows = len(self.starts) == len(is_start)
        self._looks = looks
        self._counts: dict[bytes, Ints] = {}

    def tally(self, rows: Ints) -> tuple[Ints, Ints]:
        """Returns the units of the ascending `rows`, and how many of the rows are in each unit."""
        units = self.of_row.take(rows)
        is_cut = np.ones(len(rows) + 1, bool)
        np.not_equal(units[1:], units[:-1], out=is_cut[1:-1])
        (cuts,) = is_cut.nonzero()
        return units.take(cuts[:-1]), cuts[1:] - cuts[:-1]

    def rows(self, units: Ints) -> Ints:
        if self.are_rows:
            return units
        return expand_runs(self.starts.take(units), self.sizes.take(units))

    def counts(self, is_shown: Bools) -> Ints:
        """Returns how many rows of each unit are shown. `is_shown` has a flag for each look."""
        key = is_shown.tobytes()
        if key not in self._counts:
            shown = is_shown.take(self._looks)
            self._counts[key] = np.add.reduceat(shown, self.starts, dtype=np.int32)
        return self._counts[key]

    def middles(self, boxes: Floats) -> Floats:
        """Returns each unit's centre (3, units), from the rows' (6, n) boxes, which it changes."""
        boxes[:, np.flatnonzero(self._looks == IGNORED)] = np.nan
        low, high = boxes[:3], boxes[3:]
        if not self.are_rows:
            low = np.fmin.reduceat(low, self.starts, axis=1)
            high = np.fmax.reduceat(high, self.starts, axis=1)
        middles: Floats = np.add(low, high, dtype=np.float64)
        middles /= 2
        return middles


class RowGroups:
    """The rows of one index revision, grouped by object, by instance and by look.

    A look numbers a combination of shape type, display type and object type. A viewport shows or
    hides all rows of a look together. `samples` has a prototype for each look.

    Removed rows are ignored. So are the gizmos of an object or instance that has other geometry.
    """

    def __init__(self, index: Index) -> None:
        placements, count = index.placements, index.placements.row_count
        self.revision = index.revision
        self.looks, self.samples = _looks(index)
        by_serial = index.prototypes.by_serial
        self.is_gizmo = np.array(
            [False, *(isinstance(by_serial[serial].shape, Gizmo) for serial in self.samples)]
        )
        self.is_instance = np.zeros(count, bool)
        self._starts_instance = np.ones(count, bool)
        starts_object = np.zeros(count, bool)
        starts_object[[0, *(span.start for span in placements.spans.values())]] = True
        # The placements of one collection share their keys.
        starts: dict[int, tuple[Ints, list[int]]] = {}
        for owner, span in placements.spans.items():
            if (record := index.records[owner]).instance_count:
                starts.setdefault(id(record.keys), (record.keys, []))[1].append(span.start)
        for keys, firsts in starts.values():
            ids, occurrences = keys[:, ID], keys[:, OCCURRENCE]
            rows = np.add.outer(firsts, np.arange(len(keys)))
            self.is_instance[rows] = ids != NO_ID
            # The sub-instances of one top-level instance are contiguous.
            differs = (ids[1:] != ids[:-1]) | (occurrences[1:] != occurrences[:-1])
            self._starts_instance[rows[:, 1:]] = differs
        self.objects = Units(starts_object, self.looks)
        if self.is_gizmo.any():
            is_gizmo = self.is_gizmo.take(self.looks)
            is_solid = ~self.is_gizmo
            is_solid[IGNORED] = False
            has_solid = np.where(
                self.is_instance,
                self.instances.counts(is_solid).take(self.instances.of_row),
                self.objects.counts(is_solid).take(self.objects.of_row),
            )
            self.looks[is_gizmo & (has_solid > 0)] = IGNORED
        self.points: dict[tuple[Units, str], Floats] = {}

    @cached_property
    def single_rows(self) -> Units:
        return Units(np.ones(len(self.looks), bool), self.looks)

    @cached_property
    def instances(self) -> Units:
        if self._starts_instance.all():
            return self.single_rows
        return Units(self._starts_instance, self.looks)


_row_groups_cache: WeakKeyDictionary[Index, RowGroups] = WeakKeyDictionary()


def of(index: Index) -> RowGroups:
    """Returns the cached groups of an index, which must have at least one row."""
    if index not in _row_groups_cache or _row_groups_cache[index].revision != index.revision:
        _row_groups_cache[index] = RowGroups(index)
    return _row_groups_cache[index]


def _looks(index: Index) -> tuple[Ints, list[int]]:
    """Returns each row's look, and a prototype's serial for each look after IGNORED."""
    placements, count = index.placements, index.placements.row_count
    known: dict[tuple[Any, ...], tuple[int, int]] = {}
    serials, looks = [], []
    for serial, each in sorted(index.prototypes.by_serial.items()):
        look = type(each.shape), each.surface is None, each.display, each.object_type
        serials.append(serial)
        looks.append(known.setdefault(look, (len(known) + 1, serial))[0])
    prototype_indices = np.array(serials, np.int32).searchsorted(placements.prototypes[:count])
    found = np.array(looks, np.int16).take(prototype_indices, mode="clip")
    found[np.isnan(placements.boxes[0, :count])] = IGNORED
    return found, [serial for _, serial in known.values()]
