"""The MBP broad phase's regions. Each region is a box-shaped empty."""

from __future__ import annotations

from itertools import product
from typing import Any

import bpy
import numpy as np

from ...core import arguments
from ...core.arrays import Floats
from ...core.errors import InvalidArgumentError, TussockError
from ...spatial import affine, boxes
from ..model.level import MAX_REGIONS, Level, Region
from .properties import editable, stored

_COLLECTION = "Collision Regions"
# Room for bodies to move, as a share of the level's longest side.
_MARGIN = 0.1


def read(objects: list[Any], depsgraph: Any) -> list[Region]:
    """Returns the empties' regions. A region cannot rotate, so a rotated empty gives its bounds."""
    found = []
    for obj in objects:
        matrix = np.nan_to_num(np.array(_world_matrix(obj, depsgraph)))
        corners = boxes.corners(np.array([-1, -1, -1, 1, 1, 1]) * obj.empty_display_size)
        found.append(
            Region(obj.name_full, boxes.around(affine.transform_points(matrix, corners).T))
        )
    return found


def add(scene: Any, low: Any, high: Any, name: str = "Region") -> Any:
    box = np.array([*arguments.vector(low, "low"), *arguments.vector(high, "high")])
    if (box[:3] >= box[3:]).any():
        raise InvalidArgumentError("high must be greater than low on every axis.")
    return make(scene, box, name)


def make(scene: Any, box: Floats, name: str) -> Any:
    editable(scene)
    obj = bpy.data.objects.new(name, None)
    obj.empty_display_type, obj.hide_render, obj.lock_rotation = "CUBE", True, (True, True, True)
    stored(obj).is_region = True
    place(obj, box)
    _home(scene).objects.link(obj)
    return obj


def place(obj: Any, box: Floats) -> None:
    obj.parent, obj.rotation_euler, obj.empty_display_size = None, (0, 0, 0), 1
    obj.location, obj.scale = (box[:3] + box[3:]) / 2, (box[3:] - box[:3]) / 2


def make_grid(scene: Any, level: Level, columns: Any, rows: Any) -> list[Any]:
    """Replaces the previous grid, and leaves the regions that were added one at a time."""
    columns = arguments.integer(columns, "columns", 1, MAX_REGIONS)
    rows = arguments.integer(rows, "rows", 1, MAX_REGIONS)
    if columns * rows > MAX_REGIONS:
        raise InvalidArgumentError(
            f"{columns} by {rows} makes {columns * rows} regions, and PhysX allows {MAX_REGIONS}."
        )
    if not level.shapes:
        raise TussockError("There are no colliders to cover. Assign some to a group first.")
    editable(scene)
    low, high = level.fit.bounds[:3].min(axis=1), level.fit.bounds[3:].max(axis=1)
    margin = (high - low).max() * _MARGIN
    low, high = low - margin, high + margin
    xs, ys = np.linspace(low[0], high[0], columns + 1), np.linspace(low[1], high[1], rows + 1)
    for obj in [each for each in scene.objects if stored(each).is_grid_cell and not each.library]:
        bpy.data.objects.remove(obj)
    cells = []
    for row, column in product(range(rows), range(columns)):
        box = np.array([xs[column], ys[row], low[2], xs[column + 1], ys[row + 1], high[2]])
        cells.append(make(scene, box, f"Region {column + 1}-{row + 1}"))
        stored(cells[-1]).is_grid_cell = True
    return cells


def _world_matrix(obj: Any, depsgraph: Any) -> Any:
    """Returns the matrix even of an excluded region, which Blender does not evaluate.

    Artists exclude regions to get them out of sight.
    """
    evaluated = obj.evaluated_get(depsgraph)
    if evaluated.is_evaluated:
        return evaluated.matrix_world
    if obj.parent is None:
        return obj.matrix_basis
    return _world_matrix(obj.parent, depsgraph) @ obj.matrix_parent_inverse @ obj.matrix_basis


def _home(scene: Any) -> Any:
    for child in scene.collection.children:
        if child.name.startswith(_COLLECTION) and not child.library:
            return child
    collection = bpy.data.collections.new(_COLLECTION)
    scene.collection.children.link(collection)
    return collection
