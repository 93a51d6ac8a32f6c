"""What one object shows, as rows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ...blender import limits
from ...core.arrays import Floats, Ints
from ..parts import Part
from . import attributes
from .attributes import Columns

# Pads paths, as in Blender's `persistent_id`. As an id, marks the instancer's own geometry.
NO_ID = 2**31 - 1

ID, OCCURRENCE, PATH = 0, 1, slice(2, None)


class Contents(NamedTuple):
    """A table of rows. `part_indices` indexes `parts`, so row i shows `parts[part_indices[i]]`.

    `matrices` is (n, 4, 4) float32, transposed as Blender stores them. `keys` is (n, depth) int32.
    Within a reader a key is a path of ids, outermost first. In a finished result it is an identity,
    with the columns ID, OCCURRENCE and PATH, and the matrices are in world space.
    `attributes` are read only for an export.
    """

    parts: list[Part]
    part_indices: Ints
    matrices: Floats
    keys: Ints
    attributes: Columns = {}


class Placement(NamedTuple):
    """Where an object puts rows that others share. `first` is the uid of the one that was read."""

    first: int
    local: Contents
    to_world: Floats


class Reading(NamedTuple):
    """The contents of one object, and where they were read from.

    `depends_on` has the uids of the objects and collections that the contents came from.
    `is_listed` says that the rows came from Blender's list of instances, which has no attributes.
    With a `placement`, the part of the object's own row has `placement.first` as its source.
    """

    contents: Contents
    depends_on: frozenset[int]
    is_listed: bool = False
    placement: Placement | None = None


IDENTITY: Floats = np.eye(4, dtype=np.float32)[None]
_MANY = 1000
_FIRST_PART: Ints = np.zeros(1, np.int32)
NOTHING = Contents([], _FIRST_PART[:0], IDENTITY[:0], np.empty((0, 2), np.int32))


def single(part: Part | None, *key: int) -> Contents:
    if part is None:
        return NOTHING
    return Contents([part], _FIRST_PART, IDENTITY, np.array([key], np.int32))


def joined(given: Iterable[Contents]) -> Contents:
    """Concatenates tables. Pass a generator, so that too many rows are refused early."""
    tables, total = [], 0
    for table in given:
        if len(table.part_indices):
            tables.append(table)
            limits.check_instances(total := total + len(table.part_indices))
    if len(tables) < 2:
        return tables[0] if tables else NOTHING
    depth = max(table.keys.shape[1] for table in tables)
    keys = np.full((total, depth), NO_ID, np.int32)
    parts: list[Part] = []
    part_indices, first = [], 0
    for table in tables:
        keys[first : first + len(table.part_indices), : table.keys.shape[1]] = table.keys
        first += len(table.part_indices)
        part_indices.append(table.part_indices + len(parts))
        parts += table.parts
    matrices = np.concatenate([table.matrices for table in tables])
    columns = attributes.joined(
        [table.attributes for table in tables], list(map(len, part_indices))
    )
    return Contents(parts, np.concatenate(part_indices), matrices, keys, columns)


def taken(contents: Contents, rows: Ints) -> Contents:
    parts, part_indices, matrices, keys, columns = contents
    columns = {attribute: values[rows] for attribute, values in columns.items()}
    return Contents(parts, part_indices[rows], matrices[rows], keys[rows], columns)


def moved(contents: Contents, matrix: Floats) -> Contents:
    if contents.matrices is IDENTITY:
        return contents._replace(matrices=matrix[None])
    if len(contents.keys) > _MANY and np.array_equal(matrix, IDENTITY[0]):
        return contents
    with np.errstate(invalid="ignore", over="ignore"):
        matrices = contents.matrices.reshape(-1, 4) @ matrix
    return contents._replace(matrices=matrices.reshape(-1, 4, 4))


def nested(contents: Contents, *prefix: int) -> Contents:
    """Returns the same rows, with `prefix` in front of every key."""
    outer = np.broadcast_to(np.array(prefix, np.int32), (len(contents.part_indices), len(prefix)))
    return contents._replace(keys=np.concatenate([outer, contents.keys], axis=1))


def repeated(contents: Contents, matrices: Floats, prefixes: Ints, columns: Columns) -> Contents:
    """Returns a copy of the rows under each of the (n, 4, 4) matrices.

    The keys of each copy start with the matching row of `prefixes`.
    """
    count, each = len(matrices), len(contents.part_indices)
    limits.check_instances(count * each)
    if each != 1 or not np.array_equal(contents.matrices, IDENTITY):
        with np.errstate(invalid="ignore", over="ignore"):
            matrices = (contents.matrices.reshape(-1, 4) @ matrices).reshape(-1, 4, 4)
    keys = np.empty((count, each, prefixes.shape[1] + contents.keys.shape[1]), np.int32)
    keys[:, :, : prefixes.shape[1]] = prefixes[:, None]
    keys[:, :, prefixes.shape[1] :] = contents.keys
    part_indices = np.tile(contents.part_indices, count)
    columns = attributes.nested(contents.attributes, each, columns, count)
    keys = keys.reshape(count * each, keys.shape[2])
    return Contents(contents.parts, part_indices, matrices, keys, columns)


def transposed(matrix: Any) -> Floats:
    """Returns a mathutils matrix as a transposed (4, 4) array, 10 times faster than `np.array`."""
    x, y, z, w = matrix.col
    return np.array((x[:], y[:], z[:], w[:]), np.float32)
