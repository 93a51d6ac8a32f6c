"""Shows the modifier's inputs as attributes of `Foliage`, and checks the values given to them."""

from __future__ import annotations

from typing import Any

from ..blender import compat
from ..core import arguments
from ..core.errors import InvalidArgumentError, TussockError
from . import modifier as foliage_modifier
from .settings import SETTINGS


class Input:
    """An input of the modifier, as a checked attribute."""

    def __init__(self, key: str = "") -> None:
        self._key = key

    def __set_name__(self, _owner: type, name: str) -> None:
        self._key = self._key or name
        self._setting = SETTINGS[self._key]
        self.__doc__ = self._setting.description

    def __get__(self, foliage: Any, _owner: type) -> Any:
        if foliage is None:
            return self
        value = foliage_modifier.setting(foliage.modifier, self._key)
        return {name: word for word, name in self._setting.choices}.get(value) or value

    def __set__(self, foliage: Any, value: Any) -> None:
        check_has(foliage.object, self._key)
        compat.set_modifier_input(foliage.modifier, self._setting.name, self._checked(value))

    def _checked(self, value: Any) -> Any:
        key, setting = self._key, self._setting
        if choices := dict(setting.choices):
            return choices[arguments.choice(value, key, tuple(choices))]
        if setting.kind == "Bool":
            return arguments.flag(value, key)
        if setting.kind == "Vector":
            return arguments.vector(value, key)
        if setting.kind == "String":
            return checked_text(value, key)
        number = arguments.number(value, key, *setting.limits)
        return round(number) if setting.kind == "Int" else number


def check_has(obj: Any, key: str) -> None:
    """Raises unless the object's foliage may be changed, and is new enough to have the setting."""
    name = SETTINGS[key].name
    if compat.modifier_input(foliage_modifier.checked_modifier(obj), name) is None:
        raise TussockError(f"This foliage has no {name} yet. Update it first.")


def checked_text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise InvalidArgumentError(f"{name} must be text, not {value!r:.80}.")
    return value
