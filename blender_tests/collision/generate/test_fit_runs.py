"""Checking fitted parts, stopping a fit, and fitting from the command line."""

import json
import subprocess
import sys
from pathlib import Path

import bpy
import pytest
from bl_ext.user_default.tussock import api, cli
from bl_ext.user_default.tussock.collision.generate import fit as fitting

from blender_tests import snapshots
from blender_tests.collision.generate import models
from blender_tests.collision.generate.test_placed_parts import placed
from blender_tests.export import gardens
from tools import scenery


def test_check_finds_a_mesh_that_has_left_its_collider(world):
    crate = scenery.cube("Crate")
    world.fit_collider(crate, "box")
    crate.location, crate.scale = (5, 0, 0), (3, 3, 3)
    crate.data.vertices[0].co.x += 0.001
    crate.data.update()
    assert world.check() == []
    crate.data.vertices[0].co.x -= 0.5
    crate.data.update()
    (problem,) = world.check()
    assert (problem.kind, problem.objects, "149.7 cm" in problem.message) == (
        "stale_collider",
        ("Crate",),
        True,
    )
    world.fit_collider(crate, "box")
    assert world.check() == []


def test_check_keeps_a_budget(world):
    ball = gardens.into(scenery.kit("Kit"), scenery.ball("Ball", detail=3))
    world.fit_collider(ball, "convex", max_points=40)
    placed(ball, "object")
    world.set_budget(2, 1, 40)
    assert world.check() == []
    world.set_budget(1, 1, 39)
    assert [(each.kind, each.objects[0]) for each in world.check()] == [("over_budget", "Wood")] * 2


def test_a_cancelled_decomposition_ends_its_process_and_changes_nothing(world, monkeypatch):
    arch, started, popen = scenery.arch(), [], subprocess.Popen
    before = snapshots.take()

    def note(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", note)
    steps = fitting.steps(
        bpy.context.scene, [fitting.FitTarget(arch, [arch])], fitting.FitOptions("decomposed")
    )
    while not started:
        next(steps)
    steps.close()
    assert started[0].returncode not in {None, 0}
    assert (snapshots.differences(before, snapshots.take()), world.collider(arch)) == ([], None)


def test_without_coacd_only_that_shape_is_off(world, monkeypatch):
    monkeypatch.setattr(sys, "path", [p for p in sys.path if not Path(p, "coacd").exists()])
    arch = scenery.arch()
    with pytest.raises(api.TussockError, match="no build for this system"):
        world.fit_collider(arch, "decomposed")
    assert world.fit_collider(arch).shape == "mesh"


def test_the_command_line_fits_a_kit(world, tmp_path, capfd):
    kit = scenery.kit("Kit")
    scenery.cube("Crate", collection=kit), scenery.cube("Crate_LOD1", collection=kit)
    gardens.into(kit, scenery.ball("Ball", detail=3)), scenery.cube("Other")
    path = str(tmp_path / "kit.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    capfd.readouterr()
    assert cli.main(["fit", path, "-o", path, "--collection", "Kit", "--json"]) == 0
    printed = capfd.readouterr().out
    fits = json.loads(printed[printed.index("{") :])["fits"]
    assert {each["object"]: each["shape"] for each in fits} == {"Crate": "box", "Ball": "sphere"}
    bpy.ops.wm.open_mainfile(filepath=path, load_ui=False)
    assert sorted(bpy.data.collections["Kit Colliders"].objects.keys()) == [
        "Ball Sphere",
        "Crate Box",
    ]
    assert cli.main(["fit", path, "-o", path, "--collection", "None"]) == 2


def test_parts_built_from_faces_are_not_stale(world):
    pair = models.joined("Pair", [scenery.cube("A"), scenery.ball("B", (5, 0, 0))])
    world.fit_collider(pair, "box", faces=range(6, len(pair.data.polygons)))
    world.fit_collider(pair, "box", faces=range(6))
    assert world.check() == []
    assert "fitted to faces" in world.fit_collider(pair, "box").notes[0]
