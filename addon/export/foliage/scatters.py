"""Gives each instance of a scatter its plant data, and each instanced mesh a root to tilt about."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints, grouped
from ...core.errors import TussockError
from ...foliage import readback
from ...foliage.nodes.probes import MARK
from ...scene.instances import as_points
from ...scene.instances.contents import transposed
from ..instancers import Instancer
from ..plan import ExportPlan
from ..prototypes import ExportPrototype
from . import vertex_data

_MAX_VARIANTS = 2000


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


def describe(
    plan: ExportPlan,
    instancer: Instancer,
    top_level: TopLevelPlants,
    first: int,
    shared: dict[str, Any],
) -> int:
    """Writes a scatter's plant data, and returns how many plants are written.

    `first` is the index of the scatter's first plant. `shared` goes on the node of each mesh.
    """
    owners, has_owner = as_points.find(top_level.codes, instancer.top_level_codes)
    is_plain = [bool(m and m.is_mesh and not m.properties) for m in instancer.prototypes]
    is_plant = np.array([*is_plain, False])[instancer.prototype_indices] & has_owner
    is_plant &= np.isfinite(instancer.matrices).all(axis=(1, 2))
    timing = vertex_data.phase_and_pace(top_level.luck, top_level.pace)
    columns = np.column_stack([top_level.plants + first, timing, top_level.freedom])
    instancer.columns["plant"] = np.where(is_plant[:, None], columns[owners], np.nan)
    rows, made = np.flatnonzero(is_plant), 0
    for prototype_index, indices in grouped(instancer.prototype_indices[rows]):
        prototype = instancer.prototypes[prototype_index]
        assert prototype is not None
        for members, root, axis in _variants(
            instancer, rows[indices], owners, top_level, prototype.data
        ):
            if (made := made + 1) > _MAX_VARIANTS:
                raise TussockError(
                    f'The plants of "{instancer.object.name}" arrange their parts in over '
                    f"{_MAX_VARIANTS:,} different ways. Realize the parts of each kind of plant."
                )
            mesh, pace = plan.copy(prototype.data), np.median(top_level.pace[owners[members]])
            data = vertex_data.of_a_tilting_mesh(mesh, root, axis, float(pace))
            properties = shared | vertex_data.write(plan, prototype.name, mesh, data)
            instancer.prototype_indices[members] = len(instancer.prototypes)
            instancer.prototypes.append(
                ExportPrototype(prototype.name, prototype.source, mesh, properties)
            )
    is_mesh = np.array([*(bool(m and m.is_mesh) for m in instancer.prototypes), False])[
        instancer.prototype_indices
    ]
    return len(np.unique(owners[is_mesh & has_owner & instancer.shown]))


def _variants(
    instancer: Instancer, rows: Ints, owners: Ints, top_level: TopLevelPlants, mesh: Any
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Groups the rows by their root and axis in mesh space, and yields rows, root and axis."""
    matrices = instancer.matrices[rows].astype(np.float64)
    linear, positions = matrices[:, :3, :3], matrices[:, 3, :3]
    is_flat = np.abs(np.linalg.det(linear)) < 1e-30
    linear[is_flat] = np.eye(3)
    undo = np.linalg.inv(linear)
    roots = np.einsum("ni,nij->nj", top_level.roots[owners[rows]] - positions, undo)
    axes = np.einsum("ni,nij->nj", top_level.axes[owners[rows]], undo)
    axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-30)
    size = float(np.ptp(readback.column(mesh, "position"), axis=0).max())
    # Far from the origin, floats give a root's position only roughly.
    slack = 1e-3 * size + 1e-6 * np.abs(positions).max(axis=1) * np.abs(undo).max(axis=(1, 2))
    waiting = slack.argsort()
    while len(waiting):
        lead = waiting[0]
        is_same = np.abs(roots[waiting] - roots[lead]).max(axis=1) <= slack[waiting] + slack[lead]
        is_same = (is_same & (np.abs(axes[waiting] - axes[lead]).max(axis=1) < 2e-3)) | is_flat[
            waiting
        ]
        yield rows[waiting[is_same]], roots[lead], axes[lead]
        waiting = waiting[~is_same]
