"""The two groups that hold lists: a scene's force fields, and one modifier's other sources."""

from __future__ import annotations

from typing import Any

from ...blender.nodes import arrange
from ...blender.nodes.groups import ROLE, NodeGroupSpec
from ...blender.nodes.tree import Tree
from . import VERSION, blasts, force_field, playback, pusher

SOURCE_SPECS = {
    "pusher": pusher.SPEC,
    "shock_wave": blasts.SHOCK_WAVE,
    "blower": blasts.BLOWER,
    "baked_forces": playback.SPEC,
}


def _build_fields(tree: Tree) -> None:
    for name in force_field.GUST_INPUTS:
        tree.input(name, "Float")
    for name in "Force", "Gust":
        tree.output(name, "Vector", 0.0)
    # Links go by the sockets' numbers, so what older lists lack comes last.
    tree.input("Period", "Float")


def _build_sources(tree: Tree) -> None:
    trails = tree.input("Trails", "Geometry")
    for name, socket_type in pusher.SHARED.items():
        tree.input(name, socket_type)
    tree.output("Trails", "Geometry", trails)
    tree.group.interface.new_socket("Places", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    tree.output("Force", "Vector", 0.0)
    tree.input(pusher.PARTING, "Float")


FIELDS = NodeGroupSpec("foliage fields", VERSION, ".Tussock Fields", _build_fields)
SOURCES = NodeGroupSpec("foliage sources", VERSION, ".Tussock Sources", _build_sources)


def members(group: Any) -> list[Any]:
    """Returns the nodes that stand for fields or sources, oldest first."""
    found = [
        node
        for node in group.nodes
        if node.type == "GROUP" and node.node_tree and ROLE in node.node_tree
    ]
    return sorted(found, key=lambda node: (len(node.name), node.name))


def baked_forces(group: Any) -> list[Any]:
    """Returns the nodes that play a bake. Any such node replaces all other sources."""
    return [node for node in members(group) if playback.SPEC.made(node.node_tree)]


def add_member(group: Any, spec: NodeGroupSpec, label: str) -> Any:
    """Adds a node to a list. Call `connect` once the list is complete."""
    numbers = [int(node.name) for node in members(group) if node.name.isdigit()]
    node = group.nodes.new("GeometryNodeGroup")
    node.node_tree, node.name, node.label = spec.shared(), str(max(numbers, default=0) + 1), label
    node.select = False
    return node


def connect(group: Any) -> None:
    """Chains the pushers, and adds up the forces of the other members."""
    for node in [node for node in group.nodes if node.type in {"VECT_MATH", "GROUP_INPUT"}]:
        group.nodes.remove(node)
    group.links.clear()
    start = group.nodes.new("NodeGroupInput")
    end = next(node for node in group.nodes if node.type == "GROUP_OUTPUT")
    chained = {"Trails": start.outputs.get("Trails"), "Places": None}
    sums: dict[str, Any] = {}
    slot = 0
    for node in baked_forces(group) or members(group):
        for socket in node.inputs:
            if source := chained.get(socket.name) or start.outputs.get(socket.name or "?"):
                group.links.new(source, socket)
        if "Slot" in node.inputs:
            node.inputs["Slot"].default_value, slot = slot, slot + 1
        for socket in node.outputs:
            if socket.name in chained:
                chained[socket.name] = socket
            elif socket.name in sums:
                add = group.nodes.new("ShaderNodeVectorMath")
                group.links.new(sums[socket.name], add.inputs[0])
                group.links.new(socket, add.inputs[1])
                sums[socket.name] = add.outputs[0]
            else:
                sums[socket.name] = socket
    for name, socket in (chained | sums).items():
        if socket:
            group.links.new(socket, end.inputs[name])
    arrange.in_columns(group)
