"""The settings that a shader needs, for one species of a foliage modifier."""

from __future__ import annotations

from typing import Any

from ...foliage import modifier as foliage_modifier
from ...foliage.nodes.modifier import SPEC
from ...foliage.species import sync
from ...foliage.species import table as species
from ...scene import species_table

_KEYS = ("stiffness", "variation", "max_bend", "flutter")


class ShaderSettings:
    """`table` is the mesh of the species, or None unless the plants arch."""

    def __init__(self, obj: Any, number: int, is_for_godot: bool) -> None:
        modifier = SPEC.modifier_of(obj)
        self._own = [foliage_modifier.setting(modifier, key) for key in _KEYS]
        self._more = {"owner": number} if is_for_godot else None
        storage = sync.arches(obj) and species_table.of_modifier(modifier)
        self.table: Any = storage.data if storage else None

    def properties(self, row: int) -> dict[str, Any]:
        """Combines them as the modifier's nodes do."""
        stiffness, variation, max_bend, flutter = self._own
        more = dict(self._more or {})
        if self.table:
            stiffness += species.value(self.table, row, "stiffness") - 0.5
            max_bend = min(max_bend, species.value(self.table, row, "max_bend"))
            flutter *= species.value(self.table, row, "flutter")
            if self._more:
                more["opens"] = int(species.value(self.table, row, "opens"))
        values = stiffness, variation, max_bend, flutter
        return {"foliage": [round(each, 6) for each in values]} | more

    def sway(self, row: int) -> float:
        return float(species.value(self.table, row, "sway")) if self.table else 0.0
