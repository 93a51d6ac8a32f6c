"""Writes the pinning by height as a colour attribute, as a start for painting."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np

from ..scene import compat, mesh_arrays
from ..scene.nodes import fields as f
from ..scene.nodes import groups
from ..scene.nodes.groups import Recipe
from ..scene.nodes.tree import Tree
from ..spatial.arrays import Floats
from ..spatial.errors import TussockError
from . import stack
from .nodes import VERSION, finding
from .nodes.modifier import declare_inputs
from .settings import SETTINGS

_REACH = "tussock_reach"


def _build(tree: Tree) -> None:
    geometry, given = tree.input("Geometry", "Geometry"), declare_inputs(tree)
    scale, to_world = finding.spaces(tree)
    inputs = {SETTINGS[key].name: given[key] for key in finding.KEYS}
    found = finding.RECIPE.use(
        tree, inputs | {"Geometry": geometry, "Scale": scale, "To World": to_world}
    )
    reach = f.sample(found["Vertices"], f.named(tree, "reach", "FLOAT"), f.index(tree))
    tree.output("Geometry", "Geometry", f.store(geometry, _REACH, reach))


_PROBE = Recipe("foliage probe", VERSION, ".Tussock Probe", _build)


def write(obj: Any, name: str) -> None:
    """Gray, from black at each root to white at its plant's top."""
    modifier = stack.checked_modifier(obj)
    if (
        obj.type != "MESH"
        or not len(obj.data.vertices)
        or any(
            each.type == "NODES" and compat.may_add_geometry(each.node_group)
            for each in obj.modifiers[: obj.modifiers.find(modifier.name)]
        )
    ):
        raise TussockError(
            f'The plants of "{obj.name}" come from nodes, so they cannot be painted.'
        )
    mesh = obj.data
    if mesh.library or mesh.is_editmode:
        raise TussockError(
            f'The mesh of "{obj.name}" is linked or in Edit Mode, so it cannot be painted.'
        )
    if name in mesh.attributes or name in obj.vertex_groups:
        raise TussockError(f'"{obj.name}" already has "{name}". Delete that, or use another name.')
    colors = np.ones((len(mesh.vertices), 4), np.float32)
    colors[:, :3] = _reaches(obj, modifier)
    attribute = mesh.color_attributes.new(name, "FLOAT_COLOR", "POINT")
    attribute.data.foreach_set("color", colors.ravel())
    mesh.color_attributes.active_color = attribute
    compat.set_modifier_input(modifier, SETTINGS["pin_attribute"].name, attribute.name)
    compat.set_modifier_input(modifier, SETTINGS["pinning"].name, "Red")


def _reaches(obj: Any, modifier: Any) -> Floats:
    """(v, 1), from a stand-in that has the mesh and none of the modifiers."""
    context: Any = bpy.context
    with ExitStack() as undo:
        group = _PROBE.new()
        undo.callback(groups.drop_if_unused, group)
        probe: Any = bpy.data.objects.new("Probe", obj.data)
        undo.callback(bpy.data.objects.remove, probe)
        probe.matrix_world = obj.matrix_world
        context.scene.collection.objects.link(probe)
        own = probe.modifiers.new("Probe", "NODES")
        own.node_group = group
        for key in finding.KEYS:
            name = SETTINGS[key].name
            value = "Height" if key == "pinning" else compat.modifier_input(modifier, name)
            compat.set_modifier_input(own, name, value)
        mesh = probe.evaluated_get(context.evaluated_depsgraph_get()).data
        return mesh_arrays.read(mesh.attributes[_REACH].data, "value", 1, np.float32)
