import tempfile

import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from blender_tests.foliage.readings import forces, leans, posed
from tools import plants, scenery
from tools.window import panels


def meadow(ui):
    grass = plants.blades("Grass", plants.grid(40, 0.12), 0.6, curl=0.4)
    yield from panels.show(ui, "Tussock", "FOLIAGE")
    yield from ui.look((0, -6, 4.5))
    with ui.context():
        grass.select_set(True)
        ui.window.view_layer.objects.active = grass
        bpy.ops.ed.undo_push()
        bpy.ops.tussock.add_foliage("INVOKE_DEFAULT", True)
    yield from ui.settle()


def force(ui):
    with ui.context():
        return forces(bpy.data.objects["Grass"])[0].round(3).tolist()


def test_fields_that_come_and_go_in_the_viewport_are_followed(ui):
    yield from meadow(ui)
    with ui.context():
        bpy.ops.object.effector_add("INVOKE_DEFAULT", True, type="WIND", rotation=(0, np.pi / 2, 0))
    yield 0.4
    assert force(ui) == [1, 0, 0]
    yield from ui.move(ui.pixel_of((0, 0, 0)))
    yield from ui.press("DEL")
    yield 0.4
    assert (force(ui), api.foliage(bpy.data.objects["Grass"]).fields) == ([0, 0, 0], [])
    yield from ui.undo()
    yield 0.4
    assert force(ui) == [1, 0, 0]
    scenery.kit("Weather").objects.link(bpy.data.objects["Wind"])
    ui.window.scene.collection.objects.unlink(bpy.data.objects["Wind"])
    yield 0.4
    assert force(ui) == [0, 0, 0]
    ui.window.view_layer.layer_collection.children["Weather"].exclude = False
    yield 0.4
    assert force(ui) == [1, 0, 0]


def test_a_drag_parts_the_grass_while_paused_and_while_playing(ui):
    yield from meadow(ui)
    ball = scenery.ball("Ball", (-3.5, 0, 0.45), 0.45, 3)
    with ui.context():
        bpy.ops.object.select_all(action="DESELECT")
        ball.select_set(True)
        ui.window.view_layer.objects.active = ball
        bpy.ops.tussock.add_pusher("INVOKE_DEFAULT", True)
    api.foliage(bpy.data.objects["Grass"]).recovery = 60
    roots = plants.grid(40, 0.12)
    for is_playing, xs in (False, np.linspace(-3.5, -1.5, 5)), (True, np.linspace(-1.5, 1.5, 8)):
        with ui.context():
            if is_playing:
                bpy.ops.screen.animation_play()
        yield from ui.move(ui.pixel_of((xs[0], 0, 0.45)))
        yield from ui.press("G")
        for x in xs:
            yield from ui.glide([ui.pixel_of((x, 0, 0.45))])
        yield from ui.press("RET")
        with ui.context():
            if is_playing:
                bpy.ops.screen.animation_cancel(restore_frame=False)
            is_pressed = leans(bpy.data.objects["Grass"]) > 15
        yield from ui.settle()
        ui.screenshot(f"foliage-drag-{'playing' if is_playing else 'paused'}")
        assert abs(ball.location.x - xs[-1]) < 0.1
        is_in_path = (np.abs(roots[:, 1]) < 0.25) & (np.abs(roots[:, 0] - xs[-1]) < 0.2)
        is_in_path |= is_playing & (np.abs(roots[:, 1]) < 0.25) & (np.abs(roots[:, 0]) < 1.4)
        assert is_pressed[is_in_path].all()
        assert not is_pressed[np.abs(roots[:, 1]) > 0.9].any()


def test_a_finished_bake_is_kept_whatever_gives_its_frames(ui):
    yield from meadow(ui)
    scene, foliage = ui.window.scene, api.foliage(bpy.data.objects["Grass"])
    scene.frame_end, scene.frame_preview_end, scene.simulation_frame_end = 9, 3, 5
    scene.frame_step = 2
    switches = [(scene, "use_preview_range"), (scene, "use_custom_simulation_range")]
    for each in foliage.modifier.bakes:
        each.frame_start, each.frame_end = 2, 4
        switches.append((each, "use_custom_simulation_frame_range"))
    for owner, switch in switches:
        setattr(owner, switch, True)
        with ui.context():
            assert bpy.ops.tussock.bake_foliage("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
        yield from ui.until_idle()
        assert foliage.is_baked, switch


def test_the_panel_and_the_arrows_draw_and_a_bake_runs_as_a_job(ui):
    yield from meadow(ui)
    grass = bpy.data.objects["Grass"]
    foliage = api.foliage(grass)
    with ui.context():
        bpy.ops.tussock.add_wind()
        bpy.ops.tussock.new_force_texture()
        plants.field("VORTEX", noise=1, strength=0.6)
        foliage.add_shock_wave(scenery.add("Bomb"), 5)
        foliage.add_pusher(scenery.ball("Ball", (1, 0, 0.4), 0.4))
        ui.window.view_layer.objects.active = grass
    yield 0.4

    def arrow_pixels(picture):
        red, green, blue = picture.astype(int).transpose(2, 0, 1)
        return np.count_nonzero((red < 130) & (green > 160) & (blue > 220))

    before, foliage.show_forces = arrow_pixels(ui.screenshot()), True
    yield 0.4
    yield from ui.settle()
    assert arrow_pixels(ui.screenshot("foliage-arrows")) > before + 2000
    parts = "", "_plants", "_texture", "_sources", "_fields"
    with panels.copied(*(f"foliage{part}" for part in parts)):
        yield from panels.show(ui)
        ui.screenshot("foliage-panel")
    ui.window.scene.frame_end = 10
    with ui.context():
        assert bpy.ops.tussock.bake_foliage("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
    yield from ui.until_idle()
    assert foliage.is_baked
    with ui.context():
        plants.play(9, 9)
        jumped = posed(grass)
        plants.play(9)
        np.testing.assert_allclose(posed(grass), jumped, atol=1e-5)
        assert bpy.ops.tussock.clear_foliage_bake() == {"FINISHED"}


def test_the_plants_of_a_linked_collection_are_listed_with_their_settings(ui):
    collection = scenery.kit("Kit")
    collection.objects.link(grass := plants.blades("Grass", [(0, 0, 0)]))
    house = scenery.cube("House", (3, 0, 0), collection=collection)
    path = f"{tempfile.mkdtemp()}/kit.blend"
    bpy.data.libraries.write(path, {collection})
    bpy.data.batch_remove([collection, grass, house])
    with bpy.data.libraries.load(path, link=True) as (_, linked):
        linked.collections = ["Kit"]
    with ui.context():
        ui.window.view_layer.objects.active = scenery.place("Farm", linked.collections[0])
        bpy.ops.tussock.override_plants()
        assert bpy.types.TUSSOCK_PT_foliage_placed.poll(bpy.context)
    foliage = api.foliage(bpy.data.objects["Grass", None])
    foliage.add_pusher(scenery.add("Hero"))
    with panels.copied("foliage_placed"):
        yield from panels.show(ui)
        before, foliage.stiffness = ui.screenshot("foliage-placed"), 0.9
        ui.area.tag_redraw()
        yield from ui.settle()
        assert (ui.screenshot() != before).any()
