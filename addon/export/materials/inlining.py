"""Moves the nodes that feed a material's output out of their node groups.

The FBX exporter reads only a material's top-level nodes, and no shader inside a group can be
linked to a new node outside the group.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import bpy

from ...scene.alpha.images import Images
from ...scene.alpha.sockets import NestedSocket, UnreadableError
from ...scene.alpha.values import ValueReader

_NUMBER_TYPES = {"VALUE": float, "INT": int, "BOOLEAN": bool}


def inline_groups(output: Any) -> None:
    """Rewires a copied material so that no group, reroute or muted node feeds `output`."""
    tree, values = output.id_data, ValueReader(Images())
    top_level: dict[tuple[int, ...], Any] = {}
    pending = [(output, (), output)]
    for node, groups, copy in pending:
        for socket, target in zip(node.inputs, copy.inputs, strict=True):
            if not socket.enabled or socket.is_multi_input:
                continue
            nested = NestedSocket(socket, groups)
            source = values.links.source(nested)
            if not source.socket.is_output or (
                source.node.type in ("RGB", "VALUE") and target.type in ("RGBA", "VALUE")
            ):
                _set_constant(target, nested, source, values)
                continue
            key = tuple(each.as_pointer() for each in (source.node, *source.groups))
            if key not in top_level:
                top_level[key] = _copy_node(source.node, tree) if source.groups else source.node
                pending.append((source.node, source.groups, top_level[key]))
            index = list(source.node.outputs).index(source.socket)
            tree.links.new(top_level[key].outputs[index], target)


def unlink(socket: Any) -> None:
    for link in socket.links:
        socket.id_data.links.remove(link)


def _set_constant(
    target: Any, original: NestedSocket, source: NestedSocket, values: ValueReader
) -> None:
    unlink(target)
    if source.socket == target or not hasattr(source.socket, "default_value"):
        return
    if target.type == "SHADER":
        color = target.id_data.nodes.new("ShaderNodeRGB").outputs[0]
        color.default_value = (*values.triple(original), 1)
        target.id_data.links.new(color, target)
    elif target.type in _NUMBER_TYPES:
        number: Any = values.number(original)
        target.default_value = _NUMBER_TYPES[target.type](number)
    elif target.type in ("RGBA", "VECTOR"):
        target.default_value = (*values.triple(original), 1)[: len(target.default_value)]
    elif target.type == source.socket.type:
        target.default_value = source.socket.default_value


def _copy_node(node: Any, tree: Any) -> Any:
    common: Any = bpy.types.Node.bl_rna.properties
    settings = [each for each in node.bl_rna.properties if each.identifier not in common]
    # Zones, closures and bundles have lists of their own sockets.
    lists = (getattr(node, each.identifier) for each in settings if each.type == "COLLECTION")
    if any(lists) or hasattr(node, "paired_output"):
        raise UnreadableError(f"a node group holds its {node.bl_label}")
    copy = tree.nodes.new(node.bl_idname)
    for each in settings:
        if not each.is_readonly:
            # A setting that the node's mode does not use may have no valid value.
            with suppress(TypeError):
                setattr(copy, each.identifier, getattr(node, each.identifier))
    if any(len(getattr(node, s)) != len(getattr(copy, s)) for s in ("inputs", "outputs")):
        raise UnreadableError(f"a node group holds its {node.bl_label}")
    for socket, target in zip(
        [*node.inputs, *node.outputs], [*copy.inputs, *copy.outputs], strict=True
    ):
        if hasattr(socket, "default_value"):
            target.default_value = socket.default_value
    if hasattr(node, "texture_mapping"):
        for name in "vector_type", "translation", "rotation", "scale":
            setattr(copy.texture_mapping, name, getattr(node.texture_mapping, name))
    if hasattr(node, "color_ramp"):
        _copy_ramp(node.color_ramp, copy.color_ramp)
    return copy


def _copy_ramp(ramp: Any, copy: Any) -> None:
    for name in "color_mode", "interpolation", "hue_interpolation":
        setattr(copy, name, getattr(ramp, name))
    first, *others = ramp.elements
    copy.elements.remove(copy.elements[1])
    copy.elements[0].position, copy.elements[0].color = first.position, first.color
    for element in others:
        copy.elements.new(element.position).color = element.color
