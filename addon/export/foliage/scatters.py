"""Gives each instance of a scatter its plant data, and each instanced mesh a root to tilt about."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints, grouped
from ...core.errors import TussockError
from ...foliage import readback
from ...foliage.nodes.probes import MARK
from ...scene.instances import as_points
from ...scene.instances.contents import transposed
from ..instancers import Instancer
from ..plan import ExportPlan
from ..prototypes import ExportPrototype
from . import vertex_data
from .engine_layouts import phase_and_pace

_MAX_VARIANTS, _MAX_SHARED = 2000, 64
_SAME_AXIS = 2e-3


class TopLevelPlants(NamedTuple):
    """A scatter's top-level instances, in the world. `codes` match `top_level_codes`."""

    codes: Ints
    roots: Floats
    axes: Floats
    plants: Ints
    luck: Floats
    pace: Floats
    freedom: Floats


def read(reader: Any, obj: Any) -> TopLevelPlants | None:
    """Returns the scatter's plants, or None if its plants are not instances."""
    mesh = readback.evaluated_mesh(reader)
    if not len(mesh.vertices) or MARK + "plant" not in mesh.attributes:
        return None
    roots, axes = (readback.column(mesh, name) for name in ("position", MARK + "axis"))
    matrix = transposed(obj.matrix_world).astype(np.float64)
    marks = (readback.column(mesh, MARK + name) for name in ("plant", "luck", "pace", "freedom"))
    codes = as_points.codes_of(mesh)
    return TopLevelPlants(
        codes, roots @ matrix[:3, :3] + matrix[3, :3], axes @ matrix[:3, :3], *marks
    )


class ScatterWriter:
    """Writes one foliage modifier's plant data, wherever its scatter is placed.

    `first` is the index of the scatter's first plant. `shared` goes on the node of each mesh.
    """

    def __init__(self, plan: ExportPlan, first: int, shared: dict[str, Any]) -> None:
        self._plan, self._first, self._shared = plan, first, shared
        # How many plants are in the file. A removed plant keeps its index, and is not counted.
        self.written = 0
        # For each prototype: its copies with data, each with the root and the axis that it holds.
        self._variants: dict[ExportPrototype, list[tuple[Floats, Floats, ExportPrototype]]] = {}

    def write(
        self, instancer: Instancer, top_level: TopLevelPlants, owners: Ints, has_owner: Bools
    ) -> None:
        """`owners` has each row's index in `top_level`, for the rows that `has_owner` marks."""
        is_plain = [bool(m and m.is_mesh and not m.properties) for m in instancer.prototypes]
        is_plant = np.array([*is_plain, False])[instancer.prototype_indices] & has_owner
        is_plant &= np.isfinite(instancer.matrices).all(axis=(1, 2))
        timing = phase_and_pace(top_level.luck, top_level.pace)
        columns = np.column_stack([top_level.plants + self._first, timing, top_level.freedom])
        earlier = instancer.columns.get("plant", np.nan)
        instancer.columns["plant"] = np.where(is_plant[:, None], columns[owners], earlier)
        rows, made = np.flatnonzero(is_plant), 0
        for prototype_index, indices in grouped(instancer.prototype_indices[rows]):
            prototype = instancer.prototypes[prototype_index]
            assert prototype is not None
            for members, root, axis, slack in _variants(
                instancer, rows[indices], owners, top_level, prototype.data
            ):
                if (made := made + 1) > _MAX_VARIANTS:
                    raise TussockError(
                        f'The plants of "{instancer.object.name}" arrange their parts in over '
                        f"{_MAX_VARIANTS:,} different ways. Realize the parts of each plant."
                    )
                pace = float(np.median(top_level.pace[owners[members]]))
                instancer.prototype_indices[members] = len(instancer.prototypes)
                instancer.prototypes.append(self._variant(prototype, root, axis, slack, pace))
        is_mesh = np.array([*(bool(m and m.is_mesh) for m in instancer.prototypes), False])
        is_drawn = is_mesh[instancer.prototype_indices] & instancer.shown
        self.written += len(np.unique(owners[is_drawn & has_owner]))

    def _variant(
        self, prototype: ExportPrototype, root: Floats, axis: Floats, slack: float, pace: float
    ) -> ExportPrototype:
        """Returns a copy of the mesh with data. Every placement of a kit gets the same copies."""
        known = self._variants.setdefault(prototype, [])
        for known_root, known_axis, variant in known[:_MAX_SHARED]:
            if (
                np.abs(known_root - root).max() <= slack
                and np.abs(_unit(known_axis) - _unit(axis)).max() < _SAME_AXIS
            ):
                return variant
        mesh = self._plan.copy(prototype.data)
        data = vertex_data.of_a_tilting_mesh(mesh, root, axis, pace)
        properties = self._shared | vertex_data.write(self._plan, prototype.name, mesh, data)
        known.append(
            (root, axis, ExportPrototype(prototype.name, prototype.source, mesh, properties))
        )
        return known[-1][2]


def _variants(
    instancer: Instancer, rows: Ints, owners: Ints, top_level: TopLevelPlants, mesh: Any
) -> Iterator[tuple[Ints, Floats, Floats, float]]:
    """Groups the rows by root and axis in mesh space. Yields those, and how exact the root is."""
    matrices = instancer.matrices[rows].astype(np.float64)
    linear, positions = matrices[:, :3, :3], matrices[:, 3, :3]
    is_flat = np.abs(np.linalg.det(linear)) < 1e-30
    linear[is_flat] = np.eye(3)
    undo = np.linalg.inv(linear)
    roots = np.einsum("ni,nij->nj", top_level.roots[owners[rows]] - positions, undo)
    axes = np.einsum("ni,nij->nj", top_level.axes[owners[rows]], undo)
    lengths = np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-30)
    axes /= lengths
    size = float(np.ptp(readback.column(mesh, "position"), axis=0).max())
    # Far from the origin, floats give a root's position only roughly.
    slack = 1e-3 * size + 1e-6 * np.abs(positions).max(axis=1) * np.abs(undo).max(axis=(1, 2))
    waiting = slack.argsort()
    while len(waiting):
        lead = waiting[0]
        is_same = np.abs(roots[waiting] - roots[lead]).max(axis=1) <= slack[waiting] + slack[lead]
        is_same = (
            is_same & (np.abs(axes[waiting] - axes[lead]).max(axis=1) < _SAME_AXIS)
        ) | is_flat[waiting]
        axis = axes[lead] * np.median(lengths[waiting[is_same]])
        yield rows[waiting[is_same]], roots[lead], axis, float(slack[lead])
        waiting = waiting[~is_same]


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-30))
