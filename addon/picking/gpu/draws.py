"""Decides what an id pass draws: each mesh once, for all its instances."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints, grouped
from ...scene.alpha.evaluate import Points
from ...scene.alpha.expression import Attribute
from ...scene.index.records import Prototype
from ...scene.meshes import MeshSource
from ...spatial import affine
from ...spatial.octree import traverse
from ...spatial.octree.index_file import fingerprint
from ..query import Query
from . import alpha_glsl, resources, shaders
from .alpha_glsl import MaterialTest
from .context import gpu
from .resources import kept

# Keeps a draw's matrix texture within the size limit, however many instances there are.
INSTANCES_IN_A_DRAW = 65_536
# Single triangles are culled only for a large mesh with few placements.
_LARGE_MESH = 4096
_FEW_PLACEMENTS = 8


class Draw(NamedTuple):
    """`matrices` and `planes` are textures. Instance i of the batch is rows[i]."""

    rows: Ints
    matrices: Any
    shader: Any
    batch: Any
    planes: list[Any]

    def run(self, settings: Any) -> None:
        """Draws the instances. The shader must already be bound."""
        self.shader.uniform_block("settings", settings)
        self.shader.uniform_sampler("matrices", self.matrices)
        for index, plane in enumerate(self.planes):
            self.shader.uniform_sampler(f"plane{index}", plane)
        self.batch.draw_instanced(self.shader, instance_count=len(self.rows))


def everything(query: Query) -> list[Draw]:
    """Returns draws for every admitted row. Matrix textures are cached until their rows change."""
    draws: list[Draw] = []
    for serial, rows, content in kept.get(("plan", query.index.revision), partial(_plan, query)):
        prototype = query.index.prototypes.by_serial[serial]
        admitted = query.admitted(rows) if query.shows_surface(prototype) else rows[:0]
        if len(admitted) == len(rows):
            matrices = kept.get(("matrices", content), partial(_matrices, query, rows))
            draws += _draws(query, prototype, rows, matrices, None)
        elif len(admitted):
            draws += _draws(query, prototype, admitted, _matrices(query, admitted)[0], None)
    return draws


def within(query: Query, planes: Floats) -> list[Draw]:
    """Returns draws for the rows that the octree finds in a frustum.

    For a large mesh, only the triangles in the frustum are drawn.
    """
    placements = query.index.placements
    found = query.admitted(np.sort(placements.within_planes(planes)))
    draws: list[Draw] = []
    for serial, rows in _row_chunks(query, found):
        prototype = query.index.prototypes.by_serial[serial]
        if prototype.surface is None or not query.shows_surface(prototype):
            continue
        triangles = _triangles_within(
            prototype.surface, placements.matrices[rows[: _FEW_PLACEMENTS + 1]], planes
        )
        draws += _draws(query, prototype, rows, _matrices(query, rows)[0], triangles)
    return draws


def tinted(query: Query, serials: Ints, matrices: Floats) -> list[Draw]:
    """Returns draws that tint prototypes at (n, 3, 4) matrices. Each must have a surface."""
    draws: list[Draw] = []
    for serial, chunk in _chunks(serials):
        prototype = query.index.prototypes.by_serial[serial]
        table = resources.table(matrices.take(chunk, 0).reshape(-1, 4))[0]
        draws += _draws(query, prototype, chunk, table, None, shaders.tint)
    return draws


def _plan(query: Query) -> tuple[list[tuple[int, Ints, bytes]], int]:
    index = query.index
    rows = index.placements.rows_of(list(index.placements.spans))
    plan = [
        (serial, chunk, fingerprint(index.placements.matrices.take(chunk, 0)))
        for serial, chunk in _row_chunks(query, rows)
    ]
    kept.keep_only("plan", ())
    kept.keep_only("matrices", {content for _, _, content in plan})
    return plan, rows.nbytes


def _row_chunks(query: Query, rows: Ints) -> Iterator[tuple[int, Ints]]:
    for serial, indices in _chunks(query.index.placements.prototypes.take(rows)):
        yield serial, rows.take(indices)


def _chunks(serials: Ints) -> Iterator[tuple[int, Ints]]:
    for serial, group in grouped(serials):
        for first in range(0, len(group), INSTANCES_IN_A_DRAW):
            yield serial, group[first : first + INSTANCES_IN_A_DRAW]


def _matrices(query: Query, rows: Ints) -> tuple[Any, int]:
    return resources.table(query.index.placements.matrices.take(rows, 0).reshape(-1, 4))


def _triangles_within(mesh: MeshSource, matrices: Floats, planes: Floats) -> Ints | None:
    """Returns the triangles in the frustum, or None if drawing the full mesh is cheaper."""
    if mesh.size < _LARGE_MESH or len(matrices) > _FEW_PLACEMENTS:
        return None
    tree = mesh.triangle_mesh().build()
    leaves = [
        traverse.within_planes(tree, affine.planes_into(matrix, planes)) for matrix in matrices
    ]
    triangles, _ = tree.items_in(np.unique(np.concatenate(leaves)))
    return np.sort(triangles) if len(triangles) * 8 < mesh.size else None


def _draws(
    query: Query,
    prototype: Prototype,
    rows: Ints,
    matrices: Any,
    triangles: Ints | None,
    shader_of: Callable[[MaterialTest], Any] = shaders.id_pass,
) -> Iterator[Draw]:
    """Yields a draw for each material that may skip a fragment, and one for all other materials."""
    mesh = prototype.surface
    assert mesh is not None
    images, skip_rules = query.index.materials.images, query.skip_rules(prototype)
    slot_count = max(len(prototype.materials), 1)
    tests: list[tuple[tuple[int, ...], MaterialTest]] = [
        ((slot,), alpha_glsl.write(each, images)) for slot, each in skip_rules.items()
    ]
    if solid := tuple(slot for slot in range(slot_count) if slot not in skip_rules):
        tests.append((solid, MaterialTest()))
    for slots, test in tests:
        make: Callable[[], tuple[Any, int]] = partial(
            _batch, query, mesh, triangles, slots, slot_count, test.attributes
        )
        key = "batch", slots, slot_count, *test.attributes
        batch = kept.get(key, make, owner=mesh) if triangles is None else make()[0]
        if batch is not None:
            planes = [kept.get(("plane",), partial(_plane, p), owner=p) for p in test.planes]
            yield Draw(rows, matrices, shader_of(test), batch, planes)


def _batch(
    query: Query,
    mesh: MeshSource,
    triangles: Ints | None,
    slots: tuple[int, ...],
    slot_count: int,
    attributes: list[Attribute],
) -> tuple[Any, int]:
    """Returns a new batch and its size in bytes.

    Vertices are not shared, so that each can hold its triangle's index on every backend.
    """
    triangles = np.arange(mesh.size) if triangles is None else triangles
    triangles = triangles[np.isin(mesh.slots_of(triangles, slot_count), slots)]
    if not len(triangles):
        return None, 0
    numbers = triangles.astype(np.int32).repeat(3)
    columns: dict[str, np.ndarray] = {
        "position": mesh.positions.T[mesh.faces.vertices[triangles].ravel()],
        "triangle": numbers[:, None],
    }
    if attributes:
        weights, behind = np.tile(np.eye(3), len(triangles)), np.zeros(len(numbers), bool)
        corners = Points(mesh, query.index.materials.images, numbers, weights, behind)
        for index, attribute in enumerate(attributes):
            pack = columns.setdefault(
                f"corner{index // 4}", np.zeros((len(numbers), 4), np.float32)
            )
            pack[:, index % 4] = corners.evaluate(attribute)
    layout = gpu.types.GPUVertFormat()
    for name, values in columns.items():
        component_type, mode = ("I32", "INT") if values.dtype == np.int32 else ("F32", "FLOAT")
        layout.attr_add(id=name, comp_type=component_type, len=values.shape[1], fetch_mode=mode)
    buffer = gpu.types.GPUVertBuf(layout, len(numbers))
    for name, values in columns.items():
        buffer.attr_fill(name, np.ascontiguousarray(values))
    return gpu.types.GPUBatch(type="TRIS", buf=buffer), sum(v.nbytes for v in columns.values())


def _plane(values: np.ndarray) -> tuple[Any, int]:
    if values.dtype == np.uint8:
        return resources.texture(values / np.float32(255), "R8"), values.size
    return resources.texture(np.atleast_2d(values), "R32F"), 4 * values.size
