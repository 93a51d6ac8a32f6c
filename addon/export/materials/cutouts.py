"""Rewires a see-through material into the one form that Blender's exporters all read.

That form is a Principled BSDF at the output, with its Alpha straight from an image's.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...blender import compat, lookup
from ...core.arrays import Floats
from ...scene.alpha import expression as ex
from ...scene.alpha.description import describe
from ...scene.alpha.images import Images
from ...scene.alpha.sockets import Links, NestedSocket, UnreadableError
from ..plan import ExportPlan
from . import images, masks

# For a Principled BSDF's inputs, those of another shader that mean the same.
_KEPT_INPUTS = {"Base Color": "Color", "Normal": "Normal"}
_PRINCIPLED_INPUTS = ("Base Color", "Roughness", "Metallic", "Normal")
_MIXERS = ("MIX_SHADER", "ADD_SHADER")
# With fewer half-covered texels than this, an image is a cut-out, which an engine need not sort.
_MAX_SOFT_TEXELS = 0.2


def rewire(plan: ExportPlan, material: Any, copy_of: Callable[[Any], Any]) -> None:
    """`copy_of` gives the material that is exported in its place, and is called only at need."""
    output, pixels = _output(material, plan), Images()
    if output is None or _is_plain(output):
        return
    description = describe(material, pixels, plan.scene.render.engine == "CYCLES")
    try:
        if description.problem:
            raise UnreadableError(description.problem)
        alpha = description.alpha
        if alpha == 1.0:
            return
        if isinstance(alpha, float):
            _principled(_output(copy_of(material), plan)).inputs["Alpha"].default_value = alpha
        elif not (plan.format == "gltf" and _has_vertex_alpha(output, alpha)):
            mask = masks.of(alpha, pixels)
            _check_mapping(material, mask)
            _link_mask(plan, _output(copy_of(material), plan), mask, material.name)
    except UnreadableError as error:
        plan.notes.append(
            f'The alpha of "{material.name}" is not written, as {error}. Bake it to an image.'
        )


def _output(material: Any, plan: ExportPlan) -> Any:
    tree = compat.shader_tree(material)
    targets = ("CYCLES", "EEVEE") if plan.scene.render.engine == "CYCLES" else ("EEVEE", "CYCLES")
    return tree and next(filter(None, map(tree.get_output_node, targets)), None)


def _feeding(socket: Any) -> Any:
    return next((link.from_socket for link in socket.links if not link.is_muted), None)


def _direct_principled(output: Any) -> Any:
    shader = _feeding(output.inputs["Surface"])
    return shader.node if shader and shader.node.type == "BSDF_PRINCIPLED" else None


def _is_plain(output: Any) -> bool:
    if (principled := _direct_principled(output)) is None:
        return False
    alpha = _feeding(principled.inputs["Alpha"])
    return alpha is None or (alpha.node.type, alpha.name) == ("TEX_IMAGE", "Alpha")


def _has_vertex_alpha(output: Any, alpha: ex.Value) -> bool:
    """glTF multiplies by a color attribute's alpha, and Blender's exporter finds that itself."""
    steps = ex.in_order(alpha)
    return bool(_direct_principled(output)) and any(
        isinstance(each, ex.Attribute) and each.channel == ex.ALPHA for each in steps
    )


def _image_node(tree: Any, texel: ex.Texel) -> Any:
    nodes = (node for node in tree.nodes if node.type == "TEX_IMAGE" and not node.mute)
    used = (node for node in nodes if any(each.is_linked for each in node.outputs))
    return next((node for node in used if lookup.uid_of(node.image) == texel.image), None)


def _check_mapping(material: Any, mask: masks.Mask) -> None:
    is_mapped = not isinstance(mask.texel.u, ex.Attribute)
    if is_mapped and _image_node(material.node_tree, mask.texel) is None:
        raise UnreadableError("a node group maps its image")


def _link_mask(plan: ExportPlan, output: Any, mask: masks.Mask, name: str) -> None:
    tree, texel, cutoff = output.id_data, mask.texel, mask.cutoff
    source, principled = _image_node(tree, texel), _principled(output)
    target, color = principled.inputs["Alpha"], _feeding(principled.inputs["Base Color"])
    # FBX has no cut-off.
    is_as_it_is = mask.is_images_own and (cutoff is None or plan.format != "fbx")
    if not is_as_it_is:
        cutoff = None
    if _is_mapped_alike(color, source, texel):
        # Most engines look for the alpha in the color's image.
        node = color.node
        if not (is_as_it_is and lookup.uid_of(node.image) == texel.image):
            node.image = _with_alpha(plan, node.image, mask.pixels, name)
    elif is_as_it_is and source:
        node = source
    else:
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = lookup.images.one(texel.image)
        if not is_as_it_is:
            # In every channel, as some engines take opacity from red and others from alpha.
            pixels = mask.pixels[:, :, None].repeat(4, 2)
            node.image = images.new(plan.changes, f"{name[:50]} Alpha", pixels)
        node.extension, node.interpolation = texel.wrap, "Linear" if texel.smooth else "Closest"
        if source and (vector := _feeding(source.inputs["Vector"])):
            tree.links.new(vector, node.inputs["Vector"])
        elif isinstance(texel.u, ex.Attribute) and texel.u.name:
            uv_map = tree.nodes.new("ShaderNodeUVMap")
            uv_map.uv_map = texel.u.name
            tree.links.new(uv_map.outputs[0], node.inputs["Vector"])
    alpha = node.outputs["Alpha"]
    if cutoff is None and _is_hard_edged(mask.pixels):
        cutoff = 0.5
    if cutoff is not None and plan.format != "fbx":
        # The glTF and USD exporters know 1 - (alpha < cutoff) as a cut-out.
        below, alpha = alpha, (kept := tree.nodes.new("ShaderNodeMath")).outputs[0]
        cut = tree.nodes.new("ShaderNodeMath")
        cut.operation, cut.inputs[1].default_value = "LESS_THAN", cutoff
        kept.operation, kept.inputs[0].default_value = "SUBTRACT", 1.0
        tree.links.new(below, cut.inputs[0])
        tree.links.new(cut.outputs[0], kept.inputs[1])
    tree.links.new(alpha, target)


def _is_hard_edged(pixels: Floats) -> bool:
    soft, covered = ((pixels > 0.1) & (pixels < 0.9)).sum(), (pixels > 0.1).sum()
    return bool(soft <= _MAX_SOFT_TEXELS * covered)


def _is_mapped_alike(color: Any, source: Any, texel: ex.Texel) -> bool:
    """Whether the color is straight from a byte image that lies on the mesh as the mask does."""
    if not color or (color.node.type, color.name) != ("TEX_IMAGE", "Color"):
        return False
    image, vector = color.node.image, _feeding(color.node.inputs["Vector"])
    if not image or image.is_float or image.source == "TILED" or not all(image.size):
        return False
    if source:
        return bool(vector == _feeding(source.inputs["Vector"]))
    return vector is None and texel.u == ex.Attribute("", "UV", 0)


def _with_alpha(plan: ExportPlan, image: Any, alpha: Floats, name: str) -> Any:
    """As large as the larger of the two."""
    colors = images.pixels_of(image)
    height, width = np.maximum(colors.shape[:2], alpha.shape)

    def stretched(pixels: Floats) -> Floats:
        rows: Floats = pixels.take(np.arange(height) * pixels.shape[0] // height, 0)
        return rows[:, np.arange(width) * pixels.shape[1] // width]

    merged = stretched(colors)
    merged[:, :, ex.ALPHA] = stretched(alpha)
    return images.new(plan.changes, f"{name[:50]} Cutout", merged, image)


def _principled(output: Any) -> Any:
    """Makes one the whole surface, with the look of the material's main shader, and no alpha."""
    tree, links = output.id_data, Links()
    main = _main_shader(links, NestedSocket(output.inputs["Surface"]))
    if main and main.node.type == "BSDF_PRINCIPLED" and not main.groups:
        principled = main.node
    else:
        principled = tree.nodes.new("ShaderNodeBsdfPrincipled")
        principled.inputs["Roughness"].default_value = 1.0
        if main:
            is_alike = main.node.type == "BSDF_PRINCIPLED"
            names = {name: name for name in _PRINCIPLED_INPUTS} if is_alike else _KEPT_INPUTS
            for name, own in names.items():
                if own in main.node.inputs:
                    _copy_input(links.source(main.input(own)), principled.inputs[name])
    for link in principled.inputs["Alpha"].links:
        tree.links.remove(link)
    # The exporters choose an output and a shader by rules of their own.
    for node in [each for each in tree.nodes if each.type.startswith(("BSDF", "OUTPUT"))]:
        if node not in (output, principled):
            tree.nodes.remove(node)
    output.target = "ALL"
    tree.links.new(principled.outputs[0], output.inputs["Surface"])
    return principled


def _main_shader(links: Links, surface: NestedSocket) -> NestedSocket | None:
    """A Principled BSDF if there is one, or else the first shader that is not transparent."""
    shaders = [links.source(surface)]
    for shader in shaders:
        if shader.socket.is_output and shader.node.type in _MIXERS:
            inputs = (each for each in shader.node.inputs if each.type == "SHADER")
            found = [links.source(NestedSocket(each, shader.groups)) for each in inputs]
            shaders += [each for each in found if each not in shaders]
    solid = [
        each
        for each in shaders
        if each.socket.is_output and each.node.type not in (*_MIXERS, "BSDF_TRANSPARENT")
    ]
    ranks = {"BSDF_PRINCIPLED": 0, "BSDF_TRANSLUCENT": 2}
    return min(solid, key=lambda each: ranks.get(each.node.type, 1), default=None)


def _copy_input(source: NestedSocket, target: Any) -> None:
    tree = target.id_data
    if not source.socket.is_output:
        if source.socket.type == target.type:
            target.default_value = source.socket.default_value
    elif not source.groups:
        tree.links.new(source.socket, target)
    elif source.node.type == "TEX_IMAGE":
        node = tree.nodes.new("ShaderNodeTexImage")
        for name in "image", "extension", "interpolation":
            setattr(node, name, getattr(source.node, name))
        tree.links.new(node.outputs[source.socket.name], target)
