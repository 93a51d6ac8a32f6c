"""What the shader needs to know of each vertex, and how that is packed."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...scene.export import vertex_layers
from ...scene.export.options import MOST_UV_SETS
from ...scene.export.stage import Stage
from ...spatial.arrays import Floats
from ...spatial.errors import TussockError
from .. import probing
from ..nodes import FORCE
from ..nodes.probes import MARK

_UV_SETS = 4
# A colour holds 0 to 1, and no plant's pace is above this.
_FASTEST = 1.5


class VertexData(NamedTuple):
    """An entry for each vertex. Vectors are (v, 3), in the mesh's own space."""

    pin: Floats
    luck: Floats
    pace: Floats
    plant: Floats
    root: Floats
    arm: Floats
    axis: Floats


def is_marked(mesh: Any) -> bool:
    return bool(mesh and mesh.id_type == "MESH" and MARK + "arm" in mesh.attributes)


def has_moved(mesh: Any) -> bool:
    """Whether nodes have moved or joined it since it was marked, which the marks do not follow."""
    rest, now = (probing.column(mesh, name) for name in (MARK + "rest", "position"))
    return bool(np.abs(rest - now).max() > 0.02 * np.ptp(rest, axis=0).max())


def from_marks(mesh: Any) -> VertexData:
    share, freedom, *rest = (
        probing.column(mesh, MARK + name) for name in ("share", "freedom", *VertexData._fields[1:])
    )
    return VertexData(share * freedom, *rest)


def of_a_tilting_piece(mesh: Any, root: Floats, axis: Floats, pace: float) -> VertexData:
    """An instance turns whole. Its plant, luck and pace come with the instance."""
    arm = probing.column(mesh, "position") - root
    ones = np.ones(len(arm))
    return VertexData(
        ones, ones * 0, ones * pace, ones * 0, np.outer(ones, root), arm, np.outer(ones, axis)
    )


def unmark(mesh: Any) -> None:
    for name in [name for name in mesh.attributes.keys() if name.startswith((MARK, FORCE))]:  # noqa: SIM118
        mesh.attributes.remove(mesh.attributes[name])


def plant_columns(plants: np.ndarray, luck: Floats, pace: Floats, freedom: Floats) -> Floats:
    """(n, 4), which the shader takes as `plant`."""
    return np.column_stack([plants, luck * 0.5 + 0.5, pace / _FASTEST, freedom])


def write(stage: Stage, name: str, mesh: Any, data: VertexData) -> dict[str, int]:
    """Returns the properties that say where it went."""
    if len(mesh.uv_layers) + _UV_SETS > MOST_UV_SETS:
        raise TussockError(
            f'"{name}" has {len(mesh.uv_layers)} UV maps, the plants\' data needs {_UV_SETS} more, '
            f"and a mesh holds {MOST_UV_SETS}. Remove some, or export without foliage."
        )
    unmark(mesh)
    root, arm, axis = (each @ stage.mesh_axes.T for each in (data.root, data.arm, data.axis))
    color = plant_columns(data.pin, data.luck, data.pace, data.pin)[:, :3].clip(0, 1)
    uvs = np.column_stack([root, data.plant, arm, _folded(axis)])
    return vertex_layers.add(mesh, stage.format, stage.options, color, uvs)


def _folded(directions: Floats) -> Floats:
    """Each as two numbers of 11 bits in one float, by way of an octahedron."""
    sums = np.abs(directions).sum(axis=1, keepdims=True)
    flat, below = directions[:, :2] / np.maximum(sums, 1e-30), directions[:, 2:] < 0
    flat = np.where(below, (1 - np.abs(flat[:, ::-1])) * np.where(flat < 0, -1, 1), flat)
    return np.asarray(np.rint((flat + 1) * 1023) @ (2048, 1))
