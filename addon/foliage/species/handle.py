"""One species of an arching foliage, as scripts and operators see it."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np

from ...core import arguments
from ...core.errors import TussockError
from ...scene import species_table
from .. import modifier as foliage_modifier
from .. import parts
from ..rig.presets import PRESETS
from . import losses, sync, table

AUTO = "auto"
# For each setting: its label, its greatest value and what it does.
SETTINGS = {
    "stiffness": (
        "Stiffness",
        1.0,
        "Above 0.5 adds to the foliage's Stiffness, and below takes away",
    ),
    "damping": ("Damping", 3.0, "Multiplies the foliage's Damping"),
    "max_bend": (
        "Largest Bend",
        math.pi / 2,
        "Lowers the foliage's Largest Bend. Zero holds still",
    ),
    "flutter": ("Flutter", 3.0, "Multiplies the foliage's Flutter"),
    "sway": ("Branch Sway", 3.0, "How far branches swing on their trunk"),
}


class _SpeciesSetting:
    def __set_name__(self, _owner: type, key: str) -> None:
        self._key, self.__doc__ = key, SETTINGS[key][2]

    def __get__(self, species: Any, _owner: type) -> Any:
        if species is None:
            return self
        mesh, row = species._row()
        return table.value(mesh, row, self._key)

    def __set__(self, species: Any, value: Any) -> None:
        value = arguments.number(value, self._key, 0, SETTINGS[self._key][1] + 1e-6)
        row = species._row()[1]
        objects = parts.of(species._foliage.object)
        for modifier in list(map(foliage_modifier.checked_modifier, objects)):
            if species_table.of_modifier(modifier):
                mesh = table.own(modifier)
                table.set_value(mesh, row, self._key, value)
                mesh[species_table.ROWS][row]["chosen"][self._key] = value


class FoliageSpecies:
    """A kind of plant in a scatter, or the plants of a mesh. Angles are in radians."""

    __slots__ = ("_foliage", "_name")

    stiffness, damping, max_bend = _SpeciesSetting(), _SpeciesSetting(), _SpeciesSetting()
    flutter, sway = _SpeciesSetting(), _SpeciesSetting()

    def __init__(self, foliage: Any, name: str) -> None:
        self._foliage, self._name = foliage, name

    def __repr__(self) -> str:
        return f"FoliageSpecies({self._name!r})"

    @property
    def name(self) -> str:
        """Returns the name of its object, or else of its collection or its material."""
        return self._name

    @property
    def sources(self) -> list[bpy.types.Object]:
        """Returns the objects that it is made of. Nodes may make a plant out of none."""
        if "parts" not in (about := self._about()):
            return list(parts.of(self._foliage.object))
        return list(dict.fromkeys(filter(None, (part.get("source") for part in about["parts"]))))

    @property
    def preset(self) -> str:
        """Returns "grass", "reed", "flower", "bush", "tree", "vine" or "still".

        Setting it resets the other settings. "auto" lets Tussock choose again.
        """
        return str(self._about()["preset"])

    @preset.setter
    def preset(self, preset: str) -> None:
        preset = arguments.choice(preset, "preset", (AUTO, *PRESETS))
        kept = {key: value for key, value in self._about()["chosen"].items() if key == "arch"}
        self._choose(kept | ({} if preset == AUTO else {"preset": preset}))

    @property
    def arch(self) -> bool:
        """Returns whether it may arch. Without, it tilts, but keeps its settings."""
        return bool(self._about()["chosen"].get("arch", True))

    @arch.setter
    def arch(self, is_on: bool) -> None:
        self._choose(self._about()["chosen"].to_dict() | {"arch": arguments.flag(is_on, "arch")})

    @property
    def why_tilting(self) -> str | None:
        """Returns a sentence on what it would lose by arching, or None."""
        reason = self._about().get("reason")
        return losses.sentence(self._name, reason) if reason else None

    @property
    def limbs(self) -> list[tuple[str, int | None, tuple[float, float, float]]]:
        """Returns the level, the parent's index and the pivot of each island.

        The levels are "trunk", "branch" and "leaf". Pivots are in the plant's own space. The parts
        of a plant share one list, with the pivots in this object's space.
        """
        found = {}
        own = self._foliage.object
        for obj in parts.of(own):
            storage = species_table.of_modifier(foliage_modifier.readable_modifier(obj))
            rig = table.read_rig(storage.data, self._row()[1])[2]
            matrix = np.array(own.matrix_world.inverted_safe() @ obj.matrix_world)
            for index in np.unique(rig.limb, return_index=True)[1]:
                x, y, z = (matrix[:3, :3] @ rig.pivot[index] + matrix[:3, 3]).tolist()
                level, parent = (
                    ("trunk", "branch", "leaf")[rig.level[index]],
                    int(rig.parent[index]),
                )
                found[rig.limb[index]] = level, None if parent < 0 else parent, (x, y, z)
        return [found[key] for key in sorted(found)]

    def _row(self) -> tuple[Any, int]:
        """Returns the table's mesh, and the species' row in it."""
        obj = self._foliage.object
        for row, about in enumerate(species_table.rows_of(obj)):
            # A mesh has one species, which may be named after a copy that shares its table.
            if row and (about["name"] == self._name or "parts" not in about):
                return species_table.of_modifier(self._foliage.modifier).data, row
        raise TussockError(f'"{obj.name}" no longer has the species "{self._name}".')

    def _about(self) -> Any:
        mesh, row = self._row()
        return mesh[species_table.ROWS][row]

    def _choose(self, chosen: dict[str, Any]) -> None:
        obj = self._foliage.object
        foliage_modifier.checked_modifier(obj)
        choices = sync.choices_of(obj) | {sync.key_of(self._about()): chosen}
        sync.refresh([obj], foliage_modifier.scene_of(obj), {obj: choices})


def all_of(foliage: Any) -> list[FoliageSpecies]:
    obj = foliage.object
    rows = species_table.rows_of(obj)[1:] if sync.arches(obj) else []
    return [FoliageSpecies(foliage, row["name"] if "parts" in row else obj.name) for row in rows]
