import json

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.foliage.force_texture import file
from hypothesis import given, settings
from hypothesis import strategies as st

from blender_tests import snapshots
from blender_tests.foliage import readings
from tools import plants, scenery

AREA = (98, -6), (106, -2)


def meadow(texels=(16, 8), **settings):
    """A blade on each texel's centre, on a slope."""
    x, y = np.meshgrid(*((np.arange(n) + 0.5) / n for n in texels))
    roots = np.c_[98 + 8 * x.ravel(), -6 + 4 * y.ravel(), 5 + x.ravel()]
    grass = plants.blades("Grass", roots, 0.5, width=0.01)
    return grass, readings.steady(grass, **settings)


def stir(foliage):
    plants.wind(0.7)
    swirl = plants.field("VORTEX", strength=0.5, falloff_power=1)
    plants.move(swirl, {1: (99, -5, 4), 9: (105, -3, 6)})
    plants.field("FORCE", (103, -4, 7), strength=-2, falloff_power=0.5)
    foliage.add_shock_wave(scenery.add("Boom", location=(101, -4, 5)), 2, strength=3)
    foliage.sync()


def over(frames, read):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append(read())
    return np.array(found)


@pytest.mark.parametrize(
    ("image", "flipbook"), [("png8", False), ("png16", True), ("exr", False), ("exr", True)]
)
def test_playback_gives_the_forces_within_the_stated_precision(picker, tmp_path, image, flipbook):
    grass, foliage = meadow()
    stir(foliage)
    truth = over(range(3, 8), lambda: readings.forces(grass))
    before = snapshots.take()
    options = {"size": (16, 8), "frames": (3, 7), "area": AREA, "flipbook": flipbook}
    bake = foliage.bake_force_texture(tmp_path / "wind.json", image=image, **options)
    assert snapshots.take() == before
    assert sorted(tmp_path.iterdir()) == sorted(bake.paths)
    assert (len(bake.paths), bake.notes) == (2 if flipbook else 6, [])
    stated = json.loads(bake.paths[0].read_text())
    assert stated["bounds"] == {"min": [98, -6], "max": [106, -2]}
    assert stated["scale"] == pytest.approx(np.linalg.norm(truth, axis=2).max(), 1e-4)

    foliage.play_force_texture(bake.paths[0])
    played = over([1, *range(3, 8), 30], lambda: readings.forces(grass))
    errors = np.linalg.norm(played - truth[[0, *range(5), 4]], axis=2)
    assert stated["precision"] / 20 < errors.max() < stated["precision"]
    foliage.play_force_texture(None)
    bpy.context.scene.frame_set(7)
    assert np.allclose(readings.forces(grass), truth[4], atol=1e-6)
    assert snapshots.names() == before[0]


def test_the_error_between_texels_is_measured(picker, tmp_path):
    roots = np.random.default_rng(0).uniform((98, -6, 5), (106, -2, 6), (300, 3))
    grass = plants.blades("Grass", roots, 0.5)
    foliage = readings.steady(grass, plants="islands")
    stir(foliage)
    truth = over(range(1, 6), lambda: readings.forces(grass))
    bake = foliage.bake_force_texture(tmp_path / "wind.json", size=8, frames=(1, 5))
    foliage.play_force_texture(bake.paths[0])
    errors = np.linalg.norm(over(range(1, 6), lambda: readings.forces(grass)) - truth, axis=2)
    assert errors.max() == pytest.approx(bake.error_at_plants, abs=bake.precision + 1e-4)
    assert "bake a larger size" in bake.notes[0]


def test_gusts_and_a_pushers_trail_bend_the_plants_as_they_did(picker, tmp_path):
    grass, foliage = meadow((32, 16), gusts=0.3)
    plants.wind(0.4)
    ball = scenery.ball("Ball", radius=0.4)
    plants.move(ball, {1: (98, -4, 5.4), 12: (106, -4, 6.4)})
    foliage.add_pusher(ball)
    foliage.sync()
    # The stiffest spring follows its aim at once, so that only the texture differs.
    foliage.damping = 1
    live = over(range(1, 15), lambda: readings.leans(grass))[-1]
    options = {"size": (32, 16), "frames": (14, 14), "area": AREA}
    bake = foliage.bake_force_texture(tmp_path / "a.json", **options)
    foliage.play_force_texture(bake.paths[0])
    played = over([1], lambda: readings.leans(grass))[0]
    trodden = live > 30
    assert 40 < trodden.sum() < 200
    assert np.abs(played - live)[trodden].mean() < 4
    assert np.corrcoef(played[live < 12], live[live < 12])[0, 1] > 0.7
    again = foliage.bake_force_texture(tmp_path / "b.json", **options)
    assert again.paths[1].read_bytes() == bake.paths[1].read_bytes()


def test_an_animated_setting_is_followed(picker, tmp_path):
    from bl_ext.user_default.tussock.blender import compat

    _, foliage = meadow()
    plants.wind(1)
    for frame, foliage.gusts in (1, 0), (2, 1):
        owner, name = compat.input_property(foliage.modifier, "Gusts")
        owner.keyframe_insert(name, frame=frame)
    calm, gusty = (
        foliage.bake_force_texture(tmp_path / "a.json", size=16, frames=(1, last)).scale
        for last in (1, 2)
    )
    assert (calm, gusty > 1.3) == (pytest.approx(1), True)


def test_a_scatter_plays_it_after_saving_and_removing_leaves_nothing(picker, tmp_path):
    field = scenery.scatter_at("Field", plants.grid(4, 1), plants.blades("Blade", [(0, 0, 0)]))
    names = snapshots.names()
    foliage, wind = readings.steady(field), plants.wind(2)
    bake = foliage.bake_force_texture(tmp_path / "풀 #1.json", size=4, frames=(1, 2))
    foliage.play_force_texture(bake.paths[0])
    bpy.data.objects.remove(wind)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    field = bpy.data.objects["Field"]
    assert np.allclose(readings.instance_forces(field), (2, 0, 0), atol=bake.precision)
    api.foliage(field).remove()
    assert (snapshots.names()["objects"], snapshots.names()["images"]) == (names["objects"], [])


def test_an_interrupted_bake_keeps_the_old_files_and_the_scene(picker, tmp_path):
    _, foliage = meadow()
    wind = plants.wind()
    foliage.bake_force_texture(tmp_path / "a.json", size=4, frames=(1, 4))
    wind.field.strength = -3
    files, before = {p: p.read_bytes() for p in tmp_path.iterdir()}, snapshots.take()

    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        foliage.bake_force_texture(tmp_path / "a.json", size=4, frames=(1, 4), progress=interrupt)
    assert ({p: p.read_bytes() for p in tmp_path.iterdir()}, snapshots.take()) == (files, before)


def test_what_cannot_be_baked_or_played_is_refused(picker, tmp_path):
    _, foliage = meadow()
    path, before = tmp_path / "a.json", snapshots.take()
    for options, words in (
        ({"size": 5000}, "size must be"),
        ({"size": 4096, "frames": (1, 100)}, "at most"),
        ({"size": 4096, "frames": (1, 30), "flipbook": True}, "flipbook would be"),
        ({"frames": (5, 4)}, "last frame"),
        ({"area": [(0, 0), (0, 4)]}, "no width"),
        ({"image": "jpg"}, "image must be"),
    ):
        with pytest.raises(api.TussockError, match=words):
            foliage.bake_force_texture(path, **options)
    for other, words in (tmp_path / "a.png", "end in .json"), (path / "a.json", "Cannot write"):
        with pytest.raises(api.TussockError, match=words):
            foliage.bake_force_texture(other)
    foliage.bake_force_texture(path, size=4, frames=(1, 4))
    bake = foliage.bake_force_texture(path, size=4, frames=(1, 2), area=[(0, 0), (1, 1)])
    assert sorted(tmp_path.iterdir()) == bake.paths
    assert [note[:20] for note in bake.notes] == ["Plants outside the a", "No force acts on the"]
    bake.paths[2].unlink()
    with pytest.raises(api.TussockError, match=r"a_0002\.png is missing"):
        foliage.play_force_texture(path)
    assert snapshots.take() == before


SHEET = file.Sheet("a_0001.png", "png8", (2, 2), 1, 1, 24, None, ((0, 0), (1, 1)), 1)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["min"]), inner),
)


@settings(max_examples=300)
@given(st.sampled_from([*SHEET._fields, "format_version"]), VALUES)
def test_any_json_gives_a_sheet_or_a_clear_error(key, value):
    content = json.loads(file.text(SHEET, 1, 0)) | {key: value}
    try:
        sheet = file.parse(json.dumps(content).encode(), "a.json")
    except api.TussockError:
        return
    assert sheet._replace(**{key: getattr(SHEET, key)} if key in SHEET._fields else {}) == SHEET
