"""Every foliage command on linked and overridden plants either lasts, or is refused."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import snapshots
from blender_tests.export import gardens
from blender_tests.foliage import readings
from tools import plants, scenery, session


def link_kit(tmp_path, with_foliage=True):
    """Grass in a collection inside the kit's own."""
    kit, inner = scenery.kit("Kit"), bpy.data.collections.new("Inner")
    kit.children.link(inner)
    grass = gardens.into(inner, plants.blades("Grass", [(0, 0, 0)], 0.5))
    if with_foliage:
        readings.steady(grass)
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {kit})
    session.clear_scene()
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (_, linked):
        linked.collections = ["Kit"]
    return linked.collections[0]


def reopen(tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))


def the_override():
    (found,) = (obj for obj in bpy.data.objects if obj.override_library)
    return found


def farthest_tip():
    return gardens.vertices()[:, 0].max()


@pytest.mark.parametrize("with_foliage", [True, False])
@pytest.mark.parametrize("use", ["placed", "collection", "object"])
def test_a_linked_plant_feels_the_levels_wind_and_pushers(picker, tmp_path, use, with_foliage):
    kit, home = link_kit(tmp_path, with_foliage), bpy.context.scene.collection
    chosen = grass = kit.all_objects[0]
    if use == "placed":
        chosen = scenery.place("Placed", kit)
    else:
        home.children.link(kit) if use == "collection" else home.objects.link(grass)
    plants.wind().select_set(False)
    count = len(gardens.vertices())
    if with_foliage:
        assert "does not feel this level's wind" in api.foliage(grass).problems()[0]
    assert farthest_tip() < 0.02
    bpy.context.view_layer.objects.active = chosen
    bpy.ops.tussock.override_plants()
    reopen(tmp_path)
    assert (farthest_tip() > 0.1, len(gardens.vertices())) == (True, count)
    assert api.foliage(the_override()).problems() == []
    bpy.data.objects["Wind"].field.strength = 0
    bpy.ops.object.select_all(action="DESELECT")
    scenery.ball("Hero", (-0.2, 0, 0.3), 0.3).select_set(True)
    bpy.ops.tussock.add_pusher()
    reopen(tmp_path)
    assert readings.tip_moves(the_override())[0, 0] > 0.1


def test_a_scatter_of_a_linked_plant_that_has_foliage_feels_the_wind(picker, tmp_path):
    grass = link_kit(tmp_path).all_objects[0]
    ground = scenery.scatter_at("Ground", [(0, 0, 0)], grass)
    plants.wind()
    (foliage,) = api.override_plants(ground)
    assert (foliage.object.override_library.reference, farthest_tip() > 0.1) == (grass, True)
    with pytest.raises(api.TussockError, match="no linked plant"):
        api.override_plants(ground)


def state(foliage):
    played = [(kind, obj.name) for kind, obj in foliage.sources]
    images = [each and each.name for each in (foliage.force_texture, foliage.projector)]
    where = foliage.field_collection and foliage.field_collection.name
    fields = [obj.name for obj in foliage.fields]
    return played, images, where, fields, foliage.is_baked, foliage.stiffness, foliage.unit_scale


def commands(tmp_path):
    def in_centimeters(foliage):
        bpy.context.scene.unit_settings.scale_length = 0.01
        foliage.update()

    def bake_and_play(foliage):
        bake = foliage.bake_force_texture(tmp_path / "wind.json", size=2, frames=(1, 1))
        foliage.play_force_texture(bake.paths[0])

    def spot():
        return scenery.add("Fan", bpy.data.lights.new("Fan", "SPOT"))

    return {
        "sync": lambda foliage: foliage.sync(),
        "setting": lambda foliage: setattr(foliage, "stiffness", 0.25),
        "pusher": lambda foliage: foliage.add_pusher(scenery.add("Hero")),
        "shock wave": lambda foliage: foliage.add_shock_wave(scenery.add("Bomb"), 1),
        "blower": lambda foliage: foliage.add_blower(spot()),
        "remove source": lambda foliage: foliage.remove_source(bpy.data.objects["Hero"]),
        "texture": lambda foliage: foliage.new_force_texture(2),
        "bake": lambda foliage: foliage.bake(),
        "clear bake": lambda foliage: foliage.clear_bake(),
        "collection": lambda foliage: setattr(foliage, "field_collection", scenery.kit("Sky")),
        "update": in_centimeters,
        "play": bake_and_play,
        "go live": lambda foliage: foliage.play_force_texture(None),
    }


def test_each_command_on_an_override_outlasts_reopening(picker, tmp_path):
    kit, scene = link_kit(tmp_path), bpy.context.scene
    kit.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    plants.wind()
    scene.frame_end = 3
    reopen(tmp_path)
    for name, command in commands(tmp_path).items():
        before = state(api.foliage(the_override()))
        command(api.foliage(the_override()))
        after = state(api.foliage(the_override()))
        reopen(tmp_path)
        assert before != after == state(api.foliage(the_override())), name
    foliage, before = api.foliage(the_override()), snapshots.take()
    with pytest.raises(api.TussockError, match="would be back on reopening"):
        foliage.remove()
    with pytest.raises(api.TussockError, match="is linked"):
        foliage.write_pin_color()
    assert snapshots.take() == before


def test_foliage_that_was_added_to_an_override_can_be_removed(picker, tmp_path):
    kit = link_kit(tmp_path, with_foliage=False)
    bpy.context.scene.collection.children.link(kit)
    api.override_plants(kit.all_objects[0])
    reopen(tmp_path)
    api.foliage(the_override()).remove()
    reopen(tmp_path)
    assert api.foliage(the_override()) is None


def test_each_command_on_a_linked_plant_is_refused_and_changes_nothing(picker, tmp_path):
    kit = link_kit(tmp_path)
    bpy.context.scene.collection.children.link(kit)
    foliage = api.foliage(kit.all_objects[0])
    plants.wind()
    before, groups = state(foliage), len(bpy.data.node_groups)
    more = {"remove": api.Foliage.remove, "pin": api.Foliage.write_pin_color}
    for name, command in (commands(tmp_path) | more).items():
        with pytest.raises(api.TussockError, match=r"is linked|does not act on"):
            command(foliage)
        assert (state(foliage), len(bpy.data.node_groups)) == (before, groups), name
    assert np.abs(readings.tip_moves(foliage.object)).max() == 0
