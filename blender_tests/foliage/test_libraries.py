"""Every foliage command on linked and overridden plants either lasts, or is refused."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.blender import compat
from mathutils import Matrix

from blender_tests import snapshots
from blender_tests.export import gardens
from blender_tests.foliage import readings
from tools import plants, scenery, session


def link_collection(tmp_path, with_foliage=True):
    """Returns a linked collection with grass in a child collection."""
    collection, inner = scenery.kit("Kit"), bpy.data.collections.new("Inner")
    collection.children.link(inner)
    grass = gardens.into(inner, plants.blades("Grass", [(0, 0, 0)], 0.5))
    if with_foliage:
        readings.steady(grass)
    return save_and_link(tmp_path, collection)


def save_and_link(tmp_path, collection):
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {collection})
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
    collection, home = link_collection(tmp_path, with_foliage), bpy.context.scene.collection
    chosen = grass = collection.all_objects[0]
    if use == "placed":
        chosen = scenery.place("Placed", collection)
    elif use == "collection":
        home.children.link(collection)
    else:
        home.objects.link(grass)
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
    grass = link_collection(tmp_path).all_objects[0]
    ground = scenery.scatter_at("Ground", [(0, 0, 0)], grass)
    plants.wind()
    (foliage,) = api.override_plants(ground)
    assert (foliage.object.override_library.reference, farthest_tip() > 0.1) == (grass, True)
    assert [each.object for each in api.override_plants(ground)] == [foliage.object]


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
    collection, scene = link_collection(tmp_path), bpy.context.scene
    # Blender 5.3 overrides only a collection that is in the scene.
    scene.collection.children.link(collection)
    collection.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    if collection in scene.collection.children.values():
        scene.collection.children.unlink(collection)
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
    collection = link_collection(tmp_path, with_foliage=False)
    bpy.context.scene.collection.children.link(collection)
    api.override_plants(collection.all_objects[0])
    reopen(tmp_path)
    api.foliage(the_override()).remove()
    reopen(tmp_path)
    assert api.foliage(the_override()) is None


def test_each_command_on_a_linked_plant_is_refused_and_changes_nothing(picker, tmp_path):
    collection = link_collection(tmp_path)
    bpy.context.scene.collection.children.link(collection)
    foliage = api.foliage(collection.all_objects[0])
    plants.wind()
    before, groups = state(foliage), len(bpy.data.node_groups)
    more = {"remove": api.Foliage.remove, "pin": api.Foliage.write_pin_color}
    for name, command in (commands(tmp_path) | more).items():
        with pytest.raises(api.TussockError, match=r"is linked|does not act on"):
            command(foliage)
        assert (state(foliage), len(bpy.data.node_groups)) == (before, groups), name
    assert np.abs(readings.tip_moves(foliage.object)).max() == 0


def place_a_farm(tmp_path, with_foliage=False):
    """Returns an instance of a linked collection of plants and of things that stand still."""
    collection = scenery.kit("Kit")
    gable = [(-2, -2, 2), (2, -2, 2), (2, 0, 3), (-2, 0, 3), (2, 2, 2), (-2, 2, 2)]
    crown = plants.blades("Top", plants.grid(3, 0.4) + np.array((0, 0, 2)), 0.5, curl=1)
    stem, pot = scenery.cube("Stem"), scenery.cube("Pot")
    stem.data.transform(Matrix.Diagonal((0.1, 0.1, 1.1, 1)) @ Matrix.Translation((0, 0, 1)))
    pot.data.transform(Matrix.Scale(0.2, 4) @ Matrix.Translation((0, 0, 1)))
    potted = plants.blades("Potted", plants.grid(3, 0.2) + np.array((0, 0, 0.4)), 0.4, curl=1)
    crown.location = stem.location = 9, 0, 0
    pot.location = potted.location = 0, 9, 0
    wall, card = scenery.quad("Wall", (0, -9, 1)), scenery.quad("Card", (5, -9, 1))
    card.data.materials.append(scenery.material("Cutout", texture=scenery.grass_image()))
    wall.rotation_euler.x = card.rotation_euler.x = np.pi / 2
    for obj in (
        scenery.cube("TreeHouse", (0, 0, 1)),
        scenery.add("Roof", scenery.mesh("Roof", gable, [(0, 1, 2, 3), (3, 2, 4, 5)])),
        scenery.ball("Rock", (-5, 0, 0)),
        scenery.cube("Table_Oak", (-5, 5, 0)),
        scenery.terrain("Terrain_Grass", 8, 30),
        scenery.ball("SM_Bush_Large_02", (-9, 0, 1)),
        *(crown, stem, pot, potted, wall, card),
    ):
        gardens.into(collection, obj)
    if with_foliage:
        api.add_foliage(potted)
    placed = scenery.place("Farm", save_and_link(tmp_path, collection))
    plants.wind(3).select_set(False)
    placed.select_set(True)
    bpy.context.view_layer.objects.active = placed
    return placed


def moved_objects():
    """Returns the names of the instanced objects whose vertices have moved."""
    return {
        each.object.name
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance
        and not np.allclose(
            *(readings.vectors(o.data, "position") for o in (each.object, each.object.original))
        )
    }


def test_only_the_plants_of_a_linked_collection_get_foliage(picker, tmp_path):
    farm, wanted = place_a_farm(tmp_path), {"Top", "Stem", "Potted", "Card", "SM_Bush_Large_02"}
    assert {each.object.name for each in api.override_plants(farm)} == wanted == moved_objects()
    assert {each.object.name for each in api.override_plants(farm)} == wanted
    api.override_plants(bpy.data.objects["Rock"])
    reopen(tmp_path)
    assert moved_objects() == wanted | {"Rock"}


def test_where_a_library_has_foliage_no_other_mesh_gets_any(picker, tmp_path):
    farm = place_a_farm(tmp_path, with_foliage=True)
    for _ in range(2):
        assert [each.object.name for each in api.override_plants(farm)] == ["Potted"]
    assert moved_objects() == {"Potted"}


def test_a_collection_with_no_plant_is_refused(picker, tmp_path):
    collection = scenery.kit("Kit")
    scenery.cube("Table_Oak", collection=collection)
    with pytest.raises(api.TussockError, match="Placed Plants"):
        api.override_plants(scenery.place("Room", save_and_link(tmp_path, collection)))
    with pytest.raises(api.TussockError, match="no linked plant"):
        api.override_plants(scenery.cube("Local"))


def test_placed_overrides_can_be_tuned_and_removed_without_selecting_them(picker, tmp_path):
    place_a_farm(tmp_path)
    bpy.ops.tussock.override_plants()
    before = moved_objects()
    card, bush = (bpy.data.objects[name, None] for name in ("Card", "SM_Bush_Large_02"))
    owner, name = compat.input_property(api.foliage(card).modifier, "Largest Bend")
    assert not owner.is_property_readonly(name)
    api.foliage(card).max_bend = api.foliage(card).flutter = 0
    # As the buttons under Placed Plants do.
    with bpy.context.temp_override(object=bush):
        bpy.ops.tussock.remove_foliage()
    reopen(tmp_path)
    assert moved_objects() == before - {"Card", "SM_Bush_Large_02"}
    bpy.ops.tussock.remove_foliage()
    assert (moved_objects(), list(filter(api.foliage, bpy.data.objects))) == (set(), [])
    bpy.ops.tussock.override_plants()
    reopen(tmp_path)
    assert moved_objects() == before
