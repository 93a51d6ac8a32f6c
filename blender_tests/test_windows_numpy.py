"""What differs on Windows. `make test BPY=4.5 NUMPY=windows` makes these bite."""

import struct
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.core import image_files
from bl_ext.user_default.tussock.foliage.force_texture.grid import Grid
from bl_ext.user_default.tussock.spatial import sweep_and_prune
from bl_ext.user_default.tussock.spatial.mesh import TriangleMesh
from bl_ext.user_default.tussock.spatial.selection import overlap

from blender_tests.spatial.selection.test_frustum import HEIGHT, WIDTH, frustum_of, view_of
from tools import session

PROBE = """
import numpy as np

narrow = [
    np.arange(3),
    np.array([1]),
    np.full(np.int64(2), -1),
    np.zeros(2, int),
    np.ones(2).astype(int),
    np.ones(2, bool).cumsum(),
    np.where([True], 1, 2),
]
wide = [
    np.arange(3, dtype=np.int64),
    np.array([2**31]),
    np.argsort([2, 1]),
    np.flatnonzero([1]).cumsum(),
    np.int64(1),
]
total = np.array([2**30] * 2).sum()
np.zeros(1, np.int32).searchsorted(np.zeros(1, np.int32))
format = memoryview(np.empty(1, np.int32)).format
"""


def test_the_imitation_is_in_force_just_when_asked_for(pytestconfig):
    path, name = Path(api.__file__).with_name("probe.py"), f"{session.EXTENSION}.probe"
    path.write_text(PROBE)
    try:
        sys.path_importer_cache.pop(str(path.parent), None)
        probe = import_module(name)
    finally:
        path.unlink()
    found = {each.itemsize for each in probe.narrow}, probe.total, probe.format == "i"
    is_asked = pytestconfig.getoption("windows_numpy")
    assert found == (({4}, -(2**31), False) if is_asked else ({8}, 2**31, True))
    assert {each.itemsize for each in probe.wide} == {8}


def test_an_exr_of_over_2_gib_lists_where_its_rows_are(monkeypatch):
    row = bytes(2**27)
    monkeypatch.setattr(image_files, "_exr_rows", lambda strip: [row] * 20)
    start = next(image_files.exr([None], 2**23, 20))
    offsets = struct.unpack("<20Q", start[-160:])
    assert offsets == tuple(len(start) + place * (8 + len(row)) for place in range(20))


@pytest.mark.parametrize("far", [1e10, 1e30])
def test_a_plant_far_outside_a_bakes_area_counts_at_the_nearest_edge(far):
    grid = Grid(np.zeros(2), np.ones(2), (2, 2))
    roots = np.array([(0.1, 0.1, 1), (far, far, 5)])
    assert grid.centres(roots)[[0, 3], 2].tolist() == [1, 5]


def test_millions_of_colliders_are_still_cut_into_even_columns():
    low = np.random.default_rng(0).random((2, 2_500_000))
    first, _, side = sweep_and_prune._columns(low, low)
    assert np.bincount(first[0]).max() < 1.1 * low.shape[1] / side


def test_a_marquee_over_billions_of_triangles_still_samples_them_first(monkeypatch):
    sampled, sample = [], overlap._sample
    monkeypatch.setattr(overlap, "_sample", lambda mesh: sampled.append(mesh) or sample(mesh))
    triangles = np.tile(np.arange(3, dtype=np.int32), (2**16, 1))
    mesh = TriangleMesh(np.eye(3, dtype=np.float32), triangles)
    matrices = np.tile(np.c_[np.eye(3), (0, 0, -6)], (2**15, 1, 1))
    placed = overlap.PlacedMeshes([mesh], np.zeros(len(matrices), np.intp), matrices)
    frustum = frustum_of([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)], view_of(True))
    assert overlap.judge(frustum, placed, enclose=False).all()
    assert sampled


def test_the_millionth_instances_faces_have_the_same_colours_everywhere():
    def picture(dtype):
        zero, instance = np.zeros((1, 1), dtype), np.full((1, 1), 10**6, dtype)
        return api.IdImage([], None, zero, zero, instance, zero, np.ones((1, 1))).picture("face")

    assert (picture(np.int32) == picture(np.int64)).all()
