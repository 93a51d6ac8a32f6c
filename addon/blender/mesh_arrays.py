"""Reads and writes a Blender mesh's arrays, each by the fastest route."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from . import limits

# For each attribute data type: the property that holds the values, their width and their dtype.
VALUES: dict[str, tuple[str, int, type]] = {
    "BOOLEAN": ("value", 1, np.bool_),
    "INT8": ("value", 1, np.int8),
    "INT": ("value", 1, np.int32),
    "FLOAT": ("value", 1, np.float32),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
}
_WITH_MATRICES = VALUES | {"FLOAT4X4": ("value", 16, np.float32)}
_DOMAINS = ("POINT", "CORNER", "FACE")
# Blender copies integers in bulk only if they are C ints. On Windows, NumPy's int32 is a C long.
_C_TYPES = {"int32": np.intc, "uint32": np.uintc}


class Faces(NamedTuple):
    """For each triangle: its vertices and corners (t, 3) and its polygon (t,).

    `materials` has each polygon's material slot, or is None if all polygons use the first slot.
    """

    vertices: Ints
    corners: Ints
    polygons: Ints
    materials: Ints | None


class AttributeValues(NamedTuple):
    """An attribute's (n, width) values."""

    domain: str
    values: Floats


def read(items: Any, name: str, width: int, dtype: type) -> np.ndarray:
    """Returns a property of every item, as (len(items), width).

    `dtype` should be the property's own dtype: any other is 100 times slower.
    """
    array: np.ndarray = np.empty((len(items), width), _c_type(dtype))
    items.foreach_get(name, array.reshape(-1))
    return array


def write(items: Any, name: str, values: np.ndarray, dtype: type) -> None:
    """Sets a property of every item. `values` are converted to `dtype`, the property's own."""
    c_type = _c_type(dtype)
    # NumPy does not convert between equal dtypes, such as long and int, so the view is needed.
    items.foreach_set(name, np.ascontiguousarray(values, c_type).view(c_type).reshape(-1))


def values(attribute: Any) -> np.ndarray:
    """Returns an attribute's (n, width) values. A matrix is listed column by column."""
    return read(attribute.data, *_WITH_MATRICES[attribute.data_type])


def set_values(attribute: Any, new: np.ndarray) -> None:
    name, _, dtype = _WITH_MATRICES[attribute.data_type]
    write(attribute.data, name, new, dtype)


def _c_type(dtype: type) -> type:
    return _C_TYPES.get(np.dtype(dtype).name, dtype)


def positions(geometry: Any) -> Floats:
    """Returns a mesh's, curves' or point cloud's (3, v) float32 positions. Infinities are NaN."""
    attribute = geometry.attributes.get("position")
    if attribute is None:
        return np.empty((3, 0), np.float32)
    points = np.ascontiguousarray(read(attribute.data, "vector", 3, np.float32).T)
    points[np.isinf(points)] = np.nan
    return points


def faces(mesh: Any) -> Faces:
    limits.check_triangles(len(mesh.loops) - 2 * len(mesh.polygons))
    corners = read(mesh.loop_triangles, "loops", 3, np.uint32).view(np.int32)
    corner_vertices = read(mesh.attributes[".corner_vert"].data, "value", 1, np.int32)
    slots = mesh.attributes.get("material_index")
    has_slots = slots is not None and (slots.domain, slots.data_type) == ("FACE", "INT")
    return Faces(
        corner_vertices.take(corners),
        corners,
        read(mesh.loop_triangle_polygons, "value", 1, np.int32)[:, 0],
        read(slots.data, "value", 1, np.int32)[:, 0] if has_slots else None,
    )


def edges(mesh: Any) -> Ints:
    """Returns the (e, 2) vertex indices of the edges."""
    attribute = mesh.attributes.get(".edge_verts")
    if attribute is None:
        return np.empty((0, 2), np.int32)
    return read(attribute.data, "value", 2, np.int32)


def layer(mesh: Any, name: str) -> AttributeValues | None:
    """Returns a point, corner or face attribute as floats, or None if missing or unsupported."""
    attribute = mesh.attributes.get(name)
    if attribute is None or attribute.data_type not in VALUES or attribute.domain not in _DOMAINS:
        return None
    values = read(attribute.data, *VALUES[attribute.data_type])
    return AttributeValues(attribute.domain, values.astype(np.float32, copy=False))


def weights(mesh: Any, group: int) -> AttributeValues:
    """Returns a vertex group's weights, which Blender offers only one vertex at a time."""
    values = [sum(g.weight for g in vertex.groups if g.group == group) for vertex in mesh.vertices]
    return AttributeValues("POINT", np.array(values, np.float32)[:, None])


def default_names(mesh: Any) -> dict[str, str]:
    """Returns the names of a mesh's default layers.

    "UV" and "COLOR" are what a material uses when it names no layer. "ACTIVE_UV" is the UV map of
    Solid shading.
    """
    maps, colors = list(mesh.uv_layers), mesh.color_attributes
    rendered = [each for each in maps if each.active_render] or maps
    return {
        "UV": rendered[0].name if rendered else "",
        "ACTIVE_UV": mesh.uv_layers.active.name if mesh.uv_layers.active else "",
        "COLOR": colors.default_color_name or (colors[0].name if len(colors) else ""),
    }
