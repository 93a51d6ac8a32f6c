"""A full disk, an interruption, damaged files, and scenes past the limits."""

import json
import os
import resource
import signal
import sys
from contextlib import contextmanager

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.blender import limits
from bl_ext.user_default.tussock.collision.formats import json_reader
from bl_ext.user_default.tussock.export.writers import operators
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import memory
from blender_tests import snapshots
from blender_tests.export.writers.test_usd import HAS_USD
from tools import plants, scenery
from tools.locations import ROOT

WRITERS = {
    "a.json": lambda path: api.collision().export(path, header=path.with_suffix(".h")),
    "a.tussock-index": lambda path: api.picker().save_index(path),
    "wind.json": lambda path: api.foliage(bpy.data.objects["Grass"]).bake_force_texture(
        path, size=96, frames=(1, 2), image="exr"
    ),
} | dict.fromkeys(["a.glb", "a.gltf", "a.fbx", *["a.usdc"] * HAS_USD], api.export_level)


@contextmanager
def capped(kind, most):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (most, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


@contextmanager
def a_full_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    with capped(resource.RLIMIT_FSIZE, 20_000), pytest.raises(api.TussockError):
        yield


@contextmanager
def an_interruption():
    """As Ctrl+C would, once all is written and nothing has been put in place."""

    def interrupt(_frame, event, function):
        if event == "c_call" and function is os.fsync:
            raise KeyboardInterrupt

    sys.setprofile(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("name", WRITERS)
def test_the_old_files_stay_whole(picker, tmp_path, name):
    field, ground = plants.field("TURBULENCE"), scenery.terrain("Ground", 70, 50)
    api.add_foliage(plants.blades("Grass", plants.grid(2, 9)))
    api.collision().assign(ground, "Default")
    WRITERS[name](tmp_path / name)
    old = {path: path.read_bytes() for path in tmp_path.iterdir()}
    field.field.strength, ground.data.vertices[0].co.z = 3, 9
    before = snapshots.take()
    for mishap in a_full_disk, an_interruption:
        with mishap():
            WRITERS[name](tmp_path / name)
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == old
        assert snapshots.take() == before


def nest(count):
    """About `count` instances of a collider. Before 4.5, only collections are counted quickly."""
    kit = scenery.kit("Kit")
    source = scenery.cube("Cube", collection=kit)
    api.collision().assign(source, "Default")
    if hasattr(source, "evaluated_geometry"):
        for home in kit, kit, None:
            source = scenery.scatter_at(
                "Level", np.zeros((round(count ** (1 / 3)), 3)), source, home
            )
    else:
        # The innermost empties are instances too, and as many as the cubes.
        for depth in range(4):
            kit, inner = scenery.kit("Level"), kit
            for _ in range(round((count / 2) ** (1 / 3)) if depth < 3 else 1):
                scenery.place("Placed", inner, collection=kit if depth < 3 else None)
    bpy.context.view_layer.update()


def test_a_billion_nested_instances_are_refused_in_little_memory(picker, tmp_path):
    nest(10**9)
    works = picker.prepare, api.collision().check, lambda: api.export_level(tmp_path / "a.glb")
    with capped(resource.RLIMIT_AS, memory.mapped() + 3 * 2**30):
        for work in works:
            with pytest.raises(api.TussockError, match="over 20,000,000 objects and instances"):
                work()


def test_running_out_of_memory_is_reported_and_remembered_until_a_change(picker):
    nest(15 * 10**6)
    cap = capped(resource.RLIMIT_AS, memory.mapped() + 2**29)
    with cap, pytest.raises(RuntimeError, match=r"^Error: There is not enough memory"):
        bpy.ops.tussock.prepare_index()
    with pytest.raises(api.TussockError, match="not enough memory"):
        picker.ray((0, 0, 9), (0, 0, -1))
    bpy.data.batch_remove(bpy.data.objects)
    scenery.cube("Cube")
    assert picker.ray((0, 0, 9), (0, 0, -1)).distance == 8


def test_an_export_that_is_interrupted_midway_gives_every_name_back(picker, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        assert bpy.data.objects["Grass"] != grass
        raise KeyboardInterrupt

    grass = api.add_foliage(plants.blades("Grass", plants.grid(2, 9))).object
    scenery.cube("Child").parent = grass
    before = snapshots.take()
    monkeypatch.setattr(operators, "run", interrupt)
    with pytest.raises(KeyboardInterrupt):
        api.export_level(tmp_path / "a.glb")
    assert (snapshots.take(), list(tmp_path.iterdir())) == (before, [])


def test_a_mesh_or_an_image_past_its_limit_is_named(picker, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRIANGLES", 11)
    monkeypatch.setattr(limits, "MAX_ALPHA_PIXELS", 100)
    scenery.cube("Cube", (5, 0, 0))
    scenery.quad("Card", material=scenery.material("Leaf", texture=scenery.grass_image()))
    with pytest.raises(api.TussockError, match="A mesh has 12 triangles"):
        picker.ray((5, 0, 9), (0, 0, -1))
    assert picker.ray((0.9, 0.9, 9), (0, 0, -1)).object.name == "Card"
    assert "over 100 pixels" in picker.unreadable_materials()["Leaf"]


EXPORT = (ROOT / "blender_tests/collision/stored/version_1.json").read_bytes()
TOKENS = [b"1e999", b"-1", b"null", b"[]", b"{}", b'"\\ud800"', b"9" * 5000, b"true", b"0.5", b'""']


@settings(max_examples=200)
@given(st.integers(0, 10**6), st.sampled_from(TOKENS) | st.binary(max_size=3))
def test_any_damage_to_an_export_gives_a_level_or_a_clear_error(place, token):
    """One value is replaced, so that most of these are still JSON."""
    starts = [at + 2 for at in range(len(EXPORT)) if EXPORT[at : at + 2] in (b": ", b", ")]
    start = starts[place % len(starts)]
    end = min(at for mark in b",]}" if (at := EXPORT.find(mark, start)) >= 0)
    data = EXPORT[:start] + token + EXPORT[end:]
    try:
        document = json_reader.parse(data, "a.json")
    except api.TussockError:
        return
    assert document.content == json.loads(data)
    assert all(
        document.collider(shape).group in document.table.by_name
        for shape in document.content["shapes"]
    )
