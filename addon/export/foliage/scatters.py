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
from ...spatial import affine
from ..instancers import Instancer
from ..plan import ExportPlan
from ..prototypes import ExportPrototype
from . import vertex_data
from .engine_layouts import phase_and_pace
from .settings import ShaderSettings

_MAX_VARIANTS, _MAX_SHARED = 2000, 64
_SAME_AXIS = 2e-3
_CHUNK = 8192


class TopLevelPlants(NamedTuple):
    """A scatter's top-level instances, in the world. `codes` match `top_level_codes`.

    Under Arch, `species` has each plant's row, times 2, plus 1 if the plant has a pose. `frames`
    (n, 3, 3) then has the plant's own X, Y and Z as rows.
    """

    codes: Ints
    roots: Floats
    axes: Floats
    plants: Ints
    luck: Floats
    pace: Floats
    freedom: Floats
    species: Ints | None = None
    frames: Floats | None = None


def read(reader: Any, obj: Any) -> TopLevelPlants | None:
    """Returns the scatter's plants, or None if its plants are not instances."""
    mesh = readback.evaluated_mesh(reader)
    if not len(mesh.vertices) or MARK + "plant" not in mesh.attributes:
        return None
    roots, axes = (readback.column(mesh, name) for name in ("position", MARK + "axis"))
    matrix = transposed(obj.matrix_world).astype(np.float64)
    marks = (readback.column(mesh, MARK + name) for name in ("plant", "luck", "pace", "freedom"))
    codes = as_points.codes_of(mesh)
    linear = matrix[:3, :3]
    found = TopLevelPlants(codes, roots @ linear + matrix[3, :3], axes @ linear, *marks)
    if MARK + "species" not in mesh.attributes:
        return found
    row, arches, *frames = (readback.column(mesh, MARK + n) for n in ("species", "arches", *"xyz"))
    return found._replace(species=2 * row + arches, frames=np.stack(frames, axis=1) @ linear)


class ScatterWriter:
    """Writes one foliage modifier's plant data, wherever its scatter is placed.

    `first` is the index of the scatter's first plant. `settings` go on the node of each mesh.
    """

    def __init__(self, plan: ExportPlan, first: int, settings: ShaderSettings) -> None:
        self._plan, self._first, self._settings = plan, first, settings
        # How many plants are in the file. A removed plant keeps its index, and is not counted.
        self.written = 0
        # For each prototype: its copies with data, by species, each with its place in the plant.
        self._variants: dict[Any, list[tuple[Floats, Floats, ExportPrototype]]] = {}

    def write(
        self, instancer: Instancer, top_level: TopLevelPlants, owners: Ints, has_owner: Bools
    ) -> None:
        """`owners` has each row's index in `top_level`, for the rows that `has_owner` marks."""
        is_plain = [bool(m and m.is_mesh and not m.properties) for m in instancer.prototypes]
        is_plant = np.array([*is_plain, False])[instancer.prototype_indices] & has_owner
        is_plant &= np.isfinite(np.einsum("nij->n", instancer.matrices))
        timing = phase_and_pace(top_level.luck, top_level.pace)
        parts = (top_level.plants + self._first)[:, None], timing, top_level.freedom[:, None]
        columns = np.concatenate(parts, axis=1, dtype=np.float32)
        earlier = instancer.columns.get("plant", np.nan)
        instancer.columns["plant"] = np.where(is_plant[:, None], columns[owners], earlier)
        rows, made = np.flatnonzero(is_plant), 0
        species = (
            np.zeros(len(rows), int)
            if top_level.species is None
            else top_level.species[owners[rows]]
        )
        for key, indices in grouped(
            instancer.prototype_indices[rows].astype(np.int64) << 16 | species
        ):
            prototype = instancer.prototypes[key >> 16]
            assert prototype is not None
            kind = key & 0xFFFF
            for members, root, axes, slack in _variants(
                instancer, rows[indices], owners, top_level, prototype.data, bool(kind % 2)
            ):
                if (made := made + 1) > _MAX_VARIANTS:
                    raise TussockError(
                        f'The plants of "{instancer.object.name}" arrange their parts in over '
                        f"{_MAX_VARIANTS:,} different ways. Realize the parts of each plant."
                    )
                pace = float(np.median(top_level.pace[owners[members]]))
                instancer.prototype_indices[members] = len(instancer.prototypes)
                instancer.prototypes.append(self._variant(prototype, kind, root, axes, slack, pace))
        is_mesh = np.array([*(bool(m and m.is_mesh) for m in instancer.prototypes), False])
        is_drawn = is_mesh[instancer.prototype_indices] & instancer.shown
        self.written += int(np.count_nonzero(np.bincount(owners[is_drawn & has_owner])))

    def _variant(
        self,
        prototype: ExportPrototype,
        kind: int,
        root: Floats,
        axes: Floats,
        slack: float,
        pace: float,
    ) -> ExportPrototype:
        """Returns a copy of the mesh with data. Every placement of a kit gets the same copies.

        `axes` has the way that the plant grows and, if it arches, its own three axes.
        """
        known = self._variants.setdefault((prototype, kind), [])
        for known_root, known_axes, variant in known[:_MAX_SHARED]:
            if (
                np.abs(known_root - root).max() <= slack
                and np.abs(_comparable(known_axes) - _comparable(axes)).max() < _SAME_AXIS
            ):
                return variant
        mesh, row = self._plan.copy(prototype.data), kind // 2
        if kind % 2:
            to_plant = np.linalg.pinv(np.r_[np.c_[axes[1:].T, root], [(0, 0, 0, 1)]])
            data = vertex_data.of_an_arching_mesh(mesh, self._settings.table, row, to_plant, pace)
            data = data._replace(axis=np.tile(axes[0], (len(data.axis), 1)))
        else:
            data = vertex_data.of_a_tilting_mesh(mesh, root, axes[0], pace)
        properties = self._settings.properties(row)
        properties |= vertex_data.write(self._plan, prototype.name, mesh, data)
        known.append(
            (root, axes, ExportPrototype(prototype.name, prototype.source, mesh, properties))
        )
        return known[-1][2]


def _variants(
    instancer: Instancer,
    rows: Ints,
    owners: Ints,
    top_level: TopLevelPlants,
    mesh: Any,
    arches: bool,
) -> Iterator[tuple[Ints, Floats, Floats, float]]:
    """Groups the rows by root and axes in mesh space. Yields those, and how exact the root is."""
    size = float(np.ptp(readback.column(mesh, "position"), axis=0).max())
    parts = np.array_split(rows, len(rows) // _CHUNK + 1)
    measured = (
        _in_mesh_space(instancer.matrices, own, top_level, owners[own], arches) for own in parts
    )
    roots, ways, lengths, slack = (
        np.concatenate(each, axis=-1) for each in zip(*measured, strict=True)
    )
    slack += 1e-3 * size
    while len(rows):
        lead = slack.argmin()
        is_same = np.abs(roots - roots[:, lead, None]).max(axis=0) <= slack + slack[lead]
        is_same &= np.abs(ways - ways[:, :, lead, None]).max(axis=(0, 1)) < _SAME_AXIS
        is_same |= np.isinf(slack)
        axes = ways[:, :, lead].astype(np.float64) * lengths[:, lead, None]
        axes[0] = ways[0, :, lead] * np.median(lengths[0, is_same])
        yield rows[is_same], roots[:, lead].astype(np.float64), axes, float(slack[lead])
        rows, roots, ways, lengths, slack = (
            each.compress(~is_same, -1) for each in (rows, roots, ways, lengths, slack)
        )


def _in_mesh_space(
    matrices: Floats, rows: Ints, top_level: TopLevelPlants, plants: Ints, arches: bool
) -> list[Floats]:
    """Returns the roots (3, n), unit axes (k, 3, n), their lengths, and each root's rounding.

    A flattened row's rounding is infinite.
    """
    own = np.array(matrices.take(rows, 0).transpose(2, 1, 0)[:3], np.float64, order="C")
    is_flat = np.abs(affine.determinant(own)) < 1e-30
    own[:, :3, is_flat] = np.eye(3)[:, :, None]
    undo, axes = affine.invert_many(own), top_level.axes[plants, None]
    if arches and top_level.frames is not None:
        axes = np.concatenate([axes, top_level.frames[plants]], axis=1)
    roots = np.einsum("ijn,jn->in", undo, top_level.roots[plants].T - own[:, 3])
    axes = np.einsum("ijn,kjn->kin", undo, axes.transpose(1, 2, 0).copy())
    lengths = np.sqrt((axes * axes).sum(axis=1))
    # Far from the origin, floats give a root's position only roughly.
    slack = 1e-6 * np.abs(own[:, 3]).max(axis=0) * np.abs(undo).max(axis=(0, 1))
    found = (
        roots,
        axes / np.maximum(lengths, 1e-30)[:, None],
        lengths,
        np.where(is_flat, np.inf, slack),
    )
    with np.errstate(over="ignore"):
        return [each.astype(np.float32) for each in found]


def _comparable(axes: Floats) -> Floats:
    """Returns the axes (..., k, 3) as unit vectors."""
    return np.asarray(axes / np.maximum(np.linalg.norm(axes, axis=-1, keepdims=True), 1e-30))
