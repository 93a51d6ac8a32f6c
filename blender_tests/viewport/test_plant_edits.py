"""Editing and painting plants with the mouse and keys."""

import math
import tempfile
from pathlib import Path

import bpy
import numpy as np
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.ui.instances import highlight
from bl_ext.user_default.tussock.ui.plants import lost

from blender_tests.editing import meadows
from blender_tests.editing.meadows import assert_same, heights, roots, shown
from tools.window import scenes

LASSO = [(x, x * y) for x in (-1, 1) for y in range(-9, 10, 3)]


def ground():
    return bpy.data.objects["Ground"]


def on_ground(x, y, above=0):
    return np.array([x, y, heights(ground(), [(x, y)])[0] + above])


def pick_tree(ui, point):
    """Clicks the crown of the pine that is nearest to (x, y). Returns its matrix."""
    names, matrices = shown()
    pines = matrices[names == "Pine"]
    matrix = pines[np.linalg.norm(pines[:, :2, 3] - point, axis=1).argmin()]
    yield from ui.click((matrix @ (0, 0, 1.8, 1))[:3])
    yield from ui.until(lambda: highlight.count(ui.window.scene) == 1)
    return matrix


def changed(before):
    """The matrices that are new."""
    return np.array([m for m in shown()[1] if np.abs(before[1] - m).max(axis=(1, 2)).min() > 1e-4])


def keys(ui, *names):
    for name in names:
        yield from ui.press(name)
    yield from ui.settle()


def test_a_level_is_directed_and_its_edits_outlast_changes_to_the_ground(ui):
    yield from scenes.wood(ui)
    first = shown()
    tree = yield from pick_tree(ui, (4, -3))
    ui.screenshot("plants-1-picked")
    start = ui.pixel_of(tree[:3, 3])
    yield from ui.move(start)
    yield from ui.press("G")
    yield from ui.glide([ui.pixel_of(on_ground(x, -5)) for x in (4, 5, 6)])
    ui.screenshot("plants-2-moving")
    assert_same(shown(), first)
    yield from keys(
        ui, "LEFTMOUSE", "R", "NINE", "ZERO", "RET", "S", "ONE", "PERIOD", "FIVE", "RET"
    )
    (matrix,) = changed(first)
    assert np.allclose(matrix[:3, 3], on_ground(6, -5), atol=0.06)
    assert np.allclose(
        matrix[:3, :3], [[0, -1.5, 0], [1.5, 0, 0], [0, 0, 1.5]] @ tree[:3, :3], atol=1e-5
    )
    with ui.context():
        bpy.ops.tussock.swap_instances("INVOKE_DEFAULT", True, source="Birch")
    yield from ui.settle()
    ui.screenshot("plants-3-swapped")

    yield from ui.use_tool("brush")
    brush = ui.window.scene.tussock_brush
    brush.first, brush.radius = bpy.data.objects["Fern"], 1.2
    yield from ui.hold([ui.pixel_of(on_ground(x, -5)) for x in np.linspace(-6, -3, 8)])
    ui.screenshot("plants-4-painting")
    yield from ui.release()
    ferns = roots("Fern")
    assert len(ferns) > 8
    assert (np.abs(ferns[:, :2] - (-4.5, -5)).max(axis=0) < (2.8, 1.3)).all()

    yield from ui.use_tool("lasso")
    yield from ui.hold([ui.pixel_of(on_ground(*each)) for each in LASSO])
    yield 0.5
    ui.screenshot("plants-5-lasso")
    yield from ui.release()
    assert (ui.selected, highlight.count(ui.window.scene) > 30) == ([], True)
    with ui.context():
        bpy.ops.tussock.keep_clear("INVOKE_DEFAULT", True)
    yield from ui.settle()
    ui.screenshot("plants-6-cleared")

    def assert_in_place(has_birch=True):
        x, y, _ = roots().T
        assert not ((np.abs(x) < 0.9) & (np.abs(y) < 8.5)).any()
        assert ((np.abs(x) > 1.2) & (np.abs(x) < 1.6)).sum() > 10
        for name, places in ("Fern", ferns), ("Birch", matrix[None, :3, 3][: int(has_birch)]):
            wanted = sorted(np.c_[places[:, :2], heights(ground(), places)].tolist())
            assert np.allclose(sorted(roots(name).tolist()), wanted, atol=2e-3), name
        assert len(api.lost_edits(ground())) == (not has_birch)

    assert_in_place()
    for change in meadows.sculpt, meadows.extend, meadows.subdivide, meadows.reseed:
        with ui.context():
            change(ground())
            bpy.ops.ed.undo_push()
        yield from ui.settle()
        assert_in_place(has_birch=change in {meadows.sculpt, meadows.extend})
    yield from ui.until(lambda: lost.of(ground()))
    yield from ui.settle()
    ui.screenshot("plants-7-lost")
    assert lost.of(ground())[:2] == (0, 1)
    with ui.context():
        bpy.ops.tussock.keep_lost_edits("INVOKE_DEFAULT", True)
    assert_in_place()
    last = shown()
    ui.screenshot("plants-8-kept")

    # Keep as Placed, four changes, the area, the lasso, the stroke, the swap, and three transforms.
    for _ in range(12):
        yield from ui.undo()
    assert_same(shown(), first)
    for _ in range(12):
        yield from ui.undo(shift=True)
    assert_same(shown(), last)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "level.blend"))
        with ui.context():
            bpy.ops.wm.save_as_mainfile(filepath=path)
            bpy.ops.wm.open_mainfile(filepath=path)
        yield from ui.settle()
        assert_same(meadows.shown_without_tussock(path), last)
    assert_in_place()


def test_transforms_have_blenders_habits(ui):
    yield from scenes.wood(ui)
    first = shown()
    tree = yield from pick_tree(ui, (4, -3))
    root = tree[:3, 3]

    def result(*names):
        yield from keys(ui, *names)
        (matrix,) = changed(first)
        yield from ui.undo()
        assert_same(shown(), first)
        return matrix

    matrix = yield from result("G", "X", "MINUS", "TWO", "RET")
    assert np.allclose(matrix[:3, 3], on_ground(root[0] - 2, root[1]), atol=1e-4)
    matrix = yield from result("G", "X", "TWO", "F", "RET")
    assert np.allclose(matrix[:3, 3] - root, (2, 0, 0), atol=1e-4)
    matrix = yield from result("S", "G", "Z", "ONE", "SLASH", "TWO", "RET")
    assert np.allclose(matrix[:3, 3] - root, (0, 0, 0.5), atol=1e-4)
    matrix = yield from result("S", "Z", "TWO", "RET")
    assert np.allclose(matrix, tree @ np.diag([1, 1, 2, 1]), atol=1e-4)
    matrix = yield from result("R", "X", "X", "NINE", "ZERO", "RET")
    assert np.allclose(matrix[:3, 1], tree[:3, 2], atol=1e-4)

    x, y = ui.pixel_of(root)
    for ending in "ESC", "RIGHTMOUSE":
        yield from ui.move((x, y))
        yield from ui.press("G")
        yield from ui.glide([(x + 40, y), (x + 90, y + 20)])
        yield from keys(ui, ending)
        assert_same(shown(), first)
    yield from ui.move((x, y))
    yield from keys(ui, "G", "X")
    yield from ui.glide([(x + 40, y), (x + 95, y)], ctrl=True)
    ui.screenshot("plants-snapping")
    ui.send("LEFTMOUSE", "PRESS", ctrl=True)
    matrix = yield from result()
    assert np.abs(matrix[0, 3] - root[0] - np.arange(1, 9)).min() < 1e-4

    yield from ui.press("D", shift=True)
    matrix = yield from result("Y", "TWO", "RET")
    assert np.allclose(matrix[:3, :3], tree[:3, :3], atol=1e-5)
    yield from keys(ui, "G", "Y", "TWO", "RET")
    yield from ui.press("G", alt=True)
    assert_same(shown(), first)
    yield from keys(ui, "NUMPAD_PERIOD")
    assert np.linalg.norm(np.array(ui.space.region_3d.view_location) - root) < 2
    yield from ui.press("G", shift=True)
    yield from ui.settle()
    assert highlight.count(ui.window.scene) == len(roots("Pine"))


def test_the_gizmo_the_numbers_and_the_redo_panel(ui):
    yield from scenes.wood(ui)
    first = shown()
    tree = yield from pick_tree(ui, (4, -3))
    x, y = ui.pixel_of(tree[:3, 3])
    yield from ui.move((x + 68, y))
    yield 0.3
    yield from ui.hold([(x + 70, y), (x + 100, y + 20), (x + 150, y + 30)])
    ui.screenshot("plants-gizmo")
    yield from ui.release()
    (matrix,) = changed(first)
    assert matrix[0, 3] > tree[0, 3] + 1
    assert math.isclose(matrix[1, 3], tree[1, 3], abs_tol=1e-4)

    with ui.context():
        bpy.context.active_operator.properties.value = 0, 3, 0
        bpy.ops.ed.undo_redo()
    yield from ui.settle()
    assert np.allclose(changed(first)[:, :2, 3], [tree[:2, 3] + (0, 3)], atol=1e-4)

    numbers = ui.window.scene.tussock_plant
    yield from ui.until(lambda: math.isclose(numbers.location.y, tree[1, 3] + 3, abs_tol=1e-4))
    with ui.context():
        numbers.scale = 2, 2, 3
    assert np.allclose(np.linalg.norm(changed(first)[0, :3, :3], axis=0), (2, 2, 3), atol=1e-4)
    yield from ui.settle()
    ui.screenshot("plants-numbers")


def test_the_brush_places_erases_scales_and_undoes_by_the_stroke(ui):
    yield from scenes.wood(ui)
    yield from ui.use_tool("brush")
    first, brush = shown(), ui.window.scene.tussock_brush
    brush.first, brush.radius = bpy.data.objects["Fern"], 1
    with ui.context():
        bpy.ops.ed.undo_push()
    yield from ui.click(on_ground(2, -6))
    assert np.allclose(roots("Fern"), [on_ground(2, -6)], atol=0.05)
    x, y = ui.mouse
    yield from ui.press("F")
    yield from ui.glide([(x + 70, y), (x + 150, y)])
    ui.screenshot("plants-radius")
    yield from keys(ui, "RET")
    assert math.isclose(brush.radius, 2, rel_tol=0.01)

    line = [on_ground(x, -6) for x in (-2, 0, 2)]
    yield from ui.hold([ui.pixel_of(each) for each in line], ctrl=True)
    ui.screenshot("plants-erasing")
    yield from ui.release(ctrl=True)
    assert np.linalg.norm(roots()[:, None] - np.array(line)[:2], axis=2).min() > 1.85
    assert len(roots("Fern")) == 0
    yield from ui.undo()
    assert len(shown()[0]) == len(first[0]) + 1
    yield from ui.undo()
    assert_same(shown(), first)

    yield from ui.hold([ui.pixel_of(each) for each in line])
    yield from keys(ui, "ESC")
    yield from ui.release()
    assert_same(shown(), first)
    ui.window.scene.tussock_brush.mode = "SCALE"
    yield from ui.drag(line)
    assert len(changed(first)) > 10
    assert np.linalg.det(shown()[1]).sum() > np.linalg.det(first[1]).sum()
