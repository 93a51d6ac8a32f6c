"""Replaces a material's shaders with one Principled BSDF that keeps their look.

The material is a copy whose node groups have been inlined.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

from ...scene.alpha.images import Images
from ...scene.alpha.sockets import NestedSocket, UnreadableError
from ...scene.alpha.values import ValueReader
from ..plan import ExportPlan
from . import pixels
from .inlining import unlink

# A custom property of a material. The glTF writer replaces it with KHR_materials_unlit.
UNLIT = "tussock_unlit"

_RANKS = {"BSDF_PRINCIPLED": 0, "BSDF_TRANSLUCENT": 2}


class _Shader(NamedTuple):
    """A shader output, or a color output that is used as a shader."""

    socket: Any
    is_for_camera_only: bool

    @property
    def is_emissive(self) -> bool:
        return self.socket.type != "SHADER" or self.socket.node.type in ("EMISSION", "BACKGROUND")

    @property
    def is_unlit(self) -> bool:
        """Whether Blender's glTF exporter takes this shader to mean an unlit material."""
        return self.is_emissive and (self.is_for_camera_only or self.socket.node.type != "EMISSION")


def as_principled(plan: ExportPlan, material: Any, output: Any, name: str) -> Any:
    """Links one Principled BSDF to `output`, and returns that node with its Alpha unlinked.

    `name` starts the name of any new image.
    """
    tree = output.id_data
    _bypass_shader_to_rgb(tree)
    shaders = _visible_shaders(output.inputs["Surface"])
    lit = _main_lit_node(shaders)
    if lit:
        # Blender's exporters ignore a bare color that is mixed with a lit shader.
        shaders = [each for each in shaders if each.socket.type == "SHADER"]
    emissive = next((each for each in shaders if each.is_emissive), None)
    if lit and lit.type == "BSDF_PRINCIPLED":
        principled = lit
    else:
        principled = tree.nodes.new("ShaderNodeBsdfPrincipled")
        principled.inputs["Roughness"].default_value = 1.0
        for target, own_name in ("Base Color", "Color"), ("Normal", "Normal"):
            if lit and own_name in lit.inputs:
                _copy_input(lit.inputs[own_name], principled.inputs[target])
    if emissive:
        # The glTF exporter makes a material unlit if a Background shader is anywhere in it.
        is_unlit = emissive.is_unlit and (not lit or emissive.socket.node.type == "BACKGROUND")
        if is_unlit and plan.format == "gltf":
            principled = _unlit(material, emissive)
        else:
            _add_emission(principled, emissive, is_lit=bool(lit))
    unlink(principled.inputs["Alpha"])
    # The exporters choose an output and a shader by rules of their own.
    for node in [each for each in tree.nodes if each.type.startswith(("BSDF", "OUTPUT"))]:
        if node not in (output, principled):
            tree.nodes.remove(node)
    output.target, output.is_active_output = "ALL", True
    tree.links.new(principled.outputs[0], output.inputs["Surface"])
    if plan.format != "gltf":
        for target in "Base Color", "Emission Color":
            _simplify_color(plan, material, principled.inputs[target], f"{name[:40]} {target}")
    return principled


def feeding(socket: Any) -> Any:
    """Returns the output that is linked to an input, or None."""
    return next((link.from_socket for link in socket.links if not link.is_muted), None)


def image_node_behind(socket: Any) -> Any:
    """Returns the Image Texture node that the glTF exporter finds for an input, or None."""
    pending, seen = [socket], set[Any]()
    while pending:
        source = feeding(pending.pop())
        if source and source.node not in seen:
            if source.node.type == "TEX_IMAGE" and source.node.image:
                return source.node
            seen.add(source.node)
            pending += reversed(list(source.node.inputs))
    return None


def image_node_like(node: Any, image: Any) -> Any:
    """Adds an Image Texture node that samples `image` as `node` samples its own image."""
    copy = node.id_data.nodes.new("ShaderNodeTexImage")
    copy.image, copy.extension, copy.interpolation = image, node.extension, node.interpolation
    _copy_input(node.inputs["Vector"], copy.inputs["Vector"])
    return copy


def _visible_shaders(surface: Any) -> list[_Shader]:
    """Lists the shaders that a camera sees, nearest to the output first, without Transparent."""
    values, shaders = ValueReader(Images()), []
    pending, seen = [(surface, False)], set[Any]()
    for socket, is_for_camera_only in pending:
        source = feeding(socket)
        if source is None or source in seen:
            continue
        seen.add(source)
        node = source.node
        if node.type == "ADD_SHADER":
            pending += [(each, is_for_camera_only) for each in node.inputs]
        elif node.type == "MIX_SHADER":
            share, factor = None, feeding(node.inputs[0])
            with suppress(UnreadableError):
                share = values.number(NestedSocket(node.inputs[0]))
            if share != 1.0:
                pending.append((node.inputs[1], is_for_camera_only))
            if share != 0.0:
                is_camera_ray = bool(factor) and factor.identifier == "Is Camera Ray"
                pending.append((node.inputs[2], is_for_camera_only or is_camera_ray))
        elif source.type == "SHADER" and not node.bl_idname.startswith("ShaderNode"):
            raise UnreadableError(f"its shader comes from {node.bl_label}")
        elif node.type != "BSDF_TRANSPARENT":
            shaders.append(_Shader(source, is_for_camera_only))
    return shaders


def _main_lit_node(shaders: list[_Shader]) -> Any:
    nodes = [each.socket.node for each in shaders if not each.is_emissive]
    return min(nodes, key=lambda node: _RANKS.get(node.type, 1), default=None)


def _bypass_shader_to_rgb(tree: Any) -> None:
    """Replaces each Shader to RGB node with its shader's color, as no format holds the lighting."""
    for node in [each for each in tree.nodes if each.type == "SHADERTORGB"]:
        lit = _main_lit_node(_visible_shaders(node.inputs[0]))
        color = lit and (lit.inputs.get("Base Color") or lit.inputs.get("Color"))
        if not color:
            continue
        if (source := feeding(color)) is None:
            source = tree.nodes.new("ShaderNodeRGB").outputs[0]
            source.default_value = color.default_value
        for target in [link.to_socket for link in node.outputs["Color"].links]:
            tree.links.new(source, target)


def _unlit(material: Any, shader: _Shader) -> Any:
    material[UNLIT] = True
    principled = material.node_tree.nodes.new("ShaderNodeBsdfPrincipled")
    # The fallback that KHR_materials_unlit recommends, for engines without the extension.
    principled.inputs["Roughness"].default_value = 0.9
    _copy_color(shader, principled.inputs["Base Color"])
    return principled


def _add_emission(principled: Any, shader: _Shader, is_lit: bool) -> None:
    _copy_color(shader, principled.inputs["Emission Color"])
    strength = principled.inputs["Emission Strength"]
    if shader.socket.type == "SHADER":
        _copy_input(shader.socket.node.inputs["Strength"], strength)
    else:
        unlink(strength)
        strength.default_value = 1.0
    if not is_lit:
        # Black metal reflects no light.
        principled.inputs["Base Color"].default_value = 0, 0, 0, 1
        principled.inputs["Metallic"].default_value = 1.0


def _copy_color(shader: _Shader, target: Any) -> None:
    if shader.socket.type == "SHADER":
        _copy_input(shader.socket.node.inputs["Color"], target)
    else:
        target.id_data.links.new(shader.socket, target)


def _copy_input(socket: Any, target: Any) -> None:
    unlink(target)
    target.default_value = socket.default_value
    if source := feeding(socket):
        target.id_data.links.new(source, target)


def _simplify_color(plan: ExportPlan, material: Any, socket: Any, name: str) -> None:
    """Reduces a color input to a constant or an image, which is all that FBX and USD hold."""
    source, node = feeding(socket), image_node_behind(socket)
    if source is None or source.node == node:
        return
    if node is None:
        with suppress(UnreadableError):
            color = ValueReader(Images()).triple(NestedSocket(socket))
            if all(isinstance(each, float) for each in color):
                unlink(socket)
                socket.default_value = (*color, 1)
                return
        if socket.name == "Base Color":
            # Blender's exporters use the viewport color for a material that they cannot read.
            socket.default_value = material.diffuse_color
        return
    if (tint := _tint(source.node, node)) and pixels.are_readable(node.image):
        node = image_node_like(node, pixels.tinted(plan.changes, name, node.image, tint))
    socket.id_data.links.new(node.outputs["Color"], socket)


def _tint(mix: Any, image_node: Any) -> list[float] | None:
    """Returns the color by which a Mix node multiplies an image, or None if it does more."""
    if mix.type not in ("MIX", "MIX_RGB") or getattr(mix, "data_type", "RGBA") != "RGBA":
        return None
    factor, first, second = (each for each in mix.inputs if each.enabled)
    if mix.blend_type != "MULTIPLY" or factor.is_linked:
        return None
    share = factor.default_value
    if share == 1 and not first.is_linked:
        first, second = second, first
    if second.is_linked or feeding(first) != image_node.outputs["Color"]:
        return None
    tint = [1 - share + share * each for each in second.default_value[:3]]
    return None if tint == [1, 1, 1] else tint
