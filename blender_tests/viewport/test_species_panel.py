"""Species, limbs and wind in the window."""

import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from blender_tests.foliage.readings import plants_of
from tools import plants, scenery
from tools.window import panels


def wood(ui):
    tree, kit = plants.tree(), bpy.data.collections.new("Kit")
    ui.window.scene.collection.children.link(kit)
    tree.location.x = -4
    kit.objects.link(tree)
    field = scenery.scatter_at("Wood", [(1, 0, 0), (6, 0, 0)], kit)
    tree = field.modifiers[0].node_group
    info = next(node for node in tree.nodes if node.type == "COLLECTION_INFO")
    info.inputs["Separate Children"].default_value = info.inputs["Reset Children"].default_value = (
        True
    )
    next(n for n in tree.nodes if n.type == "INSTANCE_ON_POINTS").inputs[
        "Pick Instance"
    ].default_value = True
    yield from ui.look((1, -16, 4), (1, 0, 3))
    with ui.context():
        field.select_set(True)
        ui.window.view_layer.objects.active = field
        bpy.ops.ed.undo_push()
        bpy.ops.tussock.add_foliage("INVOKE_DEFAULT", True)
        bpy.ops.tussock.set_wind("INVOKE_DEFAULT", True, weather="GALE")
    yield 0.3


def species():
    return {each.name: each for each in api.foliage(bpy.data.objects["Wood"]).species}


def test_species_follow_their_sources_and_settings_can_be_undone(ui):
    yield from wood(ui)
    with panels.copied("foliage", "wind", "foliage_species"):
        yield from panels.show(ui)
        ui.screenshot("species-panel")
    with ui.context():
        before = plants_of(bpy.data.objects["Wood"])[0]
        bpy.data.objects["Wood"].tussock_species_stiffness = 1
        bpy.ops.ed.undo_push()
        assert np.abs(plants_of(bpy.data.objects["Wood"])[0] - before).max() > 0.2
    yield from ui.move(ui.pixel_of((1, 0, 3)))
    yield from ui.undo()
    with ui.context():
        np.testing.assert_allclose(plants_of(bpy.data.objects["Wood"])[0], before, atol=1e-4)
    bpy.data.collections["Kit"].objects.link(scenery.ball("Rock", (-8, 0, 0), 0.5))
    yield from ui.until(lambda: "Rock" in species())
    assert {name: each.preset for name, each in species().items()} == {
        "Oak": "tree",
        "Rock": "still",
    }


def test_limbs_are_drawn_and_corrected_in_edit_mode(ui):
    yield from wood(ui)

    def blue(name=None):
        red, green, blue = ui.screenshot(name).astype(int).transpose(2, 0, 1)
        return np.count_nonzero((red < 110) & (green > 130) & (green < 210) & (blue > 225))

    manager, tree, before = bpy.context.window_manager, bpy.data.objects["Oak"], blue()
    manager.tussock_show_limbs = True
    ui.area.tag_redraw()
    yield from ui.settle()
    assert blue("species-limbs") > before + 100
    for vertex in tree.data.vertices:
        vertex.select = vertex.index == 70
    for each in *tree.data.edges, *tree.data.polygons:
        each.select = False
    with ui.context():
        bpy.data.objects["Wood"].select_set(False)
        ui.window.view_layer.objects.active = tree
        bpy.ops.object.mode_set(mode="EDIT")
    with ui.context():
        assert bpy.ops.tussock.mark_limbs("INVOKE_DEFAULT", True, mark="BRANCH") == {"FINISHED"}
    yield from panels.show(ui, "Tussock", "FOLIAGE")
    assert (tree.mode, blue("species-marked") > before + 100) == ("EDIT", True)
    with ui.context():
        bpy.ops.object.mode_set(mode="OBJECT")
    manager.tussock_show_limbs = False
    assert [level for level, *_ in species()["Oak"].limbs].count("branch") == 6
