"""A see-through material has its holes in each format, however its nodes make them."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests.export import gardens
from blender_tests.export.gltf_reader import Gltf
from blender_tests.export.test_as_rendered import FILES
from tools import scenery
from tools.scenery import feed, node

# The colour's own alpha along U, and a different mask.
ALPHAS, MASKS = np.array([0, 1, 0.4, 1, 0, 0, 1, 1]), np.array([1, 1, 0, 0, 1, 0, 1, 0])
SPOTS = (np.arange(8) + 0.5) / 4 - 1


def image_node(tree, name, channels):
    image = scenery.image(name, np.dstack([np.broadcast_to(each, (2, 8)) for each in channels]))
    if name == "Mask":
        image.colorspace_settings.is_data = True
    return node(tree, "ShaderNodeTexImage", image=image, interpolation="Closest")


def leaf(way):
    """Returns a material, and its alpha at each texel."""
    material = scenery.material("Leaf")
    tree = material.node_tree
    solid, surface = tree.nodes["Principled BSDF"], tree.nodes["Material Output"].inputs[0]
    color = image_node(tree, "Color", (0, 1, 0, ALPHAS))
    feed(solid.inputs["Base Color"], color)
    alpha, clear = color.outputs["Alpha"], node(tree, "ShaderNodeBsdfTransparent")

    def mix(factor, first, second):
        return node(tree, "ShaderNodeMixShader", {0: factor, 1: first, 2: second})

    if way == "mixed":
        feed(surface, mix(alpha, clear, solid))
        return material, ALPHAS
    if way == "swapped":
        feed(surface, mix(alpha, solid, clear))
        return material, 1 - ALPHAS
    if way == "diffuse":
        sides = [node(tree, f"ShaderNodeBsdf{k}", {0: color}) for k in ("Translucent", "Diffuse")]
        feed(surface, mix(alpha, clear, mix(0.7, *sides)))
        return material, ALPHAS
    if way == "mask":
        feed(surface, mix(image_node(tree, "Mask", (MASKS, MASKS, MASKS, 1)), clear, solid))
        return material, MASKS
    if way == "threshold":
        above = node(tree, "ShaderNodeMath", {0: alpha, 1: 0.3}, operation="GREATER_THAN")
        feed(solid.inputs["Alpha"], above)
        return material, ALPHAS > 0.3
    if way == "inverted":
        feed(solid.inputs["Alpha"], node(tree, "ShaderNodeInvert", {1: alpha}))
        return material, 1 - ALPHAS
    group = bpy.data.node_groups.new("Leaf", "ShaderNodeTree")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    tree.nodes.remove(solid)
    feed(surface, node(tree, "ShaderNodeGroup", node_tree=group))
    tree, inner = (
        group,
        node(group, "ShaderNodeTexImage", image=color.image, interpolation="Closest"),
    )
    solid = node(tree, "ShaderNodeBsdfPrincipled", {"Base Color": inner})
    shader = mix(inner.outputs["Alpha"], node(tree, "ShaderNodeBsdfTransparent"), solid)
    node(tree, "NodeGroupOutput", {0: shader})
    return material, ALPHAS


def reopen(path):
    """Replaces the scene with the file, read by Blender's own importer."""
    if path.suffix == ".fbx":
        gardens.import_fbx(path)
        return
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    (bpy.ops.import_scene.gltf if path.suffix == ".glb" else bpy.ops.wm.usd_import)(
        filepath=str(path)
    )


def covered(y=0):
    return [api.picker().ray((x, y, 1), (0, 0, -1)) is not None for x in SPOTS]


@pytest.mark.parametrize(
    "way", ["mixed", "swapped", "diffuse", "mask", "threshold", "inverted", "grouped"]
)
def test_the_holes_and_the_color_arrive(export, way):
    material, alphas = leaf(way)
    scenery.quad("Card", material=material)
    nodes = [each.name for each in material.node_tree.nodes]
    assert covered() == list(alphas > 0.5)
    results = list(map(export, FILES))
    assert [each.name for each in material.node_tree.nodes] == nodes
    for result in results:
        reopen(result.paths[0])
        (found,) = bpy.data.materials
        assert (result.notes, found.name, covered()) == ([], "Leaf", list(alphas > 0.5))
        (color,) = found.node_tree.nodes["Principled BSDF"].inputs["Base Color"].links
        assert color.from_node.image.pixels[4:7] == (0, 1, 0)


def test_a_linked_card_that_is_scattered_and_a_card_with_the_material_on_its_object(
    export, tmp_path
):
    material, alphas = leaf("mask")
    bpy.data.libraries.write(
        str(tmp_path / "library.blend"), {scenery.quad("Card", material=material)}
    )
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.objects = ["Card"]
    (card,) = linked.objects
    bpy.context.scene.collection.objects.link(card)
    scenery.scatter_at("Cards", [(0, 3, 0)], card)
    (slot,) = scenery.quad("Own", (0, 6, 0), material=scenery.material("Plain")).material_slots
    slot.link = "OBJECT"
    slot.material = material = card.active_material
    paths = [export(name).paths[0] for name in FILES]
    assert slot.material == card.active_material == material
    assert [each["alphaMode"] for each in Gltf(paths[0]).json["materials"]] == ["MASK"]
    for path in paths:
        reopen(path)
        assert [covered(y) for y in (0, 3, 6)] == [list(alphas > 0.5)] * 3


@pytest.mark.parametrize(
    ("node_type", "words"),
    [("ShaderNodeTexNoise", "Noise Texture"), ("ShaderNodeVertexColor", "attribute")],
)
def test_an_alpha_that_no_image_can_hold_is_named(export, node_type, words):
    material, _ = leaf("mixed")
    tree = material.node_tree
    feed(tree.nodes["Mix Shader"].inputs[0], node(tree, node_type))
    scenery.quad("Card", material=material)
    (note,) = export().notes
    assert note.startswith('The alpha of "Leaf" is not written')
    assert words in note
