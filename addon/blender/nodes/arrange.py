"""Lays a group out from left to right: its frames in order, and each frame's nodes in columns."""

from __future__ import annotations

from collections import defaultdict
from graphlib import TopologicalSorter
from typing import Any

_COLUMN, _GAP, _LINE, _HEADER = 190, 120, 22, 60
_SETTINGS = ("operation", "data_type", "domain", "mode", "node_tree", "input_type")


def in_columns(group: Any) -> None:
    feeders = defaultdict(list)
    for link in group.links:
        feeders[link.to_node].append(link.from_node)
    nodes = [node for node in group.nodes if node.bl_idname != "NodeFrame"]
    blocks: dict[Any, list[Any]] = {}
    for node in nodes:
        key = "end" if node.bl_idname == "NodeGroupOutput" else node.parent
        blocks.setdefault(key, []).append(node)
    left = 0
    for key in sorted(blocks, key=lambda key: key == "end"):
        # Columns are counted from the block's right edge, to keep each node beside its first use.
        steps = dict.fromkeys(blocks[key], 0)
        for node in reversed(
            list(TopologicalSorter({n: feeders[n] for n in steps}).static_order())
        ):
            for feeder in feeders[node]:
                if node in steps and feeder in steps:
                    steps[feeder] = max(steps[feeder], steps[node] + 1)
        left += max(steps.values()) * _COLUMN
        bottoms: dict[int, int] = defaultdict(int)
        for node, step in steps.items():
            node.location = left - step * _COLUMN, bottoms[step]
            bottoms[step] -= _height(node)
        left += _COLUMN + _GAP


def _height(node: Any) -> int:
    """Estimates a node's height, since Blender measures only the nodes that it draws."""
    sockets = [s for s in (*node.inputs, *node.outputs) if s.enabled and not s.hide]
    spread = sum(s.type == "VECTOR" and not (s.is_output or s.is_linked) for s in sockets)
    return _HEADER + _LINE * (len(sockets) + 3 * spread + sum(hasattr(node, s) for s in _SETTINGS))
