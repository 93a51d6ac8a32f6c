"""A release in which every node group has a higher version, and the files that cross over.

That release is a copy of the installed add-on with its version constants raised, in a new Blender.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.blender import compat
from bl_ext.user_default.tussock.foliage.nodes import VERSION
from bl_ext.user_default.tussock.scene.instances.edit_list import GROUP
from mathutils import Matrix

from blender_tests import snapshots
from blender_tests.blender.nodes import next_release
from blender_tests.editing.test_remove import instances
from blender_tests.export import gardens, shading
from blender_tests.export.gltf_reader import Gltf
from blender_tests.released.test_promises import FILES
from tools import plants, scenery, session

LEVELS = "0.1.0", "today"
_CONSTANT = re.compile(r'(^VERSION = |NodeGroup(?:Role|Spec)\("[^"]+", )(\d+)', re.MULTILINE)


def copy_with_higher_versions(target):
    shutil.copytree(Path(api.__file__).parent, target, ignore=shutil.ignore_patterns("__pycache__"))
    (target / "blender_manifest.toml").unlink(missing_ok=True)
    for path in target.rglob("*.py"):
        text = path.read_text("utf-8")
        if "NodeGroup" in text or path.parent.name == "nodes":
            path.write_text(_CONSTANT.sub(lambda m: f"{m[1]}{int(m[2]) + 1}", text), "utf-8")


def save_todays_level(path):
    """A scatter of Y-up plants with one removed, and a baked lawn with keys and a pusher."""
    session.clear_scene()
    scene, hero = bpy.context.scene, scenery.add("Hero")
    plants.wind(2)
    plants.move(hero, {1: (-1, 5, 0.3), 4: (1, 5, 0.3)})
    reed = gardens.into(scenery.kit("Kit"), plants.blades("Reed", [(0, 0, 0)], width=0.2))
    reed.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X"))
    reed.rotation_euler.x = np.pi / 2
    field = scenery.scatter_at("Field", [(x, 0, 0) for x in range(4)], reed)
    field.modifiers[0].node_group.nodes["Object Info"].transform_space = "RELATIVE"
    api.remove_instances(instances(api.picker())[2])
    api.add_foliage(field).stiffness = 0.3
    lawn = api.add_foliage(plants.blades("Lawn", plants.grid(3, 0.3) + np.array((0, 5, 0)), 0.5))
    lawn.plants, lawn.pin_attribute, scene.frame_end = "islands", "Other", 8
    lawn.root = 1, 2, 3
    lawn.add_pusher(hero, radius=0.4)
    owner, name = compat.input_property(lawn.modifier, "Damping")
    for frame, lawn.damping in (1, 0.1), (8, 0.9):
        owner.keyframe_insert(name, frame=frame)
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    lawn.bake()
    bpy.ops.wm.save_mainfile()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has a folder for each level, with what this release and the next made of the level."""
    root = tmp_path_factory.mktemp("upgrades")
    copy_with_higher_versions(root / "tussock_next")
    shutil.copytree(FILES, root / "0.1.0")
    (root / "today").mkdir()
    save_todays_level(root / "today/level.blend")
    for level in LEVELS:
        bpy.ops.wm.open_mainfile(filepath=str(root / level / "level.blend"), load_ui=False)
        (root / level / "now.json").write_text(json.dumps(next_release.state(api)))
        api.export_level(root / level / "now.glb")
    command = [sys.executable]
    if bpy.app.binary_path:
        command = [bpy.app.binary_path, "--factory-startup", "--background", "--python"]
    variables = {"TUSSOCK_NEXT": str(root), "BLENDER_USER_RESOURCES": str(root / "profile")}
    result = subprocess.run(
        [*command, next_release.__file__],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return root


def reports(folder, level):
    """This release's state of the level, and the next release's report."""
    return (json.loads((folder / level / name).read_text()) for name in ("now.json", "report.json"))


def assert_same_level(found, wanted):
    assert (found["foliage"], found["removed"]) == (wanted["foliage"], wanted["removed"])
    np.testing.assert_allclose(found["points"], wanted["points"], atol=1e-5)


@pytest.mark.parametrize("level", LEVELS)
def test_older_groups_play_and_export_as_they_did(folder, level):
    now, report = reports(folder, level)
    assert (report["opened"]["groups"], now["removed"]) == (now["groups"], [2])
    assert_same_level(report["opened"], now)
    (points, wanted), (new_points, found) = (
        shading.inputs_of(Gltf(folder / level / name)) for name in ("now.glb", "next.glb")
    )
    np.testing.assert_allclose(new_points, points, atol=1e-6)
    assert wanted["pin_baked"].any()
    for name in wanted:
        np.testing.assert_allclose(found[name], wanted[name], atol=1e-6, err_msg=name)


@pytest.mark.parametrize("level", LEVELS)
def test_update_rebuilds_foliage_and_keeps_inputs_keys_and_bakes(folder, level):
    now, report = reports(folder, level)
    groups = report["updated"]["groups"]
    assert {version for role, version in groups if role.startswith("foliage")} == {VERSION + 1}
    assert_same_level(report["updated"], now)
    if level == "today":
        lawn = now["foliage"]["Lawn"]
        assert (lawn["is_baked"], 0.5 < lawn["damping"] < 0.89) == (True, True)


@pytest.mark.parametrize("level", LEVELS)
def test_removing_one_more_instance_rebuilds_the_groups_of_the_edits(folder, level):
    _, report = reports(folder, level)
    (removed, fewer), edited = report["removed more"], report["edited"]
    assert (edited["removed"], fewer) == (sorted([2, removed]), 1)
    assert {v for role, v in edited["groups"] if not role.startswith("foliage")} == {
        GROUP.version + 1
    }


@pytest.mark.parametrize("level", LEVELS)
def test_older_foliage_can_be_removed(folder, level):
    now, report = reports(folder, level)
    left, others = report["without foliage"], [g for g in now["groups"] if "foliage" not in g[0]]
    assert (left["foliage"], left["groups"], left["removed"]) == ({}, others, [2])


def test_newer_groups_play_but_are_refused_by_name_and_nothing_changes(folder, tmp_path):
    _, report = reports(folder, "today")
    bpy.ops.wm.open_mainfile(filepath=str(folder / "today/newer.blend"), load_ui=False)
    np.testing.assert_allclose(next_release.points_at(6), report["edited"]["points"], atol=1e-5)
    field, lawn, hero = (bpy.data.objects[name] for name in ("Field", "Lawn", "Hero"))
    foliage, bare = api.foliage(lawn), plants.blades("Bare", [(9, 9, 0)])
    plant = instances(api.picker())[0]
    before = snapshots.take(), next_release.versions()
    for name, command in (
        ("Lawn", foliage.sync),
        ("Lawn", foliage.update),
        ("Lawn", foliage.remove),
        ("Lawn", foliage.bake),
        ("Lawn", foliage.clear_bake),
        ("Lawn", foliage.write_pin_color),
        ("Lawn", foliage.new_force_texture),
        ("Lawn", lambda: setattr(foliage, "stiffness", 0.1)),
        ("Lawn", lambda: setattr(foliage, "field_collection", None)),
        ("Lawn", lambda: foliage.add_pusher(bare)),
        ("Lawn", lambda: foliage.remove_source(hero)),
        ("Lawn", lambda: foliage.play_force_texture(None)),
        ("Lawn", lambda: foliage.bake_force_texture(tmp_path / "wind.json")),
        ("Lawn", lambda: api.add_foliage_as_one([bare, lawn])),
        ("Field|Lawn", lambda: api.export_level(tmp_path / "level.glb")),
        ("Field", lambda: api.removed_instances(field)),
        ("Field", lambda: api.remove_instances(plant)),
        ("Field", lambda: api.restore_instances(field)),
        ("Field", lambda: api.make_real(plant)),
    ):
        with pytest.raises(api.TussockError, match=f'"({name})" .*newer Tussock'):
            command()
        assert (snapshots.take(), next_release.versions()) == before
    (problem,) = foliage.problems()
    assert ("newer Tussock" in problem, list(tmp_path.iterdir())) == (True, [])
