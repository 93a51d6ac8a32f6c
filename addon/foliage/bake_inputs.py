"""Sums up what a bake depends on. A bake is stale when these values differ from its own."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ..blender import animation, compat, mesh_arrays
from ..blender.handlers import Handlers
from ..blender.units import frame_rate
from ..scene import species_table
from . import force_fields, sources
from .nodes import force_field, pusher
from .nodes.modifier import SPEC
from .settings import DISPLAY, SETTINGS
from .species import sync as species_sync

_TRANSFORM = ("location", "rotation_euler", "rotation_quaternion", "scale")
_HASHED_SOCKETS = {
    f"NodeSocket{each}" for each in ("Float", "Int", "Bool", "Vector", "Menu", "String", "Image")
}
# These inputs act after the springs and trails that a bake holds, so they never make it stale.
_LIVE = {
    each.name
    for key, each in SETTINGS.items()
    if each.panel == DISPLAY or key in ("flutter", "own_poses")
}

# The last result of `cached`, by the object, the scene and the scene's timing.
_cache: dict[tuple[float, ...], tuple[str, str]] = {}


def current(obj: Any, scene: Any) -> tuple[str, str]:
    """Returns a short summary of the bake's inputs, and a digest of them all."""
    return _summary(obj), _digest(obj, scene)


def cached(obj: Any, scene: Any) -> tuple[str, str]:
    """Returns the last result of `current`, which is slow, until the scene is updated."""
    key = obj.session_uid, scene.session_uid, scene.frame_start, scene.frame_end, frame_rate(scene)
    if key not in _cache:
        _HANDLERS.add()
        _cache[key] = current(obj, scene)
    return _cache[key]


def forget(*_: Any) -> None:
    _cache.clear()


def stop_caching() -> None:
    """Removes the handlers that `cached` added."""
    _HANDLERS.remove()
    forget()


_HANDLERS = Handlers(
    depsgraph_update_post=forget, undo_post=forget, redo_post=forget, load_post=forget
)


def _summary(obj: Any) -> str:
    """Returns the counts and the transform as text. Files store the text, so its form must stay."""
    group = SPEC.modifier_of(obj).node_group
    is_still = not (obj.animation_data or obj.parent or obj.constraints)
    transform = [round(value, 3) for row in obj.matrix_basis for value in row] if is_still else []
    size = len(obj.data.vertices) if obj.type == "MESH" else 0
    return f"{size} {len(sources.nodes_of(group))} {len(force_fields.listed(group))} {transform}"


def _digest(obj: Any, scene: Any) -> str:
    """Hashes the inputs. A keyed value counts by its keys, so every frame gives the same hash."""
    modifier = SPEC.modifier_of(obj)
    group, nodes = modifier.node_group, sources.nodes_of(modifier.node_group)
    found = [_numbers([scene.frame_start, scene.frame_end, frame_rate(scene)])]
    found += _state(obj, _changed_inputs(obj.modifiers[: obj.modifiers.find(modifier.name) + 1]))
    if species_sync.arches(obj):
        for row in species_table.rows_of(obj)[1:]:
            held = {key: row["chosen"].get(key) for key in ("stiffness", "damping", "max_bend")}
            found.append(f"{row['preset']} {held}".encode())
    fields = force_fields.listed(group)
    for field in fields:
        found += _state(field, force_field.DRIVEN.values())
    for node in nodes:
        # Upgrade adds Parting, which is linked to the modifier's own input.
        own = (each for each in node.inputs if each.name != pusher.PARTING)
        inputs = (each for each in own if hasattr(each, "default_value"))
        found += _state(node.id_data, (each.path_from_id("default_value") for each in inputs))
    projector = compat.modifier_input(modifier, SETTINGS["projector"].name)
    for moved in obj, projector, *fields, *map(sources.object_of, nodes):
        while moved:
            found += _state(moved, _TRANSFORM)
            moved = moved.parent
    return hashlib.sha256(b"".join(found)).hexdigest()[:32]


def _changed_inputs(modifiers: Iterable[Any]) -> Iterator[str]:
    """Yields the paths of inputs not at their defaults, so a newly added input is ignored."""
    for modifier in (each for each in modifiers if each.type == "NODES" and each.node_group):
        for item in modifier.node_group.interface.items_tree:
            is_input = item.item_type == "SOCKET" and item.in_out == "INPUT"
            if is_input and item.socket_type in _HASHED_SOCKETS and item.name not in _LIVE:
                value = compat.modifier_input(modifier, item.name)
                if _hashable(value) != _hashable(item.default_value):
                    yield compat.input_path(modifier, item.name)


def _state(block: Any, paths: Iterable[str]) -> Iterator[bytes]:
    data = block.animation_data
    curves = animation.curves(block) if data else []
    for curve in curves:
        keys = curve.keyframe_points
        for name in "co", "handle_left", "handle_right":
            yield _numbers(mesh_arrays.read(keys, name, 2, np.float32))
        yield " ".join(key.interpolation for key in keys).encode()
    changing = {each.data_path for each in (*curves, *(data.drivers if data else ()))}
    for path in paths:
        # A field that was turned off has no settings, and an input may hold an object.
        with suppress(ValueError, TypeError):
            if path not in changing:
                yield _hashable(block.path_resolve(path))


def _hashable(value: Any) -> bytes:
    if isinstance(value, bpy.types.Image):
        value = value.name_full
    return (value or "").encode() if isinstance(value, str | None) else _numbers(value)


def _numbers(values: Any) -> bytes:
    return bytes((np.array(values, np.float64).round(4) + 0.0).astype("<f8").tobytes())
