import json

import addon_utils
import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api

from blender_tests import snapshots
from blender_tests.collision import levels
from blender_tests.collision.levels import collider
from blender_tests.export import gardens
from blender_tests.export.gltf_reader import TO_BLENDER, Gltf
from tools import plants, scenery


def as_json(world, tmp_path, **options):
    world.export(tmp_path / "level.json", **options)
    return json.loads((tmp_path / "level.json").read_bytes())


def nodes_in(path):
    """Lists each node's name, location and properties, from glTF or FBX."""
    if path.suffix != ".fbx":
        gltf = Gltf(path)
        return [(p.name, p.location, p.extras) for p in gltf.placed] + [
            ("", 0, gltf.scene["extras"])
        ]

    def parsed(value):
        return json.loads(value) if isinstance(value, str) and value.startswith("[") else value

    return [
        (name, obj.matrix_world.translation, {k: parsed(v) for k, v in obj.items()})
        for name, obj in gardens.import_fbx(path).items()
    ]


@pytest.mark.parametrize(
    ("name", "layout"), [("a.glb", "mask"), ("a.gltf", "sdk"), ("a.fbx", "mask")]
)
def test_every_shape_has_its_node_with_the_words_of_the_json(world, export, tmp_path, name, layout):
    levels.everything(world)
    for number in range(9, 32):
        world.add_group(f"그룹 {number}")
    world.assign(bpy.data.objects["Hero"], "그룹 31")
    document, result = as_json(world, tmp_path, layout=layout), export(name, layout=layout)
    nodes = nodes_in(result.paths[0])
    shapes = {found["tussock_id"]: found for _, _, found in nodes if "tussock_id" in found}
    assert (shapes.keys(), result.shapes) == (levels.by_id(document).keys(), len(shapes))
    for key, shape in levels.by_id(document).items():
        found, actor = shapes[key], document["actors"][shape["actor"]]
        for field in "group", "simulation", "query", "trigger":
            assert found[f"tussock_{field}"] == shape[field]
        assert (found["tussock_shape"], found["tussock_body"]) == (shape["type"], actor["body"])
        locations = [
            location for _, location, each in nodes if each.get("tussock_actor") == actor["id"]
        ]
        assert any(np.allclose(location, actor["position"], atol=1e-4) for location in locations)
    assert shapes["Hero"]["tussock_query"][0] == 2**31
    assert [f["tussock_groups"] for _, _, f in nodes if "tussock_groups" in f] == [
        document["groups"]
    ]
    assert not any(k in ("tussock_node", "tussock_collision") for _, _, f in nodes for k in f)
    assert set(document["notes"]) < set(result.notes)


@pytest.mark.parametrize("name", ["a.glb", "a.fbx"])
def test_hidden_colliders_are_kept_and_other_hidden_things_are_not(world, export, name):
    collider(world, "Unrendered").hide_render = True
    collider(world, "Disabled", location=(5, 0, 0)).hide_viewport = True
    collider(world, "Closed eye").hide_set(True)
    shelf = levels.collection("Shelf")
    collider(world, "Shelved", inside=shelf).modifiers.new("Twice", "ARRAY")
    shelf.hide_render = shelf.hide_viewport = shelf.hide_select = True
    cutter = scenery.cube("Cutter", (0, 0, 3))
    scenery.cube("Child").parent, cutter.hide_render = cutter, True
    scenery.cube("Spare").hide_render = True
    collection = scenery.kit("Kit")
    scenery.cube("Wall", collection=collection).hide_viewport = True
    scenery.cube("Guide", collection=collection).hide_render = True
    hull = collider(world, "Hull", inside=collection)
    hull.hide_render = hull.hide_viewport = True
    scenery.place("Placed", collection)
    found = {
        key: each for key, _, each in nodes_in(export(name).paths[0]) if key not in ("", "Tussock")
    }
    assert {k: (bool(v.get("tussock_hidden")), "tussock_id" in v) for k, v in found.items()} == {
        "Unrendered": (True, True),
        "Disabled": (False, True),
        "Closed eye": (False, True),
        "Shelved": (True, True),
        "Cutter": (False, False),
        "Child": (False, False),
        "Placed": (False, False),
        "Placed_Wall": (False, False),
        "Placed_Hull": (True, True),
    }


def placements():
    """Builds a scene with every type of instancing that Blender has."""
    collection, outer = scenery.kit("Kit"), scenery.kit("Outer")
    post = scenery.cube("Post", (1, 0, 0), 0.5, collection)
    post.modifiers.new("Twice", "ARRAY").relative_offset_displace = 0, 0, 1.5
    post.rotation_euler, collection.instance_offset = (0.3, 0, 0.5), (0.5, 0, 0)
    scenery.cube("Cap", (0, 1, 2), 0.3, collection).parent = post
    scenery.add("Lamp", bpy.data.lights.new("Lamp", "POINT"), collection=collection)
    for index in range(2):
        scenery.place(
            f"Inner{index}", collection, (0, 4 * index, 0), outer
        ).rotation_euler.z = index
    scenery.place("Placed", outer, (10, 0, 0)).scale = -2, 2, 2
    ground = scenery.terrain("Ground", 3, 6)
    scenery.scatter_over(ground, 0.2, collection)
    ground.parent = scenery.add("Root", location=(0, -20, 1))
    grid = scenery.quad("Grid", (-10, 0, 0))
    scenery.ball("Bead", radius=0.2, detail=1).parent, grid.instance_type = grid, "VERTS"
    bpy.ops.curve.primitive_bezier_circle_add(location=(0, 15, 0))
    bpy.context.object.data.bevel_depth, bpy.context.object.data.resolution_u = 0.1, 1
    bpy.ops.curve.primitive_bezier_curve_add(location=(0, 18, 0), rotation=(0, 0, 1))
    tree, geometry, result = scenery.node_modifier(bpy.context.object)
    posts = {"Points": geometry, "Instance": scenery.reference(tree, post)}
    scenery.feed(result, scenery.node(tree, "GeometryNodeInstanceOnPoints", posts))
    bpy.ops.object.metaball_add(location=(0, 25, 0))
    bpy.context.object.data.resolution = bpy.context.object.data.render_resolution = 1
    bpy.ops.object.text_add(location=(0, 30, 0))
    bpy.context.object.data.body, bpy.context.object.data.resolution_u = "T", 1
    emitter = scenery.quad("Emitter", (20, 20, 0), 4)
    settings = emitter.modifiers.new("Stones", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.render_type = "HAIR", 5, "OBJECT"
    settings.instance_object = bpy.data.objects["Cap"]


@pytest.mark.parametrize("name", ["a.glb", "a.fbx"])
def test_every_object_and_instance_arrives_once_at_its_location(export, name):
    placements()
    wanted, result = gardens.vertices(), export(name)
    assert result.notes == []
    if name == "a.glb":
        gltf = Gltf(result.paths[0])
        found = [np.unique(gltf.points(each).round(5), axis=0) for each in gltf.with_meshes()]
        found = np.concatenate(found)
        assert gltf.named["Placed_Cap"].parents[-1].name.startswith("Placed_Post")
        assert (gltf.scene["name"], len(gltf.json["meshes"])) == ("Scene", 9)
        assert {"Ground", "Post", "Cap"} < {mesh["name"] for mesh in gltf.json["meshes"]}
        assert "KHR_lights_punctual" in gltf.json["extensionsUsed"]
    else:
        gardens.import_fbx(result.paths[0])
        found = gardens.vertices()
    gardens.places_among(found, wanted)
    assert len(found) == len(wanted)


def test_a_scattered_body_holds_its_visible_sub_instances(world, export):
    collection = scenery.kit("Barrel")
    scenery.cube("Staves", collection=collection)
    collider(world, "Hull", inside=collection, location=(0, 0, 1), shape="box").hide_render = True
    scatter = scenery.scatter_at("Barrels", [(0, 0, 0), (5, 0, 0)], collection)
    world.assign(scatter, "Default", "dynamic")
    gltf = Gltf(export().paths[0])
    bodies = {each.name: each.parents[-1].extras["tussock_actor"] for each in gltf.with_meshes()}
    assert bodies == {
        f"Barrels_{n}_{part}": f"Barrels/{n}" for n in (0, 1) for part in ("Staves", "Hull")
    }


def test_bounds_are_in_the_meshs_own_axes(world, export):
    crate = collider(world, "Crate", shape="box")
    crate.data.transform(((1, 0, 0, 1), (0, 2, 0, 5), (0, 0, 3, 9), (0, 0, 0, 1)))
    gltf = Gltf(export().paths[0])
    points = gltf.attribute(gltf.named["Crate"], "POSITION")
    assert gltf.named["Crate"].extras["tussock_bounds"] == [
        *points.min(axis=0),
        *points.max(axis=0),
    ]


def test_chosen_objects_another_scene_and_the_artists_properties(world, export):
    cart = collider(world, "Cart", body="dynamic", location=(1, 2, 3))
    wheel = collider(world, "Wheel", shape="sphere")
    wheel.parent, wheel["weight"] = cart, 4
    scenery.cube("Other").parent = wheel
    gltf = Gltf(export(objects=[wheel]).paths[0])
    assert [(p.name, p.mesh) for p in gltf.placed] == [("Cart", None), ("Wheel", 0)]
    assert gltf.named["Cart"].extras == {"tussock_actor": "Cart", "tussock_body": "dynamic"}
    assert gltf.named["Wheel"].extras["weight"] == 4
    other = bpy.data.scenes.new("Cave")
    other.collection.objects.link(cart)
    gltf = Gltf(export("CAVE.GLB", scene=other, collision=False).paths[0])
    assert [(p.name, p.extras) for p in gltf.placed] == [("Cart", {})]


def test_animation_is_carried_or_reported(export):
    plants.move(scenery.cube("Door"), {1: (0, 0, 0), 5: (0, 0, 4)})
    bpy.context.scene.frame_end = 5
    bpy.context.scene.frame_set(3)
    result = export()
    assert result.notes == ['Animation is off, so these are written as they stand now: "Door".']
    assert np.allclose(Gltf(result.paths[0]).named["Door"].location, (0, 0, 2))
    # The fixture checks that this move, which has no key, is not lost.
    bpy.data.objects["Door"].location.x = 7
    assert np.allclose(Gltf(export().paths[0]).named["Door"].location, (7, 0, 2))
    gltf = Gltf(export(animation=True).paths[0])
    moves = gltf.values(gltf.json["animations"][0]["samplers"][0]["output"]) @ TO_BLENDER.T
    assert np.allclose(moves[[0, -1]], [(0, 0, 0), (0, 0, 4)])


def test_a_linked_collection_with_foliage_is_exported(world, export, tmp_path):
    collection = levels.collection("Kit")
    api.add_foliage(gardens.into(collection, plants.blades("Grass", [(0, 0, 0)])))
    collider(world, "Rock", inside=collection).hide_viewport = True
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {collection})
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.collections = ["Kit"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    scenery.place("Placed", wanted.collections[0], (5, 0, 0))
    scenery.cube("Rock", (0, 9, 0))
    result = export(bends=True, frames=(1, 2))
    placed = Gltf(result.paths[0]).with_meshes()
    assert (len(placed), result.shapes, result.notes) == (5, 2, [])
    assert "Grass" in gardens.import_fbx(export("a.fbx").paths[0])
    assert sum("tussock_foliage" in each.extras for each in placed) == 2


def test_a_failure_is_an_error_and_changes_nothing(world, export, tmp_path, monkeypatch):
    with pytest.raises(api.TussockError, match="nothing to export"):
        export()
    gardens.every_kind()
    collider(world, "Crate").hide_viewport = True
    old, before = export().paths[0].read_bytes(), snapshots.take()
    (tmp_path / "folder.glb").mkdir()
    for name, options, words in (
        ("level.obj", {}, "must end in"),
        ("absent/level.glb", {}, "Cannot write"),
        ("folder.glb", {}, "Cannot write"),
        ("level.glb", {"objects": 3}, "must be a list"),
        ("level.glb", {"chunk_size": 0}, "chunk_size"),
        ("level.glb", {"bends": True, "frames": (1, 10**6)} | {"layout": "x"}, "layout"),
    ):
        with pytest.raises(api.TussockError, match=words):
            export(name, **options)

    def spoil(_settings):
        raise MemoryError("another add-on broke")

    # Blender's exporter calls this on every enabled add-on.
    monkeypatch.setattr(__import__("io_scene_fbx"), "glTF2_post_export_callback", spoil, False)
    with pytest.raises(api.TussockError, match=r"exporter failed: .*another add-on broke"):
        export()
    addon_utils.disable("io_scene_fbx")
    try:
        with pytest.raises(api.TussockError, match="Enable the FBX add-on"):
            export("level.fbx")
    finally:
        addon_utils.enable("io_scene_fbx")
    assert (snapshots.take(), (tmp_path / "level.glb").read_bytes()) == (before, old)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder.glb", "level.glb"]
