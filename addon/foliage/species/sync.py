"""Keeps the tables of arching foliage true to the plants."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, cast

import bpy
import numpy as np

from ...blender import mesh_arrays
from ...blender.nodes.groups import ROLE
from ...scene import species_table
from ...scene.instances.edited import is_helper_object
from ...scene.instances.sources import InstanceSources
from .. import modifier as foliage_modifier
from .. import parts
from ..nodes.modifier import SPEC
from . import losses, rows, survey, table
from .rows import Choices

# The settings that decide what a plant is.
_FINDING = ("plants", "clump_size", "id_attribute", "up", "pinning", "pin_attribute", "unit_scale")


def arches(obj: Any) -> bool:
    modifier = SPEC.modifier_of(obj)
    return bool(modifier and foliage_modifier.setting(modifier, "bending") == "Arch")


def is_stale(obj: Any) -> bool:
    """Returns whether the plants have changed since the table was made, in a way cheap to see."""
    storage = species_table.of_modifier(SPEC.modifier_of(obj))
    return not storage or storage.data[table.MADE_FROM] != _digest(obj)


def choices_of(obj: Any) -> Choices:
    """Returns what the artist chose for each species, also under its source's present name."""
    found = {}
    for row in species_table.rows_of(obj)[1:]:
        sources = {part["source"].name for part in row.get("parts", ()) if part.get("source")}
        for name in row["name"], *(sources if len(sources) == 1 else ()):
            found[name] = row["chosen"].to_dict()
    return found


def refresh(objects: Iterable[Any], scene: Any, choices: dict[Any, Choices] | None = None) -> None:
    """Makes new tables. An object keeps its choices, unless `choices` has others for it."""
    plants = parts.grouped([obj for obj in objects if arches(obj) and parts.is_current(obj)])
    given = choices or {}
    wanted = {
        plant: next((given[obj] for obj in plant if obj in given), choices_of(plant[0]))
        for plant in plants
    }
    digests = {obj: _digest(obj) for plant in plants for obj in plant}
    # Copies of a plain mesh get one table between them.
    leads: dict[Any, tuple[Any, ...]] = {}
    twins = {}
    for plant in plants:
        is_plain = all(obj.modifiers[0] == SPEC.modifier_of(obj) for obj in plant)
        key = *map(digests.get, plant), repr(_first(wanted[plant]))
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
                [row] for row in rows.of_meshes([*plant], meshes, _first(wanted[plant]), unit)
            ]
        for obj, own in zip(plant, tables, strict=True):
            storages[obj] = table.new(f".{obj.name} Species", own, digests[obj])
    for plant, lead in twins.items():
        for obj, alike in zip(plant, lead, strict=True):
            table.put(SPEC.modifier_of(obj), storages[alike])


def _first(choices: Choices) -> dict[str, Any]:
    """A mesh has one species, whatever it was called."""
    return next(iter(choices.values()), {})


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


def _digest(obj: Any) -> str:
    modifier, found = SPEC.modifier_of(obj), hashlib.sha256()
    earlier = obj.modifiers[: obj.modifiers.find(modifier.name)]
    sky = np.array(obj.matrix_world.to_3x3().normalized()[2])
    facts = [foliage_modifier.setting(modifier, key) for key in _FINDING]
    facts += [(each.type, each.show_viewport) for each in earlier]
    facts.append(int((np.r_[sky, -sky]).argmax()))
    found.update(repr(facts).encode())
    sources = [each for each in InstanceSources().objects(obj) if not is_helper_object(each)]
    for each in sorted(sources, key=lambda each: each.name_full):
        found.update(each.name_full.encode() + b"".join(_looks(each)))
    # Sculpting the ground under a scatter changes no species.
    if not sources:
        found.update(b"".join(_looks(obj)))
    return found.hexdigest()[:32]


def _looks(obj: Any) -> Iterator[bytes]:
    materials = [slot.material for slot in obj.material_slots if slot.material]
    modifiers = [(each.type, each.show_viewport) for each in obj.modifiers if each.type != "NODES"]
    facts = [each.name_full for each in materials], modifiers, losses.summary(obj)
    yield repr(facts).encode()
    if obj.type == "MESH" and len(obj.data.vertices) <= survey.MAX_VERTICES:
        mesh = obj.data
        yield mesh_arrays.positions(mesh).tobytes() + mesh_arrays.edges(mesh).tobytes()
        if (marks := mesh.attributes.get(survey.LIMB)) and marks.data_type == "INT":
            yield mesh_arrays.values(marks).tobytes()
