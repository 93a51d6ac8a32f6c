"""Reads an exported level, and refuses a damaged file before anything is changed."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from itertools import chain, product
from typing import Any, NamedTuple

from ...core import arguments
from ...core.errors import TussockError
from ..model.collider import Collider
from ..model.groups import GroupMatrix, checked_color
from . import decoding, schema
from .json_writer import FORMAT, FORMAT_VERSION

MAX_FILE_BYTES = 2**30

_NAMES = {
    "regions": ("name",),
    "materials": ("name",),
    "aggregates": ("id", "name"),
    "actors": ("id", "object"),
    "shapes": ("id", "object", "source", "owner"),
}
_REFERENCES = {
    "actors": {"aggregate": "aggregates"},
    "shapes": {"actor": "actors", "mesh": "meshes", "material": "materials"},
}
_INTEGERS = {
    "groups": ("bit",),
    "actors": ("aggregate",),
    "shapes": ("actor", "mesh", "material", "user_word"),
}
_ROTATIONS = {"actors": "rotation", "shapes": "local_rotation"}


class Document(NamedTuple):
    """A checked export. `content` fits the schema, and all of its references resolve."""

    table: GroupMatrix
    content: dict[str, Any]
    notes: list[str]

    def collider(self, shape: dict[str, Any]) -> Collider:
        queries = shape["query_groups"]
        return Collider(
            shape["group"],
            self.content["actors"][shape["actor"]]["body"],
            shape["type"],
            shape["trigger"],
            tuple(shape["ignores"]),
            None if queries is None else tuple(queries),
            shape["user_word"],
        )


def parse(data: bytes, file_name: str) -> Document:
    def damaged(reason: object) -> TussockError:
        return TussockError(f"{file_name} is damaged: {str(reason).rstrip('.')}. Export it again.")

    text, is_guess = decoding.decode(data)
    if text is None:
        raise damaged("it is not valid JSON (it is a binary file)")
    try:
        # NaN would pass every test of a range in the schema, and infinity passes none.
        content = json.loads(text, parse_constant=lambda _: math.inf)
    except (ValueError, RecursionError) as error:
        raise damaged(f"it is not valid JSON ({error})") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise TussockError(f"{file_name} is no collision export of Tussock's. Choose one that is.")
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise TussockError(
            f"{file_name} has format version {version}, which is newer than this Tussock's "
            f"{FORMAT_VERSION}. Update Tussock."
        )
    if fault := schema.first_fault(content):
        raise damaged(fault)
    _convert_integers(content)
    try:
        table = _table(content["groups"], content["matrix"])
    except TussockError as error:
        raise damaged(error) from None
    names = (item[name] for key in _NAMES for item in content.get(key, ()) for name in _NAMES[key])
    document = Document(
        table, content, decoding.doubts(file_name, is_guess, chain(table.by_name, names))
    )
    if fault := next(_faults(document), None):
        raise damaged(fault)
    return document


def _convert_integers(content: dict[str, Any]) -> None:
    """Turns 1.0 into 1. JSON Schema counts both as integers, but a float cannot be an index."""
    for key, names in _INTEGERS.items():
        for item, name in product(content[key], names):
            if isinstance(item.get(name), float):
                item[name] = int(item[name])
    for mesh in content["meshes"]:
        mesh["triangles"] = list(map(int, mesh["triangles"]))


def _table(groups: list[Any], matrix: list[list[str]]) -> GroupMatrix:
    table = GroupMatrix(())
    for group in groups:
        table = table.with_group(group["name"], checked_color(group["color"]), group["bit"])
        if table.groups[-1].bit != group["bit"]:
            raise TussockError(f"two groups have bit {group['bit']}")
    if [len(row) for row in matrix] != [len(groups)] * len(groups):
        raise TussockError("the matrix needs a row and a column for each group")
    for (row, a), (column, b) in product(enumerate(table.by_name), repeat=2):
        if matrix[row][column] != matrix[column][row]:
            raise TussockError(f'the matrix is not symmetric for "{a}" and "{b}"')
        table = table.with_response(a, b, matrix[row][column])
    return table


def _faults(document: Document) -> Iterator[str]:
    content = document.content
    for key in "aggregates", "actors", "shapes":
        if len({item["id"] for item in content[key]}) < len(content[key]):
            yield f"two {key} have the same id"
    for key in _NAMES:
        for index, item in enumerate(content.get(key, ())):
            yield from (f"{key}[{index}] {fault}" for fault in _faults_of_item(key, item, content))
    for index, mesh in enumerate(content["meshes"]):
        vertices, triangles = mesh["vertices"], mesh["triangles"]
        if (
            len(vertices) % 3
            or len(triangles) % 3
            or max(triangles, default=0) >= len(vertices) / 3
        ):
            yield f"meshes[{index}] lacks part of a vertex or a triangle"
    for index, shape in enumerate(content["shapes"]):
        for name in document.collider(shape).group_names:
            if name not in document.table.by_name:
                yield f'shapes[{index}] names the group "{name}", which the file lacks'
        if shape["type"] == "mesh" and not content["meshes"][shape["mesh"]]["triangles"]:
            yield f"shapes[{index}] has a mesh with no triangles"


def _faults_of_item(key: str, item: dict[str, Any], content: dict[str, Any]) -> Iterator[str]:
    for name, listed in _REFERENCES.get(key, {}).items():
        if item.get(name) is not None and item[name] >= len(content.get(listed, ())):
            yield f"refers to {listed}[{item[name]}], which the file lacks"
    if not all(arguments.is_text(item[name]) for name in _NAMES[key]):
        yield "has a broken character in a name"
    if key in _ROTATIONS and abs(math.hypot(*item[_ROTATIONS[key]]) - 1) > 0.01:
        yield "has a rotation that is no unit quaternion"
