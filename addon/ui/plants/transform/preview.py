"""Shows where plants will go, as a ghost over the finished picture.

The scatter is evaluated only when the transform is confirmed, so its size does not matter here.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ....core.arrays import Floats
from ....editing.plants import Plants
from ....picking.query import Query
from ....scene.instances.contents import ID, OCCURRENCE
from ....scene.instances.ids import encoded, with_codes
from ....spatial import affine
from ... import drawing
from ...tint import Tint

_MAX_PLANTS, _MAX_ROWS = 300, 3000
_AXIS_COLORS = ((1.0, 0.2, 0.32, 0.9), (0.55, 0.86, 0.0, 0.9), (0.16, 0.56, 1.0, 0.9))


class Ghosts:
    """The shapes of some of the plants, which stand in for all of them."""

    def __init__(self, query: Query, chosen: list[Plants]) -> None:
        index, self._query = query.index, query
        stride = sum(len(each.codes) for each in chosen) // _MAX_PLANTS + 1
        self.plants = [each.only(np.arange(0, len(each.codes), stride)) for each in chosen]
        rows, owners, first = [], [], 0
        for plants in self.plants:
            keys = index.records[plants.uid].keys
            own = with_codes(keys, plants.codes)
            owners.append(
                first + plants.codes.searchsorted(encoded(keys[own, ID], keys[own, OCCURRENCE]))
            )
            rows.append(own + index.placements.spans[plants.uid].start)
            first += len(plants.codes)
        stride = sum(map(len, rows)) // _MAX_ROWS + 1
        shown, self._owners = np.concatenate(rows)[::stride], np.concatenate(owners)[::stride]
        self._serials = index.placements.prototypes.take(shown)
        # Playback replaces the index's prototypes, which would otherwise be freed.
        self._kept = [index.prototypes.by_serial[each] for each in set(self._serials.tolist())]
        tops = np.concatenate([each.matrices for each in self.plants])[self._owners]
        self._offsets = np.linalg.pinv(tops) @ affine.square(index.placements.matrices[shown])

    def at(self, transform: Callable[[Plants], Floats]) -> Tint:
        tops = np.concatenate([transform(each) for each in self.plants])
        return Tint(self._query, self._serials, (tops[self._owners] @ self._offsets)[:, :3])


def draw_axes(pivot: Floats, frame: Floats, axes: tuple[int, ...], length: float) -> None:
    """Draws the axes of a constraint. They are in pieces, as no line may pass behind the eye."""
    steps = np.linspace(-length, length, 65)[:, None]
    for axis in axes:
        points = pivot + steps * frame[:, axis]
        lines = drawing.OverlayBatch(np.stack([points[:-1], points[1:]], axis=1))
        lines.draw(_AXIS_COLORS[axis], 1.5)


def draw_tether(start: Any, end: Any) -> None:
    line = drawing.OverlayBatch(np.array([[(*start, 0), (*end, 0)]]))
    line.draw((0, 0, 0, 0.5), 3)
    line.draw((1, 1, 1, 0.9), 1)
