"""Puts data on a mesh as a colour and UV sets, so that each exporter writes the exact values."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..blender import mesh_arrays
from ..core.arrays import Floats
from .options import ExportOptions

# Blender's glTF exporter decides for itself where colours go, so the data passes as a vector.
COLOR_ATTRIBUTE = "_TUSSOCK"

_NAME = "Tussock"


def add(
    mesh: Any, file_format: str, options: ExportOptions, color: Floats | None, uvs: Floats
) -> dict[str, int]:
    """Adds `color` (v, 3 or 4) and `uvs` (v, 2 * sets), and returns their first sets' indices."""
    corners = mesh_arrays.read(mesh.attributes[".corner_vert"].data, "value", 1, np.int32)[:, 0]
    for number in range(len(mesh.uv_layers), options.first_uv):
        mesh.attributes.new(f"UVMap{number or ''}", "FLOAT2", "CORNER")
    first = len(mesh.uv_layers)
    for number in range(uvs.shape[1] // 2):
        pairs = uvs[:, 2 * number : 2 * number + 2].astype(np.float32)
        if file_format == "gltf":
            # The exporter flips V.
            pairs[:, 1] = 1 - pairs[:, 1]
        layer = mesh.attributes.new(f"{_NAME}{number}", "FLOAT2", "CORNER")
        layer.data.foreach_set("vector", pairs.take(corners, 0).ravel())
    if not mesh.uv_layers.active:
        mesh.uv_layers.active_index, mesh.uv_layers[0].active_render = 0, True
    if color is None:
        return {"uv_set": first}
    if file_format == "gltf":
        layer = mesh.attributes.new(COLOR_ATTRIBUTE, "FLOAT_VECTOR", "POINT")
        layer.data.foreach_set("vector", color.astype(np.float32).ravel())
        return {"uv_set": first}
    own = _take_colors(mesh) if options.color_first else []
    index, layer = len(mesh.color_attributes), mesh.attributes.new(_NAME, "FLOAT_COLOR", "POINT")
    rgba = np.column_stack([color, np.ones(len(color))])[:, :4].astype(np.float32).ravel()
    # The FBX exporter writes colours in sRGB, so the data's values must be the sRGB values.
    layer.data.foreach_set("color_srgb" if file_format == "fbx" else "color", rgba)
    for name, data_type, domain, values in own:
        mesh.attributes.new(name, data_type, domain).data.foreach_set("color", values.ravel())
    return {"uv_set": first, "color_set": index}


def drop_uv_maps(mesh: Any, keep: int) -> list[str]:
    """Removes all but `keep` UV maps, never the one that renders, and returns their names."""
    names = [each.name for each in sorted(mesh.uv_layers, key=lambda each: not each.active_render)]
    for name in names[keep:]:
        mesh.uv_layers.remove(mesh.uv_layers[name])
    return names[keep:]


def _take_colors(mesh: Any) -> list[tuple[str, str, str, Floats]]:
    found = [
        (
            each.name,
            each.data_type,
            each.domain,
            mesh_arrays.read(each.data, "color", 4, np.float32),
        )
        for each in mesh.color_attributes
    ]
    for name, *_ in found:
        mesh.attributes.remove(mesh.attributes[name])
    return found
