"""Reads the instances of several objects, each by the fastest route."""

from __future__ import annotations

from typing import Any

from ...blender import progress
from ..parts import PartReader
from .contents import Reading
from .from_arrays import DirectReader, NeedsListingError
from .from_depsgraph import read_listed


def may_instance(obj: Any) -> bool:
    return obj.instance_type != "NONE" or any(
        each.type in ("NODES", "PARTICLE_SYSTEM") for each in obj.modifiers
    )


def is_collection_instance(obj: Any) -> bool:
    return bool(obj.instance_type == "COLLECTION" and obj.instance_collection)


def is_instanced_on_parent(obj: Any) -> bool:
    return bool(obj.parent and obj.parent.instance_type in ("VERTS", "FACES"))


def read(depsgraph: Any, instancers: list[Any], parts: PartReader) -> list[Reading]:
    """Returns a reading for each instancer. An unchanged scene gives the same rows and order."""
    readings, unread, direct = {}, [], DirectReader(depsgraph, parts)
    for instancer in instancers:
        try:
            readings[instancer.session_uid] = direct.read(instancer.evaluated_get(depsgraph))
        except NeedsListingError:
            unread.append(instancer.evaluated_get(depsgraph))
    if unread:
        with progress.on_cursor() as report:
            readings |= read_listed(depsgraph, unread, parts, report)
    return [readings[instancer.session_uid] for instancer in instancers]
