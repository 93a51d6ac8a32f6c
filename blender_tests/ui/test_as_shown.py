"""In Solid shading with Texture colour, As Shown sees what Workbench renders."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking import backends, id_image
from bl_ext.user_default.tussock.picking.query import Query
from bl_ext.user_default.tussock.ui import preferences

from blender_tests.assets import camera_on_everything
from tools import scenery

SIZE = 96
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


@pytest.fixture
def solid(picker):
    """Yields the pick settings, in the start-up viewport in Solid shading with Texture colour."""
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    area.spaces.active.shading.color_type = "TEXTURE"
    settings = preferences.pick_settings(bpy.context)
    with bpy.context.temp_override(area=area):
        yield settings
    for name in "alpha_mode", "alpha_threshold", "skip_glass":
        settings.property_unset(name)


def fading(name, axis, is_float=False):
    """Returns an image whose alpha rises along one axis, so each cut-off looks different."""
    alpha = np.linspace(0, 1, 8)[np.indices((8, 8))[axis]] ** 2
    return scenery.image(name, np.dstack([np.ones((8, 8, 3)), alpha]), is_float)


class Card:
    def __init__(self):
        self.image = fading("Across", 1)
        self.material = scenery.material("Card", texture=self.image)
        self.object = scenery.quad("Card", material=self.material)
        self.tree = self.material.node_tree
        self.node, self.shader = (self.tree.nodes[n] for n in ("Image Texture", "Principled BSDF"))
        scenery.camera((0, 0, 9), type="ORTHO", ortho_scale=2.4)

    def second_image(self, tree=None):
        return scenery.node(tree or self.tree, "ShaderNodeTexImage", image=fading("Up", 0))

    def group(self):
        group = bpy.data.node_groups.new("Group", "ShaderNodeTree")
        return scenery.node(self.tree, "ShaderNodeGroup", node_tree=group)

    def tile(self):
        self.object.data.uv_layers[0].uv.foreach_set("vector", (CORNERS * 3.0 - 1).ravel())
        self.object.data.update()

    def scatter(self):
        bpy.context.scene.collection.objects.unlink(self.object)
        scenery.kit("Kit").objects.link(self.object)
        return scenery.scatter_at("Scatter", [(0.1, 0, 0), (9, 0, 0)], self.object)


def camera_view():
    """Returns a view through the scene's camera that follows the viewport's rules."""
    view = api.View.from_camera(bpy.context.scene.camera, SIZE, SIZE)
    return replace(view, viewport=api.View.from_context(bpy.context).viewport)


def seen(method="octree"):
    view = camera_view()
    backends.prepare(method, "surface")
    query = Query(preferences.surface_options(bpy.context, view), view)
    return id_image.render(query, view, id_image.patch_of(view, None, 1), method).object >= 0


def rendered(folder):
    scene = bpy.context.scene
    render, engine = scene.render, scene.render.engine
    render.engine, render.film_transparent = "BLENDER_WORKBENCH", True
    render.resolution_x = render.resolution_y = SIZE
    render.filepath = str(folder / "solid.png")
    scene.display.render_aa, scene.display.shading.color_type = "OFF", "TEXTURE"
    bpy.ops.render.render(write_still=True)
    render.engine, image = engine, bpy.data.images.load(render.filepath)
    covered = np.array(image.pixels).reshape(SIZE, SIZE, 4)[:, :, 3] > 0.5
    bpy.data.images.remove(image)
    return covered


def assert_as_rendered(folder):
    found = {method: seen(method) for method in ("octree", "gpu", "hybrid")}
    truth = rendered(folder)
    assert truth.any()
    for method, covered in found.items():
        assert (covered != truth).mean() < 0.003, (method, covered.mean(), truth.mean())
    return truth


def setting(path, value):
    def change(card):
        owner, name = path.split(".")
        setattr(getattr(card, owner), name, value)

    return change


def tiled(extension):
    def change(card):
        card.tile()
        card.node.extension = extension

    return change


def unlinked(card):
    card.tree.links.remove(card.shader.inputs["Alpha"].links[0])


def cut_by_the_nodes_alone(card):
    card.tree.nodes.remove(card.node)
    card.shader.inputs["Alpha"].default_value = 0


def mapped(card):
    uv = scenery.node(card.tree, "ShaderNodeTexCoord").outputs["UV"]
    inputs = {"Vector": uv, "Rotation": (0, 0, 1)}
    scenery.feed(card.node.inputs[0], scenery.node(card.tree, "ShaderNodeMapping", inputs))
    card.node.texture_mapping.scale = (2, 2, 2)


def another_image(card):
    card.second_image()


def another_image_is_active(card):
    card.tree.nodes.active = card.second_image()


def another_image_was_active(card):
    another_image_is_active(card)
    card.tree.nodes.active = card.shader


def noise_is_active(card):
    card.tree.nodes.active = scenery.node(card.tree, "ShaderNodeTexNoise")


def coordinates_come_first(card):
    card.tree.nodes.remove(card.node)
    scenery.node(card.tree, "ShaderNodeTexCoord")
    card.second_image()


def an_environment(card):
    card.tile()
    node = scenery.node(card.tree, "ShaderNodeTexEnvironment", image=fading("Up", 0))
    card.tree.nodes.active = node


def only_in_a_group(card):
    card.tree.nodes.remove(card.node)
    card.second_image(card.group().node_tree)


def also_in_a_group(card):
    card.second_image(card.group().node_tree)


def active_in_a_group(card):
    inner = card.group().node_tree
    inner.nodes.active = card.second_image(inner)


def in_the_active_group(card):
    group = card.group()
    card.second_image(group.node_tree)
    card.tree.nodes.active = card.node
    card.tree.nodes.active = group


def another_uv_map_is_active(card):
    scenery.set_uvs(card.object.data, CORNERS[:, ::-1], "Turned")
    card.object.data.uv_layers.active_index = 1


def another_uv_map_renders(card):
    scenery.set_uvs(card.object.data, CORNERS[:, ::-1], "Turned")
    card.object.data.uv_layers["Turned"].active_render = True


def no_uv_map(card):
    card.object.data.uv_layers.remove(card.object.data.uv_layers[0])
    card.object.data.update()


def floats(card):
    card.node.image = fading("Floats", 0, is_float=True)


def non_color(card):
    card.image.colorspace_settings.name = "Non-Color"


def clipped_with_no_alpha(card):
    card.node.image = bpy.data.images.new("Plain", 8, 8, alpha=False)
    tiled("CLIP")(card)


def scattered(card):
    card.scatter()


def scattered_by_an_untextured_object(card):
    card.scatter().display_type = "SOLID"


def scattered_from_an_untextured_object(card):
    card.object.display_type = "SOLID"
    card.scatter()


def realized(card):
    tree, geometry, result = scenery.node_modifier(card.scatter())
    scenery.feed(result, scenery.node(tree, "GeometryNodeRealizeInstances", {0: geometry}))


def text(card):
    bpy.data.objects.remove(card.object)
    letters = bpy.data.curves.new("Text", "FONT")
    letters.materials.append(card.material)
    scenery.add("Text", letters, (-1, 0, 0))


CHANGES = {
    "channel_packed": setting("image.alpha_mode", "CHANNEL_PACKED"),
    "no_alpha": setting("image.alpha_mode", "NONE"),
    "premultiplied": setting("image.alpha_mode", "PREMUL"),
    "closest": setting("node.interpolation", "Closest"),
    "cubic": setting("node.interpolation", "Cubic"),
    "box_projection": setting("node.projection", "BOX"),
    "muted": setting("node.mute", True),
    "no_image": setting("node.image", None),
    "untextured": setting("object.display_type", "SOLID"),
    **{each.lower(): tiled(each) for each in ("REPEAT", "EXTEND", "CLIP", "MIRROR")},
    **{
        each.__name__: each
        for each in (
            *(unlinked, cut_by_the_nodes_alone, mapped, floats, non_color, clipped_with_no_alpha),
            *(another_image, another_image_is_active, another_image_was_active, noise_is_active),
            *(coordinates_come_first, an_environment),
            *(only_in_a_group, also_in_a_group, active_in_a_group, in_the_active_group),
            *(another_uv_map_is_active, another_uv_map_renders, no_uv_map, realized, text),
            *(scattered, scattered_by_an_untextured_object, scattered_from_an_untextured_object),
        )
    },
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_each_method_sees_what_solid_draws(solid, tmp_path, change):
    card = Card()
    # Fills the caches, so that the change must also be noticed.
    seen()
    change(card)
    assert_as_rendered(tmp_path)


def test_painting_an_opaque_image_cuts_it(solid, tmp_path):
    card = Card()
    pixels = card.image.pixels[:]
    for values in [1.0] * len(pixels), pixels:
        card.image.pixels = values
        card.image.update()
        card.image.update_tag()
        assert_as_rendered(tmp_path)


@pytest.mark.parametrize("name", ["alpha_mask/01_alpha_mask.gltf", "tree_lowpoly/scene.gltf"])
def test_imported_cards_are_as_solid_draws_them(solid, load_asset, tmp_path, name):
    load_asset(name)
    camera_on_everything((0.4, -1, 0.3))
    uncut = assert_as_rendered(tmp_path)
    for image in bpy.data.images:
        image.alpha_mode = "STRAIGHT"
    assert assert_as_rendered(tmp_path).sum() < 0.95 * uncut.sum()


def test_always_and_scripts_follow_the_nodes_and_the_threshold(solid, picker):
    Card().image.alpha_mode = "CHANNEL_PACKED"
    uncut, solid.alpha_mode, solid.alpha_threshold = seen(), "ON", 0.7
    assert 0 < seen().sum() < 0.3 * uncut.sum()
    assert np.array_equal(picker.id_image(camera_view(), "octree", alpha=0.7).object >= 0, seen())


@pytest.mark.parametrize("alpha_mode", ["STRAIGHT", "CHANNEL_PACKED"])
def test_skip_glass_goes_by_the_share_of_glass(solid, alpha_mode):
    card = Card()
    card.image.alpha_mode = alpha_mode
    drawn, solid.skip_glass = seen(), True
    for method in "octree", "gpu":
        card.shader.inputs["Transmission Weight"].default_value = 0.4
        assert np.array_equal(seen(method), drawn)
        card.shader.inputs["Transmission Weight"].default_value = 0.6
        assert not seen(method).any()


def test_an_image_that_cannot_be_read_is_named(solid, picker):
    card = Card()
    unlinked(card)
    card.node.image = bpy.data.images.new("Tiles", 8, 8, alpha=True, tiled=True)
    assert seen().any()
    assert picker.unreadable_materials() == {"Card": 'the image "Tiles" is tiled (UDIM)'}
