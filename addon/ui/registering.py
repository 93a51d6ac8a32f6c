"""Registers a feature's classes and then its parts, and undoes that in reverse."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import bpy


class UiFeature(NamedTuple):
    """Each part has `register` and `unregister`."""

    classes: Sequence[Any]
    parts: Sequence[Any]

    def register(self) -> None:
        for each in self.classes:
            bpy.utils.register_class(each)
        for part in self.parts:
            part.register()

    def unregister(self) -> None:
        for part in reversed(self.parts):
            part.unregister()
        for each in reversed(self.classes):
            bpy.utils.unregister_class(each)


class MenuEntries:
    """A part that adds to Blender's own menus, each given by its name."""

    def __init__(self, **entries: Callable[[Any, Any], None]) -> None:
        self._entries = entries

    def register(self) -> None:
        for name, entry in self._entries.items():
            getattr(bpy.types, name).append(entry)

    def unregister(self) -> None:
        for name, entry in self._entries.items():
            getattr(bpy.types, name).remove(entry)
