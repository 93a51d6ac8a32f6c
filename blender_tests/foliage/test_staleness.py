"""Foliage follows a change to anything that it depends on, or reports the change."""

import cProfile
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.blender import animation, compat
from bl_ext.user_default.tussock.foliage import bake_inputs, problems

from blender_tests.export import gardens
from blender_tests.foliage import readings
from tools import plants, scenery

RELEASED = Path(__file__).parent.parent / "released" / "0.1.0"
STORED = Path(__file__).with_name("stored")


def blade(name="Grass"):
    return plants.blades(name, [(0, 0, 0)], 0.5)


def test_a_scatter_layer_that_is_added_later(picker, tmp_path):
    plants.wind()
    collection, ground = scenery.kit("Kit"), scenery.quad("Ground")
    scenery.scatter_over(ground, 1, gardens.into(collection, blade()))
    foliage = readings.steady(ground)
    ground.modifiers.new("Smooth", "SMOOTH")
    assert foliage.problems() == []
    tree, geometry, result = scenery.node_modifier(ground)
    mesh = scenery.node(tree, "GeometryNodeSeparateComponents", {0: geometry})
    inputs = {
        0: mesh,
        "Instance": scenery.reference(tree, gardens.into(collection, blade("Flower"))),
    }
    flowers = scenery.node(tree, "GeometryNodeInstanceOnPoints", inputs)
    scenery.feed(result, scenery.join(tree, geometry, flowers))
    ground.modifiers[-1].name = "Flowers"
    ((problem,), (note,)) = foliage.problems(), api.export_level(tmp_path / "a.glb").notes
    assert ('"Flowers"' in problem, '"Flowers"' in note) == (True, True)
    foliage.update()
    leans, result = readings.matrices(ground)[:, 0, 2], api.export_level(tmp_path / "a.glb")
    assert (foliage.problems(), result.notes, result.plants) == ([], [], len(leans))
    assert leans.min() > 0.15


def test_a_full_copy_of_the_scene_follows_its_own_objects(picker):
    scene, sky = bpy.context.scene, bpy.data.collections.new("Sky")
    scene.collection.children.link(sky)
    gardens.into(sky, plants.wind(0))
    foliage = readings.steady(blade(), field_collection=sky)
    heroes = [scenery.add("Hero", location=(9, y, 0.3)) for y in (0, 1)]
    foliage.add_pusher(heroes[1], radius=0.3)
    foliage.add_blower(scenery.add("Fan", bpy.data.lights.new("Fan", "SPOT"), (0, 50, 0)))
    bpy.ops.scene.new(type="FULL_COPY")
    objects = bpy.context.scene.objects
    copy = api.foliage(objects["Grass.001"])
    assert sum(f'from the scene "{scene.name}"' in each for each in copy.problems()) == 2
    copy.sync()
    (_, hero), (_, fan) = copy.sources
    assert (hero.location.y, fan, copy.fields) == (1, objects["Fan.001"], [objects["Wind.001"]])
    assert (copy.problems(), foliage.problems(), foliage.sources[0][1]) == ([], [], heroes[1])
    heroes[1].location = -0.2, 0, 0.3
    assert readings.leans(copy.object)[0] == 0
    hero.location = -0.2, 0, 0.3
    assert readings.leans(copy.object)[0] > 20


def test_a_pusher_in_another_scene_with_no_copy_here_stays_and_is_reported(picker):
    foliage, other = api.add_foliage(blade()), bpy.data.scenes.new("Cave")
    foliage.add_pusher(bat := scenery.add("Bat", collection=other.collection))
    foliage.sync()
    assert (foliage.sources, '"Cave"' in foliage.problems()[0]) == ([("pusher", bat)], True)


@pytest.mark.parametrize("where", ["this file", "another file"])
def test_a_player_follows_a_new_bake_and_keeps_the_artists_changes(picker, tmp_path, where):
    wind, path = plants.wind(), tmp_path / "wind.json"
    live = readings.steady(plants.blades("Live", plants.grid(2, 2), 0.5))
    player = readings.steady(plants.blades("Player", plants.grid(2, 2), 0.5))
    live.bake_force_texture(path, size=4, frames=(1, 4), flipbook=True)
    player.play_force_texture(path)
    (node,) = (n for group in bpy.data.node_groups for n in group.nodes if "Half Texel" in n.inputs)
    node.inputs["Strength"].default_value *= 2
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    wind.field.strength = 0.2
    live.bake_force_texture(path, size=8, frames=(1, 2), area=[(-9, -5), (2, 2)])
    if where == "another file":
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
        player = api.foliage(bpy.data.objects["Player"])
        assert "baked again" in player.problems()[0]
        player.sync()
    assert np.allclose(readings.forces(player.object), (0.4, 0, 0), atol=1e-3)
    assert (player.problems(), len(bpy.data.images)) == ([], 1)
    assert player.sources[0][1].scale[:2] == (5.5, 3.5)


def test_a_player_from_the_first_release_follows_a_new_bake(picker, tmp_path):
    shutil.copytree(RELEASED, tmp_path / "game")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "game/level.blend"))
    lawn = bpy.data.objects["Lawn"]
    assert api.foliage(lawn).problems() == []
    bpy.data.objects["Wind"].field.strength = 0.5
    api.foliage(lawn).bake_force_texture(tmp_path / "game/wind.json", size=4, frames=(1, 2))
    assert np.allclose(readings.forces(lawn), (0.5, 0, 0), atol=1e-3)


def changes(tmp_path):
    """Returns the cases by name. Each takes foliage, and gives a change and the words to expect."""

    def field(_foliage):
        return plants.wind, "fields have changed"

    def pusher(foliage):
        foliage.add_pusher(hero := scenery.add("Hero"))
        return lambda: hero.users_collection[0].objects.unlink(hero), '"Hero" has been deleted'

    def surface(foliage):
        foliage.add_pusher(hero := scenery.cube("Hero", (5, 0, 0)))
        return hero.data.clear_geometry, "has no faces"

    def blower(foliage):
        foliage.add_blower(fan := scenery.add("Fan", bpy.data.lights.new("Fan", "SPOT")))
        return lambda: setattr(fan.data, "type", "POINT"), "no longer a spot light"

    def texture(foliage):
        path = foliage.bake_force_texture(tmp_path / "a.json", size=2, frames=(1, 1)).paths[1]
        foliage.set_force_texture(bpy.data.images.load(str(path)))
        return path.unlink, "cannot be read"

    def played(foliage):
        paths = foliage.bake_force_texture(tmp_path / "a.json", size=2, frames=(1, 3)).paths
        foliage.play_force_texture(paths[0])
        return paths[-1].unlink, "a_0003.png is missing"

    def collection(foliage):
        sky = bpy.data.collections.new("Sky")
        bpy.context.scene.collection.children.link(sky)
        wind, foliage.field_collection = gardens.into(sky, plants.wind()), sky
        home = bpy.context.scene.collection
        return lambda: (gardens.into(home, wind), foliage.sync()), '"Sky" has none'

    def render(foliage):
        return lambda: setattr(foliage.modifier, "show_render", False), "off in renders"

    return {
        each.__name__: each
        for each in (field, pusher, surface, blower, texture, played, collection, render)
    }


@pytest.mark.parametrize("name", changes(None))
def test_what_is_changed_or_missing_is_said(picker, tmp_path, name):
    foliage = api.add_foliage(blade())
    change, words = changes(tmp_path)[name](foliage)
    assert foliage.problems() == []
    change()
    (problem,) = foliage.problems()
    assert words in problem


def test_a_bake_is_stale_after_any_change_and_not_after_playing_or_reopening(picker, tmp_path):
    wind, hero, scene = plants.wind(), scenery.add("Hero"), bpy.context.scene
    plants.move(hero, {1: (-1, 0, 0), 3: (1, 0, 0)})
    foliage, scene.frame_end = api.add_foliage(blade()), 3
    foliage.add_pusher(hero)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    foliage.bake()
    plants.play(3)
    assert foliage.problems() == []
    (node,) = (n for group in bpy.data.node_groups for n in group.nodes if n.label == "Hero")
    for owner, name, value in (
        (foliage, "stiffness", 0.1),
        (foliage, "plants", "islands"),
        (foliage, "id_attribute", "tuft"),
        (foliage, "root", (0, 0, 1)),
        (animation.curves(hero)[0].keyframe_points[0], "interpolation", "CONSTANT"),
        (wind.field, "strength", 4),
        (wind, "rotation_euler", (0, 1, 1)),
        (scene, "frame_end", 9),
        (scene.render, "fps", 60),
        (node.inputs["Radius"], "default_value", 3),
    ):
        before = np.array(getattr(owner, name)).tolist()
        setattr(owner, name, value)
        assert "since the bake" in foliage.problems()[-1], name
        setattr(owner, name, before)
        assert foliage.problems() == [], name
    foliage.new_force_texture(4)
    foliage.bake()
    foliage.set_force_texture(bpy.data.images.new("Other", 4, 4), foliage.projector)
    assert "since the bake" in foliage.problems()[-1]
    foliage.bake()
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    foliage = api.foliage(bpy.data.objects["Grass"])
    assert foliage.problems() == []
    plants.move(bpy.data.objects["Hero"], {2: (0, 5, 0)})
    assert "since the bake" in foliage.problems()[0]


def test_drawing_reads_a_bakes_inputs_only_after_a_change(picker, tmp_path, request):
    request.addfinalizer(bake_inputs.stop_caching)
    wind, hero, scene = plants.wind(), scenery.add("Hero"), bpy.context.scene
    plants.move(hero, {1: (-1, 0, 0), 3: (1, 0, 0)})
    foliage, scene.frame_end = api.add_foliage(blade()), 3
    foliage.add_pusher(hero)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    foliage.bake()

    def draw():
        """Returns the number of problems, and whether the inputs were read."""
        bpy.context.view_layer.update()
        with cProfile.Profile() as profile:
            found = problems.of(foliage.object, scene, [wind], for_drawing=True)
        return len(found), any("sha256" in str(each.code) for each in profile.getstats())

    assert [draw(), draw()] == [(0, True), (0, False)]
    plants.play(3)
    assert draw() == (0, False)
    for owner, name in (foliage, "stiffness"), (wind.field, "strength"), (scene, "frame_end"):
        before = getattr(owner, name)
        setattr(owner, name, before * 2)
        assert [draw(), draw()] == [(1, True), (1, False)], name
        setattr(owner, name, before)
        assert draw()[0] == 0
    plants.move(hero, {2: (0, 5, 0)})
    assert draw()[0] == 1


def test_problems_with_one_remedy_share_a_button(picker):
    foliage, scene = api.add_foliage(blade()), bpy.context.scene
    scene.unit_settings.scale_length, foliage.modifier.show_render = 0.01, False
    groups = problems.by_remedy(problems.of(foliage.object, scene, [plants.wind()]))
    assert [(len(messages), operator) for messages, operator in groups] == [
        (2, "tussock.update_foliage"),
        (1, ""),
    ]


def open_version_1():
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "version_1.blend"), load_ui=False)
    return api.foliage(bpy.data.objects["Grass"])


def test_a_file_in_centimeters_from_the_first_release_keeps_its_motion(picker):
    foliage = open_version_1()
    wanted = readings.posed(foliage.object)
    bpy.context.scene.unit_settings.scale_length = 0.01
    foliage.sync()
    foliage.stiffness = foliage.stiffness
    assert np.array_equal(readings.posed(foliage.object), wanted)
    assert "takes a unit to be 1 m" in foliage.problems()[0]
    foliage.update()
    assert (foliage.problems(), foliage.unit_scale) == ([], pytest.approx(0.01))


def test_a_new_unit_converts_keyed_lengths_or_is_refused(picker):
    foliage, scene = api.add_foliage(blade()), bpy.context.scene
    owner, name = compat.input_property(foliage.modifier, "Gust Size")
    for frame, foliage.gust_size in (1, 2), (9, 6):
        owner.keyframe_insert(name, frame=frame)
    scene.frame_set(3)
    wanted, scene.unit_settings.scale_length = foliage.gust_size * 100, 0.01
    twin = foliage.object.copy()
    with pytest.raises(api.TussockError, match=r"Gust Size .* shared action"):
        foliage.update()
    assert foliage.unit_scale == 1
    bpy.data.objects.remove(twin)
    foliage.update()
    scene.frame_set(3)
    assert foliage.gust_size == pytest.approx(wanted, 1e-4)


def test_an_older_modifier_is_built_again_with_its_inputs_keys_and_bake(picker, tmp_path):
    foliage, scene = open_version_1(), bpy.context.scene
    grass, scene.frame_end = foliage.object, 8
    foliage.plants, foliage.pin_attribute = "islands", "Other"
    owner, name = compat.input_property(foliage.modifier, "Damping")
    for frame, foliage.damping in (1, 0.1), (8, 0.9):
        owner.keyframe_insert(name, frame=frame)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    foliage.bake()

    def state():
        # With no frames before it, only a bake has the springs and trails of the last.
        scene.frame_set(1)
        scene.frame_set(8)
        inputs = [getattr(foliage, key) for key in ("plants", "pin_attribute", "damping", "gusts")]
        return readings.posed(grass), (inputs, foliage.sources, foliage.fields, foliage.is_baked)

    posed, settings = state()
    foliage.update()
    assert {group["tussock_version"] for group in bpy.data.node_groups} == {3}
    assert (state()[1], foliage.problems()) == (settings, [])
    assert np.allclose(state()[0], posed, atol=1e-5)
    foliage.clear_bake()
    assert not np.allclose(state()[0], posed, atol=1e-3)
