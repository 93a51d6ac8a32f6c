"""The keys that delete objects remove highlighted instances instead."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import bpy
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.ui.instances import highlight

from tools import scenery
from tools.window import panels, scenes

TREES = [(x, 0, 1) for x in (-6, -3, 0, 3, 6)]
ROCK, SKY = (0, -4, 1), (10, 0, 0)
ROUND_TWO_TREES = [(-7.5, -2, 1), (-4, -2, 1), (-1.5, -2, 1), (-1.5, 2, 1), (-7.5, 2, 1)]


def forest(ui, tool="pick"):
    """Ground that scatters five trees, and a rock, from above."""
    tree = scenery.cube("Tree", size=1.5, collection=scenery.kit("Kit"))
    ground = scenery.quad("Ground", size=16)
    nodes, geometry, result = scenery.node_modifier(ground)
    line = {"Count": 5, "Start Location": TREES[0], "Offset": (3, 0, 0)}
    inputs = {
        "Points": scenery.node(nodes, "GeometryNodeMeshLine", line),
        "Instance": scenery.reference(nodes, tree),
    }
    trees = scenery.node(nodes, "GeometryNodeInstanceOnPoints", inputs)
    scenery.feed(result, scenery.join(nodes, geometry, trees))
    scenery.cube("Rock", ROCK, 1.5)
    yield from ui.look((0, 0, 32), kind="ORTHO")
    yield from ui.use_tool(tool)
    with ui.context():
        bpy.ops.ed.undo_push()
    return ground


def state(ui):
    """The objects, and how many instances show and are highlighted."""
    with ui.context():
        shown = sum(e.is_instance for e in bpy.context.evaluated_depsgraph_get().object_instances)
    names = " ".join(sorted(ui.window.view_layer.objects.keys()))
    return names, shown, highlight.count(ui.window.scene)


def delete(ui, key="DEL", **keys):
    """Return accepts the question that X asks, and closes a report."""
    yield from ui.press(key, **keys)
    yield from ui.press("RET")
    yield from ui.settle()


@contextmanager
def key_preset(name):
    def activate(name):
        bpy.utils.keyconfig_set(bpy.utils.preset_find(name, "keyconfig"))

    activate(name)
    try:
        yield
    finally:
        activate("Blender")


def test_each_key_removes_the_clicked_tree_and_then_nothing(ui):
    yield from forest(ui)
    presses = [("DEL", False), ("DEL", True), ("X", False), ("X", True)]
    for left, tree, (key, shift) in zip((4, 3, 2, 1), TREES, presses, strict=False):
        yield from ui.click(tree)
        for _ in range(2):
            yield from delete(ui, key, shift=shift)
            assert state(ui) == ("Ground Rock", left, 0), (key, shift, state(ui))
    yield from ui.undo()
    assert (state(ui), ui.selected) == (("Ground Rock", 2, 1), [])
    yield from delete(ui)
    assert state(ui) == ("Ground Rock", 1, 0)
    for location, key, left in (ROCK, "X", "Ground"), ((0, 5, 0), "DEL", ""):
        yield from ui.click(location)
        yield from delete(ui, key)
        assert state(ui)[0] == left


def test_a_second_delete_after_a_marquee_leaves_the_ground_that_it_touched(ui):
    yield from forest(ui)
    ui.marquee.targets = "BOTH"
    corners = [ROUND_TWO_TREES[0], (-4, 0, 1), ROUND_TWO_TREES[3]]
    for tool, path in ("lasso", ROUND_TWO_TREES), ("box", corners), ("circle", TREES[:2]):
        yield from ui.use_tool(tool)
        yield from ui.drag(path)
        assert (state(ui), ui.selected) == (("Ground Rock", 5, 2), ["Ground"]), tool
        for _ in range(2):
            yield from delete(ui)
            assert state(ui) == ("Ground Rock", 3, 0), (tool, state(ui))
        yield from ui.undo()
        assert (state(ui), ui.selected) == (("Ground Rock", 5, 2), ["Ground"])
        yield from ui.press("A", alt=True)


def test_the_industry_compatible_keys(ui):
    yield from forest(ui)
    with key_preset("Industry_Compatible"):
        yield from ui.settle()
        presses = [("BACK_SPACE", False), ("BACK_SPACE", True), ("DEL", False), ("DEL", True)]
        for left, tree, (key, shift) in zip((4, 3, 2, 1), TREES, presses, strict=False):
            yield from ui.click(tree)
            bpy.data.objects["Ground"].select_set(True)
            yield from ui.press(key, shift=shift)
            assert state(ui) == ("Ground Rock", left, 0), (key, shift, state(ui))
        # There X is for snapping.
        yield from ui.click(TREES[4])
        yield from ui.press("X")
        assert (state(ui)[1:], ui.window.scene.tool_settings.use_snap) == ((1, 1), True)
    yield from ui.settle()
    yield from ui.press("BACK_SPACE")
    assert state(ui)[1:] == (1, 1)


def test_a_refused_removal_changes_nothing(ui):
    ground = yield from forest(ui)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "ground.blend"))
        bpy.data.libraries.write(path, {ground})
        bpy.data.objects.remove(ground)
        with bpy.data.libraries.load(path, link=True) as (_, wanted):
            wanted.objects = ["Ground"]
        ui.window.scene.collection.objects.link(wanted.objects[0])
        yield from assert_refused(ui, "delete-linked")
    bpy.data.objects.remove(wanted.objects[0])
    ground = scenery.quad("Ground", size=16)
    hair = ground.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    hair.type, hair.count, hair.render_type, hair.particle_size = "HAIR", 200, "OBJECT", 0.1
    hair.instance_object = bpy.data.objects["Tree", None]
    yield from assert_refused(ui, "delete-particles")


def assert_refused(ui, screenshot):
    yield from ui.use_tool("lasso")
    ui.marquee.targets = "BOTH"
    yield from ui.drag(ROUND_TWO_TREES)
    before = state(ui)
    assert (before[2] > 0, ui.selected) == (True, ["Ground"])
    for key in "DEL", "X":
        yield from ui.press(key)
        yield from ui.settle()
        ui.screenshot(screenshot)
        yield from ui.press("RET")
        yield from ui.press("ESC")
        assert (state(ui), ui.selected) == (before, ["Ground"])


def test_instances_that_are_hidden_or_gone_guard_the_objects_until_cleared(ui):
    ground = yield from forest(ui)
    rock, modifier = bpy.data.objects["Rock"], ground.modifiers[0]
    for change in ground.hide_set, lambda gone: setattr(modifier, "show_viewport", not gone):
        yield from ui.click(TREES[0])
        rock.select_set(True)
        change(True)
        yield from ui.settle()
        for _ in range(2):
            yield from delete(ui)
            yield from ui.press("ESC")
        change(False)
        assert state(ui)[:2] == ("Ground Rock", 5)
        yield from ui.click(SKY)
    yield from ui.click(TREES[0])
    modifier.show_viewport = False
    with ui.context():
        assert highlight.get(bpy.context) == {}
    yield from ui.press("A", alt=True)
    rock.select_set(True)
    yield from delete(ui)
    assert state(ui)[0] == "Ground"


def test_a_highlight_on_a_deleted_scatter_guards_nothing(ui):
    ground = yield from forest(ui)
    yield from ui.click(TREES[0])
    bpy.data.objects.remove(ground)
    bpy.data.objects["Rock"].select_set(True)
    yield from delete(ui)
    assert state(ui)[0] == ""


def test_no_click_on_a_tree_selects_the_ground(ui):
    ground = yield from forest(ui)
    layer = ui.window.view_layer
    for tool in "pick", "box", "lasso":
        yield from ui.use_tool(tool)
        yield from ui.expect(ROCK, "Rock")
        yield from ui.click(TREES[0], shift=True)
        assert (ui.selected, layer.objects.active.name, state(ui)[2]) == (["Rock"], "Rock", 1)
        for tree, keys, count in (1, {}, 1), (2, {"shift": True}, 2), (1, {"ctrl": True}, 1):
            yield from ui.click(TREES[tree], **keys)
            assert (ui.selected, layer.objects.active, state(ui)[2]) == ([], ground, count), tool
    yield from ui.use_tool()
    yield from ui.click(SKY)
    yield from ui.click(TREES[3], alt=True)
    yield from ui.settle()
    yield from ui.press("ONE")
    assert (ui.selected, state(ui)[2]) == ([], 1)


def test_clicking_a_tree_again_goes_on_to_the_ground(ui):
    yield from forest(ui)
    for expected in ([], 1), (["Ground"], 0), ([], 1):
        yield from ui.click(TREES[0])
        assert (ui.selected, state(ui)[2]) == expected


def test_the_panels_work_on_the_scatter_of_a_clicked_tree(ui):
    ground = yield from forest(ui)
    yield from ui.click(TREES[0])
    assert ui.selected == []
    with ui.context():
        bpy.ops.tussock.add_foliage("INVOKE_DEFAULT")
        bpy.ops.tussock.assign_group("INVOKE_DEFAULT", group="Default")
        assert (api.foliage(ground).object, api.collision().group_of(ground)) == (ground, "Default")
    with panels.copied("instances", "foliage", "collider"):
        yield from panels.show(ui)
        ui.screenshot("clicked-tree-panels")
    with ui.context():
        bpy.ops.tussock.clear_collider("INVOKE_DEFAULT")
        bpy.ops.tussock.remove_foliage("INVOKE_DEFAULT")
        assert (len(ground.modifiers), api.collision().group_of(ground)) == (1, None)


def test_deleting_a_path_in_the_example_level(ui):
    yield from scenes.example_level(ui, is_thin=True)
    yield from panels.show(ui, "Tussock")
    before = state(ui)
    yield from scenes.lasso_a_path(ui)
    yield from ui.release()
    chosen = state(ui)[2]
    for _ in range(2):
        yield from ui.press("DEL")
    yield from ui.settle()
    ui.screenshot("delete-path")
    assert (chosen > 30, state(ui)) == (True, (before[0], before[1] - chosen, 0))
