"""A cut-out keeps the look that Blender's own exporter gives the same material."""

from contextlib import suppress

import bpy
import numpy as np
import pytest

from blender_tests.export.gltf_reader import Gltf
from blender_tests.export.materials.test_cutouts import ALPHAS, MASKS, covered, image_node, reopen
from blender_tests.export.test_as_rendered import FILES
from tools import scenery
from tools.scenery import feed, node

TINT, GLOW = (0.5, 0.25, 1, 1), (0.2, 0.4, 0.1, 1)


def card(build, is_masked=False):
    """`build` takes the tree and the color's node, and returns the shader of the solid part."""
    material = scenery.material("Leaf")
    tree = material.node_tree
    tree.nodes.remove(tree.nodes["Principled BSDF"])
    color = image_node(tree, "Color", (0, 1, 0, ALPHAS))
    alpha = color.outputs["Alpha"]
    if is_masked:
        alpha = image_node(tree, "Mask", (MASKS, MASKS, MASKS, 1))
    inputs = {0: alpha, 1: node(tree, "ShaderNodeBsdfTransparent"), 2: build(tree, color)}
    feed(tree.nodes["Material Output"].inputs[0], node(tree, "ShaderNodeMixShader", inputs))
    scenery.quad("Card", material=material)
    return list((MASKS if is_masked else ALPHAS) > 0.5)


def group(**inputs):
    tree = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    tree.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    for name, socket_type in inputs.items():
        tree.interface.new_socket(name, socket_type=f"NodeSocket{socket_type}")
    return tree, node(tree, "NodeGroupInput").outputs


def multiplied(tree, first, second):
    inputs = {"Factor": 1, "A": first, "B": second}
    return node(tree, "ShaderNodeMix", inputs, data_type="RGBA", blend_type="MULTIPLY")


def bumps(tree):
    image = image_node(tree, "Bumps", (0, 0, 1, 1))
    image.image.colorspace_settings.is_data = True
    return image


def grouped(tree, color):
    inner, given = group(Color="Color", Bumps="Color", Glow="Color", Rough="Float")
    inputs = {
        "Base Color": multiplied(inner, given["Color"], TINT),
        "Normal": node(inner, "ShaderNodeNormalMap", {"Color": given["Bumps"], "Strength": 0.5}),
        "Emission Color": given["Glow"],
        "Emission Strength": 2,
        "Roughness": given["Rough"],
        "Coat Weight": 0.25,
    }
    node(inner, "NodeGroupOutput", {0: node(inner, "ShaderNodeBsdfPrincipled", inputs)})
    inputs = {
        0: color,
        1: bumps(tree),
        2: node(tree, "ShaderNodeRGB"),
        3: node(tree, "ShaderNodeValue"),
    }
    inputs[2].outputs[0].default_value, inputs[3].outputs[0].default_value = GLOW, 0.25
    return node(tree, "ShaderNodeGroup", inputs, node_tree=inner)


def nested(tree, color):
    outer, given = group(Color="Color")
    node(outer, "NodeGroupOutput", {0: grouped(outer, given["Color"])})
    return node(tree, "ShaderNodeGroup", {0: color}, node_tree=outer)


def emission(tree, color):
    return node(tree, "ShaderNodeEmission", {0: color, 1: 3})


def for_the_camera(tree, color):
    is_camera = node(tree, "ShaderNodeLightPath").outputs["Is Camera Ray"]
    inputs = {0: is_camera, 1: node(tree, "ShaderNodeBsdfTransparent"), 2: emission(tree, color)}
    return node(tree, "ShaderNodeMixShader", inputs)


def glowing(tree, color):
    lit = node(tree, "ShaderNodeBsdfPrincipled", {"Base Color": color})
    return node(
        tree, "ShaderNodeAddShader", {0: lit, 1: node(tree, "ShaderNodeEmission", {0: GLOW})}
    )


def faded(tree, color):
    lit = node(tree, "ShaderNodeBsdfPrincipled", {"Base Color": color})
    return node(tree, "ShaderNodeMixShader", {0: 0.1, 1: lit, 2: color})


def toon(tree, color):
    return node(tree, "ShaderNodeShaderToRGB", {0: node(tree, "ShaderNodeBsdfDiffuse", {0: color})})


SHADERS = {
    "grouped": grouped,
    "nested": nested,
    "color": lambda tree, color: color,
    "tinted color": lambda tree, color: multiplied(tree, color, TINT),
    "background": lambda tree, color: node(tree, "ShaderNodeBackground", {0: color}),
    "for the camera": for_the_camera,
    "emission": emission,
    "glowing": glowing,
    "faded": faded,
    "toon": toon,
    "constant": lambda tree, color: node(tree, "ShaderNodeBsdfPrincipled", {"Base Color": TINT}),
}


def look(path, tmp_path):
    """Returns a glTF file's material without its alpha, and with a color for each texture."""
    gltf = Gltf(path)
    (material,) = gltf.json["materials"]
    assert set(material.get("extensions", ())) <= set(gltf.json.get("extensionsUsed", ()))

    def plain(value):
        if isinstance(value, dict) and "index" in value:
            (tmp_path / "texel.png").write_bytes(gltf.image(value))
            image = bpy.data.images.load(str(tmp_path / "texel.png"))
            return plain(value.get("scale", 1)), image.pixels[4:7]
        if isinstance(value, dict):
            found = {k: plain(v) for k, v in value.items() if not k.startswith("alpha")}
            # A white texture only holds the alpha.
            return {k: v for k, v in found.items() if v != (1, (1, 1, 1))}
        return value if isinstance(value, str | bool) else np.round(value, 4).tolist()

    return plain(material)


@pytest.mark.parametrize("shader", SHADERS)
@pytest.mark.parametrize("is_masked", [False, True])
def test_gltf_has_blenders_look_and_the_holes(export, tmp_path, shader, is_masked):
    card(SHADERS[shader])
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "own.glb"))
    wanted = look(tmp_path / "own.glb", tmp_path)
    if shader == "tinted color":
        # Blender's exporter drops the tint of an unlit color.
        wanted["pbrMetallicRoughness"]["baseColorFactor"] = list(TINT)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    holes = card(SHADERS[shader], is_masked)
    result, separate = export("a.glb"), export("a.gltf")
    found = look(result.paths[0], tmp_path)
    if shader in ("grouped", "nested"):
        assert found["emissiveFactor"] == [0.4, 0.8, 0.2]
    assert (result.notes, found) == ([], wanted)
    assert Gltf(separate.paths[0]).json["materials"] == Gltf(result.paths[0]).json["materials"]
    reopen(result.paths[0])
    assert covered() == holes


def behind(name):
    """Returns the second texel of the image that feeds an input of the imported shader."""
    (material,) = bpy.data.materials
    socket = material.node_tree.nodes["Principled BSDF"].inputs[name]
    while (source := socket.links[0].from_node).type != "TEX_IMAGE":
        socket = next(each for each in source.inputs if each.is_linked)
    return source.image.pixels[4:7]


@pytest.mark.parametrize("name", FILES[1:])
@pytest.mark.parametrize("shader", ["nested", "color", "for the camera", "emission"])
def test_fbx_and_usd_have_the_tint_the_bumps_and_the_emission(export, name, shader):
    holes = card(SHADERS[shader], is_masked=True)
    result = export(name)
    reopen(result.paths[0])
    assert (result.notes, covered()) == ([], holes)
    if shader == "nested":
        # A quarter of full green is 137 in sRGB.
        assert behind("Base Color") == pytest.approx((0, 137 / 255, 0))
        assert behind("Normal") == (0, 0, 1)
        inputs = bpy.data.materials[0].node_tree.nodes["Principled BSDF"].inputs
        glow = np.multiply(
            inputs["Emission Color"].default_value[:3], inputs["Emission Strength"].default_value
        )
        assert glow == pytest.approx((0.4, 0.8, 0.2))
    else:
        assert behind("Emission Color") == (0, 1, 0)


def test_a_mapping_inside_a_group_is_written(export):
    material = scenery.material("Leaf")
    tree, (inner, _) = material.node_tree, group()
    color = image_node(inner, "Color", (0, 1, 0, ALPHAS))
    uv = node(inner, "ShaderNodeTexCoord").outputs["UV"]
    feed(color.inputs[0], node(inner, "ShaderNodeMapping", {0: uv, "Location": (0.25, 0, 0)}))
    solid = node(
        inner, "ShaderNodeBsdfPrincipled", {"Base Color": color, "Alpha": color.outputs[1]}
    )
    node(inner, "NodeGroupOutput", {0: solid})
    feed(tree.nodes["Material Output"].inputs[0], node(tree, "ShaderNodeGroup", node_tree=inner))
    scenery.quad("Card", material=material)
    result = export()
    reopen(result.paths[0])
    assert (result.notes, covered()) == ([], list(np.roll(ALPHAS, -2) > 0.5))


def test_a_group_may_hold_any_node(export):
    def crowded(tree, color):
        inner, given = group(Color="Color")
        rough = node(inner, "ShaderNodeValue")
        for name in dir(bpy.types):
            if not name.startswith("ShaderNode") or "Group" in name:
                continue
            with suppress(RuntimeError):
                outputs = node(inner, name).outputs
                for output in outputs:
                    if output.enabled and output.type in ("VALUE", "RGBA", "VECTOR"):
                        rough = node(inner, "ShaderNodeMath", {0: rough, 1: output})
                        break
        inputs = {"Base Color": given["Color"], "Roughness": rough}
        node(inner, "NodeGroupOutput", {0: node(inner, "ShaderNodeBsdfPrincipled", inputs)})
        return node(tree, "ShaderNodeGroup", {0: color}, node_tree=inner)

    holes = card(crowded)
    result = export("a.fbx")
    reopen(result.paths[0])
    assert (result.notes, covered()) == ([], holes)


def test_a_mask_that_gltf_cannot_map_apart_from_the_color_is_named(export):
    def shifted(tree, color):
        uv = node(tree, "ShaderNodeTexCoord").outputs["UV"]
        feed(color.inputs[0], node(tree, "ShaderNodeMapping", {0: uv, "Scale": (3, 3, 1)}))
        return node(tree, "ShaderNodeBsdfDiffuse", {0: color})

    card(shifted, is_masked=True)
    (note,) = export().notes
    assert note.startswith('glTF maps the alpha of "Leaf"')
