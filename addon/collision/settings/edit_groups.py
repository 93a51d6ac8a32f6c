"""Changes a scene's groups, and keeps every stored reference pointing at the right group."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import bpy

from ...scene.instances.reading import may_instance
from ...scene.instances.sources import InstanceSources
from ..model.groups import GroupMatrix
from .group_refs import Directory, packed, unpacked
from .properties import editable, is_editable, stored

_LISTS = ("ignores", "query_groups", "selecting_groups")


def store(scene: Any, table: GroupMatrix, renamed: Mapping[str, str] | None = None) -> None:
    settings, old = editable(scene), Directory(scene)
    keys = {(renamed or {}).get(name, name): key for name, key in old.keys.items()}
    histories = {each.key: (each.aliases, each.engine) for each in settings.groups}
    # Entries are reused, since a panel's button may be editing an entry.
    while len(settings.groups) > len(table.groups):
        settings.groups.remove(len(settings.groups) - 1)
    for index, group in enumerate(table.groups):
        entry = settings.groups[index] if index < len(settings.groups) else settings.groups.add()
        entry.title, entry.bit, entry.color = group
        # Blender's lists search by `name`.
        entry.name = group.name
        entry.key = keys.get(group.name) or uuid.uuid4().hex[:8]
        entry.aliases, entry.engine = histories.get(entry.key, ("", ""))
    settings.matrix = table.cells
    settings.active_index = min(settings.active_index, len(table.groups) - 1)


def rename(scene: Any, name: str, new_name: str) -> None:
    old = Directory(scene)
    table = old.table.renamed(name, new_name)
    users = list(_users_of(scene, old, name))
    store(scene, table, {name: new_name})
    _repoint(scene, users, lambda reference: old.name(reference) == name, new_name, new_name)


def remove(scene: Any, name: str, move_to: str | None) -> None:
    """Removes a group. Without `move_to`, members keep the missing name, which Check reports."""
    old = Directory(scene)
    table = old.table.without(name)
    if move_to is not None:
        table.group(move_to)
    users = list(_users_of(scene, old, name))
    store(scene, table)
    _repoint(scene, users, lambda reference: old.name(reference) == name, move_to, None)


def names_in_use(scene: Any) -> set[str]:
    directory = Directory(scene)
    return {directory.name(each) for block in _blocks(scene) for each in _references(block)}


def _repoint(
    scene: Any,
    users: list[Any],
    is_old: Callable[[str], bool],
    members_to: str | None,
    ignores_to: str | None,
) -> None:
    directory, kept = Directory(scene), set[str]()
    elsewhere = {each for other in bpy.data.scenes if other != scene for each in _contents(other)}

    def successor(reference: str, name: str | None) -> str | None:
        return (name and directory.reference(name)) if is_old(reference) else reference

    for block in users:
        settings = stored(block)
        if not is_editable(block) or block in elsewhere:
            kept.update(filter(is_old, _references(block) if ignores_to else [settings.group]))
            continue
        if getattr(settings, "group", ""):
            settings.group = successor(settings.group, members_to) or settings.group
        for field in _LISTS:
            if any(map(is_old, references := unpacked(getattr(settings, field, "")))):
                name = ignores_to if field == "ignores" else members_to
                changed = (successor(each, name) for each in references)
                setattr(settings, field, packed(filter(None, changed)))
    if members_to:
        _add_aliases(scene, members_to, kept)


def _add_aliases(scene: Any, name: str, references: set[str]) -> None:
    if not references:
        return
    for entry in stored(scene).groups:
        known = set(unpacked(entry.aliases))
        entry.aliases = packed(
            sorted(known | references if entry.title == name else known - references)
        )


def _users_of(scene: Any, directory: Directory, name: str) -> Iterator[Any]:
    for block in _blocks(scene):
        if name in map(directory.name, _references(block)):
            yield block


def _blocks(scene: Any) -> list[Any]:
    return [scene, scene.collection, *bpy.data.collections, *bpy.data.objects]


def _contents(scene: Any) -> list[Any]:
    sources = InstanceSources()
    placed = frozenset().union(*map(sources, filter(may_instance, scene.objects)))
    return [*scene.collection.children_recursive, *scene.objects, *placed]


def _references(block: Any) -> list[str]:
    settings = stored(block)
    listed = [each for field in _LISTS for each in unpacked(getattr(settings, field, ""))]
    return list(filter(None, [getattr(settings, "group", ""), *listed]))
