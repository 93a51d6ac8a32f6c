"""Chooses the attribute for a MultiMesh's instance colour, and the surfaces that it tints."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from ....blender import compat
from ....blender.nodes.nested import with_groups
from ...plan import ExportPlan


class InstanceTint(NamedTuple):
    """`surfaces` are the indices of those whose material reads the attribute."""

    attribute: str | None
    surfaces: list[int]


def choose(
    plan: ExportPlan,
    content: dict[str, Any],
    mesh_index: int,
    materials: Collection[Any],
    usable: Collection[str],
    colors: Collection[str] = (),
) -> InstanceTint:
    """Prefers one of `usable` that a material reads. Otherwise one of `colors` tints nothing."""
    mesh = content["meshes"][mesh_index]
    by_name = {each.name: _read_by(each).intersection(usable) for each in materials if each}
    names = (
        content["materials"][p["material"]]["name"] if "material" in p else None
        for p in mesh["primitives"]
    )
    read = [by_name.get(name, set()) for name in names]
    # Godot multiplies the instance colour into the vertex colours, whatever the material reads.
    has_colors = ["COLOR_0" in each["attributes"] for each in mesh["primitives"]]
    candidates = set().union(*read) or (() if any(has_colors) else colors)
    name = min(candidates, key=lambda name: (name.lower() != "tint", name), default=None)
    if name and any(own and name not in each for own, each in zip(has_colors, read, strict=True)):
        what = "In Godot the tint also colours every material with vertex colours on"
        plan.note(what, [plan.mesh_names.get(mesh["name"], mesh["name"])])
    return InstanceTint(name, [index for index, each in enumerate(read) if name in each])


def _read_by(material: Any) -> set[str]:
    """Returns the names of the instance attributes that a material reads."""
    trees = with_groups(filter(None, [compat.shader_tree(material)]))
    nodes = (link.from_node for tree in trees for link in tree.links)
    return {
        node.attribute_name
        for node in nodes
        if node.type == "ATTRIBUTE" and node.attribute_type == "INSTANCER"
    }
