"""What a ray sees through a material, and after each kind of change to it."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock.scene.index import registry

from blender_tests.scene.alpha.shaders import DOWN, Shader, group
from tools import scenery

HALF_CLEAR = [[(1, 1, 1, 0)] * 4 + [(1, 1, 1, 1)] * 4]


def seen(picker, x, **options):
    return picker.ray((x, 0.1, 9), DOWN, **options).object.name


@pytest.fixture
def card(picker):
    """Makes a card over the ground that is transparent where x < 0."""
    scenery.quad("Ground", (0, 0, -1), size=9)
    material = scenery.material("Leaf", texture=scenery.image("Half", HALF_CLEAR))
    return scenery.quad("Card", material=material)


def test_a_half_transparent_card_over_ground(picker, card):
    assert (seen(picker, 0.5), seen(picker, -0.5)) == ("Card", "Ground")
    assert seen(picker, -0.5, alpha=None) == seen(picker, -0.5, alpha=0) == "Card"
    assert seen(picker, 0.5, alpha=1) == "Card"
    assert not picker.ray_any((-0.5, 0, 9), DOWN, 9.5)


def test_a_faint_pane_over_a_crate(picker):
    scenery.cube("Crate", (0, 0, -3))
    Shader().show(0.3)
    assert (seen(picker, 0, alpha=0.5), seen(picker, 0, alpha=0.1)) == ("Crate", "Card")


@pytest.mark.parametrize("kind", ["principled", "glass"])
def test_glass_can_be_skipped(picker, kind):
    scenery.cube("Crate", (0, 0, -3))
    s = Shader()
    s.principled.inputs["Transmission Weight"].default_value = 1
    if kind == "glass":
        s.show(s("BsdfGlass"))
    assert seen(picker, 0) == "Card"
    assert (
        seen(picker, 0, skip_glass=True) == seen(picker, 0, skip_glass=True, alpha=None) == "Crate"
    )


def test_backfacing_and_fog(picker):
    s = Shader()
    s.show(s("NewGeometry").outputs["Backfacing"])
    assert (picker.ray_any((0, 0, 9), DOWN), picker.ray_any((0, 0, -9), (0, 0, 1))) == (False, True)
    s.tree.nodes.remove(s.principled)
    scenery.feed(s.tree.get_output_node("CYCLES").inputs["Volume"], s("VolumePrincipled"))
    assert not picker.ray_any((0, 0, -9), (0, 0, 1))


def missing_image(s):
    image = bpy.data.images.new("Gone", 1, 1)
    image.source, image.filepath = "FILE", "/no/such/leaf.png"
    return s("TexImage", image=image).outputs["Alpha"]


def long_chain(s):
    value = s.alpha()
    for _ in range(400):
        value = s("Math", {0: value, 1: 0.999}, operation="MULTIPLY")
    return value


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        (lambda s: s("TexNoise"), "it uses Noise Texture"),
        (lambda s: s.alpha(vector=s("TexCoord")), "it uses Texture Coordinate (Generated)"),
        (lambda s: s.alpha(projection="BOX"), "it uses Image Texture (Box)"),
        (lambda s: s("TexImage").outputs["Alpha"], '"Image Texture" has no image'),
        (missing_image, 'the image "Gone" is missing'),
        (long_chain, "its chain of nodes is too long"),
    ],
)
def test_an_unreadable_material_is_opaque_and_named(picker, setup, reason):
    shader = Shader()
    shader.show(setup(shader))
    assert seen(picker, 0.3, alpha=1) == "Card"
    assert picker.unreadable_materials() == {"Leaf": reason}


def test_material_edits_animation_and_undo_are_followed(picker, card):
    assert seen(picker, -0.5) == "Ground"
    bpy.ops.ed.undo_push()
    tree = card.active_material.node_tree
    alpha = tree.nodes["Principled BSDF"].inputs["Alpha"]
    tree.links.remove(alpha.links[0])
    assert seen(picker, -0.5) == "Card"
    for frame, value in (1, 1), (2, 0):
        alpha.default_value = value
        alpha.keyframe_insert("default_value", frame=frame)
    for frame, expected in (1, "Card"), (2, "Ground"), (1, "Card"):
        bpy.context.scene.frame_set(frame)
        assert seen(picker, 0.5) == expected
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert (seen(picker, 0.5), seen(picker, -0.5)) == ("Card", "Ground")


def test_preparing_reads_the_pixels_and_an_unrelated_edit_keeps_them(picker, card):
    picker.prepare()
    assert registry.current().materials.images.nbytes == 8
    card.active_material.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.1
    assert registry.current().materials.images.nbytes == 8


def test_an_edit_inside_a_node_group_is_followed(picker):
    s = Shader()
    inner = group()
    s.show(s("Group", {0: 1, 1: 1}, node_tree=inner))
    assert not picker.ray_any((0, 0, 9), DOWN)
    inner.nodes["Math"].operation = "SUBTRACT"
    assert picker.ray_any((0, 0, 9), DOWN)


def test_slots_faces_and_uvs_are_followed(picker, card):
    assert seen(picker, -0.5) == "Ground"
    card.data.materials.append(scenery.material("Solid"))
    card.data.polygons[0].material_index = 1
    assert seen(picker, -0.5) == "Card"
    card.material_slots[1].link = "OBJECT"
    card.material_slots[1].material = bpy.data.materials["Leaf"]
    assert seen(picker, -0.5) == "Ground"
    card.data.uv_layers[0].uv.foreach_set("vector", [1, 0, 0, 0, 0, 1, 1, 1])
    card.data.update()
    assert (seen(picker, -0.5), seen(picker, 0.5)) == ("Card", "Ground")
    bpy.data.materials.remove(bpy.data.materials["Leaf"])
    assert seen(picker, 0.5) == "Card"


def test_a_material_set_by_nodes_on_a_scatter(picker, card):
    scatter = scenery.add("Scatter", scenery.mesh("Points", [(0, 0, 3)]))
    tree, geometry, result = scenery.node_modifier(scatter)
    copied = scenery.node(tree, "GeometryNodeObjectInfo", {0: card}).outputs["Geometry"]
    dressed = scenery.node(tree, "GeometryNodeSetMaterial", {0: copied, 2: card.active_material})
    inputs = {"Points": geometry, "Instance": dressed}
    scenery.feed(result, scenery.node(tree, "GeometryNodeInstanceOnPoints", inputs))
    assert (seen(picker, 0.5), seen(picker, -0.5)) == ("Scatter", "Ground")
    dressed.inputs[2].default_value = scenery.material("Solid")
    assert seen(picker, -0.5) == "Scatter"


@pytest.mark.parametrize("notice", ["update_tag", "invalidate"])
def test_written_pixels_are_followed_after_a_notice(picker, card, notice):
    image = bpy.data.images["Half"]
    for alpha, expected in (0, "Ground"), (1, "Card"), (0, "Ground"):
        image.pixels.foreach_set([alpha] * 32)
        image.update_tag() if notice == "update_tag" else picker.invalidate()
        assert seen(picker, 0.5) == expected


def test_image_files_and_settings_are_followed(picker, card, tmp_path):
    def write(pixels):
        scenery.image("Draft", pixels).save_render(str(tmp_path / "leaf.png"))

    image = bpy.data.images.new("On disk", 1, 1)
    image.source, image.filepath = "FILE", str(tmp_path / "leaf.png")
    card.active_material.node_tree.nodes["Image Texture"].image = image
    assert (seen(picker, -0.5), list(picker.unreadable_materials())) == ("Card", ["Leaf"])
    write(HALF_CLEAR)
    image.reload()
    assert (seen(picker, -0.5), picker.unreadable_materials()) == ("Ground", {})
    write(np.array(HALF_CLEAR)[:, ::-1])
    image.reload()
    card.active_material.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.1
    assert (seen(picker, -0.5), seen(picker, 0.5)) == ("Card", "Ground")
    image.alpha_mode = "NONE"
    assert seen(picker, 0.5) == "Card"
    image.alpha_mode = "STRAIGHT"
    assert seen(picker, 0.5) == "Ground"
    bpy.data.images.remove(image)
    assert seen(picker, 0.5) == "Card"


@pytest.mark.parametrize("is_loaded", [False, True])
def test_an_image_stays_in_memory_only_if_it_was_there(picker, card, tmp_path, is_loaded):
    scenery.image("Draft", HALF_CLEAR).save_render(str(tmp_path / "leaf.png"))
    image = bpy.data.images.load(str(tmp_path / "leaf.png"))
    card.active_material.node_tree.nodes["Image Texture"].image = image
    if is_loaded:
        assert image.size[0] == 8
    for _ in range(2):
        assert (seen(picker, -0.5), seen(picker, 0.5), image.has_data) == (
            "Ground",
            "Card",
            is_loaded,
        )
    image.pixels[:] = [1.0] * len(image.pixels)
    assert (seen(picker, -0.5), image.is_dirty) == ("Card", True)
