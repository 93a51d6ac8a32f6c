"""Adding, removing, copying, saving, baking and rendering."""

import subprocess
import sys

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.foliage.settings import SETTINGS

from blender_tests.foliage.readings import leans, matrices, posed, steady
from tools import plants, scenery
from tools.locations import ROOT

STORED = ROOT / "blender_tests" / "foliage" / "stored"

# With no add-on and with scripts off: play these frames, and save the vertices.
PLAYER = """
import bpy, numpy, os, sys
path, frames, output = sys.argv[-3:]
bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
assert not any("tussock" in name for name in sys.modules)
for frame in eval(frames):
    bpy.context.scene.frame_set(frame)
grass = bpy.data.objects["Grass"].evaluated_get(bpy.context.evaluated_depsgraph_get())
numpy.save(output, [vertex.co[:] for vertex in grass.data.vertices])
os._exit(0)
"""


def played_elsewhere(path, frames, folder):
    command = [sys.executable, "-c", PLAYER]
    if bpy.app.binary_path:
        command = [bpy.app.binary_path, "-b", "--factory-startup", "--python-expr", PLAYER, "--"]
    environment = {"BLENDER_USER_RESOURCES": str(folder), "HOME": str(folder)}
    output = folder / "vertices.npy"
    subprocess.run([*command, path, repr(frames), output], env=environment, check=True)
    return np.load(output)


def busy_scene():
    """Every kind of source."""
    grass = plants.blades("Grass", plants.grid(6, 0.5), curl=0.5)
    plants.wind()
    plants.field("VORTEX", (1, 1, 0), strength=0.2)
    plants.field("TURBULENCE", size=2)
    foliage, ball = api.add_foliage(grass), scenery.ball("Ball", radius=0.4)
    plants.move(ball, {1: (-2, 0, 0.5), 12: (3, 0, 0.5)})
    foliage.add_pusher(ball)
    foliage.add_shock_wave(scenery.add("Bomb", None, (0, -3, 0)), 4)
    foliage.add_blower(scenery.add("Rotor", bpy.data.lights.new("Rotor", "SPOT"), (1, -1, 3)))
    image = scenery.image("Forces", np.random.default_rng(0).random((4, 4, 4)))
    foliage.set_force_texture(image, scenery.add("Projector"))
    foliage.stiffness, foliage.plants, bpy.context.scene.frame_end = 0.6, "islands", 14
    return grass, foliage


def contents():
    return [sorted(each.keys()) for each in (bpy.data.objects, bpy.data.node_groups)]


def test_a_saved_file_plays_the_same_without_tussock(picker, tmp_path):
    grass, _ = busy_scene()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    plants.play(12)
    np.testing.assert_allclose(
        played_elsewhere(tmp_path / "level.blend", range(1, 13), tmp_path), posed(grass), atol=1e-6
    )
    assert leans(grass).mean() > 10


def test_a_file_saved_in_blender_4_2_plays_the_same_and_can_be_changed(picker):
    """The file holds `busy_scene`, and the array its vertices at frame 12. Never rewrite them."""
    bpy.ops.wm.open_mainfile(
        filepath=str(STORED / "version_1.blend"), load_ui=False, use_scripts=False
    )
    grass = bpy.data.objects["Grass"]
    plants.play(12)
    np.testing.assert_allclose(posed(grass), np.load(STORED / "version_1.npy"), atol=1e-4)
    foliage = api.foliage(grass)
    foliage.sync()
    assert (foliage.stiffness, foliage.plants, len(foliage.sources)) == (
        pytest.approx(0.6),
        "islands",
        3,
    )
    foliage.remove()
    assert not bpy.data.node_groups


def test_a_baked_file_gives_any_single_frame(picker, tmp_path):
    grass, foliage = busy_scene()
    plants.play(12)
    expected = posed(grass)
    plants.play(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    foliage.bake()
    bpy.ops.wm.save_mainfile()
    assert foliage.is_baked
    np.testing.assert_allclose(
        played_elsewhere(tmp_path / "level.blend", [12], tmp_path), expected, atol=1e-5
    )
    foliage.clear_bake()
    for frame in 50, 12:
        plants.play(frame, frame)
    assert not foliage.is_baked
    assert np.abs(posed(grass) - expected).max() > 0.1


@pytest.mark.parametrize("state", ["live", "cached", "baked"])
def test_a_render_of_one_frame_bends_and_only_a_bake_has_the_trail(picker, tmp_path, state):
    grass = plants.blades("Grass", [(0, 0, 0), (0, 0, 2)], width=0.2)
    grass.data.transform(np.diag([1, 0, 1, 1]).tolist())
    wind, ball = plants.wind(), scenery.add("Ball")
    for frame, wind.field.strength in (1, 0), (10, 2):
        wind.field.keyframe_insert("strength", frame=frame)
    plants.move(ball, {1: (3, 0, 2.7), 2: (0.2, 0, 2.7), 28: (0.2, 0, 2.7), 29: (3, 0, 2.7)})
    foliage = steady(grass, damping=1, plants="islands")
    foliage.add_pusher(ball, radius=0.5)
    scenery.camera((0, -9, 1.5), (0, 0, 1.5), type="ORTHO", ortho_scale=4)
    scene = bpy.context.scene
    scene.render.film_transparent, scene.frame_end = True, 30
    grass.use_simulation_cache = state == "cached"
    plants.play(1)
    if state == "baked":
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
        foliage.bake()
    scene.frame_current = 30
    alpha = scenery.render(tmp_path / "frame.exr", 64, 64, 4)[..., 3]
    lower, upper = (
        (half * (np.arange(64) - 31.5)).sum() / half.sum() for half in np.split(alpha, 2)
    )
    assert lower > 2
    assert upper < -1 if state == "baked" else upper > 2


def test_removing_leaves_nothing_behind(picker):
    grass, foliage = busy_scene()
    other = plants.blades("Other", [(0, 0, 0)])
    api.add_foliage(other)
    foliage.remove()
    assert (api.foliage(grass), list(grass.keys()), grass.use_simulation_cache) == (None, [], True)
    assert leans(other)[0] > 1
    api.foliage(other).remove()
    assert not bpy.data.node_groups
    assert bpy.data.images["Forces"].users == 0


def test_a_copy_shares_its_sources_until_one_is_changed(picker):
    grass, foliage = busy_scene()
    copy = grass.copy()
    bpy.context.scene.collection.objects.link(copy)
    api.foliage(copy).remove_source(bpy.data.objects["Ball"])
    assert [len(each.sources) for each in (foliage, api.foliage(copy))] == [3, 2]
    assert api.foliage(copy).stiffness == pytest.approx(0.6)
    assert sum(group.get("tussock_role") == "foliage fields" for group in bpy.data.node_groups) == 1


def test_removed_instances_stay_removed_and_shift_no_plant(picker):
    ground = scenery.quad("Ground", size=5)
    scenery.scatter_over(
        ground, 1, scenery.add("P", scenery.crossed_cards("P", 2), collection=scenery.kit("K"))
    )
    chosen = picker.in_cone(scenery.camera((0, 0, 30))).instances[::2]
    api.remove_instances(chosen)
    plants.wind()
    api.add_foliage(ground)
    plants.play(6)
    fewer = matrices(ground)
    api.restore_instances(ground)
    # The foliage comes after the edits, so other plants are a new simulation.
    plants.play(6)
    assert len(matrices(ground)) == len(fewer) + len(chosen)
    assert {m.tobytes() for m in fewer} < {m.tobytes() for m in matrices(ground)}


def test_the_groups_are_sound_and_tidy(picker):
    busy_scene()
    for group in bpy.data.node_groups:
        assert (group["tussock_version"], all(link.is_valid for link in group.links)) == (3, True)
        locations = [(n.parent, *n.location) for n in group.nodes if n.type != "FRAME"]
        assert len(set(locations)) == len(locations)


def test_every_setting_is_an_attribute_that_is_checked(picker):
    foliage = api.add_foliage(plants.blades("Grass", [(0, 0, 0)]))
    for key, setting in SETTINGS.items():
        # `loop` sets both of its inputs.
        if (
            setting.kind not in {"Image", "Object"} and not key.startswith("loop_")
        ) or key == "loop_frames":
            default = setting.choices[0][0] if setting.choices else setting.default
            assert getattr(foliage, key) == pytest.approx(default)
            value = (
                setting.choices[-1][0]
                if setting.choices
                else type(default)([1, 2, 3] if setting.kind == "Vector" else 1)
            )
            setattr(foliage, key, value)
            assert getattr(foliage, key) == value
            with pytest.raises(api.TussockError, match=f"{key} must be"):
                setattr(foliage, key, None)
    with pytest.raises(AttributeError):
        foliage.stifness = 1


def test_what_is_unsuitable_gets_a_reason_and_nothing_changes(picker):
    grass = plants.blades("Grass", [(0, 0, 0)])
    foliage, empty = api.add_foliage(grass), scenery.add("Empty")
    placed, bare = (
        scenery.place("Placed", scenery.kit("Kit")),
        scenery.add("Bare", bpy.data.meshes.new("B")),
    )
    missing = bpy.data.images.new("Missing", 1, 1)
    missing.source, missing.filepath = "FILE", "//missing.png"
    before = contents()
    for action, message in [
        (lambda: api.add_foliage(empty), "neither a mesh nor a Geometry Nodes scatter"),
        (lambda: api.add_foliage(placed), "Add foliage to what it places"),
        (lambda: api.add_foliage(bare), "has no vertices"),
        (lambda: api.add_foliage("Grass"), "obj must be an object"),
        (lambda: foliage.add_pusher(grass), "cannot push its own plants"),
        (lambda: foliage.add_pusher(empty, "surface"), "has no faces"),
        (lambda: foliage.add_blower(empty), "must be a spot light"),
        (lambda: foliage.add_shock_wave(empty, 1, speed=0), "speed must be"),
        (lambda: foliage.remove_source(empty), "does not act on"),
        (lambda: foliage.set_force_texture("a.png", empty), "image must be"),
        (lambda: foliage.set_force_texture(missing, empty), "cannot be read"),
    ]:
        with pytest.raises(api.TussockError, match=message):
            action()
    assert (contents(), foliage.sources, api.add_foliage(grass)) == (before, [], foliage)
    foliage.modifier.node_group["tussock_version"] = 4
    with pytest.raises(api.TussockError, match="newer Tussock"):
        foliage.sync()


def test_each_scene_has_its_own_fields_and_an_idle_sync_parts_no_copies(picker):
    grass, wind = plants.blades("Grass", [(0, 0, 0)]), plants.wind()
    foliage, copy, other = api.add_foliage(grass), grass.copy(), bpy.data.scenes.new("Other")
    other.collection.objects.link(copy)
    foliage.sync()
    assert foliage.modifier.node_group.users == 2
    other.collection.objects.link(gale := wind.copy())
    api.foliage(copy).sync()
    assert (foliage.fields, api.foliage(copy).fields) == ([wind], [gale])
    weather = bpy.data.collections.new("Weather")
    other.collection.children.link(weather)
    weather.objects.link(gale)
    other.collection.objects.unlink(gale)
    weather.hide_viewport = True
    api.foliage(copy).sync()
    assert api.foliage(copy).fields == []


def test_a_stale_bake_is_reported_and_clearing_spares_other_bakes(picker, tmp_path):
    grass = plants.blades("Grass", [(0, 0, 0)])
    tree, geometry, result = scenery.node_modifier(grass)
    start, end = (tree.nodes.new(f"GeometryNodeSimulation{side}") for side in ("Input", "Output"))
    start.pair_with_output(end)
    scenery.feed(start.inputs[0], geometry)
    inputs = {0: start.outputs["Geometry"], "Offset": (1, 0, 0)}
    scenery.feed(end.inputs["Geometry"], scenery.node(tree, "GeometryNodeSetPosition", inputs))
    scenery.feed(result, end)
    bpy.context.scene.frame_end, grass.modifiers[0].bake_directory = 8, "//own"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    foliage = api.add_foliage(grass)
    foliage.bake()
    assert foliage.problems() == []
    grass.location.y = 30
    assert "Bake again" in foliage.problems()[0]
    foliage.remove()
    for frame in 1, 8:
        plants.play(frame, frame)
    assert posed(grass)[:, 0].mean() == pytest.approx(8, abs=0.1)


def test_removing_takes_a_blank_texture_and_its_projector_but_not_a_painted_one(picker):
    grass = plants.blades("Grass", [(0, 0, 0)])
    for is_painted in False, True:
        image, _ = api.add_foliage(grass).new_force_texture(2)
        if is_painted:
            image.pixels[0] = 1
        api.foliage(grass).remove()
        assert (len(bpy.data.objects), len(bpy.data.images)) == (1, is_painted)
