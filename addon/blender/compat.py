"""Differences between Blender versions. Each check tests for the feature, never the version."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

# From 4.5, a node modifier's instances can be read as arrays.
HAS_GEOMETRY_SETS = hasattr(bpy.types.Object, "evaluated_geometry")
# From 5.2, a node tells which instances show the same thing.
HAS_INSTANCE_REFERENCE = hasattr(bpy.types, "GeometryNodeInputInstanceReference")

# For versions before 4.5: words in the ids of nodes that can add instances or non-mesh geometry.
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
    """Returns False only if a node group is sure to output nothing but a mesh when given a mesh."""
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
    """Returns a material's node tree, or None if Use Nodes is off."""
    switch = material.bl_rna.properties.get("use_nodes")
    if switch and not getattr(switch, "is_deprecated", False) and not material.use_nodes:
        return None
    return material.node_tree


def set_node_mode(node: Any, identifier: str, label: str) -> None:
    """Sets a node's mode. Blender 5 made many modes menu inputs, which go by their labels."""
    if hasattr(node, "mode"):
        node.mode = identifier
    else:
        node.inputs["Mode"].default_value = label


def is_pose_bone_hidden(bone: Any) -> bool:
    return bool(bone.hide if hasattr(bone, "hide") else bone.bone.hide)


def action_curves(action: Any) -> list[Any]:
    return [curve for curves in action_curve_lists(action) for curve in curves]


def action_curve_lists(action: Any) -> list[Any]:
    """Returns the collections that own an action's F-curves."""
    if hasattr(action, "fcurves") and not getattr(action, "layers", None):
        return [action.fcurves]
    strips = (strip for layer in action.layers for strip in layer.strips)
    return [bag.fcurves for strip in strips for bag in strip.channelbags]


def modifier_input(modifier: Any, name: str) -> Any:
    """Returns the value of a node modifier's input, or None if its group has no such input."""
    identifier = _input_identifier(modifier, name)
    if identifier is None:
        return None
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, identifier).value
    menu = _menu(modifier, identifier)
    return menu.get(modifier[identifier]) if menu else modifier.get(identifier)


def modifier_id_inputs(modifier: Any) -> list[Any]:
    """Returns the values of a node modifier's object and collection inputs. Some may be None."""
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
    """Returns the data and property name with which `layout.prop` draws a modifier's input."""
    identifier = _input_identifier(modifier, name)
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, str(identifier)), "value"
    return modifier, f'["{identifier}"]'


def input_path(modifier: Any, name: str) -> str:
    """Returns the data path from the object to a modifier's input, as used by keys and drivers."""
    owner, key = input_property(modifier, name)
    return str(owner.path_from_id() + (key if key.startswith("[") else f".{key}"))


def draw_id_input(layout: Any, modifier: Any, name: str, collection: str) -> None:
    """Draws a data-block input. `collection` names the list in `bpy.data` to choose from."""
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
    modifier.id_data.update_tag(refresh={"DATA"})
    if value is None or isinstance(value, bpy.types.ID):
        # This makes Blender rebuild the modifier's dependencies.
        modifier.show_viewport = modifier.show_viewport


def remove_modifier(modifier: Any) -> None:
    """Removes a modifier and releases what its inputs use, which Blender does not always do."""
    if modifier.type == "NODES" and modifier.node_group and hasattr(modifier, "properties"):
        inputs = modifier.properties.inputs
        for held in [getattr(inputs, name) for name in inputs.bl_rna.properties.keys()]:  # noqa: SIM118
            if isinstance(getattr(held, "value", None), bpy.types.ID):
                held.value = None
    modifier.id_data.modifiers.remove(modifier)


def hide_warnings(node: Any) -> None:
    """Keeps a node's warnings out of the modifier's panel, which lists them from 4.3."""
    if hasattr(node, "warning_propagation"):
        node.warning_propagation = "ERRORS"


def keep_first_modifiers(obj: Any, count: int) -> None:
    for later in obj.modifiers[count:]:
        remove_modifier(later)


def _menu(modifier: Any, identifier: str) -> dict[int, str]:
    """Returns a menu input's item names by number, or {} for other inputs.

    In versions that store inputs as custom properties, a menu's value is the item's number.
    """
    if type(modifier.get(identifier)) is not int:
        return {}
    items = modifier.id_properties_ui(identifier).as_dict().get("items") or ()
    return {item[4]: item[1] for item in items}


@contextmanager
def temp_data() -> Iterator[Any]:
    """Wraps `bpy.data.temp_data`, whose result Blender 4 under-counts and so frees twice."""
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
