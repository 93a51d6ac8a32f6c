"""Operators that keep the window for a while: Play Near View, a long export and a long Check."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import bpy
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.export import remembered
from bl_ext.user_default.tussock.ui import in_steps, last_results
from bl_ext.user_default.tussock.ui.collision import level_operators
from bl_ext.user_default.tussock.ui.export import operator

from blender_tests import snapshots
from tools import plants, scenery


def row_of_plants(ui):
    with ui.context():
        plants.wind(2)
        plants.move(scenery.ball("Ball"), {1: (0, 5, 0), 11: (10, 5, 0)})
        plants.play(1)
        tuft = scenery.add("Tuft", scenery.crossed_cards("Tuft", 2), collection=scenery.kit("Kit"))
        api.add_foliage(scenery.scatter_at("Row", [(x, 0, 0) for x in range(40)], tuft))
    yield from ui.look((0, -12, 5))
    yield from ui.hover((0, 0, 3))
    yield 0.3


def roots(ui):
    with ui.context():
        entries = bpy.context.evaluated_depsgraph_get().object_instances
        return sorted(round(each.matrix_world[0][3]) for each in entries if each.is_instance)


def taken(ui):
    with ui.context():
        return snapshots.take()


def test_play_near_view_follows_the_view_and_leaves_the_scene_as_it_was(ui):
    yield from row_of_plants(ui)
    before = taken(ui)
    with ui.context():
        assert bpy.ops.tussock.play_near_view(radius=3.5, hide_far=True) == {"RUNNING_MODAL"}
    yield from ui.until(lambda: ui.window.scene.frame_current > 3)
    assert roots(ui) == [0, 1, 2, 3]
    ui.screenshot("play-near-view")
    yield from ui.look((20, -12, 5), (20, 0, 0))
    yield from ui.until(lambda: roots(ui) == list(range(17, 24)))
    for key in "RIGHT_BRACKET", "A", "X":
        yield from ui.press(key)
    assert roots(ui) == list(range(16, 25))
    yield from ui.press("H")
    assert roots(ui) == list(range(40))
    yield from ui.press("ESC")
    assert not ui.window.modal_operators
    assert not ui.window.screen.is_animation_playing
    assert taken(ui) == before


def test_saving_from_elsewhere_ends_play_near_view_first(ui):
    yield from row_of_plants(ui)
    names = sorted(bpy.data.objects.keys())
    with ui.context(), tempfile.TemporaryDirectory() as folder:
        bpy.ops.tussock.play_near_view()
        bpy.ops.wm.save_as_mainfile(filepath=f"{folder}/level.blend", copy=True)
        with bpy.data.libraries.load(f"{folder}/level.blend") as (saved, _):
            assert sorted(saved.objects) == names
    yield from ui.until_idle()
    assert not bpy.data.objects["Row"].hide_viewport


def test_another_window_waits_and_its_esc_stops(ui):
    yield from row_of_plants(ui)
    with ui.context():
        bpy.ops.wm.window_new()
    yield 1.0
    (other,) = (each for each in bpy.context.window_manager.windows if each != ui.window)

    def press(key, **held):
        for kind, value in ("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE"):
            other.event_simulate(kind, value, x=other.width // 2, y=other.height // 2, **held)
            yield 0.2

    try:
        before, ball = taken(ui), bpy.data.objects["Ball"]
        was_selected = ball.select_get()
        with ui.context():
            bpy.ops.tussock.play_near_view(radius=3.5)
        yield from press("I", ctrl=True)
        assert ball.select_get() == was_selected
        yield from press("ESC")
        yield from ui.until(lambda: not (ui.window.modal_operators or other.modal_operators))
        assert taken(ui) == before
        yield from press("I", ctrl=True)
        assert ball.select_get() != was_selected
    finally:
        with bpy.context.temp_override(window=other):
            bpy.ops.wm.window_close()


@contextmanager
def one_step_a_turn(operator_class):
    usual = operator_class.patience, in_steps._SLICE
    operator_class.patience, in_steps._SLICE = 1e-9, 0
    try:
        yield
    finally:
        operator_class.patience, in_steps._SLICE = usual


def test_esc_cancels_a_long_export(ui):
    yield from row_of_plants(ui)
    try:
        with (
            one_step_a_turn(operator.TUSSOCK_OT_export_again),
            tempfile.TemporaryDirectory() as folder,
        ):
            with ui.context():
                bpy.ops.tussock.export_level(filepath=str(path := Path(folder, "level.glb")))
            path.unlink()
            for is_cancelled in True, False:
                before = taken(ui)
                with ui.context():
                    assert bpy.ops.tussock.export_again("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
                if is_cancelled:
                    yield from ui.press("ESC")
                yield from ui.until_idle()
                assert (taken(ui), list(path.parent.iterdir())) == (
                    before,
                    [] if is_cancelled else [path],
                )
            assert remembered.settings_of(ui.window.scene)
    finally:
        ui.window.scene.pop("_tussock_export", None)


@contextmanager
def crates_checked_in_steps(ui):
    with ui.context():
        crate = scenery.cube("Crate")
        crates = [scenery.add("Crate", crate.data, (3 * x, 0, 0)) for x in range(1, 1000)]
        api.collision().assign([crate, *crates], "Default", "dynamic", shape="box")
    try:
        with one_step_a_turn(level_operators._Report):
            yield crate
    finally:
        last_results._forget()


def start(ui, name):
    with ui.context():
        assert getattr(bpy.ops.tussock, name)("INVOKE_DEFAULT") == {"RUNNING_MODAL"}


def test_esc_cancels_a_long_check(ui):
    with crates_checked_in_steps(ui):
        yield from ui.hover((0, 0, 3))
        last_results._forget()
        results = last_results.of(ui.window.scene)
        for name, field in ("check_collision", "problems"), ("report_pairs", "pairs"):
            for is_cancelled in True, False:
                before = taken(ui)
                start(ui, name)
                if is_cancelled:
                    ui.send("ESC", "PRESS")
                else:
                    yield from (None for _ in range(4))
                    ui.screenshot("long-check")
                yield from ui.until_idle()
                assert taken(ui) == before
                assert (getattr(results, field) is None) == is_cancelled


def test_a_long_check_pauses_playback_and_never_shows_what_is_hidden(ui):
    with crates_checked_in_steps(ui) as crate:
        crate.hide_viewport, scene = True, ui.window.scene
        with ui.context():
            bpy.ops.screen.animation_play()
        yield from ui.until(lambda: scene.frame_current > 2)
        start(ui, "report_pairs")
        frame = scene.frame_current
        while ui.window.modal_operators:
            assert (scene.frame_current, crate.hide_viewport) == (frame, True)
            yield None
        assert last_results.of(scene).pairs.shapes == 1000
        yield from ui.until(lambda: scene.frame_current != frame)
        with ui.context():
            bpy.ops.screen.animation_cancel()
