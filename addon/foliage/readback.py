"""Reads a modifier's plants through temporary objects."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ..blender import compat, mesh_arrays
from ..blender.temporary import TemporaryEdits
from ..scene.instances.as_points import reader_of
from . import modifier as foliage_modifier
from .nodes import motion, plants, probes, rest_pose
from .nodes.modifier import SPEC
from .settings import SETTINGS


def switch_off(changes: TemporaryEdits) -> None:
    """Disables every foliage modifier, so that a frame change costs only what is being read."""
    for modifier in filter(None, map(SPEC.modifier_of, bpy.data.objects)):
        changes.set(modifier, "show_viewport", False)
        changes.set(modifier, "show_render", False)


def add_marker(
    changes: TemporaryEdits, target: Any, modifier: Any, owner: int, **others: Any
) -> Any:
    """Adds a modifier to `target` that stores each plant's measures and `owner` as attributes.

    The plants are found by the settings of `modifier`, except for those given in `others`.
    """
    inputs = marker_inputs(modifier, owner, **others)
    return changes.add_modifier(target, changes.group(probes.MARKER), inputs)


def marker_inputs(modifier: Any, owner: int, **others: Any) -> dict[str, Any]:
    given = {key: foliage_modifier.setting(modifier, key) for key in (*plants.KEYS, "species")}
    inputs = {SETTINGS[key].name: value for key, value in (given | others).items()}
    return inputs | {rest_pose.ALONG_Z: foliage_modifier.grows_along_z(modifier), "Owner": owner}


def mark_after_foliage(changes: TemporaryEdits, obj: Any, owner: int) -> None:
    """Adds a marker right after the disabled foliage, so both get the same geometry."""
    modifier, modifiers = SPEC.modifier_of(obj), obj.modifiers
    marker = add_marker(changes, obj, modifier, owner)
    modifiers.move(modifiers.find(marker.name), modifiers.find(modifier.name) + 1)


def posed_plants(changes: TemporaryEdits, obj: Any) -> Any:
    """Returns an object with a vertex at each root, in world space, with the plant's data."""
    copy = changes.own(obj.copy())
    modifier = SPEC.modifier_of(copy)
    compat.keep_first_modifiers(copy, copy.modifiers.find(modifier.name) + 1)
    group = changes.own(modifier.node_group.copy())
    result = next(node for node in group.nodes if node.type == "GROUP_OUTPUT")
    group.links.new(
        foliage_modifier.nodes_using(group, motion.POSE)[0].outputs[0], result.inputs[0]
    )
    modifier.node_group, modifier.show_viewport = group, True
    return reader_of(changes, changes.link(copy))


def evaluated_mesh(obj: Any) -> Any:
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


def column(mesh: Any, name: str) -> np.ndarray:
    """Returns a point attribute as (n,) or (n, 3), with zero for values that are not finite."""
    attribute = mesh.attributes[name]
    if attribute.data_type == "FLOAT_VECTOR":
        values = mesh_arrays.read(attribute.data, "vector", 3, np.float32)
    else:
        dtype = np.int32 if attribute.data_type == "INT" else np.float32
        values = mesh_arrays.read(attribute.data, "value", 1, dtype)[:, 0]
    return np.asarray(np.nan_to_num(values, copy=False, posinf=0, neginf=0))
