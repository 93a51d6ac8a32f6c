"""`Selection`: the result of a marquee or cone query."""

from __future__ import annotations

from functools import cached_property

import bpy

from ...blender import lookup
from ...core.arrays import Ints
from ...scene.index.scene_index import Index
from ...scene.instances.ids import Instances, instances_of
from .search import MarqueeResult


class Selection:
    """The objects and instances that a marquee found, in the scene as it was at the time.

    `objects` and `instances` are built when first read.
    """

    def __init__(self, index: Index, result: MarqueeResult) -> None:
        self._owners = result.owners
        # For each instancer: the keys of all its rows (never modified), and the indices found.
        self._taken = {
            owner: (index.records[owner].keys, indices)
            for owner, indices in by_owner(index, result.rows).items()
        }

    @cached_property
    def objects(self) -> list[bpy.types.Object]:
        """The objects that pass the rule, sorted by name.

        An instancer is tested together with all its instances.
        """
        found = lookup.objects.many(self._owners.tolist())
        return sorted(found.values(), key=lambda obj: obj.name_full)

    @cached_property
    def instances(self) -> Instances:
        """The instances that pass the rule."""
        found = lookup.objects.many(self._taken)
        return instances_of(
            {
                obj.name_full: self._taken[uid][0].take(self._taken[uid][1], 0)
                for uid, obj in found.items()
            }
        )

    def __repr__(self) -> str:
        count = sum(len(indices) for _, indices in self._taken.values())
        return f"<Selection of {len(self._owners):,} objects and {count:,} instances>"


def by_owner(index: Index, rows: Ints) -> dict[int, Ints]:
    """Splits ascending rows by owner, and returns them as indices into each owner's record."""
    found, first = {}, 0
    while first < len(rows):
        owner = index.placements.owners.item(rows[first])
        span = index.placements.spans[owner]
        end = int(rows.searchsorted(rows.dtype.type(span.stop)))
        found[owner], first = rows[first:end] - span.start, end
    return found
