"""Differences between Blender versions. Each test is for the feature, never the version."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

# From 4.5, a node modifier's instances can be read as arrays.
HAS_GEOMETRY_SETS = hasattr(bpy.types.Object, "evaluated_geometry")

# The nodes that can add instances or other kinds of geometry, in the versions without that.
_ADDING_NODES = (
    "Instance",
    "ObjectInfo",
    "CollectionInfo",
    "Import",
    "Bake",
    "Curve",
    "Points",
    "Volume",
    "GreasePencil",
    "Foreach",
)


def may_add_geometry(tree: Any, seen: set[int] | None = None) -> bool:
    """False only if a node group is sure to turn a mesh into nothing but a mesh."""
    seen = set() if seen is None else seen
    if tree is None or tree.as_pointer() in seen:
        return False
    seen.add(tree.as_pointer())
    return any(
        any(word in node.bl_idname for word in _ADDING_NODES)
        or may_add_geometry(getattr(node, "node_tree", None), seen)
        for node in tree.nodes
    )


def shader_tree(material: Any) -> Any:
    """A material's node tree, or None if it does not use it."""
    switch = material.bl_rna.properties.get("use_nodes")
    if switch and not getattr(switch, "is_deprecated", False) and not material.use_nodes:
        return None
    return material.node_tree


def is_pose_bone_hidden(bone: Any) -> bool:
    return bool(bone.hide if hasattr(bone, "hide") else bone.bone.hide)


def action_curves(action: Any) -> list[Any]:
    if hasattr(action, "fcurves") and not getattr(action, "layers", None):
        return list(action.fcurves)
    strips = (strip for layer in action.layers for strip in layer.strips)
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def modifier_input(modifier: Any, name: str) -> Any:
    """The value of a node modifier's input, or None if its group has no such input."""
    identifier = _input_identifier(modifier, name)
    if identifier is None:
        return None
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, identifier).value
    menu = _menu(modifier, identifier)
    return menu.get(modifier[identifier]) if menu else modifier.get(identifier)


def modifier_id_inputs(modifier: Any) -> list[Any]:
    """The objects and collections in a node modifier's inputs. An empty input gives None."""
    identifiers = [
        item.identifier
        for item in modifier.node_group.interface.items_tree
        if item.item_type == "SOCKET" and item.in_out == "INPUT"
        if item.socket_type in ("NodeSocketObject", "NodeSocketCollection")
    ]
    if hasattr(modifier, "properties"):
        return [getattr(modifier.properties.inputs, each).value for each in identifiers]
    return [modifier.get(each) for each in identifiers]


def input_property(modifier: Any, name: str) -> tuple[Any, str]:
    """What a layout needs to draw that input."""
    identifier = _input_identifier(modifier, name)
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, str(identifier)), "value"
    return modifier, f'["{identifier}"]'


def input_path(modifier: Any, name: str) -> str:
    """From the modifier's object, as a key or a driver has it."""
    holder, key = input_property(modifier, name)
    return str(holder.path_from_id() + (key if key.startswith("[") else f".{key}"))


def draw_id_input(layout: Any, modifier: Any, name: str, collection: str) -> None:
    """`collection` names the list of `bpy.data` to choose from."""
    if hasattr(modifier, "properties"):
        layout.prop(*input_property(modifier, name), text=name)
    else:
        layout.prop_search(*input_property(modifier, name), bpy.data, collection, text=name)


def set_modifier_input(modifier: Any, name: str, value: Any) -> None:
    identifier = _input_identifier(modifier, name)
    assert identifier is not None
    if hasattr(modifier, "properties"):
        getattr(modifier.properties.inputs, identifier).value = value
    else:
        numbers = {name: number for number, name in _menu(modifier, identifier).items()}
        modifier[identifier] = numbers[value] if numbers else value
    modifier.id_data.update_tag()
    if value is None or isinstance(value, bpy.types.ID):
        # This makes Blender work out again what the modifier depends on.
        modifier.show_viewport = modifier.show_viewport


def _menu(modifier: Any, identifier: str) -> dict[int, str]:
    """Where inputs are custom properties, a menu holds its item's number."""
    if type(modifier.get(identifier)) is not int:
        return {}
    items = modifier.id_properties_ui(identifier).as_dict().get("items") or ()
    return {item[4]: item[1] for item in items}


@contextmanager
def temp_data() -> Iterator[Any]:
    """Blender 4 hands this out without counting the reference, and so frees it twice."""
    data: Any = bpy.data
    with data.temp_data() as scratch:
        alone = object()
        if sys.getrefcount(scratch) == sys.getrefcount(alone):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(scratch))
        yield scratch


def _input_identifier(modifier: Any, name: str) -> str | None:
    for item in modifier.node_group.interface.items_tree:
        if item.item_type == "SOCKET" and item.in_out == "INPUT" and item.name == name:
            return str(item.identifier)
    return None
