"""Saves and restores animated values, since evaluating animation discards unkeyed edits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy

from . import compat

_LISTS = (
    *("objects", "meshes", "curves", "lights", "cameras", "armatures", "shape_keys"),
    *("particles", "materials", "worlds", "node_groups", "scenes"),
)
# Splits a data path into the path of the property's owner, and the property's name or key.
_PATH = re.compile(r'(.*?)(?:\.?(\w+)|\["((?:[^"\\]|\\.)*)"\])')


def blocks() -> list[Any]:
    """Returns the data-blocks that have animation data, embedded node trees included."""
    every = [block for name in _LISTS for block in getattr(bpy.data, name)]
    trees = (getattr(block, "node_tree", None) for block in (*bpy.data.materials, *bpy.data.lights))
    return [block for block in (*every, *filter(None, trees)) if block.animation_data]


def curves(block: Any) -> list[Any]:
    """Returns the F-curves of a data-block's action and of its NLA strips."""
    data = block.animation_data
    actions = {data.action, *(strip.action for track in data.nla_tracks for strip in track.strips)}
    return [curve for action in filter(None, actions) for curve in compat.action_curves(action)]


def values(block: Any) -> dict[str, Any]:
    """Returns the current value of each animated property, by data path.

    Paths that an action names but the data-block lacks are skipped.
    """
    found = {}
    for path in {curve.data_path for curve in curves(block)}:
        with suppress(ValueError):
            found[path] = _value(block, path)
    return found


def restore(block: Any, saved: dict[str, Any]) -> None:
    """Writes back the values that `values` returned."""
    for path, value in saved.items():
        if _value(block, path) != value and (parts := _PATH.fullmatch(path)):
            owner = block.path_resolve(parts[1]) if parts[1] else block
            if parts[2]:
                setattr(owner, parts[2], value)
            else:
                owner[bpy.utils.unescape_identifier(parts[3])] = value


def driver_texts() -> Iterator[str]:
    """Yields the drivers' expressions and data paths, which may contain object names."""
    for driver in (each.driver for block in blocks() for each in block.animation_data.drivers):
        yield driver.expression
        yield from (target.data_path for each in driver.variables for target in each.targets)


def _value(block: Any, path: str) -> Any:
    value = block.path_resolve(path)
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value
