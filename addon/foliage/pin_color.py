"""Writes the pinning by height as a colour attribute, as a start for painting."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..blender import compat
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Floats
from ..core.errors import TussockError
from . import modifier as foliage_modifier
from . import readback
from .nodes.probes import MARK
from .settings import SETTINGS


def write(obj: Any, name: str) -> None:
    """Adds a gray attribute, from black at each root to white at the top of the plant."""
    modifier = foliage_modifier.checked_modifier(obj)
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
        raise TussockError(f'"{obj.name}" already has "{name}". Delete it, or use another name.')
    colors = np.ones((len(mesh.vertices), 4), np.float32)
    colors[:, :3] = _reaches(obj, modifier)
    attribute = mesh.color_attributes.new(name, "FLOAT_COLOR", "POINT")
    attribute.data.foreach_set("color", colors.ravel())
    mesh.color_attributes.active_color = attribute
    compat.set_modifier_input(modifier, SETTINGS["pin_attribute"].name, attribute.name)
    compat.set_modifier_input(modifier, SETTINGS["pinning"].name, "Red")


def _reaches(obj: Any, modifier: Any) -> Floats:
    """Returns (v, 1) shares of the height, read from a temporary object without modifiers."""
    with TemporaryEdits() as changes:
        probe = changes.link(changes.new_object("Probe", obj.data))
        probe.matrix_world = obj.matrix_world
        readback.add_marker(changes, probe, modifier, 0, pinning="Height")
        return readback.column(readback.evaluated_mesh(probe), MARK + "reach")[:, None]
