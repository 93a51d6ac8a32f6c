"""Drives a node's inputs from an object, by drivers that run with scripts off."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any


def follow(socket: Any, obj: Any, path: str, index: int = -1) -> None:
    curve = socket.driver_add("default_value", index)
    # The curve would otherwise snap values that are within 1e-4 of its two keys.
    curve.keyframe_points.clear()
    while curve.modifiers:
        curve.modifiers.remove(curve.modifiers[0])
    curve.driver.type = "SUM"
    target = curve.driver.variables.new().targets[0]
    target.id, target.data_path = obj, path


def followed(node: Any) -> Any:
    """Returns the object that drives a node, or None if the object is gone."""
    curve = next(_curves(node), None)
    return curve.driver.variables[0].targets[0].id if curve and curve.driver.variables else None


def remove_node(node: Any) -> None:
    group = node.id_data
    for curve in list(_curves(node)):
        group.animation_data.drivers.remove(curve)
    group.nodes.remove(node)


def _curves(node: Any) -> Iterator[Any]:
    if animation := node.id_data.animation_data:
        prefix = node.path_from_id() + "."
        yield from (each for each in animation.drivers if each.data_path.startswith(prefix))
