import bmesh
import bpy
import numpy as np
from bl_ext.user_default.tussock.ui.instances import highlight

from tools import scenery
from tools.window import scenes
from tools.window.scenes import demo_view

# In the plane of the grid's tops: round its left column, and round its bottom row.
LEFT = [(-6, -6, 1), (-4, 0, 1), (-2, 6, 1)]
BOTTOM = [(-6, -6, 1), (0, -4, 1), (6, -2, 1)]
LEFT_PATHS = {
    "box": LEFT,
    "lasso": [(-6, -6, 1), (-4, -6, 1), (-2, -6, 1), (-2, 6, 1), (-6, 6, 1)],
    "circle": [(-4, -4, 1), (-4, 4, 1)],
}


def grid(ui, tool="box"):
    """Nine cubes named by column and row, and one hidden under the first."""
    for x, y in np.ndindex(3, 3):
        scenery.cube(f"{x}{y}", (4 * x - 4, 4 * y - 4, 0))
    scenery.cube("Under", (-4, -4, -3), 1)
    ui.space.shading.show_xray = False
    yield from ui.look((0, 0, 28), kind="ORTHO")
    ui.space.region_3d.view_rotation = (1, 0, 0, 0)
    yield from ui.use_tool(tool)
    with ui.context():
        bpy.ops.ed.undo_push()


def edit(ui, tool, mode):
    with ui.context():
        for name in "00", "01", "02", "11":
            bpy.data.objects[name].select_set(True)
        bpy.context.view_layer.objects.active = bpy.data.objects["00"]
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_mode(type=mode)
        bpy.ops.mesh.select_all(action="DESELECT")
        bpy.ops.ed.undo_push()
    yield from ui.use_tool(tool)


def elements(ui):
    meshes = [obj.data for obj in ui.window.view_layer.objects if obj.mode == "EDIT"]
    return tuple(
        sum(each.select for mesh in meshes for each in getattr(bmesh.from_edit_mesh(mesh), kind))
        for kind in ("verts", "edges", "faces")
    )


def count_of(picture, color):
    red, green, blue = picture.astype(int).transpose(2, 0, 1)
    if color == "cyan":
        return np.count_nonzero((blue - red > 45) & (green - red > 35))
    return np.count_nonzero((red - green > 70) & (blue - green > 50))


def test_each_tool_selects_with_one_undo_step_and_can_be_cancelled(ui):
    yield from grid(ui)
    for tool, path in LEFT_PATHS.items():
        yield from ui.use_tool(tool)
        plain = count_of(ui.screenshot(), "cyan")
        yield from ui.hold([ui.pixel_of(point) for point in path])
        yield from ui.until(lambda plain=plain: count_of(ui.screenshot(), "cyan") > plain + 5000)
        ui.screenshot(f"{tool}-preview")
        assert ui.selected == []
        yield from ui.press("ESC")
        yield from ui.release()
        assert ui.selected == []
        assert count_of(ui.screenshot(), "cyan") < plain + 200
        yield from ui.drag(path)
        assert ui.selected == ["00", "01", "02"], tool
        yield from ui.undo()
        assert ui.selected == []


def test_the_keys_and_the_header_choose_the_mode(ui):
    yield from grid(ui)
    for keys, expected in [
        ({"shift": True}, ["00", "01", "02", "10", "20"]),
        ({"ctrl": True}, ["01", "02"]),
        ({"shift": True, "ctrl": True}, ["00"]),
    ]:
        yield from ui.drag(LEFT)
        yield from ui.drag(BOTTOM, **keys)
        assert ui.selected == expected
    tool = ui.window.workspace.tools.from_space_view3d_mode("OBJECT")
    tool.operator_properties("tussock.select_box").mode = "XOR"
    yield from ui.drag(BOTTOM)
    tool.operator_properties("tussock.select_box").mode = "SET"
    assert ui.selected == ["10", "20"]
    yield 0.4
    yield from ui.click((0, 0, 1))
    assert ui.selected == ["11"]


def test_depth_follows_xray_and_direction_chooses_the_rule(ui):
    yield from grid(ui)
    ui.space.shading.show_xray = True
    yield from ui.drag(LEFT)
    assert ui.selected == ["00", "01", "02", "Under"]
    ui.marquee.visibility, ui.marquee.rule = "VISIBLE", "DIRECTION"
    path = [(-6, -6, 1), (-3, -4, 1), (0, -2, 1)]
    yield from ui.drag(path)
    assert ui.selected == ["00"]
    yield from ui.drag(path[::-1])
    assert ui.selected == ["00", "10"]
    ui.space.shading.show_xray = False


def test_a_locked_object_is_not_taken_but_still_hides(ui):
    yield from grid(ui)
    bpy.data.objects["00"].hide_select = True
    yield from ui.drag(LEFT)
    assert ui.selected == ["01", "02"]


def test_space_moves_the_marquee_and_the_wheel_sizes_the_circle(ui):
    yield from grid(ui)
    yield from ui.hold([ui.pixel_of(point) for point in LEFT])
    ui.send("SPACE", "PRESS")
    yield from ui.glide([ui.pixel_of((6, 6, 1))])
    ui.send("SPACE", "RELEASE")
    yield from ui.release()
    assert ui.selected == ["20", "21", "22"]
    yield from ui.use_tool("circle")
    yield from ui.hold([ui.pixel_of((2, 2, 1))])
    for _ in range(7):
        yield from ui.press("WHEELDOWNMOUSE")
    yield from ui.release()
    assert ui.selected == ["11", "12", "21", "22"]
    assert ui.marquee.radius > 60


def test_the_menus_command_waits_for_a_drag(ui):
    yield from grid(ui, "pick")
    with ui.context():
        bpy.ops.tussock.select_box("INVOKE_DEFAULT", wait_for_input=True)
    yield from ui.drag(BOTTOM)
    assert ui.selected == ["00", "10", "20"]


def test_each_tool_in_edit_mode_on_several_objects(ui):
    yield from grid(ui)
    ui.marquee.radius = 90
    for tool, mode, visible in [
        ("box", "VERT", (12, 12, 3)),
        ("lasso", "FACE", (12, 12, 3)),
        ("circle", "EDGE", (12, 12, 3)),
    ]:
        yield from edit(ui, tool, mode)
        yield from ui.hold([ui.pixel_of(point) for point in LEFT_PATHS[tool]])
        yield 0.3
        ui.screenshot(f"edit-{tool}-preview")
        yield from ui.press("RIGHTMOUSE")
        yield from ui.release()
        assert elements(ui) == (0, 0, 0)
        yield from ui.drag(LEFT_PATHS[tool])
        assert elements(ui) == visible, tool
        ui.space.shading.show_xray = True
        yield from ui.drag(LEFT_PATHS[tool])
        assert elements(ui) == (24, 36, 18)
        ui.space.shading.show_xray = False
        yield from ui.undo()
        assert elements(ui) == visible
        yield from ui.drag(LEFT_PATHS[tool], ctrl=True)
        assert elements(ui) == (0, 0, 0)
    with ui.context():
        bpy.ops.object.mode_set(mode="OBJECT")


def test_the_circle_keeps_its_instances_during_playback(ui):
    plant = scenery.cube("Plant", size=0.5, collection=scenery.kit("Kit"))
    scenery.scatter_at("Scatter", [(x, 0, 0) for x in range(-4, 5, 2)], plant)
    mover = scenery.cube("Mover", (0, 6, 0))
    for frame, mover.location.x in (1, 0), (250, 5):
        mover.keyframe_insert("location", frame=frame)
    yield from ui.look((0, -5, 20))
    yield from ui.use_tool("circle")
    with ui.context():
        bpy.ops.screen.animation_play()
    yield from ui.drag([(x, 0, 0) for x in range(-4, 5)])
    with ui.context():
        bpy.ops.screen.animation_cancel()
    assert highlight.count(ui.window.scene) == 5


def plants(ui):
    with ui.context():
        entries = bpy.context.evaluated_depsgraph_get().object_instances
        roots = [
            e.matrix_world.translation[:2]
            for e in entries
            if e.parent and e.parent.name == "Meadow"
        ]
    return np.array(roots)


def test_lassoing_a_path_through_grass_and_removing_it(ui):
    yield from demo_view(ui)
    with ui.context():
        bpy.ops.ed.undo_push()
    before, (middle, ys) = plants(ui), scenes.PATH
    yield from scenes.lasso_a_path(ui)
    ui.screenshot("path-1-lasso")
    yield from ui.release()
    yield 0.3
    chosen = highlight.count(ui.window.scene)
    assert (chosen > 30, ui.selected) == (True, [])
    assert count_of(ui.screenshot("path-2-highlighted"), "pink") > 2000
    with ui.context():
        assert bpy.ops.tussock.remove_instances("INVOKE_DEFAULT", True) == {"FINISHED"}
    yield from ui.settle()
    yield 0.3
    assert count_of(ui.screenshot("path-3-removed"), "pink") < 50
    after = plants(ui)
    on_path = [
        (np.abs(p[:, 0] - np.interp(p[:, 1], ys, middle)) < 0.5) & (np.abs(p[:, 1] + 2) < 4.5)
        for p in (before, after)
    ]
    assert (len(after), on_path[0].sum() > 15, on_path[1].sum()) == (len(before) - chosen, True, 0)
    yield from ui.undo()
    yield 0.3
    assert (len(plants(ui)), highlight.count(ui.window.scene)) == (len(before), chosen)
    assert count_of(ui.screenshot(), "pink") > 2000
    yield from ui.undo()
    assert highlight.count(ui.window.scene) == 0
    for _ in range(2):
        yield from ui.undo(shift=True)
    assert len(plants(ui)) == len(after)
    with ui.context():
        bpy.ops.tussock.show_removed("INVOKE_DEFAULT", True)
    yield from ui.settle()
    yield 0.3
    assert count_of(ui.screenshot("path-4-shown"), "pink") > 2000
