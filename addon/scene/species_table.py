"""The stored table of a foliage modifier's species. docs/formats.md describes the format."""

from __future__ import annotations

from typing import Any

from ..blender import compat
from ..blender.nodes.groups import ROLE, VERSION
from .foliage_marks import is_foliage

TABLE_ROLE, FORMAT_VERSION = "species table", 1
# The modifier's input, and the property of the table's mesh that describes each row.
INPUT, ROWS = "Species", "tussock_species"
# On each vertex of a pose: the row of its species.
POSE_OF = "tussock_pose_of"


def of_modifier(modifier: Any) -> Any:
    """Returns the object that stores the table, or None."""
    storage = compat.modifier_input(modifier, INPUT)
    is_table = storage and storage.type == "MESH" and storage.data.get(ROLE) == TABLE_ROLE
    return storage if is_table and storage.data.get(VERSION) == FORMAT_VERSION else None


def of_object(obj: Any) -> Any:
    modifier = next(filter(is_foliage, obj.modifiers), None)
    return modifier and of_modifier(modifier)


def rows_of(obj: Any) -> list[Any]:
    """Returns the description of each row. Row 0 stands for every plant that has no other row."""
    storage = of_object(obj)
    return list(storage.data[ROWS]) if storage else []
