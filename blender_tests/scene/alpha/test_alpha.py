import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.scene.alpha.expression import OPERATIONS
from bl_ext.user_default.tussock.scene.index import registry

from blender_tests import cycles_truth
from tools import scenery

DOWN = (0, 0, -1)
HALF_CLEAR = [[(1, 1, 1, 0)] * 4 + [(1, 1, 1, 1)] * 4]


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
