"""The example level's materials, which use only what glTF can express."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.arrays import Floats
from . import palette


class Paints(NamedTuple):
    """The materials that show the palette."""

    grass: Any
    stone: Any
    wood: Any
    fur: Any
    haze: Any


def from_palette() -> Paints:
    shared = image("Palette", palette.pixels())
    return Paints(
        grass=_material("Grass", shared, (0.25, 0.4, 0.05), glow=0.22),
        stone=_material("Stone", shared, (0.3, 0.3, 0.28), glow=0.12),
        wood=_material("Wood", shared, (0.27, 0.13, 0.04), glow=0.2),
        fur=_material("Fur", shared, (0.8, 0.18, 0.02), glow=0.25),
        haze=_material("Haze", shared, (0.5, 0.45, 0.35), glow=1.0),
    )


def painted(name: str, pixels: Floats, glow: float = 0.0) -> Any:
    """Returns a material with an image of its own, which is cut out if the pixels have alpha."""
    average = pixels[::8, ::8, :3].mean(axis=(0, 1)) ** 2.2
    return _material(name, image(name, pixels), average, glow, is_cut_out=pixels.shape[2] == 4)


def image(name: str, pixels: Floats) -> Any:
    """Returns a packed image of sRGB or sRGBA pixels, whose bottom row comes first."""
    height, width, channels = pixels.shape
    rgba = np.ones((height, width, 4), np.float32)
    rgba[..., :channels] = pixels
    result: Any = bpy.data.images.new(name, width, height, alpha=channels == 4)
    result.pixels.foreach_set(rgba.ravel())
    result.pack()
    return result


def node_of(owner: Any, node_type: str) -> Any:
    """Returns a new material's or world's node by its type, as names depend on the language."""
    if owner.node_tree is None:
        owner.use_nodes = True
    return next(node for node in owner.node_tree.nodes if node.type == node_type)


def _material(
    name: str, picture: Any, color: Any, glow: float = 0.0, is_cut_out: bool = False
) -> Any:
    """`glow` stands in for the light that shines through a leaf. At 1, the material is unlit."""
    material: Any = bpy.data.materials.new(name)
    inputs, tree = node_of(material, "BSDF_PRINCIPLED").inputs, material.node_tree
    material.diffuse_color = (*color, 1)
    inputs["Roughness"].default_value = material.roughness = 0.9
    inputs["Specular IOR Level"].default_value = 0
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image, texture.location = picture, (-500, 100)
    if glow < 1:
        tree.links.new(texture.outputs["Color"], inputs["Base Color"])
    else:
        inputs["Base Color"].default_value = (0, 0, 0, 1)
    if is_cut_out:
        # Rounded alpha becomes a mask in glTF. Blended cards would sort badly in a game.
        mask = tree.nodes.new("ShaderNodeMath")
        mask.operation, mask.location = "ROUND", (-200, -100)
        tree.links.new(texture.outputs["Alpha"], mask.inputs[0])
        tree.links.new(mask.outputs[0], inputs["Alpha"])
    if glow:
        tree.links.new(texture.outputs["Color"], inputs["Emission Color"])
        inputs["Emission Strength"].default_value = glow
        if hasattr(material, "cycles"):
            # Cycles would otherwise sample each blade as a light.
            material.cycles.emission_sampling = "NONE"
    return material
