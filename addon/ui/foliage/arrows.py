"""Draws the force at the roots of the objects that have Show Forces on."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...blender import compat, lookup, mesh_arrays
from ...core.arrays import Floats
from ...foliage import field_sync
from ...foliage.nodes import IS_ARROW
from ...foliage.nodes.modifier import SPEC
from ...foliage.settings import SETTINGS
from ...scene.foliage_marks import FORCE
from ...spatial import affine
from .. import drawing

# Edged in black, to show among the orange outlines of selected grass.
_COLOR, _EDGE = (0.1, 0.7, 1.0, 1.0), (0.0, 0.0, 0.0, 0.8)


def register() -> None:
    _OVERLAY.add()


def unregister() -> None:
    _OVERLAY.remove()


def lines_of(evaluated: Any) -> Floats:
    """Returns (k, 2, 3) lines. An arrow grows ever more slowly, up to its plant's height."""
    mesh = evaluated.data
    marks = mesh.attributes.get(IS_ARROW) if evaluated.type == "MESH" else None
    if marks is None or not len(marks.data):
        return np.empty((0, 2, 3))
    heights = mesh_arrays.read(marks.data, "value", 1, np.float32)
    forces = mesh_arrays.read(mesh.attributes[FORCE].data, "vector", 3, np.float32)
    chosen = np.flatnonzero((heights[:, 0] > 0) & forces.any(axis=1))
    roots = affine.transform_points(
        np.array(evaluated.matrix_world), mesh_arrays.positions(mesh).T[chosen]
    )
    forces = forces[chosen].astype(np.float64)
    shafts = forces * (heights[chosen] / (np.linalg.norm(forces, axis=1, keepdims=True) + 1.5))
    side = np.cross(shafts, (0, 0, 1)) + shafts[:, [2, 2, 2]] * (1, 0, 0)
    tips = roots + shafts
    ends = roots, tips - 0.25 * shafts + 0.1 * side, tips - 0.25 * shafts - 0.1 * side
    return np.concatenate([np.stack([tips, end], axis=1) for end in ends])


def _draw() -> None:
    context: Any = bpy.context
    if not context.space_data.overlay.show_overlays:
        return
    for obj in lookup.objects.many(field_sync.with_foliage).values():
        modifier = SPEC.modifier_of(obj)
        if (
            modifier
            and compat.modifier_input(modifier, SETTINGS["show_forces"].name)
            and obj.visible_get()
        ):
            with drawing.blended():
                lines = lines_of(obj.evaluated_get(context.view_layer.depsgraph))
                shape = drawing.OverlayBatch(lines)
                shape.draw(_EDGE, 4.5)
                shape.draw(_COLOR, 2.0)


_OVERLAY = drawing.Overlay(_draw)
