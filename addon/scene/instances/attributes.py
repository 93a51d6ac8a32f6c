"""The attributes that Geometry Nodes store on instances, such as a tint."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...blender import mesh_arrays
from ...core.arrays import Floats

# Blender's own, which instances inherit from the ground, and which say nothing about them.
_BUILT_IN = frozenset(
    {"id", "position", "radius", "instance_transform", "material_index", "custom_normal"}
    | {"sharp_face", "sharp_edge", "uv_seam", "crease_vert", "crease_edge", "normal_mode"}
    | {"bevel_weight_vert", "bevel_weight_edge", "cyclic", "resolution", "curve_type"}
)
_VALUES = mesh_arrays.VALUES | {
    "QUATERNION": ("value", 4, np.float32),
    "INT32_2D": ("value", 2, np.int32),
}
# Of a custom property, in bytes.
_LONGEST_KEY = 63
WHOLE_TYPES = ("BOOLEAN", "INT8", "INT", "INT32_2D")


class InstanceAttribute(NamedTuple):
    name: str
    data_type: str


# (n, width) values for each row, which are NaN where a row lacks the attribute.
# The width is 0 for a type that has no numbers to export, such as a matrix.
Columns = Mapping[InstanceAttribute, Floats]


def is_artists(name: str) -> bool:
    return name not in _BUILT_IN and not name.startswith((".", "tussock_"))


def is_exportable(attribute: InstanceAttribute) -> bool:
    return attribute.data_type in _VALUES and len(attribute.name.encode()) <= _LONGEST_KEY


def read(geometry: Any) -> Columns:
    """From a point cloud or a mesh that has a point for each instance."""
    found = {}
    for each in geometry.attributes:
        if each.domain == "POINT" and is_artists(each.name):
            values = np.empty((len(each.data), 0))
            if each.data_type in _VALUES:
                values = mesh_arrays.read(each.data, *_VALUES[each.data_type])
            # A float32 cannot hold every int32.
            kind = np.float64 if each.data_type in WHOLE_TYPES else np.float32
            found[InstanceAttribute(each.name, each.data_type)] = np.nan_to_num(values.astype(kind))
    return found


def joined(pieces: Sequence[Columns], lengths: Sequence[int]) -> Columns:
    samples = {attribute: values for piece in pieces for attribute, values in piece.items()}
    return {
        attribute: np.concatenate(
            [
                piece[attribute]
                if attribute in piece
                else np.full((length, sample.shape[1]), np.nan, sample.dtype)
                for piece, length in zip(pieces, lengths, strict=True)
            ]
        )
        for attribute, sample in samples.items()
    }


def nested(inner: Columns, inner_count: int, outer: Columns, outer_count: int) -> Columns:
    """For the inner rows under each outer one. As in a material, the innermost value counts."""
    found = {attribute: values.repeat(inner_count, 0) for attribute, values in outer.items()}
    for attribute, values in inner.items():
        tiled = np.tile(values, (outer_count, 1))
        found[attribute] = np.where(np.isnan(tiled), found.get(attribute, tiled), tiled)
    return found
