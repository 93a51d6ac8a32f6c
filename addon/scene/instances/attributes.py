"""The attributes that Geometry Nodes store on instances, such as a tint."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...blender import mesh_arrays
from ...core.arrays import Floats

# Blender's built-in attributes. Instances inherit these from the ground, so they say nothing about
# an instance.
_BUILT_IN = frozenset(
    {"id", "position", "radius", "instance_transform", "material_index", "custom_normal"}
    | {"sharp_face", "sharp_edge", "uv_seam", "crease_vert", "crease_edge", "normal_mode"}
    | {"bevel_weight_vert", "bevel_weight_edge", "cyclic", "resolution", "curve_type"}
)
_VALUES = mesh_arrays.VALUES | {
    "QUATERNION": ("value", 4, np.float32),
    "INT32_2D": ("value", 2, np.int32),
}
# Blender's limit on the name of a custom property.
_MAX_KEY_BYTES = 63
INTEGER_TYPES = ("BOOLEAN", "INT8", "INT", "INT32_2D")


class InstanceAttribute(NamedTuple):
    name: str
    data_type: str


# (n, width) values for each row, which are NaN where a row lacks the attribute.
# The width is 0 for a type that has no numbers to export, such as a matrix.
Columns = Mapping[InstanceAttribute, Floats]


def is_artists(name: str) -> bool:
    """Returns whether an attribute is the artist's, and neither Blender's nor Tussock's."""
    return name not in _BUILT_IN and not name.startswith((".", "tussock_"))


def is_exportable(attribute: InstanceAttribute) -> bool:
    return attribute.data_type in _VALUES and len(attribute.name.encode()) <= _MAX_KEY_BYTES


def read(geometry: Any) -> Columns:
    """Reads the artist's attributes from a point cloud or mesh with a point for each instance."""
    found = {}
    for each in geometry.attributes:
        if each.domain == "POINT" and is_artists(each.name):
            values = np.empty((len(each.data), 0))
            if each.data_type in _VALUES:
                values = mesh_arrays.read(each.data, *_VALUES[each.data_type])
            # A float32 cannot hold every int32.
            dtype = np.float64 if each.data_type in INTEGER_TYPES else np.float32
            found[InstanceAttribute(each.name, each.data_type)] = np.nan_to_num(
                values.astype(dtype)
            )
    return found


def joined(tables: Sequence[Columns], lengths: Sequence[int]) -> Columns:
    """Concatenates tables of `lengths` rows, with NaN where a table lacks an attribute."""
    samples = {attribute: values for table in tables for attribute, values in table.items()}
    return {
        attribute: np.concatenate(
            [
                table[attribute]
                if attribute in table
                else np.full((length, sample.shape[1]), np.nan, sample.dtype)
                for table, length in zip(tables, lengths, strict=True)
            ]
        )
        for attribute, sample in samples.items()
    }


def nested(inner: Columns, inner_count: int, outer: Columns, outer_count: int) -> Columns:
    """Returns the columns for a copy of the inner rows under each outer row.

    As in a material, the innermost value counts.
    """
    found = {attribute: values.repeat(inner_count, 0) for attribute, values in outer.items()}
    for attribute, values in inner.items():
        tiled = np.tile(values, (outer_count, 1))
        found[attribute] = np.where(np.isnan(tiled), found.get(attribute, tiled), tiled)
    return found
