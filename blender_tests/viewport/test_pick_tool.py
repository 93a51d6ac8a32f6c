import addon_utils
import bpy
import numpy as np
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.ui.pick import hover, last_hit
from bl_ext.user_default.tussock.ui.plants import chosen
from mathutils import Vector

from blender_tests import traces
from tools import scenery, session
from tools.window.scenes import demo_view, row_of_cubes


def highlighted_pixels(picture):
    red, green, blue = picture.astype(int).transpose(2, 0, 1)
    return np.argwhere((blue > 200) & (green > 175) & (blue - red > 70))[:, ::-1]


def test_a_click_selects_the_rock_behind_a_leaf_cards_transparent_part(ui):
    yield from demo_view(ui)
    card = bpy.data.objects["Leaf Card"]
    gap, leaf = card.location, card.matrix_world @ Vector((1, 0, 0))
    yield from ui.expect(gap, "Rock")
    assert ("Material", "Stone") in last_hit.get().names
    ui.screenshot("rock-behind-leaves")
    yield from ui.expect(leaf, "Leaf Card")
    ui.space.shading.color_type = "MATERIAL"
    yield from ui.expect(gap, "Leaf Card")
    ui.settings.alpha_mode = "ON"
    yield from ui.expect(gap, "Rock")
    ui.space.shading.color_type, ui.settings.alpha_mode = "TEXTURE", "OFF"
    yield from ui.expect(gap, "Leaf Card")


def test_hovering_and_clicking_one_plant_of_a_scatter(ui):
    yield from demo_view(ui)
    with ui.context():
        plants = [
            (entry.matrix_world.translation.copy(), entry.persistent_id[1])
            for entry in bpy.context.evaluated_depsgraph_get().object_instances
            if entry.is_instance and entry.parent.name == "Meadow"
        ]
    root, number = min(plants, key=lambda plant: np.hypot(plant[0].x + 1.5, plant[0].y + 4))
    ui.settings.alpha_mode = "OFF"
    yield from ui.expect(np.add(root, (0, 0, 0.35)))
    assert ui.window.view_layer.objects.active.name == "Meadow"
    assert hover.current().title == "Tuft in Meadow"
    with ui.context():
        (plant,) = chosen.get(bpy.context)
    assert plant.codes >> 32 == number
    ui.screenshot("one-plant")


def test_the_highlight_is_drawn_over_what_is_hovered_and_leaves_with_the_mouse(ui):
    yield from row_of_cubes(ui)
    before = len(highlighted_pixels(ui.screenshot()))
    corners = np.array([ui.pixel_of(point) for point in [(4, -1, -1), (6, -1, 1)]])
    for mode in "INSTANCE", "FACE":
        ui.settings.highlight = mode
        yield from ui.hover((5, -1, 0))
        lit = highlighted_pixels(ui.screenshot(f"highlight-{mode.lower()}"))
        assert len(lit) > before + 200
        for corner in corners + np.array([ui.window.x, ui.window.y]):
            assert np.abs(lit - corner).max(axis=1).min() <= 3
    assert hover.current().title.startswith("Side, face ")
    yield from ui.move((ui.window.width - 100, 300))
    assert len(highlighted_pixels(ui.screenshot())) < before + 50
    assert ui.selected == []


def test_clicking_again_goes_deeper_and_round_and_undo_steps_back(ui):
    yield from row_of_cubes(ui)
    for name in "ABCA":
        yield from ui.click((0, 0, 0))
        assert (ui.selected, hover.current().title) == ([name], name)
    yield from ui.click((0.1, 0, 0.1))
    assert ui.selected == ["A"]
    for name in "AC":
        yield from ui.press("Z", ctrl=True)
        assert ui.selected == [name]
    yield from ui.expect((5, 0, 0), "Side")


def test_the_modifier_keys(ui):
    yield from row_of_cubes(ui)
    for location, keys, expected in [
        ((0, 0, 0), {}, ["A"]),
        ((5, 0, 0), {"shift": True}, ["A", "Side"]),
        ((5, 0, 0), {"shift": True}, ["A"]),
        ((5, 0, 0), {"shift": True, "ctrl": True}, ["A", "Side"]),
        ((0, 0, 0), {"ctrl": True}, ["Side"]),
        ((0, 0, 4), {}, []),
    ]:
        yield from ui.click(location, **keys)
        assert ui.selected == expected, (keys, ui.selected)


def test_the_list_offers_everything_by_depth(ui):
    yield from row_of_cubes(ui)
    yield from ui.click((0, 0, 0), alt=True)
    yield from ui.settle()
    ui.screenshot("list")
    assert ui.selected == []
    yield from ui.press("THREE")
    assert ui.selected == ["C"]
    yield from ui.click((5, 0, 0))
    yield from ui.press("Z", ctrl=True)
    assert ui.selected == ["C"]


def test_placing_the_3d_cursor(ui):
    yield from row_of_cubes(ui)
    ui.settings.align_cursor = True
    yield from ui.click((0.5, -1, 0.25), ctrl=True, alt=True)
    cursor = ui.window.scene.cursor
    np.testing.assert_allclose(cursor.location, (0.5, -1, 0.25), atol=0.03)
    np.testing.assert_allclose(cursor.matrix.col[2][:3], (0, -1, 0), atol=1e-5)
    assert ui.selected == []


def test_from_a_menu_an_operator_waits_for_a_click_or_for_escape(ui):
    yield from row_of_cubes(ui)
    with ui.context():
        bpy.ops.wm.tool_set_by_id(name="builtin.measure")
    for key, expected in ("ESC", []), ("LEFTMOUSE", ["Side"]):
        with ui.context():
            bpy.ops.tussock.pick("INVOKE_DEFAULT", wait_for_click=True)
        yield from ui.hover((5, 0, 0))
        yield from ui.press(key)
        assert ui.selected == expected


def test_the_overlay_follows_the_scene_and_the_panel_names_unreadable_materials(ui):
    yield from demo_view(ui)
    tree = bpy.data.materials["Stone"].node_tree
    scenery.feed(
        tree.nodes["Principled BSDF"].inputs["Alpha"], scenery.node(tree, "ShaderNodeTexNoise")
    )
    yield from ui.expect(bpy.data.objects["Leaf Card"].location, "Rock")
    yield from ui.move((ui.window.width - 100, 300))

    def pink(name):
        yield 0.2
        yield from ui.settle()
        red, green, blue = ui.screenshot(name).astype(int).transpose(2, 0, 1)
        return np.argwhere((red - green > 70) & (blue - green > 60))

    plain = yield from pink(None)
    ui.settings.show_octree, ui.settings.octree_depth = True, 3
    assert len((yield from pink("octree-scene"))) > len(plain) + 2000
    ui.settings.octree_level, ui.settings.octree_depth = "MESH", 2
    bpy.data.objects["Rock"].location.z += 2.5
    raised = yield from pink("octree-mesh")
    bpy.data.objects["Rock"].location.x -= 3
    assert (yield from pink(None))[:, 1].mean() < raised[:, 1].mean() - 50


def test_the_tool_survives_edit_mode_and_waits_during_playback(ui):
    yield from row_of_cubes(ui)
    yield from ui.expect((5, 0, 0), "Side")
    before = len(highlighted_pixels(ui.screenshot()))
    for _ in range(2):
        yield from ui.press("TAB")
    yield from ui.hover((5, 0, 0))
    assert len(highlighted_pixels(ui.screenshot())) > before / 2
    yield from ui.press("SPACE")
    yield from ui.hover((0, 0, 0))
    assert hover.current() is None
    yield from ui.press("SPACE")
    yield from ui.hover((0, 0, 0))
    assert hover.current().title == "A"


def test_disabling_while_the_tool_is_in_use_leaves_nothing_behind(ui):
    yield from row_of_cubes(ui)
    ui.settings.show_octree = True
    yield from ui.expect((5, 0, 0), "Side")
    addon_utils.disable(session.EXTENSION, default_set=True)
    try:
        yield from ui.hover((0, 0, 0))
        assert traces.find() == [], traces.find()
        assert len(highlighted_pixels(ui.screenshot())) < 100
    finally:
        addon_utils.enable(session.EXTENSION, default_set=True)
    yield from ui.use_tool()
    yield from ui.expect((0, 0, 0), "A")


def test_a_modified_click_acts_on_the_deeper_object_that_is_highlighted(ui):
    yield from row_of_cubes(ui)
    for keys, expected in ({}, ["A"]), ({}, ["B"]), ({"ctrl": True}, []):
        yield from ui.click((0, 0, 0), **keys)
        assert ui.selected == expected


def test_the_highlight_goes_when_its_object_is_hidden_or_the_view_moves(ui):
    yield from row_of_cubes(ui)
    before = len(highlighted_pixels(ui.screenshot()))
    bpy.data.objects["Side"].select_set(True)
    for location, key in ((0, 0, 0), "WHEELDOWNMOUSE"), ((5, 0, 0), "H"):
        yield from ui.hover(location)
        assert hover.current() is not None
        yield from ui.press(key)
        red, _, blue = ui.screenshot().astype(int)[200:800, 300:1200].transpose(2, 0, 1)
        assert (blue - red > 25).sum() < before + 200


def test_disabling_in_edit_mode_leaves_a_working_tool(ui):
    yield from row_of_cubes(ui)
    yield from ui.expect((5, 0, 0), "Side")
    yield from ui.press("TAB")
    addon_utils.disable(session.EXTENSION, default_set=True)
    try:
        yield from ui.press("TAB")
        assert (
            ui.window.workspace.tools.from_space_view3d_mode("OBJECT").idname
            == "builtin.select_box"
        )
    finally:
        addon_utils.enable(session.EXTENSION, default_set=True)


def test_the_first_hover_says_that_it_is_indexing(ui):
    yield from row_of_cubes(ui)
    # Choosing the tool has already indexed the empty scene.
    api.picker().invalidate()
    ui.mouse, titles = ui.pixel_of((5, 0, 0)), []
    for _ in range(30):
        ui.send("MOUSEMOVE", "NOTHING")
        yield 0.001
        titles.append(hover.current() and hover.current().title)
    yield 0.2
    assert "Indexing the scene…" in titles
    assert hover.current().title == "Side"
