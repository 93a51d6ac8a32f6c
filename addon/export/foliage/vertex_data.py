"""The data that the shader needs for each vertex, and its packing."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.errors import TussockError
from ...foliage import readback
from ...foliage.nodes.probes import MARK
from ...scene.foliage_marks import FORCE
from .. import vertex_layers
from ..options import MAX_UV_SETS
from ..plan import ExportPlan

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
    return bool(mesh and mesh.id_type == "MESH" and MARK + "plant" in mesh.attributes)


def owner_of(mesh: Any) -> int | None:
    """Returns the number, from 1, of the marker that marked the mesh, or None if several did."""
    numbers = set(np.unique(readback.column(mesh, MARK + "owner")).tolist()) - {0}
    return numbers.pop() if len(numbers) == 1 else None


def has_moved(mesh: Any) -> bool:
    """Returns whether the mesh was moved or joined after marking, which makes marks wrong."""
    if MARK + "rest" not in mesh.attributes:
        return False
    rest, now, arms = (readback.column(mesh, n) for n in (MARK + "rest", "position", MARK + "arm"))
    return bool(np.abs(rest - now).max() > 0.005 * np.abs(arms).max() + 1e-6 * np.abs(now).max())


def from_marks(mesh: Any) -> VertexData:
    def mark(name: str) -> Floats:
        return readback.column(mesh, MARK + name)

    pin: Floats
    arm: Floats
    if MARK + "arm" in mesh.attributes:
        pin, arm = mark("share") * mark("freedom"), mark("arm")
    else:
        # These are realized instances, which turn rigidly.
        pin, arm = mark("freedom"), readback.column(mesh, "position") - mark("root")
    return VertexData(
        pin, mark("luck"), mark("pace"), mark("plant"), mark("root"), arm, mark("axis")
    )


def of_a_tilting_mesh(mesh: Any, root: Floats, axis: Floats, pace: float) -> VertexData:
    """Returns data for a mesh that turns rigidly. Its instances carry the rest."""
    arm = readback.column(mesh, "position") - root
    ones = np.ones(len(arm))
    return VertexData(
        ones, ones * 0, ones * pace, ones * 0, np.outer(ones, root), arm, np.outer(ones, axis)
    )


def unmark(mesh: Any) -> None:
    for name in [name for name in mesh.attributes.keys() if name.startswith((MARK, FORCE))]:  # noqa: SIM118
        mesh.attributes.remove(mesh.attributes[name])


def phase_and_pace(luck: Floats, pace: Floats) -> Floats:
    """Returns (n, 2) values from 0 to 1, as the shader takes them."""
    return np.column_stack([luck * 0.5 + 0.5, pace / _FASTEST])


def write(plan: ExportPlan, name: str, mesh: Any, data: VertexData) -> dict[str, int]:
    """Writes the data to the mesh, and returns the properties that name its UV and colour sets."""
    if len(mesh.uv_layers) + _UV_SETS > MAX_UV_SETS:
        raise TussockError(
            f'"{name}" has {len(mesh.uv_layers)} UV maps, the plants\' data needs {_UV_SETS} more, '
            f"and a mesh holds {MAX_UV_SETS}. Remove some, or export without foliage."
        )
    unmark(mesh)
    root, arm, axis = (each @ plan.mesh_axes.T for each in (data.root, data.arm, data.axis))
    color = np.column_stack([data.pin, phase_and_pace(data.luck, data.pace)]).clip(0, 1)
    uvs = np.column_stack([root, data.plant, arm, _folded(axis)])
    return vertex_layers.add(mesh, plan.format, plan.options, color, uvs)


def _folded(directions: Floats) -> Floats:
    """Packs each direction into one float, as two octahedral coordinates of 11 bits."""
    sums = np.abs(directions).sum(axis=1, keepdims=True)
    flat, below = directions[:, :2] / np.maximum(sums, 1e-30), directions[:, 2:] < 0
    flat = np.where(below, (1 - np.abs(flat[:, ::-1])) * np.where(flat < 0, -1, 1), flat)
    return np.asarray(np.rint((flat + 1) * 1023) @ (2048, 1))
