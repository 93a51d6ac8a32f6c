import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from blender_tests.collision import levels
from tools.window import panels

GREY = (0.5, 0.5, 0.5)


def select(ui, *names):
    for obj in ui.window.view_layer.objects:
        obj.select_set(obj.name in names)
    ui.window.view_layer.objects.active = bpy.data.objects[names[0]]


def notifying_cell(ui):
    """Where the one red button is, or None."""
    red, green, blue = ui.screenshot().astype(int).transpose(2, 0, 1)
    rows, columns = np.nonzero((red > 130) & (green < 75) & (blue < 75))
    return (int(np.median(columns)), int(np.median(rows))) if len(rows) > 40 else None


def click(ui, pixel, **keys):
    yield from ui.hold([pixel], **keys)
    ui.send("LEFTMOUSE", "RELEASE", **keys)
    yield
    ui.send("LEFT_SHIFT", "RELEASE")
    yield from ui.settle()


def grey_groups(ui, count, notifying):
    ui.space.overlay.show_overlays = ui.space.show_gizmo = False
    with ui.context():
        world = api.collision()
        for number in range(1, count):
            world.add_group(f"Group {number}", GREY)
        world.set_response(*notifying, "notify")
        bpy.ops.ed.undo_push()
    return world


def test_a_click_in_the_sidebars_matrix_of_five_changes_that_pair_and_can_be_undone(ui):
    pair = "Group 3", "Group 1"
    world = grey_groups(ui, 5, pair)
    with panels.copied("collision_groups", "collision_matrix"):
        yield from panels.show(ui)
        ui.screenshot("collision-5-groups")
        cell, seen = notifying_cell(ui), []
        for _ in range(2):
            yield from click(ui, cell)
            seen.append(world.response(*pair))
        yield from ui.undo()
        assert [*seen, world.response(*pair)] == ["collide", "ignore", "collide"]
        yield from click(ui, cell, shift=True)
        assert {world.response("Group 3", name) for name in world.group_names()} == {"ignore"}


def test_the_whole_matrix_of_32_stays_open_and_shows_each_click(ui):
    pair = "Group 31", "Group 17"
    world = grey_groups(ui, 32, pair)
    with panels.copied("collision_groups", "collision_matrix"):
        yield from panels.show(ui)
        yield from ui.move((500, 800))
        with ui.context():
            bpy.ops.tussock.open_matrix("INVOKE_DEFAULT")
        yield from ui.settle()
        ui.screenshot("collision-32-groups")
        cell, seen = notifying_cell(ui), []
        for _ in range(3):
            yield from click(ui, cell)
            seen.append((world.response(*pair), notifying_cell(ui) is not None))
        assert seen == [("collide", False), ("ignore", False), ("notify", True)], seen
        yield from ui.press("ESC")


def test_the_overlay_follows_a_collider_in_its_groups_colour(ui):
    with ui.context():
        world = api.collision()
        world.add_group("Prop", (1, 0, 1))
        crate = levels.collider(world, "Crate", "Prop", (-3, 1, 2), shape="box")
    yield from ui.look((0, -14, 6))

    def tinted():
        picture = ui.screenshot().astype(int)
        pixels = [picture[ui.pixel_of((x, 1, 2))[::-1]] for x in (-3, 3)]
        return [bool(min(red, blue) > green + 40) for red, green, blue in pixels]

    def becomes(expected):
        yield from ui.settle()
        yield from ui.until(lambda: tinted() == expected)

    yield 0.3
    assert tinted() == [False, False]
    ui.collision.show_overlay = True
    yield from becomes([True, False])
    crate.location.x = 3
    yield from becomes([False, True])
    world.set_group_color("Prop", (0, 1, 0))
    yield from becomes([False, False])


def test_every_panel_draws_for_a_level_with_everything(ui):
    with ui.context():
        world = api.collision()
        levels.everything(world)
        world.assign(bpy.data.objects["Box"], shape="mesh")
        select(ui, "Fence", "Capsule")
        for name in "check_collision", "report_pairs", "start_collision_preview":
            assert getattr(bpy.ops.tussock, name)() == {"FINISHED"}
    ui.collision.show_overlay = ui.window.scene.tussock_collision.limits_selecting = True
    yield from ui.look((14, -30, 22), (0, 0, 3))
    for names in (
        ("collision_groups", "collision_matrix", "pick"),
        ("collider", "collision_collection"),
        ("collision_level", "broad_phase", "pair_report", "collision_preview"),
    ):
        with panels.copied(*names):
            yield from panels.show(ui)
            ui.screenshot(names[0].replace("_", "-"))
