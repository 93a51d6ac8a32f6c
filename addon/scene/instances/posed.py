"""Gives arching instances back their sources and paths, which a pose does not have."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, cast

import bpy
import numpy as np

from ...blender import lookup, mesh_arrays
from ...core.arrays import Floats, grouped
from .. import species_table
from ..meshes import CopiedMesh, MeshSource, mesh_of
from ..parts import Display, Part
from .contents import NO_ID, PATH, Contents, Reading, joined


def with_sources(reading: Reading) -> Reading:
    contents, rows_of = reading.contents, cache(_stored_parts)
    stored = [_parts_of(part, rows_of) for part in contents.parts]
    if not any(stored):
        return reading
    tables = (
        table
        for index, rows in grouped(contents.part_indices)
        for table in _mapped(contents, index, rows, stored[index])
    )
    return reading._replace(contents=joined(tables))


def _stored_parts(uid: int) -> list[list[Any]]:
    scatter = lookup.objects.one(uid)
    return [list(row.get("parts", ())) for row in species_table.rows_of(scatter)] if scatter else []


def _parts_of(part: Part, rows_of: Any) -> list[Any]:
    shape = part.shape
    is_made = isinstance(shape, CopiedMesh) and shape.has_faces
    if not is_made or (layer := cast(CopiedMesh, shape).layer(species_table.POSE_OF, "")) is None:
        return []
    row, rows = int(layer.values[0, 0]), rows_of(part.source)
    return rows[row] if 0 <= row < len(rows) else []


def _mapped(contents: Contents, index: int, rows: Any, stored: list[Any]) -> Iterator[Contents]:
    part, matrices, keys = contents.parts[index], contents.matrices[rows], contents.keys[rows]
    columns = {attribute: values[rows] for attribute, values in contents.attributes.items()}
    only = np.zeros(len(rows), np.int32)
    depths = (keys[:, PATH] != NO_ID).sum(axis=1)
    if not stored or not depths.all():
        yield Contents([part], only, matrices, keys, columns)
        return
    # The last step of the path is the pose's mesh, and the stored path takes its place.
    ends, every = PATH.start + depths - 1, np.arange(len(rows))
    for own, matrix, path in _pieces(part, stored):
        new_keys = np.full((len(rows), ends.max() + len(path) + 1), NO_ID, np.int32)
        new_keys[:, : ends.max()] = keys[:, : ends.max()]
        for step, number in enumerate([*path, NO_ID]):
            new_keys[every, ends + step] = number
        placed = matrices if matrix is None else matrix.T.astype(np.float32) @ matrices
        yield Contents([own], only, placed, new_keys[:, :-1], columns)


def _pieces(part: Part, stored: list[Any]) -> Iterator[tuple[Part, Floats | None, list[int]]]:
    """Yields each part of a pose, with its matrix within the plant and its path."""
    assert isinstance(part.shape, CopiedMesh)
    # A mesh that referred to itself would wait for the garbage collector.
    whole = copy.copy(part.shape)
    count = int(whole.faces.polygons[-1]) + 1
    # A source may have lost faces since the table was made.
    stored = [each for each in stored if each["first_face"] < count]
    ends = [*(each["first_face"] for each in stored[1:]), count]
    for each, end in zip(stored, ends, strict=True):
        own, matrix = part, np.reshape(each["matrix"], (4, 4))
        is_moved = not np.allclose(matrix, np.eye(4), atol=1e-4)
        span = each["first_face"], end, np.linalg.pinv(matrix) if is_moved else np.eye(4)
        shape = whole.piece(*span) if is_moved or len(stored) > 1 else part.shape
        own = own._replace(shape=shape)
        if source := each.get("source"):
            own = own._replace(source=source.session_uid, display=Display.of(source))
        shape.read_at_rest = partial(_at_rest, whole, part.source, own.source, span)
        yield own, matrix if is_moved else None, list(each["path"])


def _at_rest(
    pose: CopiedMesh, scatter: int, source: int, span: tuple[int, int, Floats]
) -> MeshSource:
    """Reads a part from its source object or, if nodes made it, from the table."""
    if source != scatter and (obj := lookup.objects.one(source)):
        with mesh_of(obj.evaluated_get(bpy.context.evaluated_depsgraph_get())) as mesh:
            return CopiedMesh(mesh) if mesh else pose
    table, marks = (
        species_table.of_object(lookup.objects.one(scatter)),
        pose.layer(species_table.POSE_OF, ""),
    )
    assert marks is not None
    first, count = (
        table.data.attributes[name].data[int(marks.values[0, 0])].value
        for name in ("first", "count")
    )
    rest = copy.copy(pose)
    if count == pose.positions.shape[1]:
        rest.positions = mesh_arrays.positions(table.data)[:, first : first + count]
    return rest.piece(*span)
