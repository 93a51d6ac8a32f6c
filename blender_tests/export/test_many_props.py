"""The shortcuts for levels of many like objects, against reading and writing each by itself."""

import itertools
import json
import random

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.collision.io import export_json
from bl_ext.user_default.tussock.export import level, plain_nodes
from bl_ext.user_default.tussock.export.collision.properties import CollisionExport
from bl_ext.user_default.tussock.export.foliage.plants import PlantExport
from bl_ext.user_default.tussock.export.options import ExportOptions
from bl_ext.user_default.tussock.export.writers import operators
from bl_ext.user_default.tussock.scene.instances import alike

from blender_tests import brute_force, snapshots
from blender_tests.export.gltf_reader import Gltf
from tools import scenery


def village(world, seed):
    """Kits and shared meshes, each placed several times, and a few copies that differ."""
    chance = random.Random(seed)
    world.add_group("Prop")
    kits = [scenery.kit(name) for name in ("Crate", "Cart", "Lamp", "Yard")]
    for kit in kits:
        base, lid = (scenery.cube(f"{kit.name} {n}", (0, n, n), 1, kit) for n in range(2))
        lid.parent, lid.hide_render = chance.choice((base, None)), chance.random() < 0.3
        base["loot"] = chance.randrange(9)
        if kit.name != "Yard":
            world.assign([base, lid], "Default", chance.choice(("static", "dynamic")), shape="box")
    world.fit_collider(kits[1].objects[0], "sphere")
    scenery.add("Bulb", bpy.data.lights.new("Bulb", "POINT"), collection=kits[2])
    scenery.place("Inner", kits[0], (3, 0, 0), kits[3])
    rock, things = scenery.ball("Rock", detail=1), []
    rock.data.materials.append(scenery.material("Stone"))
    for number in range(40):
        kit = chance.choice([*kits, None])
        obj = scenery.place(f"P{number}", kit) if kit else scenery.add(f"P{number}", rock.data)
        obj.location, obj.rotation_euler = ([chance.uniform(-20, 20) for _ in "xyz"] for _ in "lr")
        obj.scale = np.multiply(chance.uniform(0.5, 2), (chance.choice((1, 1, -1)), 1, 1))
        match chance.randrange(14):
            case 0 | 1 | 2:
                world.assign(obj, "Prop", chance.choice(("static", "dynamic")))
            case 3:
                world.assign(obj, "Prop", "dynamic", mass=chance.randrange(1, 9))
            case 4:
                world.assign(obj, instances="none")
            case 5:
                obj.hide_render = True
            case 6:
                obj["door"] = "locked"
            case 7 if things:
                obj.parent = chance.choice(things)
            case 8 if not kit:
                obj.material_slots[0].link = "OBJECT"
                obj.material_slots[0].material = scenery.material("Moss")
        things.append(obj)
    scenery.add("P0_Crate 0")
    scenery.scatter_at("Stack", [(30, n, 0) for n in range(3)], kits[0])


def described(path):
    file, found = Gltf(path), {}
    for each in file.placed:
        mesh = each.mesh is not None and file.json["meshes"][each.mesh]
        key = each.name, tuple(parent.name for parent in each.parents)
        assert key not in found
        material = mesh and mesh["primitives"][0].get("material")
        shown = mesh and (mesh["name"], material is not None and file.json["materials"][material])
        found[key] = shown, each.extras, pytest.approx(each.matrix, abs=2e-4)
    return found, len(file.json["nodes"]), len(file.json["meshes"])


@pytest.mark.parametrize("seed", range(5))
def test_they_are_written_as_they_are_one_by_one(world, export, monkeypatch, tmp_path, seed):
    village(world, seed)
    assert brute_force.assert_agrees(api.picker(), 20, seed)
    with monkeypatch.context() as patch:
        patch.setattr(alike, "_look_of", lambda _: None)
        slow, problems = export("slow.glb"), world.check()
        world.export(tmp_path / "slow.json")
    monkeypatch.setattr(plain_nodes, "MANY", 0)
    quick = export("quick.glb")
    world.export(tmp_path / "quick.json")
    assert (quick[1:], world.check()) == (slow[1:], problems)
    (found, *counts), (wanted, *wanted_counts) = described(quick.scene), described(slow.scene)
    assert (found.keys(), counts) == (wanted.keys(), wanted_counts)
    for key, (shown, extras, matrix) in found.items():
        assert (shown, extras, matrix.expected) == wanted[key], key
    assert _numbers(tmp_path / "quick.json") == pytest.approx(
        _numbers(tmp_path / "slow.json"), abs=2e-4
    )


_OTHER_VALUES = {"BOOLEAN": [True], "INT": [3], "FLOAT": [2.5], "STRING": []}


@pytest.mark.parametrize("body", [None, "dynamic"])
def test_any_collision_setting_sets_a_placement_apart(world, monkeypatch, tmp_path, body):
    world.assign(scenery.cube("Box", collection=(kit := scenery.kit("Kit"))), "Default")
    for each in bpy.data.objects["Box"].tussock_collision.bl_rna.properties:
        if each.is_readonly or each.identifier == "version":
            continue
        values = each.enum_items.keys() if each.type == "ENUM" else _OTHER_VALUES.get(each.type, ())
        for value in [None, *values]:
            obj = scenery.place(each.identifier, kit, (len(bpy.data.objects) * 3, 0, 0))
            if body:
                world.assign(obj, "Default", body)
            if value is not None:
                length = getattr(each, "array_length", 0)
                setattr(obj.tussock_collision, each.identifier, [value] * length or value)
    world.export(tmp_path / "quick.json")
    monkeypatch.setattr(alike, "_look_of", lambda _: None)
    world.export(tmp_path / "slow.json")
    assert len(bpy.data.objects) > 50
    assert _numbers(tmp_path / "quick.json") == pytest.approx(
        _numbers(tmp_path / "slow.json"), abs=2e-4
    )


def _numbers(path):
    """Returns every value in a JSON file, by its path."""
    found, waiting = {}, [((), json.loads(path.read_bytes()))]
    for key, value in waiting:
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += [((*key, name), each) for name, each in items]
        else:
            found[key] = value
    return found


def test_the_exporter_is_given_one_object_for_many_props(world, export, monkeypatch):
    kit = scenery.kit("Kit")
    world.assign(scenery.cube("Box", collection=kit), "Default")
    for number in range(600):
        scenery.place("Prop", kit, (number, 0, 0))
    given, run = [], operators.run

    def counting(*arguments, **settings):
        given.append(len(bpy.context.scene.objects))
        run(*arguments, **settings)

    monkeypatch.setattr(operators, "run", counting)
    boxes = Gltf(export().scene).with_meshes()
    assert (given, sorted(each.location[0] for each in boxes)) == ([1], list(range(600)))


def test_an_export_that_is_stopped_at_any_step_changes_nothing(world, tmp_path):
    village(world, 0)
    api.add_foliage(bpy.data.objects["Stack"])
    (path := tmp_path / "level.glb").write_bytes(b"earlier")
    before = snapshots.take()
    for count in itertools.count(1):
        features = CollisionExport(True, "mask"), PlantExport(True, False, None)
        steps = level.steps(bpy.context.scene, path, ExportOptions(), *features)
        shares = list(itertools.islice(steps, count))
        steps.close()
        assert (snapshots.take(), list(tmp_path.iterdir())) == (before, [path])
        if len(shares) < count:
            break
        assert path.read_bytes() == b"earlier"
    assert (len(shares) > 2, sorted(shares), path.read_bytes()[:4]) == (True, shares, b"glTF")


def test_a_collision_export_that_is_stopped_at_any_step_changes_no_file(world, tmp_path):
    world.assign(box := scenery.cube("Box", collection=scenery.kit("Kit")), "Default")
    scenery.scatter_at("Stack", [(n, 0, 0) for n in range(900)], box)
    (path := tmp_path / "level.json").write_bytes(b"earlier")
    for count in itertools.count(1):
        steps = export_json.steps(
            world.scene, path, tmp_path / "level.h", export_json.JsonOptions()
        )
        shares = list(itertools.islice(steps, count))
        steps.close()
        if len(shares) < count:
            break
        assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"earlier")
    assert (len(shares) > 1, sorted(shares)) == (True, shares)
    assert len(json.loads(path.read_bytes())["shapes"]) == 900
