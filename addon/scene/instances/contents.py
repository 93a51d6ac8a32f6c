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

# Pads paths, as it does Blender's `persistent_id`. As an id, it marks the placer's own geometry.
NO_ID = 2**31 - 1

ID, OCCURRENCE, PATH = 0, 1, slice(2, None)


class Contents(NamedTuple):
    """Row i shows parts[kinds[i]].

    `matrices` is (n, 4, 4) float32, transposed as Blender stores them. `keys` is (n, depth) int32.
    Within a reader a key is a path of ids, outermost first. In a finished result it is an identity,
    with the columns ID, OCCURRENCE and PATH, and the matrices are in world space.
    `attributes` are read only for an export.
    """

    parts: list[Part]
    kinds: Ints
    matrices: Floats
    keys: Ints
    attributes: Columns = {}


class Reading(NamedTuple):
    """`depends_on` has the uids of the objects and collections that the contents came from.

    `is_listed` says that they came from Blender's list of instances, which has no attributes.
    """

    contents: Contents
    depends_on: frozenset[int]
    is_listed: bool = False


IDENTITY: Floats = np.eye(4, dtype=np.float32)[None]
FIRST_KIND: Ints = np.zeros(1, np.int32)
NOTHING = Contents([], FIRST_KIND[:0], IDENTITY[:0], np.empty((0, 2), np.int32))


def single(part: Part | None, *key: int) -> Contents:
    if part is None:
        return NOTHING
    return Contents([part], FIRST_KIND, IDENTITY, np.array([key], np.int32))


def joined(given: Iterable[Contents]) -> Contents:
    """Give it a generator, so that too many are refused before all are made."""
    pieces, total = [], 0
    for piece in (each for each in given if len(each.kinds)):
        pieces.append(piece)
        limits.check_instances(total := total + len(piece.kinds))
    if len(pieces) < 2:
        return pieces[0] if pieces else NOTHING
    depth = max(piece.keys.shape[1] for piece in pieces)
    keys = np.full((total, depth), NO_ID, np.int32)
    parts: list[Part] = []
    kinds, first = [], 0
    for piece in pieces:
        keys[first : first + len(piece.kinds), : piece.keys.shape[1]] = piece.keys
        first += len(piece.kinds)
        kinds.append(piece.kinds + len(parts))
        parts += piece.parts
    matrices = np.concatenate([piece.matrices for piece in pieces])
    columns = attributes.joined([piece.attributes for piece in pieces], list(map(len, kinds)))
    return Contents(parts, np.concatenate(kinds), matrices, keys, columns)


def taken(contents: Contents, rows: Ints) -> Contents:
    parts, kinds, matrices, keys, columns = contents
    columns = {attribute: values[rows] for attribute, values in columns.items()}
    return Contents(parts, kinds[rows], matrices[rows], keys[rows], columns)


def moved(contents: Contents, matrix: Floats) -> Contents:
    if contents.matrices is IDENTITY:
        return contents._replace(matrices=matrix[None])
    with np.errstate(invalid="ignore", over="ignore"):
        matrices = contents.matrices.reshape(-1, 4) @ matrix
    return contents._replace(matrices=matrices.reshape(-1, 4, 4))


def nested(contents: Contents, *prefix: int) -> Contents:
    """The same rows, with their keys under `prefix`."""
    outer = np.broadcast_to(np.array(prefix, np.int32), (len(contents.kinds), len(prefix)))
    return contents._replace(keys=np.concatenate([outer, contents.keys], axis=1))


def repeated(contents: Contents, matrices: Floats, prefixes: Ints, columns: Columns) -> Contents:
    """One copy under each of the (n, 4, 4) matrices, with its keys under that row of `prefixes`."""
    count, each = len(matrices), len(contents.kinds)
    limits.check_instances(count * each)
    if each != 1 or not np.array_equal(contents.matrices, IDENTITY):
        with np.errstate(invalid="ignore", over="ignore"):
            matrices = (contents.matrices.reshape(-1, 4) @ matrices).reshape(-1, 4, 4)
    keys = np.empty((count, each, prefixes.shape[1] + contents.keys.shape[1]), np.int32)
    keys[:, :, : prefixes.shape[1]] = prefixes[:, None]
    keys[:, :, prefixes.shape[1] :] = contents.keys
    kinds = np.tile(contents.kinds, count)
    columns = attributes.nested(contents.attributes, each, columns, count)
    keys = keys.reshape(count * each, keys.shape[2])
    return Contents(contents.parts, kinds, matrices, keys, columns)


def transposed(matrix: Any) -> Floats:
    """A mathutils matrix as a transposed (4, 4) array. `np.array` takes ten times as long."""
    x, y, z, w = matrix.col
    return np.array((x[:], y[:], z[:], w[:]), np.float32)
