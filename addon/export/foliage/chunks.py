"""Cuts a merged mesh into the cells of a grid, without splitting any plant."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...blender import mesh_arrays
from ...core.arrays import Floats
from ...core.errors import TussockError
from ...spatial import affine
from ..instancers import ExportNode
from ..plan import Chunks, ExportPlan

MAX_CHUNKS = 4096


def cut(plan: ExportPlan, obj: Any, roots: Floats, size: float, shared: dict[str, Any]) -> None:
    """Plans chunks on the world's grid, so neighbours line up. `roots` (v, 3) are in mesh space."""
    mesh = plan.meshes[obj]
    corners = mesh_arrays.read(mesh.attributes[".corner_vert"].data, "value", 1, np.int32)[:, 0]
    firsts = corners[mesh_arrays.read(mesh.polygons, "loop_start", 1, np.uint32)[:, 0]]
    positions = affine.transform_points(np.array(obj.matrix_world), roots[firsts])[:, :2]
    cells, numbers = np.unique(np.floor(positions / size), axis=0, return_inverse=True)
    if len(cells) > MAX_CHUNKS:
        raise TussockError(
            f'That would cut "{obj.name}" into {len(cells):,} chunks, and the most is '
            f"{MAX_CHUNKS:,}. Use a larger chunk size."
        )
    nodes = {
        f"{obj.name}_{x}_{y}": ExportNode(shared | {"chunk": [x, y]})
        for x, y in (map(int, cell) for cell in cells)
    }
    plan.chunks[obj] = Chunks(numbers.ravel().astype(np.int32), nodes)
