"""The marquee's and the instances' operators as scripts call them."""

import bmesh
import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.blender import compat
from bl_ext.user_default.tussock.picking.marquee import outlines
from bl_ext.user_default.tussock.ui.instances import highlight

from tools import scenery

tussock = bpy.ops.tussock
PIXELS = [(200, 300), (300, 300), (400, 300), (500, 300)]


@pytest.fixture
def points(picker):
    """Yields four points in a row, in the context of the start-up viewport."""
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(area=area):
        rays = map(api.View.from_context(bpy.context).ray, *zip(*PIXELS, strict=True))
        yield [np.add(origin, np.multiply(direction, 10)) for origin, direction in rays]


def box(first, last, **options):
    start, end = [v - 45 for v in PIXELS[first]], [v + 45 for v in PIXELS[last]]
    return tussock.select_box(start=start, end=end, **{"visibility": "THROUGH"} | options)


def path(pixels):
    return [{"name": "", "loc": tuple(pixel), "time": 0} for pixel in pixels]


def selected():
    return "".join(sorted(obj.name for obj in bpy.context.selected_objects))


def highlighted():
    return "".join("ABCD"[i] for each in highlight.get(bpy.context).values() for i in each)


def scatter(points):
    plant = scenery.cube("Plant", size=0.1, collection=scenery.kit("Kit"))
    return scenery.scatter_at("Scatter", points, plant)


MODES = [("SET", "BC"), ("ADD", "ABC"), ("SUB", "A"), ("XOR", "AC"), ("AND", "B")]


@pytest.mark.parametrize(("mode", "expected"), MODES)
def test_each_mode_on_objects_and_instances(points, mode, expected):
    for name, point in zip("ABCD", points, strict=True):
        scenery.cube(name, point, 0.1)
    scatter(points)
    box(0, 1, rule="ENCLOSE")
    box(1, 2, rule="ENCLOSE", mode=mode)
    assert selected() == highlighted() == expected


@pytest.mark.parametrize(("mode", "expected"), MODES)
@pytest.mark.parametrize("modes", [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)])
def test_each_mode_on_elements(points, mode, expected, modes):
    corners = np.array([(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0.1)])
    mesh = scenery.mesh(
        "M", np.concatenate([p + corners for p in points]), np.arange(12).reshape(4, 3)
    )
    bpy.context.view_layer.objects.active = scenery.add("M", mesh)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.context.tool_settings.mesh_select_mode = [bool(each) for each in modes]
    box(0, 1)
    box(1, 2, mode=mode)
    editable = bmesh.from_edit_mesh(mesh)
    assert "".join("ABCD"[face.index] for face in editable.faces if face.select) == expected
    assert mesh.total_vert_sel == mesh.total_edge_sel == 3 * len(expected)


def test_the_three_tools_agree_on_one_outline(points):
    random = np.random.default_rng(0)
    for location in points[1] + random.normal(size=(150, 3)):
        scenery.cube("Cube", location, 0.3)
    for rule in "TOUCH", "ENCLOSE", "CENTER":
        for options in ({"rule": rule, "visibility": each} for each in ("VISIBLE", "THROUGH")):
            tussock.select_box(start=(220, 210), end=(390, 370), **options)
            by_box = selected()
            tussock.select_lasso(path=path(outlines.box((220, 210), (390, 370))), **options)
            assert selected() == by_box != ""
            tussock.select_circle(path=path([(300, 300)]), radius=90, **options)
            by_circle = selected()
            tussock.select_lasso(path=path(outlines.stroke((300, 300), (300, 300), 90)), **options)
            assert selected() == by_circle != ""


def test_an_empty_outline_changes_nothing_unless_it_sets(points):
    scenery.cube("A", points[0], 0.1).select_set(True)
    for operator in tussock.select_box, tussock.select_lasso, tussock.select_circle:
        assert (operator(mode="ADD"), selected()) == ({"CANCELLED"}, "A")
    assert (tussock.select_lasso(), selected()) == ({"FINISHED"}, "")


def test_targets_and_the_pick_tool_share_the_highlight(points):
    scatter(points)
    box(0, 1, targets="OBJECTS")
    assert (selected(), highlighted()) == ("Scatter", "")
    tussock.pick(location=(5, 5))
    box(0, 1, targets="INSTANCES")
    assert (selected(), highlighted()) == ("", "AB")
    for mode, index, expected in ("TOGGLE", 3, "ABD"), ("TOGGLE", 0, "BD"), ("SET", 2, "C"):
        tussock.pick(location=PIXELS[index], mode=mode)
        assert (selected(), highlighted()) == ("Scatter", expected)
    tussock.pick(location=PIXELS[2], mode="SUB")
    assert (selected(), highlighted()) == ("", "")


def test_a_pick_can_leave_the_scatter_unselected(points):
    obj = scatter(points)
    for mode, index, expected in ("SET", 0, "A"), ("ADD", 1, "AB"), ("SUB", 0, "B"):
        tussock.pick(location=PIXELS[index], mode=mode, select_scatter=False)
        assert (selected(), highlighted(), bpy.context.active_object) == ("", expected, obj)
    tussock.clear_highlight()
    assert not tussock.assign_group.poll()


def test_the_delete_key_says_why_it_removes_nothing(points):
    obj = scatter(points)
    box(0, 1)
    obj.modifiers[0].show_viewport = False
    with pytest.raises(RuntimeError, match=r"hidden or gone.*clear the highlight"):
        tussock.delete_key()
    obj.modifiers.clear()
    scenery.cube("Child", size=0.1).parent, obj.instance_type = obj, "VERTS"
    box(0, 1)
    with pytest.raises(RuntimeError, match='"Scatter" places its children'):
        tussock.delete_key()
    assert (selected(), highlight.count(bpy.context.scene)) == ("Scatter", 2)


def test_the_highlight_follows_its_instances_and_is_not_saved(points, tmp_path):
    obj = scatter(points)
    box(2, 3)
    api.remove_instances(api.Instance("Scatter", (0,), 0, 0))
    obj.name = "Renamed"
    keys = highlight.registry.current().records[obj.session_uid].keys
    assert keys[highlight.get(bpy.context)[obj.session_uid], 0].tolist() == [2, 3]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), compress=False, copy=True)
    assert b"_tussock_highlight" not in (tmp_path / "a.blend").read_bytes()
    assert highlight.count(bpy.context.scene) == 2


def test_remove_show_restore_and_make_real(points, tmp_path):
    obj = scatter(points)
    with pytest.raises(RuntimeError, match="Highlight some instances"):
        tussock.remove_instances()
    with pytest.raises(RuntimeError, match="No instance has been removed"):
        tussock.restore_instances()
    box(0, 2)
    tussock.remove_instances()
    assert (api.removed_instances(obj).id.tolist(), highlighted()) == ([0, 1, 2], "")
    tussock.show_removed()
    assert highlighted() == "ABC"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shown.blend"), copy=True)
    with compat.temp_data() as saved:
        with saved.libraries.load(str(tmp_path / "shown.blend")) as (_, wanted):
            wanted.objects = ["Scatter"]
        assert wanted.objects[0].modifiers[-1].show_viewport
    box(1, 3, mode="AND")
    tussock.restore_instances(only_highlighted=True)
    assert (api.removed_instances(obj).id.tolist(), obj.modifiers[-1].show_viewport) == ([0], True)
    tussock.make_real()
    assert selected() == "Plant.001Plant.002"
    assert api.removed_instances(obj).id.tolist() == [0, 1, 2]
    tussock.restore_instances(scatter="Scatter")
    assert len(obj.modifiers) == 1


def test_selecting_from_the_active_spot_or_the_scenes_camera(picker):
    with pytest.raises(RuntimeError, match="Make a camera or a spot light the active object"):
        tussock.select_in_cone()
    for name, location in ("A", (0, 0, 0)), ("B", (0, 0, -9)), ("C", (30, 0, 0)):
        scenery.cube(name, location)
    scenery.camera((0, 0, 10))
    tussock.select_in_cone(visible_only=False)
    assert selected() == "AB"
    tussock.select_in_cone(visible_only=True, resolution=64)
    assert selected() == "A"
    spot = scenery.add("Spot", bpy.data.lights.new("Spot", "SPOT"), (30, 0, 9))
    bpy.context.view_layer.objects.active = spot
    tussock.select_in_cone(mode="ADD", resolution=64)
    assert selected() == "AC"
