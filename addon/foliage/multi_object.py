"""Plants that are made of several objects, as imported trees usually are."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..blender import lookup
from ..core.errors import InvalidArgumentError, TussockError
from . import handle, library_overrides, modifier, plant_detection
from .handle import Foliage
from .plant_detection import points_in_world
from .settings import MOTION, SETTINGS


def join(objects: Any) -> list[Foliage]:
    """Gives all the objects foliage with one root and height, and the first object's motion."""
    try:
        parts = [lookup.checked_object(obj, "Each part") for obj in objects]
    except TypeError:
        raise InvalidArgumentError(f"objects must be a list, not {objects!r:.80}.") from None
    for obj in parts:
        if reason := modifier.why_unavailable(obj):
            raise TussockError(reason)
        if not _is_plain_mesh(obj):
            raise TussockError(f'"{obj.name}" has no mesh of its own, so it cannot be a part.')
        if handle.find(obj):
            modifier.checked_modifier(obj)
    _update()
    found = list(map(handle.add, parts))
    share_a_root(parts)
    for key in (
        key for key, setting in SETTINGS.items() if setting.panel == MOTION and key != "bending"
    ):
        for foliage in found:
            setattr(foliage, key, getattr(found[0], key))
    handle.set_bending(parts, found[0].bending)
    return found


def share_a_root(parts: list[Any]) -> None:
    """Makes meshes bend as one plant. They need foliage and an up-to-date `matrix_world`."""
    if not parts:
        return
    points = np.concatenate(list(map(points_in_world, parts)))
    low, height = points[:, 2].min(), max(float(np.ptp(points[:, 2])), 1e-3)
    root = Vector((*points[points[:, 2] <= low + 0.02 * height, :2].mean(axis=0), low))
    for obj, foliage in ((obj, Foliage(obj)) for obj in parts):
        foliage.plants, foliage.height = "part", min(height, SETTINGS["height"].limits[1])
        foliage.root = obj.matrix_world.inverted_safe() @ root


def override(obj: Any) -> list[Foliage]:
    """Overrides a linked plant, or the plants that `obj` places, and returns their foliage."""
    obj = lookup.checked_object(obj, "obj")
    with_foliage, bare_plants = library_overrides.linked_plants(obj), _bare_plants(obj)
    if not with_foliage and not bare_plants:
        # All instances of a collection are overridden together, so a loop meets finished ones.
        if done := library_overrides.placed_overrides(obj):
            return list(map(Foliage, done))
        if library_overrides.candidates(obj):
            raise TussockError(
                f'No mesh that "{obj.name}" places looks like a plant. Choose each plant under '
                "Placed Plants in the Foliage panel."
            )
        raise TussockError(f'"{obj.name}" is no linked plant, and places none that has foliage.')
    for each in with_foliage:
        modifier.readable_modifier(each)
    chosen = [*with_foliage, *(part for plant in bare_plants for part in plant)]
    linked = [each for each in chosen if each.library]
    overrides = dict(zip(linked, library_overrides.override(linked), strict=True))
    for foliage in (Foliage(overrides[each]) for each in with_foliage):
        # The library's collection of fields is not the level's.
        foliage.field_collection = None
        foliage.update()
    for plant in bare_plants:
        parts = [overrides.get(each, each) for each in plant]
        if len(parts) > 1:
            join(parts)
        else:
            handle.add(parts[0])
    return [Foliage(overrides.get(each, each)) for each in chosen]


def _bare_plants(obj: Any) -> list[list[Any]]:
    """Returns the parts of each plant that needs foliage. A mesh chosen alone always counts."""
    if library_overrides.is_bare_linked_mesh(obj):
        return [] if library_overrides.linked_plants(obj) else [[obj]]
    return plant_detection.plants_among(sorted_into_plants(library_overrides.candidates(obj)))


def sorted_into_plants(objects: list[Any]) -> list[list[Any]]:
    """Groups meshes that share an origin, if any starts well above the lowest foot."""
    _update()
    by_origin: dict[Any, list[Any]] = defaultdict(list)
    for obj in objects:
        origin = tuple(round(value, 4) for value in obj.matrix_world.translation)
        by_origin[origin if _is_plain_mesh(obj) else obj].append(obj)
    found: list[list[Any]] = []
    for group in by_origin.values():
        found += [group] if len(group) > 1 and _is_one_plant(group) else [[obj] for obj in group]
    return found


def _is_one_plant(objects: list[Any]) -> bool:
    points = list(map(points_in_world, objects))
    every = np.concatenate(points)
    lows, sizes = [each[:, 2].min() for each in points], np.ptp(every, axis=0)
    foot = every[every[:, 2].argmin(), :2]
    margin = 0.05 * sizes[2]
    is_over_foot = all(
        (each[:, :2].min(axis=0) - margin < foot).all()
        and (foot < each[:, :2].max(axis=0) + margin).all()
        for each in points
    )
    return bool(
        is_over_foot and max(lows) - min(lows) > 0.1 * sizes[2] and sizes[:2].max() < 2.5 * sizes[2]
    )


def _update() -> None:
    context: Any = bpy.context
    context.view_layer.update()


def _is_plain_mesh(obj: Any) -> bool:
    return bool(obj.type == "MESH" and len(obj.data.vertices))
