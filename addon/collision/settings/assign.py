"""Writes colliders' settings. Everything is checked before anything is changed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ...blender import lookup
from ...core import arguments
from ...core.errors import InvalidArgumentError, TussockError
from ..model.collider import BODIES, SHAPES
from . import physics
from .group_refs import Directory
from .properties import INSTANCE_ITEMS, editable, stored
from .resolve import can_collide

_CHOICES = {
    "body": BODIES,
    "shape": SHAPES,
    "instances": tuple(item[0].lower() for item in INSTANCE_ITEMS),
}
_WEIGHTS = ("mass", "density")
# A part's other settings are its parent's.
_OF_A_PART = ("shape", "material", "radius", "height", "offset")
_LARGEST = 1e9


def objects_from(value: Any) -> list[Any]:
    """Returns a list of checked objects, given one object or several."""
    is_many = isinstance(value, Iterable | bpy.types.bpy_prop_collection)
    many: Any = value if is_many and not isinstance(value, str) else [value]
    return [lookup.checked_object(each, "obj") for each in many]


def names_from(value: Any, name: str) -> list[Any]:
    """Returns a list of group names, given one name or several."""
    if not isinstance(value, Iterable):
        raise InvalidArgumentError(f"{name} must be a list of group names, not {value!r:.80}.")
    return [value] if isinstance(value, str) else list(value)


def assign(directory: Directory, objects: list[Any], changes: dict[str, Any]) -> None:
    values = {name: _stored_form(directory, name, value) for name, value in changes.items()}
    if weights := {name: values.pop(name) for name in _WEIGHTS if name in values}:
        given = {name: value for name, value in weights.items() if value is not None}
        if len(given) > 1:
            raise InvalidArgumentError("Give a mass or a density, not both.")
        values |= given | {"weight": next(iter(given), "none").upper()}
    for obj in objects:
        if not can_collide(obj):
            raise TussockError(
                f'"{obj.name}" cannot be a collider. Use a mesh, a curve, text, an armature, or '
                "an empty that is no region."
            )
    values |= {"opts_out": False} if "group" in values else {}
    parts = [obj for obj in objects if stored(obj).is_part and obj.parent]
    wholes = [obj for obj in objects if obj not in parts] if parts else objects
    shared = {name: value for name, value in values.items() if name not in _OF_A_PART}
    parents = [obj.parent for obj in parts if shared]
    for block in *objects, *parents:
        editable(block)
    write(wholes, values)
    write(parents, shared)
    write(parts, {name: value for name, value in values.items() if name in _OF_A_PART})


def write(blocks: list[Any], values: dict[str, Any]) -> None:
    for settings in [editable(block) for block in blocks]:
        for name, value in values.items():
            setattr(settings, name, value)


def signed(word: int) -> int:
    """Returns the same 32 bits as a signed integer, which Blender can store."""
    return (word + 2**31) % 2**32 - 2**31


def _stored_form(directory: Directory, name: str, value: Any) -> Any:
    if name in _CHOICES:
        return arguments.choice(value, name, _CHOICES[name]).upper()
    if name == "group":
        return "" if value is None else directory.reference(value)
    if name == "material":
        return None if value is None else physics.named(value)
    if name in _WEIGHTS:
        limits = physics.LEAST_WEIGHT, physics.MOST_WEIGHT
        return None if value is None else arguments.number(value, name, *limits)
    if name in ("radius", "height"):
        return 0 if value is None else arguments.number(value, name, 0, _LARGEST)
    if name == "offset":
        return arguments.vectors([value], name, 3, _LARGEST)[:, 0]
    if name == "trigger":
        return arguments.flag(value, name)
    if name == "user_word":
        return signed(arguments.integer(value, name, 0, 2**32 - 1))
    if name == "query_groups" and value is None:
        return ""
    return directory.packed(names_from(value, name))
