"""How stored data refers to a group: as "key:name", never by the group's bit.

An object from another file is matched by the name. The key lets a group keep answering to an old
name that could not be rewritten, such as a linked object's, without capturing other objects.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from ..model.groups import ALL_COLLIDE, Group, GroupMatrix
from .properties import stored

_FIRST_KEY = "default"


class Directory:
    """A snapshot of a scene's groups. It writes nothing, so drawing code may use it."""

    def __init__(self, scene: Any) -> None:
        settings = stored(scene)
        entries = list(settings.groups)
        cells = settings.matrix
        is_sound = len(cells) == len(ALL_COLLIDE) and not cells.strip("012")
        groups = tuple(Group(each.title, each.bit, each.color[:]) for each in entries)
        self.table = GroupMatrix(groups or GroupMatrix().groups, cells if is_sound else ALL_COLLIDE)
        self.keys = {each.title: each.key for each in entries} or {"Default": _FIRST_KEY}
        self.aliases = {alias: each.title for each in entries for alias in unpacked(each.aliases)}
        self._names = self.aliases | {self.reference(name): name for name in self.keys}

    def reference(self, name: Any) -> str:
        return f"{self.keys[self.table.group(name).name]}:{name}"

    def name(self, reference: str) -> str:
        """Returns a reference's current group name, which `table` lacks if the group is missing."""
        return self._names.get(reference) or reference.partition(":")[2]

    def names(self, text: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.name, unpacked(text))))

    def packed(self, names: Iterable[Any]) -> str:
        return packed(map(self.reference, names))


def packed(references: Iterable[str]) -> str:
    """Returns a list as text, because a library override cannot remove an item from a list."""
    return json.dumps(list(dict.fromkeys(references)))


def unpacked(text: str) -> list[str]:
    try:
        references = json.loads(text) if text else []
    except ValueError:
        return []
    return list(map(str, references)) if isinstance(references, list) else []
