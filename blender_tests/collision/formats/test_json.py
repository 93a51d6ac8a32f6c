"""Writing the JSON file, and reading it back."""

import json
import random
from copy import deepcopy

import bpy
import fastjsonschema
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.collision.formats import schema

from blender_tests.collision import levels
from blender_tests.collision.levels import by_id, collider
from tools import scenery, session

validate = fastjsonschema.compile(json.loads(schema.PATH.read_bytes()))


@pytest.mark.parametrize(
    ("layout", "up", "units"), [("mask", "Z", "m"), ("sdk", "Y", "cm"), ("notify", "Y", "m")]
)
def test_an_export_fits_the_schema_and_imports_unchanged(
    world, exported, tmp_path, layout, up, units
):
    levels.everything(world)
    for number, name in enumerate(levels.AWKWARD_NAMES):
        world.add_group(name)
        collider(world, name, name, (number, 0, 9), ignores=[name])
    first = validate(exported(layout=layout, up=up, units=units))
    session.clear_scene()
    bpy.context.scene.unit_settings.scale_length = 0.25
    api.collision().import_level(tmp_path / "level.json")
    levels.assert_same_level(exported(layout=layout, up=up, units=units), first)


def test_importing_restores_the_settings_of_objects_that_are_there(world, exported, tmp_path):
    levels.everything(world)
    first, objects = exported(), bpy.data.objects[:]
    assert world.import_level(tmp_path / "level.json")[1:] == (0, 0, [])
    world.assign([obj for obj in objects if world.collider(obj)], "Blocker", "static", user_word=1)
    world.unassign(bpy.data.objects["Fence"])
    world.remove_aggregate(bpy.data.collections["Doll"])
    world.set_response("Prop", "World", "ignore")
    world.broad_phase, bpy.data.objects["Region 1-1"].location.x = "SAP", 99
    assert world.import_level(tmp_path / "level.json").created == 0
    levels.assert_same_level(exported(), first)


def test_the_order_of_making_does_not_change_the_bytes(tmp_path):
    for name, order in ("first", range(6)), ("second", range(5, -1, -1)):
        session.clear_scene()
        for number in order:
            collider(api.collision(), f"Crate {number}", location=(number, 0, 0), size=number + 1)
        api.collision().export(tmp_path / f"{name}.json", header=tmp_path / f"{name}.h")
    for suffix in "json", "h":
        first, second = (tmp_path / f"{name}.{suffix}" for name in ("first", "second"))
        assert first.read_bytes() == second.read_bytes()


def test_y_up_and_centimetres_turn_and_scale_everything(world, exported):
    levels.everything(world)
    plain, turned = exported(), exported(up="Y", units="cm")
    for name, shape in by_id(plain).items():
        x, y, z = levels.world_points(plain, shape).T * 100
        found = levels.world_points(turned, by_id(turned)[name])
        levels.assert_same_points(found, np.c_[x, z, -y], 0.01)
    low, high = (np.array(plain["regions"][0][key]) * 100 for key in ("min", "max"))
    np.testing.assert_allclose(turned["regions"][0]["min"], (low[0], low[2], -high[1]), atol=0.01)


def test_a_mirrored_meshs_triangles_still_face_outwards(world, exported):
    collider(world, "Mirrored").scale.y = -2
    document = exported()
    triangles = np.reshape(document["meshes"][0]["triangles"], (-1, 3))
    corners = levels.world_points(document, document["shapes"][0])[triangles]
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(16)


def test_an_export_says_what_its_layout_cannot_express(world, exported):
    world.add_group("Ghost")
    world.set_response("Ghost", "Ghost", "ignore")
    world.set_response("Ghost", "Default", "notify")
    collider(world, "Gate", trigger=True, ignores=["Ghost"], user_word=1)
    shared = [
        'cannot let one collider ignore a group: "Gate".',
        'fires a trigger for every group: "Gate".',
        'has no room for a user word: "Gate".',
    ]
    assert exported()["notes"] == []
    for layout, lost in (
        ("sdk", 'cannot notify, so these only collide: "Default" with "Ghost".'),
        ("notify", 'cannot ignore, so these only collide: "Ghost" with "Ghost".'),
    ):
        wanted = [f"The {layout} layout {each}" for each in (lost, *shared)]
        assert exported(layout=layout)["notes"] == wanted


@pytest.mark.parametrize("header", ["missing/level.h", ".", "level.json", "level.blend"])
def test_an_unwritable_header_leaves_the_old_json(world, tmp_path, header):
    (tmp_path / "level.json").write_text("old")
    with pytest.raises(api.TussockError, match=r"Cannot write|different paths|\.blend file"):
        world.export(tmp_path / "level.json", header=tmp_path / header)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("level.json", "old")]


def changed(document, path, value):
    copy = parent = deepcopy(document)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return copy


def test_a_damaged_or_newer_file_is_named_and_changes_nothing(world, exported, tmp_path):
    levels.everything(world)
    good = exported()
    box = [shape["type"] for shape in good["shapes"]].index("box")
    cases = [
        (["format_version"], 3, "newer than this Tussock"),
        (["format"], "gltf", "no collision export"),
        (["groups", 1, "bit"], 0, "two groups have bit 0"),
        (["groups", 1, "name"], "Default", "already a group"),
        (["matrix", 0, 2], "ignore", "not symmetric"),
        (["matrix"], [], "a row and a column"),
        (["shapes", 0, "group"], "Nobody", 'names the group "Nobody"'),
        (["shapes", 0, "actor"], 999, r"actors\[999\]"),
        (["shapes", 0, "simulation", 1], -1, r"shapes\[0\].simulation\[1\] must be from 0"),
        (["shapes", 1, "id"], good["shapes"][0]["id"], "same id"),
        (["actors", 0, "position", 0], float("nan"), r"actors\[0\].position\[0\]"),
        (["actors", 0, "rotation", 0], float("nan"), r"actors\[0\].rotation\[0\] must be from -1"),
        (["actors", 1, "body"], "soft", r"damaged: actors\[1\].body must be one of .*static"),
        (["actors", 1, "position"], [0, 0], r"actors\[1\].position must .* 3 items"),
        (["shapes", 2, "actor"], 0.5, r"shapes\[2\].actor must be integer"),
        (["shapes", 2, "trigger"], 1, r"shapes\[2\].trigger must be boolean"),
        (["groups", 1], {"name": "A"}, r"damaged: groups\[1\].bit is missing"),
        (["shapes", box, "type"], "sphere", rf"shapes\[{box}\].radius is missing"),
        (["actors", 0, "rotation"], [0, 0, 0, 0], "unit quaternion"),
        (["meshes", 0, "triangles"], [0, 1, 99999], "lacks part"),
    ]
    texts = [(json.dumps(changed(good, path, value)), words) for path, value, words in cases]
    texts += [(text, "not valid JSON") for text in ("", json.dumps(good)[:900], "[" * 10**6)]
    session.clear_scene()
    before = exported()
    for text, words in texts:
        (tmp_path / "bad.json").write_text(text)
        with pytest.raises(api.TussockError, match=rf"^bad\.json .*{words}"):
            api.collision().import_level(tmp_path / "bad.json")
    with pytest.raises(api.TussockError, match="Cannot read"):
        api.collision().import_level(tmp_path / "absent.json")
    assert (exported(), len(bpy.data.objects)) == (before, 0)


def test_the_importer_and_a_full_validator_refuse_the_same_documents(world, exported):
    levels.everything(world)
    good, chance, refused = exported() | {"meshes": []}, random.Random(1), 0
    for _ in range(200):
        path, parent = [], good
        while isinstance(parent, dict | list) and parent and (not path or chance.random() < 0.8):
            path.append(chance.choice(list(parent if type(parent) is dict else range(len(parent)))))
            parent = parent[path[-1]]
        value = chance.choice([None, True, -1, 0, 0.5, 2**33, "box", [], [1, 1, 1], {}])
        document = changed(good, path, value)
        try:
            validate(document)
        except fastjsonschema.JsonSchemaException:
            refused += 1
            assert schema.first_fault(document), (path, value)
        else:
            assert schema.first_fault(document) is None, (path, value)
    assert 100 < refused < 195


def test_whole_numbers_may_be_written_as_floats(world, exported, tmp_path):
    levels.everything(world)
    first = exported()
    (tmp_path / "floats.json").write_text(
        json.dumps(json.loads(json.dumps(first), parse_int=float))
    )
    session.clear_scene()
    api.collision().import_level(tmp_path / "floats.json")
    levels.assert_same_level(exported(), first)


def test_a_collection_instance_gets_its_trigger_back(world, exported, tmp_path):
    collection = scenery.kit("Kit")
    sources = [
        collider(world, n, inside=collection, trigger=n == "Sensor") for n in ("Sensor", "Wall")
    ]
    instancer = scenery.place("Door", collection)
    world.assign(instancer, "Default")
    first = exported()
    for obj in *sources, instancer:
        obj.property_unset("tussock_collision")
    assert world.import_level(tmp_path / "level.json").notes == []
    levels.assert_same_level(exported(), first)


def test_an_import_names_the_shapes_that_it_could_not_restore(world, exported, tmp_path):
    levels.everything(world)
    exported()
    bpy.data.objects["Rocks"].modifiers.clear()
    bpy.data.objects["Wheel 1"].parent = None
    (note,) = world.import_level(tmp_path / "level.json").notes
    assert note.endswith(': "Wheel 1", "Rocks/0/Rock", "Rocks/1/Rock".')


def test_importing_twice_where_the_names_are_taken_makes_nothing_twice(world, exported, tmp_path):
    levels.everything(world)
    exported()
    second = api.collision(bpy.data.scenes.new("Second"))
    second.import_level(tmp_path / "level.json")
    counts = len(bpy.data.objects), len(bpy.data.collections)
    assert second.import_level(tmp_path / "level.json").notes == []
    assert (len(bpy.data.objects), len(bpy.data.collections)) == counts
