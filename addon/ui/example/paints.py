"""The example level's materials, whose images are drawn here so that the zip needs none."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats

Color = tuple[float, float, float]


def plain(name: str, color: Color) -> Any:
    material: Any = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    inputs = _principled(material).inputs
    inputs["Base Color"].default_value = material.diffuse_color = (*color, 1)
    inputs["Roughness"].default_value = material.roughness = 0.9
    return material


def leaves() -> Any:
    """Returns a material that shows a ring of leaves around a gap."""
    u, v = np.meshgrid(*[np.linspace(-1, 1, 256)] * 2)
    shade = np.zeros_like(u)
    for angle in np.linspace(0, 2 * np.pi, 11, endpoint=False):
        along = (u * np.cos(angle) + v * np.sin(angle) - 0.66) / 0.33
        across = np.abs(v * np.cos(angle) - u * np.sin(angle))
        shade = np.maximum(shade, (across < 0.15 * (1 - along**2)) * (0.6 + 3 * across))
    pixels = np.dstack([0.85 * shade, 0.42 * shade, 0.1 * shade, shade > 0])
    return _cut_out("Leaves", (0.8, 0.4, 0.1), pixels)


def grass() -> Any:
    u, v = np.meshgrid(*[np.linspace(0, 1, 128)] * 2)
    blades = np.array([(-0.36, 0.7), (-0.2, 0.85), (-0.05, 1), (0.14, 0.95), (0.34, 0.75)])
    leans, heights = blades.T[:, :, None, None]
    bows = (v / heights) ** 2
    covered = (np.abs(u - 0.5 - leans * (0.25 + bows)) < 0.035 * (1 - bows)).any(axis=0)
    pixels = np.dstack([0.2 + 0.35 * v, 0.4 + 0.35 * v, 0.1 + 0.1 * v, covered])
    return _cut_out("Grass", (0.3, 0.55, 0.15), pixels)


def _cut_out(name: str, color: Color, pixels: Floats) -> Any:
    image: Any = bpy.data.images.new(name, pixels.shape[1], pixels.shape[0], alpha=True)
    image.pixels.foreach_set(pixels.astype(np.float32).ravel())
    image.pack()
    material = plain(name, color)
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image, texture.location = image, (-500, 100)
    for output, socket in ("Color", "Base Color"), ("Alpha", "Alpha"):
        material.node_tree.links.new(texture.outputs[output], _principled(material).inputs[socket])
    return material


def _principled(material: Any) -> Any:
    # The node's name depends on the artist's language.
    return next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
