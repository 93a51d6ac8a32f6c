"""Reads the instances of several objects, each by the fastest route."""

from __future__ import annotations

from typing import Any

from ...blender import progress
from ...blender.lookup import uid_of
from ..parts import PartReader
from . import alike
from .contents import Contents, Placement, Reading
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
    readings, unread, direct = dict[int, Reading](), [], DirectReader(depsgraph, parts)
    evaluated = [instancer.evaluated_get(depsgraph) for instancer in instancers]
    groups, others = alike.grouped(evaluated)
    for group in groups:
        try:
            readings |= _placed(direct.read_local(group[0]), group)
        except NeedsListingError:
            unread += group
    for obj in others:
        try:
            readings[uid_of(obj)] = direct.read(obj)
        except NeedsListingError:
            unread.append(obj)
    if unread:
        with progress.on_cursor() as report:
            readings |= read_listed(depsgraph, unread, parts, report)
    return [readings[instancer.session_uid] for instancer in instancers]


def _placed(first: Reading, group: list[Any]) -> dict[int, Reading]:
    local, uid, to_world = first.contents, uid_of(group[0]), alike.transforms(group)
    return {
        uid_of(obj): Reading(
            Contents(local.parts, local.part_indices, matrices, local.keys, local.attributes),
            first.depends_on,
            placement=Placement(uid, local, own),
        )
        for obj, own, matrices in zip(group, to_world, alike.in_world(local, to_world), strict=True)
    }
