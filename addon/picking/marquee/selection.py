"""What a marquee returns."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from ...blender import lookup
from ...core.arrays import Ints
from ...scene.index.scene_index import Index
from ...scene.instances.ids import Instances, instances_of
from .search import MarqueeResult


class Selection:
    """It stays as arrays until it is asked, and describes the scene as it was when it was made."""

    def __init__(self, index: Index, result: MarqueeResult) -> None:
        self._owners = result.owners
        # By placer: the keys of all its rows, which are never changed, and the places taken.
        self._taken = {
            owner: (index.records[owner].keys, places)
            for owner, places in by_owner(index, result.rows).items()
        }

    @cached_property
    def objects(self) -> list[Any]:
        """The objects that the rule holds for, each judged together with all that it places."""
        found = lookup.objects.many(self._owners.tolist())
        return sorted(found.values(), key=lambda obj: obj.name_full)

    @cached_property
    def instances(self) -> Instances:
        found = lookup.objects.many(self._taken)
        return instances_of(
            {
                obj.name_full: self._taken[uid][0].take(self._taken[uid][1], 0)
                for uid, obj in found.items()
            }
        )

    def __repr__(self) -> str:
        count = sum(len(places) for _, places in self._taken.values())
        return f"<Selection of {len(self._owners):,} objects and {count:,} instances>"


def by_owner(index: Index, rows: Ints) -> dict[int, Ints]:
    """Rising rows, as places in their owners' records."""
    found, first = {}, 0
    while first < len(rows):
        owner = index.placements.owners.item(rows[first])
        span = index.placements.spans[owner]
        end = int(rows.searchsorted(rows.dtype.type(span.stop)))
        found[owner], first = rows[first:end] - span.start, end
    return found
