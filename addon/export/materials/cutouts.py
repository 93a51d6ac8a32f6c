"""Rewires a see-through material into the one form that all of Blender's exporters read.

The form is a Principled BSDF at the output, whose Alpha comes straight from an image's alpha.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...blender import compat, lookup
from ...core.arrays import Floats
from ...scene.alpha import expression as ex
from ...scene.alpha.description import describe
from ...scene.alpha.images import Images
from ...scene.alpha.sockets import NestedSocket, UnreadableError
from ...scene.alpha.values import ValueReader
from ..plan import ExportPlan
from . import images, masks, pixels, surfaces
from .inlining import inline_groups
from .surfaces import feeding

# An image with a smaller share of half-covered texels is a cut-out, which an engine need not sort.
_MAX_SOFT_TEXELS = 0.2


def rewired_copy(plan: ExportPlan, material: Any) -> Any:
    """Returns a copy of the material to export, or None if the original is to be exported."""
    output, known_images = _output(material, plan), Images()
    if output is None or _needs_no_rewiring(plan, output):
        return None
    description = describe(material, known_images, plan.scene.render.engine == "CYCLES")
    alpha = description.alpha
    try:
        if description.problem:
            raise UnreadableError(description.problem)
        if alpha == 1.0 or (plan.format == "gltf" and _has_vertex_alpha(output, alpha)):
            return None
        mask = alpha if isinstance(alpha, float) else masks.of(alpha, known_images)
        copy = plan.changes.own(material.copy())
        output = _output(copy, plan)
        inline_groups(output)
        principled = surfaces.as_principled(plan, copy, output, material.name)
        if isinstance(mask, float):
            principled.inputs["Alpha"].default_value = mask
        elif mask.texel.wrap != "CLIP" and mask.pixels.min() == mask.pixels.max():
            principled.inputs["Alpha"].default_value = mask.pixels.max()
        else:
            _link_mask(plan, principled, mask, material.name)
    except UnreadableError as error:
        plan.notes.append(
            f'The alpha of "{material.name}" is not written, as {error}. Bake it to an image.'
        )
        return None
    return copy


def _output(material: Any, plan: ExportPlan) -> Any:
    tree = compat.shader_tree(material)
    targets = ("CYCLES", "EEVEE") if plan.scene.render.engine == "CYCLES" else ("EEVEE", "CYCLES")
    return tree and next(filter(None, map(tree.get_output_node, targets)), None)


def _direct_principled(output: Any) -> Any:
    shader = feeding(output.inputs["Surface"])
    return shader.node if shader and shader.node.type == "BSDF_PRINCIPLED" else None


def _needs_no_rewiring(plan: ExportPlan, output: Any) -> bool:
    if (principled := _direct_principled(output)) is None:
        return False
    if (alpha := feeding(principled.inputs["Alpha"])) is None:
        return True
    if (alpha.node.type, alpha.identifier) != ("TEX_IMAGE", "Alpha"):
        return False
    # A JPEG file has no alpha, but the glTF exporter would make it a far larger PNG to hold one.
    return not (plan.format == "gltf" and alpha.node.image and images.is_jpeg(alpha.node.image))


def _has_vertex_alpha(output: Any, alpha: ex.Value) -> bool:
    """glTF multiplies by a color attribute's alpha, which Blender's exporter finds by itself."""
    steps = ex.in_order(alpha)
    return bool(_direct_principled(output)) and any(
        isinstance(each, ex.Attribute) and each.channel == ex.ALPHA for each in steps
    )


def _link_mask(plan: ExportPlan, principled: Any, mask: masks.Mask, name: str) -> None:
    # FBX has no cut-off, so there the cut must be in the pixels.
    keeps_image = mask.is_image_alpha and (mask.cutoff is None or plan.format != "fbx")
    tree, cutoff = principled.id_data, mask.cutoff if keeps_image else None
    alpha = _alpha_node(plan, principled, mask, keeps_image, name).outputs["Alpha"]
    if cutoff is None and _is_hard_edged(mask.pixels):
        cutoff = 0.5
    if cutoff is not None and plan.format != "fbx":
        # The glTF and USD exporters recognise 1 - (alpha < cutoff) as a cut-out.
        is_cut, is_kept = tree.nodes.new("ShaderNodeMath"), tree.nodes.new("ShaderNodeMath")
        is_cut.operation, is_cut.inputs[1].default_value = "LESS_THAN", cutoff
        is_kept.operation, is_kept.inputs[0].default_value = "SUBTRACT", 1.0
        tree.links.new(alpha, is_cut.inputs[0])
        tree.links.new(is_cut.outputs[0], is_kept.inputs[1])
        alpha = is_kept.outputs[0]
    tree.links.new(alpha, principled.inputs["Alpha"])


def _alpha_node(
    plan: ExportPlan, principled: Any, mask: masks.Mask, keeps_image: bool, name: str
) -> Any:
    """Finds or adds an Image Texture node whose Alpha output is the mask."""
    texel, color = mask.texel, surfaces.image_node_behind(principled.inputs["Base Color"])
    if color and _is_mapped_like(color, texel):
        if keeps_image and lookup.uid_of(color.image) == texel.image:
            return color
        if pixels.are_readable(color.image):
            # Most engines look for the alpha in the color's image.
            merged = f"{name[:50]} Cutout"
            color.image = pixels.with_alpha(plan.changes, merged, color.image, mask.pixels)
            return color
    elif color and plan.format == "gltf":
        plan.notes.append(
            f'glTF maps the alpha of "{name}" as it maps the color, which moves the holes. '
            "Bake both to one image."
        )
    source = _mask_node(principled.id_data, texel)
    # Older glTF exporters use the alpha's image as the color, if the color has no image.
    needs_white = plan.format == "gltf" and color is None
    if keeps_image and not needs_white:
        return source
    # The mask fills every channel, as some engines take opacity from red and others from alpha.
    channels = mask.pixels[:, :, None].repeat(4, 2)
    if needs_white:
        channels[:, :, : ex.ALPHA] = 1
    image = pixels.new_image(plan.changes, f"{name[:50]} Alpha", channels)
    return surfaces.image_node_like(source, image)


def _mask_node(tree: Any, texel: ex.Texel) -> Any:
    for node in tree.nodes:
        has_image = node.type == "TEX_IMAGE" and lookup.uid_of(node.image) == texel.image
        is_alike = has_image and not node.mute and node.extension == texel.wrap
        if is_alike and _is_mapped_like(node, texel):
            return node
    raise UnreadableError("the mapping of its image cannot be followed")


def _is_mapped_like(node: Any, texel: ex.Texel) -> bool:
    try:
        u, v = ValueReader(Images()).image_coordinates(NestedSocket(node.outputs[0]))
    except UnreadableError:
        return False
    return masks.is_same(u, texel.u) and masks.is_same(v, texel.v)


def _is_hard_edged(alpha: Floats) -> bool:
    soft, covered = np.count_nonzero((alpha > 0.1) & (alpha < 0.9)), np.count_nonzero(alpha > 0.1)
    return bool(soft <= _MAX_SOFT_TEXELS * covered)
