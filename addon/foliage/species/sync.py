"""Keeps the tables of arching foliage true to the plants."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any, cast

import bpy

from ...blender.nodes.groups import ROLE
from ...scene import species_table
from .. import modifier as foliage_modifier
from .. import parts
from ..nodes.modifier import SPEC
from . import rows, staleness, survey, table
from .rows import Choices
from .table import SpeciesRow


def arches(obj: Any) -> bool:
    modifier = SPEC.modifier_of(obj)
    return bool(modifier and foliage_modifier.setting(modifier, "bending") == "Arch")


def key_of(row: Any) -> str:
    """Returns the key of a stored row's choices, by its sources' present names."""
    if "parts" not in row:
        return ""
    return rows.key_of([part.get("source") for part in row["parts"]], row["name"])


def choices_of(obj: Any) -> Choices:
    """Returns what the artist chose for each species, including those that are gone for now."""
    if not (storage := species_table.of_object(obj)):
        return {}
    found: Choices = json.loads(storage.data.get(table.ABSENT, "{}"))
    present = species_table.rows_of(obj)[1:]
    return found | {key_of(row): row["chosen"].to_dict() for row in present if row["chosen"]}


def refresh(objects: Iterable[Any], scene: Any, choices: dict[Any, Choices] | None = None) -> None:
    """Makes new tables. An object keeps its choices, unless `choices` has others for it."""
    plants = parts.grouped([obj for obj in objects if arches(obj) and parts.is_current(obj)])
    given = choices or {}
    wanted = {
        plant: next((given[obj] for obj in plant if obj in given), choices_of(plant[0]))
        for plant in plants
    }
    digests = {obj: staleness.of_plants(obj) for plant in plants for obj in plant}
    # Copies of a plain mesh get one table between them.
    leads: dict[Any, tuple[Any, ...]] = {}
    twins = {}
    for plant in plants:
        is_plain = all(obj.modifiers[0] == SPEC.modifier_of(obj) for obj in plant)
        key = *map(digests.get, plant), repr(wanted[plant].get(""))
        twins[plant] = leads.setdefault(key if is_plain else plant, plant)
    storages = _known_tables(leads, wanted)
    unread = [plant for plant in leads.values() if plant[0] not in storages]
    flat = [obj for plant in unread for obj in plant]
    surveys = dict(zip(flat, survey.of(flat, scene) if flat else (), strict=True))
    for plant in unread:
        unit = foliage_modifier.setting(SPEC.modifier_of(plant[0]), "unit_scale")
        if surveys[plant[0]].kinds:
            tables = [rows.of_scatter(plant[0], surveys[plant[0]], wanted[plant], unit)]
        else:
            meshes = [surveys[obj].mesh for obj in plant]
            tables = [
                [row] for row in rows.of_meshes([*plant], meshes, wanted[plant].get("", {}), unit)
            ]
        for obj, own in zip(plant, tables, strict=True):
            storages[obj] = _new_table(obj, own, digests[obj], wanted[plant])
    for plant, lead in twins.items():
        for obj, alike in zip(plant, lead, strict=True):
            table.put(SPEC.modifier_of(obj), storages[alike])


def _known_tables(leads: dict[Any, tuple[Any, ...]], wanted: dict[Any, Choices]) -> dict[Any, Any]:
    """Finds tables for plain single meshes that have none yet, among those of their copies."""
    new = {
        key[0]: plant[0]
        for key, plant in leads.items()
        if key != plant and len(plant) == 1 and plant[0].data.users > 1
        if not wanted[plant] and not species_table.of_modifier(SPEC.modifier_of(plant[0]))
    }
    found, objects = {}, cast(Any, bpy.data.objects)
    for obj in (each for each in objects if new and each.name.startswith(".")):
        is_table = obj.type == "MESH" and obj.data.get(ROLE) == species_table.TABLE_ROLE
        is_wanted = is_table and obj.data[table.MADE_FROM] in new
        if is_wanted and not obj.data[species_table.ROWS][1]["chosen"]:
            found[new[obj.data[table.MADE_FROM]]] = obj
    return found


def _new_table(obj: Any, own: list[SpeciesRow], digest: str, choices: Choices) -> Any:
    storage = table.new(f".{obj.name} Species", own, digest)
    present = set(map(key_of, storage.data[species_table.ROWS][1:]))
    storage.data[table.ABSENT] = json.dumps({k: v for k, v in choices.items() if k not in present})
    if obj.modifiers[0] != SPEC.modifier_of(obj) and _may_change_with_its_nodes(obj, own):
        storage.data[table.MADE_BY] = staleness.of_making(obj)
    return storage


def _may_change_with_its_nodes(obj: Any, own: list[SpeciesRow]) -> bool:
    """A scatter that shows each of its sources as it is keeps its species at any density."""
    plants = [row.about.get("parts", ()) for row in own]
    sources = (each for each in staleness.sources_of(obj) if each.type == "MESH")
    count = sum(bool(len(each.data.polygons)) for each in sources)
    return any(len(each) != 1 for each in plants) or count != len(plants)
