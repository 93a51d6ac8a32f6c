"""The alpha of each supported node, against Cycles and the GPU."""

import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.scene.alpha.expression import OPERATIONS

from blender_tests import cycles_truth
from blender_tests.scene.alpha.shaders import DOWN, Shader, group
from tools import scenery


def ramp(s, interpolation, output):
    node = s("ValToRGB", {0: s.alpha()})
    node.color_ramp.interpolation = interpolation
    node.color_ramp.elements.new(0.4).color = (1, 0.7, 0.2, 0.1)
    return node.outputs[output]


def second_uv_map(s, name):
    scenery.set_uvs(s.quad.data, [(1, 0.2), (1, 1), (0.1, 1), (0, 0)], "Second")
    s.quad.data.uv_layers["Second"].active_render = not name
    return s.alpha(vector=s("UVMap", uv_map=name))


def painted(s, domain, kind):
    layer = s.quad.data.color_attributes.new("Paint", kind, domain)
    layer.data.foreach_set("color", np.random.default_rng(1).random(16))
    color = s("VertexColor", layer_name="Paint")
    return s("Math", {0: color.outputs["Alpha"], 1: color}, operation="MAXIMUM")


def masked(s, kind):
    if kind == "group":
        s.quad.vertex_groups.new(name="Keep").add([0, 1], 0.9, "REPLACE")
    else:
        s.quad.data.attributes.new("Keep", kind, "POINT").data.foreach_set("value", [1, 1, 0, 0])
    return s("Attribute", attribute_name="Keep").outputs[2]


def output_for_each_engine(s):
    s.tree.get_output_node("ALL").target = "CYCLES"
    s("OutputMaterial", {0: s("BsdfDiffuse")}, target="EEVEE")
    return s.alpha()


def groups(s):
    inner = group()
    first = s("Group", {0: s.alpha(), 1: 0.8}, node_tree=group(inner))
    return s("Group", {0: first, 1: 1.1}, node_tree=inner)


def muted_link(s):
    node = s("Math", {0: s.alpha(), 1: 0.2})
    s.tree.links.new(s("TexNoise").outputs[0], node.inputs[1]).is_muted = True
    return node


def reroutes(s):
    return scenery.node(
        s.tree, "NodeReroute", {0: scenery.node(s.tree, "NodeReroute", {0: s.alpha()})}
    )


def ignored_alpha(s):
    node = s.texture()
    node.image.alpha_mode = "NONE"
    return s("Math", {0: node.outputs["Alpha"], 1: node}, operation="MULTIPLY")


def mix_shader(s, factor, first, second):
    return s(
        "MixShader", {0: factor, 1: s(first), 2: s(second) if isinstance(second, str) else second}
    )


SETUPS = {
    "image alpha": lambda s: s.alpha(),
    "float image": lambda s: s.alpha(is_float=True),
    "closest": lambda s: s.alpha(interpolation="Closest"),
    "sRGB mask": lambda s: s.texture(opaque=True),
    "data mask": lambda s: s.texture(space="Non-Color"),
    "ignored alpha": ignored_alpha,
    "one channel": lambda s: s("SeparateColor", {0: s.texture(space="Non-Color")}).outputs[1],
    **{
        wrap: lambda s, wrap=wrap: s.alpha(vector=s.mapped(), extension=wrap)
        for wrap in ("REPEAT", "EXTEND", "CLIP", "MIRROR")
    },
    "texture mapping": lambda s: s.alpha(vector=s.mapped("TEXTURE")),
    "vector mapping": lambda s: s.alpha(vector=s.mapped("VECTOR")),
    "vector math": lambda s: s.alpha(
        vector=s("VectorMath", {0: s.mapped(), 3: 0.6}, operation="SCALE")
    ),
    "named UV map": lambda s: second_uv_map(s, "Second"),
    "render UV map": lambda s: second_uv_map(s, ""),
    "reroutes": reroutes,
    "groups": groups,
    "invert": lambda s: s("Invert", {0: 0.9, 1: s.alpha()}),
    "muted node": lambda s: s("Invert", {1: s.alpha()}, mute=True),
    "muted link": muted_link,
    "ramp": lambda s: ramp(s, "EASE", "Color"),
    "constant ramp": lambda s: ramp(s, "CONSTANT", "Alpha"),
    "map range": lambda s: s("MapRange", {0: s.alpha(), 1: 0.2, 2: 0.7, 3: 0.9, 4: 0.1}),
    "clamp": lambda s: s("Clamp", {0: s.alpha(), 1: 0.6, 2: 0.3}, clamp_type="RANGE"),
    "float mix": lambda s: s("Mix", {"Factor": s.alpha(), "A": 0.9, "B": 0.2}),
    "colour mix": lambda s: s(
        "Mix",
        {"Factor": 0.8, "A": (0.9, 1, 0.6, 1), "B": s.alpha()},
        data_type="RGBA",
        blend_type="MULTIPLY",
    ),
    **{
        f"{kind} mask": lambda s, kind=kind: masked(s, kind) for kind in ("BOOLEAN", "INT", "group")
    },
    "output for each engine": output_for_each_engine,
    "corner colours": lambda s: painted(s, "CORNER", "BYTE_COLOR"),
    "point colours": lambda s: painted(s, "POINT", "FLOAT_COLOR"),
    "mix with transparent": lambda s: mix_shader(s, s.alpha(), "BsdfTransparent", "BsdfDiffuse"),
    "transparent second": lambda s: mix_shader(s, s.alpha(), "BsdfDiffuse", "BsdfTransparent"),
    "shadow trick": lambda s: mix_shader(
        s,
        s("LightPath").outputs["Is Camera Ray"],
        "BsdfTransparent",
        mix_shader(
            s, s.alpha(), "BsdfTransparent", mix_shader(s, s("Fresnel"), "Emission", "BsdfDiffuse")
        ),
    ),
    "added transparency": lambda s: s(
        "AddShader", {0: s("BsdfTransparent", {0: s.alpha()}), 1: s("Emission")}
    ),
}


def assert_matches_cycles(picker, folder, size):
    view = api.View.from_camera(scenery.camera((0, 0, 5), type="ORTHO", ortho_scale=2), size, size)
    truth = cycles_truth.alphas(folder, size).ravel()
    origins = [view.ray(x + 0.5, y + 0.5)[0] for y, x in np.ndindex(size, size)]
    assert np.ptp(truth) > 0.2
    for threshold in np.linspace(0.1, 0.9, 9):
        is_hit = picker.rays(origins, [DOWN] * len(origins), alpha=threshold).object >= 0
        wrong = (is_hit != (truth >= threshold)) & (np.abs(truth - threshold) > 0.02)
        # A pixel's centre can lie on a step in the alpha.
        assert wrong.mean() < 0.005
    assert picker.unreadable_materials() == {}

    octree = picker.id_image(view, "octree", alpha=0.45).object
    assert (picker.id_image(view, "gpu", alpha=0.45).object != octree).mean() < 0.005


@pytest.mark.parametrize("setup", SETUPS.values(), ids=SETUPS)
def test_alpha_agrees_with_cycles_and_the_gpu(picker, tmp_path, setup):
    shader = Shader()
    shader.show(setup(shader))
    assert_matches_cycles(picker, tmp_path, 40)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_math_agrees_with_cycles_and_the_gpu(picker, tmp_path, operation):
    s = Shader()
    u, v, _ = s("SeparateXYZ", {0: s("VectorMath", {0: s.mapped(), 1: (-1, -0.6, 0)})}).outputs
    result = s("Math", {0: u, 1: v, 2: 0.7}, operation=operation)
    scale = {"DEGREES": 0.004, "RADIANS": 9}.get(operation, 0.27)
    s.show(s("Math", {0: result, 1: scale, 2: 0.37}, operation="MULTIPLY_ADD"))
    assert_matches_cycles(picker, tmp_path, 40)
