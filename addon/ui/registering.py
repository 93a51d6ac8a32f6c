"""Registers a feature's classes and then its parts, and unregisters them in reverse."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import bpy


class UiFeature(NamedTuple):
    """A feature's Blender classes, and its parts, which each have `register` and `unregister`."""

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
    """A feature's entries in Blender's own menus. Each keyword argument names a menu."""

    def __init__(self, **entries: Callable[[Any, Any], None]) -> None:
        self._entries = entries

    def register(self) -> None:
        for name, entry in self._entries.items():
            getattr(bpy.types, name).append(entry)

    def unregister(self) -> None:
        for name, entry in self._entries.items():
            getattr(bpy.types, name).remove(entry)


class PropertiesOn:
    """Properties of a type of data-block, by name."""

    def __init__(self, owner: Any, **properties: Any) -> None:
        self._owner, self._properties = owner, properties

    def register(self) -> None:
        for name, each in self._properties.items():
            setattr(self._owner, name, each)

    def unregister(self) -> None:
        for name in self._properties:
            delattr(self._owner, name)
