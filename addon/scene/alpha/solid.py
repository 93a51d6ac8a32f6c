"""Describes Solid shading with Texture colour, which cuts by one image's alpha alone."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...blender import compat
from ...blender.lookup import uid_of
from .description import Description
from .expression import ALPHA, Attribute, Texel
from .images import Images
from .sockets import UnreadableError

# Blender's Workbench engine has this fixed threshold.
CUT_OFF = 0.1
# Solid shading uses the active UV map, which may not be the map that renders use.
UV_MAP = "ACTIVE_UV"

# The bits in a pixel of an image with no alpha channel, for byte and for float images.
_DEPTHS_WITHOUT_ALPHA = {False: (8, 24), True: (48, 96)}


class Texture(NamedTuple):
    """An image's uid, and how the image is sampled."""

    image: int
    wrap: str
    smooth: bool


def texture_of(material: Any) -> Texture | None:
    """Returns the texture that Solid shading cuts a material by, or None if it ignores alpha."""
    node = _active_texture(compat.shader_tree(material))
    image = node.image if node and node.type in {"TEX_IMAGE", "TEX_ENVIRONMENT"} else None
    if image is None or image.original.alpha_mode in {"NONE", "CHANNEL_PACKED"}:
        return None
    wrap = getattr(node, "extension", "EXTEND")
    return Texture(uid_of(image), wrap, node.interpolation != "Closest")


def describe(texture: Texture, image: Any, images: Images) -> Description:
    used = frozenset({texture.image})
    u, v = (Attribute("", UV_MAP, channel) for channel in (0, 1))
    texel = Texel(texture.image, ALPHA, u, v, texture.wrap, texture.smooth)
    # Most images cut nothing, and their meshes then need no test.
    fills_uv_space = texture.wrap != "CLIP"
    lacks_alpha = image.depth in _DEPTHS_WITHOUT_ALPHA[image.is_float] and not image.is_dirty
    try:
        images.check(texture.image)
    except UnreadableError as error:
        return Description(
            images=used, problem="" if fills_uv_space and lacks_alpha else str(error)
        )
    if fills_uv_space and (lacks_alpha or images.least(texel) >= CUT_OFF):
        return Description(images=used)
    return Description(texel, images=used)


def _active_texture(tree: Any) -> Any:
    """Returns the texture node selected last, or else the first. Node groups are searched too."""
    if tree is None:
        return None
    textures, groups, active = [], [], tree.nodes.active
    for node in tree.nodes:
        if node.type == "GROUP":
            groups.append(node)
        elif node.type.startswith("TEX_") and node.type != "TEX_COORD":
            textures.append(node)
    if active in groups and (inner := _active_texture(active.node_tree)):
        return inner
    if chosen := [node for node in textures if node.show_texture]:
        return active if active in chosen else chosen[-1]
    for inner in filter(None, (_active_texture(group.node_tree) for group in groups)):
        if inner.show_texture or not textures:
            return inner
    return textures[0] if textures else None
