"""Builds the materials that the alpha tests read."""

import bpy
import numpy as np

from tools import scenery

DOWN = (0, 0, -1)


class Shader:
    """A quad's material under construction."""

    def __init__(self):
        self.material = scenery.material("Leaf")
        self.quad = scenery.quad("Card", material=self.material)
        self.tree = self.material.node_tree
        self.principled = self.tree.nodes["Principled BSDF"]

    def __call__(self, kind, inputs=None, **settings):
        return scenery.node(self.tree, f"ShaderNode{kind}", inputs, **settings)

    def texture(self, vector=None, is_float=False, opaque=False, space=None, **settings):
        pixels = np.random.default_rng(3).random((5, 4, 4))
        pixels[:, :, 3] = np.maximum(pixels[:, :, 3], opaque)
        image = scenery.image("Noise", pixels, is_float)
        image.reload()
        if space:
            image.colorspace_settings.name = space
        return self("TexImage", {0: vector} if vector else {}, image=image, **settings)

    def alpha(self, **settings):
        return self.texture(**settings).outputs["Alpha"]

    def mapped(self, kind="POINT"):
        settings = {"Rotation": (0, 0, 0.4), "Scale": (2.5, -1.7, 1)}
        settings |= {} if kind == "VECTOR" else {"Location": (-0.7, 0.9, 0)}
        return self("Mapping", {0: self("TexCoord").outputs["UV"], **settings}, vector_type=kind)

    def show(self, value):
        is_shader = isinstance(value, bpy.types.Node) and value.outputs[0].type == "SHADER"
        output = self.tree.get_output_node("CYCLES").inputs["Surface"]
        scenery.feed(output if is_shader else self.principled.inputs["Alpha"], value)


def group(inner=None):
    """Builds a group that gives 1 - Value * Gain, through the group `inner` if that is given."""
    result = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    for name, direction in ("Value", "INPUT"), ("Gain", "INPUT"), ("Result", "OUTPUT"):
        result.interface.new_socket(name, in_out=direction, socket_type="NodeSocketFloat")
    value, gain, _ = scenery.node(result, "NodeGroupInput").outputs
    if inner:
        value = scenery.node(result, "ShaderNodeGroup", {0: value, 1: 0.9}, node_tree=inner)
    product = scenery.node(result, "ShaderNodeMath", {0: value, 1: gain}, operation="MULTIPLY")
    scenery.node(
        result, "NodeGroupOutput", {0: scenery.node(result, "ShaderNodeInvert", {1: product})}
    )
    return result
