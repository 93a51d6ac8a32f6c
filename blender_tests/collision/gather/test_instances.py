"""Which things become shapes, on which bodies."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.collision.gather import builder

from blender_tests.collision import levels
from blender_tests.collision.levels import assert_same_points, by_id, collider, kinds, world_points
from tools import plants, scenery


def drawn_vertices(name):
    """Returns the points of each copy of an object's mesh, as Blender places it."""
    mesh = bpy.data.objects[name].data
    return [
        each.matrix_world @ vertex.co
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.object.type == "MESH" and each.object.data.name == mesh.name
        for vertex in mesh.vertices
    ]


def exported_vertices(document, name):
    return np.vstack([world_points(document, s) for s in document["shapes"] if s["source"] == name])


def bodies(document):
    found = {actor["id"]: (actor["body"], []) for actor in document["actors"]}
    for shape in document["shapes"]:
        found[document["actors"][shape["actor"]]["id"]][1].append(shape["id"])
    return found


@pytest.fixture
def cart(world):
    """A collection with a dynamic chassis, its wheel, and an ornament that is no collider."""
    world.apply_preset("Starter")
    props = scenery.kit("Cart")
    chassis = collider(world, "Chassis", "Prop", (0, 0, 1), inside=props, body="dynamic")
    collider(world, "Wheel", "Debris", (1, 0, -1), 0.5, props, shape="box").parent = chassis
    scenery.cube("Flag", (0, 0, 3), 0.2, props)
    return props


def test_children_form_a_compound_through_any_helpers(world, exported):
    root, helper = scenery.add("Root", location=(1, 2, 3)), scenery.add("Helper")
    root.rotation_euler, root.scale, helper.parent = (0.3, 0.4, 0.5), (2, 2, 2), root
    world.assign(root, "Default", "dynamic")
    for name, parent in ("Near", root), ("Far", helper):
        collider(world, name, location=(len(name), 0, 0), shape="box").parent = parent
    document = exported()
    assert bodies(document) == {"Root": ("dynamic", ["Far", "Near"])}
    assert_same_points(exported_vertices(document, "Far"), drawn_vertices("Far"))
    near, far = bpy.data.objects["Near"], bpy.data.objects["Far"]
    assert 'shapes of the body "Root"' in world.explain(near, far).sentence


def test_each_placement_of_a_collection_is_a_compound_and_an_aggregate(world, cart, exported):
    world.add_aggregate(cart, self_collision=False)
    cart.instance_offset = 0, 1, 0
    scenery.place("A", cart, (5, 0, 0)).rotation_euler.z = 1
    scenery.place("B", cart, (-5, 0, 0)).scale = -1, 2, 1
    document = exported()
    assert bodies(document) == {
        f"{n}/Chassis": ("dynamic", [f"{n}/Chassis", f"{n}/Wheel"]) for n in "AB"
    }
    assert [each["id"] for each in document["aggregates"]] == ["A/Cart", "B/Cart"]
    assert [actor["aggregate"] for actor in document["actors"]] == [0, 1]
    for name in "Chassis", "Wheel":
        assert_same_points(exported_vertices(document, name), drawn_vertices(name))


def test_nested_and_scattered_collections_give_a_shape_for_each_placement(world, cart, exported):
    convoy = scenery.kit("Convoy")
    for index in range(2):
        scenery.place(f"In convoy {index}", cart, (4 * index, 0, 0), convoy)
    scenery.place("Convoy", convoy, (0, 20, 0))
    scenery.scatter_at("Traffic", [(0, 0, 0), (0, 9, 0), (0, -9, 2)], cart)
    document = exported()
    assert len(by_id(document)) == 10
    assert [len(shapes) for _, shapes in bodies(document).values()] == [2] * 5
    assert_same_points(exported_vertices(document, "Wheel"), drawn_vertices("Wheel"))


def test_an_instancers_group_replaces_the_sources_and_keeps_their_shapes(world, cart, exported):
    instancer = scenery.place("Parked", cart)
    world.assign(instancer, "World")
    document = exported()
    assert bodies(document) == {"Parked": ("static", ["Parked/Chassis", "Parked/Wheel"])}
    assert [(s["group"], s["type"]) for s in document["shapes"]] == [
        ("World", "mesh"),
        ("World", "box"),
    ]
    world.assign(instancer, instances="own")
    assert [shape["group"] for shape in exported()["shapes"]] == ["Prop", "Debris"]
    world.assign(instancer, instances="none")
    assert exported()["shapes"] == []


def test_a_terrain_does_not_make_its_grass_solid(world, exported):
    world.add_group("Rock")
    props, ground = scenery.kit("Kit"), scenery.terrain("Ground", 2, 6)
    grass = scenery.add("Grass", scenery.crossed_cards("Grass", 2), collection=props)
    scenery.scatter_over(ground, 0.4, grass, collider(world, "Stone", "Rock", inside=props))
    world.assign(ground, "Default")
    document = exported()
    assert {shape["source"] for shape in document["shapes"]} == {"Ground", "Stone"}
    assert_same_points(exported_vertices(document, "Stone"), drawn_vertices("Stone"))


def test_a_removed_instance_has_no_shape_and_the_rest_keep_their_ids(world, exported):
    stone = collider(world, "Stone", size=1, inside=scenery.kit("Kit"))
    scenery.scatter_at("Stones", [(0, 0, 0), (3, 0, 0), (6, 0, 0)], stone)
    api.remove_instances(api.picker().ray((3, 0, 9), (0, 0, -1)).instance)
    assert list(by_id(exported())) == ["Stones/0/Stone", "Stones/2/Stone"]


def test_hidden_colliders_count_and_stay_hidden_and_excluded_ones_are_reported(world, exported):
    shelf = levels.collection("Shelf")
    hidden = collider(world, "Hidden", location=(5, 0, 0), inside=shelf)
    hidden.modifiers.new("Array", "ARRAY")
    hidden.hide_viewport = hidden.hide_render = shelf.hide_viewport = True
    collider(world, "Excluded", inside=scenery.kit("Spare"))
    document = exported()
    assert list(by_id(document)) == ["Hidden"]
    assert np.ptp(exported_vertices(document, "Hidden"), axis=0).tolist() == [4, 2, 2]
    assert exported_vertices(document, "Hidden")[:, 0].min() == 4
    assert (hidden.hide_viewport, shelf.hide_viewport) == (True, True)
    assert kinds(world.check()) == [("warning", "excluded", "Excluded")]


def test_a_swaying_plant_exports_at_rest(world, exported):
    grass = plants.blades("Grass", plants.grid(2, 0.5), 1.0)
    world.assign(grass, "Default")
    at_rest = exported()
    plants.field("WIND", strength=5).rotation_euler.y = 1.5
    foliage = api.add_foliage(grass)
    assert exported() == at_rest
    assert foliage.modifier.show_viewport


def test_too_many_shapes_are_refused_with_the_scatters_name(world, monkeypatch):
    monkeypatch.setattr(builder, "MAX_SHAPES", 2)
    scenery.scatter_at("Stones", np.eye(3), collider(world, "Stone", inside=scenery.kit("Kit")))
    with pytest.raises(api.TussockError, match='"Stones" brings the level to over 2'):
        world.check()


@pytest.mark.parametrize("space", ["ORIGINAL", "RELATIVE"])
def test_nodes_that_copy_a_colliders_mesh_still_place_that_collider(world, exported, space):
    stone = collider(world, "Stone", location=(3, 0, 0), inside=scenery.kit("Kit"), user_word=9)
    scatter = scenery.scatter_at("Stones", [(0, 9, 0), (0, 19, 0)], stone)
    info = scatter.modifiers[0].node_group.nodes["Object Info"]
    info.inputs["As Instance"].default_value, info.transform_space = False, space
    document, x = exported(), 3 * (space == "RELATIVE")
    assert [shape["user_word"] for shape in document["shapes"]] == [9, 9]
    centres = [world_points(document, shape).mean(axis=0) for shape in document["shapes"]]
    assert_same_points(centres, [(x, 9, 0), (x, 19, 0)])


def test_an_instance_under_a_moving_body_is_part_of_it_and_keeps_its_groups(world, cart, exported):
    ship, instancer = (
        scenery.add("Ship", location=(0, 5, 0)),
        scenery.place("Cargo", cart, (2, 0, 0)),
    )
    world.assign(ship, "Player", "kinematic")
    instancer.parent = ship
    document = exported()
    assert bodies(document) == {"Ship": ("kinematic", ["Cargo/Chassis", "Cargo/Wheel"])}
    assert [shape["group"] for shape in document["shapes"]] == ["Prop", "Debris"]
    assert_same_points(exported_vertices(document, "Wheel"), drawn_vertices("Wheel"))
    assert 'shapes of the body "Ship"' in world.explain(ship, instancer).sentence


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [
        ({}, "ignore"),
        ({"group": "World"}, "collide"),
        ({"group": "World", "instances": "own"}, "ignore"),
        ({"group": "World", "instances": "none"}, "ignore"),
    ],
)
@pytest.mark.parametrize("is_scatter", [False, True])
def test_an_instancer_is_explained_by_what_it_exports(
    world, exported, is_scatter, settings, outcome
):
    world.apply_preset("Starter")
    props, home = scenery.kit("Kit"), levels.collection("Level")
    collider(world, "Chip", "Debris", inside=props)
    world.set_default_group(home, "World")
    points = [(0, 0, 0)]
    instancer = (
        scenery.scatter_at("Instancer", points, props, home)
        if is_scatter
        else scenery.place("Instancer", props, collection=home)
    )
    world.assign(instancer, **settings)
    shapes = exported()["shapes"]
    hero = collider(world, "Hero", "Player", body="dynamic")
    assert world.explain(hero, instancer).outcome == outcome
    if settings.get("instances") == "none":
        assert shapes == []
        with pytest.raises(api.TussockError, match="places none"):
            world.words(instancer)
    else:
        assert [list(world.words(instancer)[0])] == [shape["simulation"] for shape in shapes]


def test_a_collection_instance_is_explained_by_its_strongest_outcome(world):
    props = scenery.kit("Door")
    collider(world, "Alarm", inside=props, trigger=True)
    collider(world, "Slab", inside=props)
    pair = collider(world, "Hero", body="dynamic"), scenery.place("Door", props)
    assert world.explain(*pair).sentence.startswith('"Hero" and "Door/Slab" collide')


def test_checking_a_terrain_leaves_the_spring_of_its_grass_alone(world):
    ground = scenery.quad("Ground", size=3)
    scenery.scatter_over(ground, 1, scenery.cube("Tuft", size=0.5, collection=scenery.kit("Kit")))
    world.assign(ground, "Default")
    plants.wind()
    api.add_foliage(ground)
    plants.play(3)
    updates = []
    bpy.app.handlers.depsgraph_update_post.append(lambda *_: updates.append(1))
    try:
        assert world.check() == []
        bpy.context.view_layer.update()
    finally:
        bpy.app.handlers.depsgraph_update_post.pop()
    assert updates == []
