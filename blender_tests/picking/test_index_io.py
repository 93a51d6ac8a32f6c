import hashlib
import io
import os
import struct
from itertools import pairwise
from pathlib import Path

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.blender import files
from bl_ext.user_default.tussock.scene.index import registry
from bl_ext.user_default.tussock.spatial.octree import index_file
from bl_ext.user_default.tussock.spatial.octree.topology import Layout
from hypothesis import example, given
from hypothesis import strategies as st

from blender_tests import brute_force
from tools import scenery

VERSION_1 = Path(__file__).with_name("version-1.tussock-index")


def build_level():
    """Builds a level whose coordinates are small binary fractions, so exact in any Blender."""
    scenery.terrain("Ground", 16, 16, lambda x, y: (x * y) % 3 / 4)
    points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    faces = [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)]
    rock = scenery.add("Rock", scenery.mesh("Rock", points, faces), (0, 0, 6))
    scenery.scatter_at(
        "Rocks", [(x - 6, y - 6, 3) for x, y in 3 * np.array([*np.ndindex(5, 5)])], rock
    )


@pytest.fixture
def saved(picker, tmp_path):
    """An index file, with its level freshly opened."""
    build_level()
    picker.ray((0, 0, 9), (0, 0, -1))
    # An edit first, so that the rows are not in the order of a first reading.
    bpy.data.objects["Ground"].hide_set(True)
    picker.ray((0, 0, 9), (0, 0, -1))
    bpy.data.objects["Ground"].hide_set(False)
    picker.save_index(tmp_path / "level.tussock-index")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    return tmp_path / "level.tussock-index"


def test_a_saved_index_loads_every_tree_and_saves_to_the_same_bytes(picker, saved):
    report = picker.load_index("//level.tussock-index")
    assert (report.loaded, report.rebuilt) == (3, 0)
    assert brute_force.assert_agrees(picker) > 25
    picker.save_index(saved.with_name("again"))
    assert saved.with_name("again").read_bytes() == saved.read_bytes()


def test_the_trees_in_use_are_the_ones_from_the_file(picker, saved):
    stored = index_file.decode(saved.read_bytes())
    backwards = {key: Layout(v.order[::-1], v.leaves, v.levels) for key, v in stored.items()}
    files.write_atomically(saved, index_file.encode(backwards))
    assert picker.load_index(saved).rebuilt == 0
    index = registry.current()
    trees = [source.loaded.tree for source in index.surfaces()] + [
        index.placements.branches()[0].tree
    ]
    assert sorted(t.layout.order.tolist() for t in trees) == sorted(
        layout.order.tolist() for layout in backwards.values()
    )
    assert brute_force.assert_agrees(picker) > 25


def test_a_file_of_format_version_1_loads(picker):
    build_level()
    report = picker.load_index(VERSION_1)
    assert (report.loaded, report.rebuilt) == (3, 0)
    assert brute_force.assert_agrees(picker) > 25


def test_only_the_stale_trees_are_rebuilt(picker, saved, caplog):
    bpy.data.objects["Ground"].data.vertices[20].co.z = 5
    report = picker.load_index(saved)
    assert (report.loaded, report.rebuilt) == (1, 2)
    assert "is stale: rebuilt 2 of the scene's 3 trees" in report.message
    assert report.message in caplog.text
    assert brute_force.assert_agrees(picker) > 25


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: b"", "not a Tussock index"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "not a Tussock index"),
        (lambda data: data.replace(b"\r\n", b"\n"), "not a Tussock index"),
        (lambda data: data[:-100], "damaged or cut short"),
        (lambda data: data[:200] + b"\xff" + data[201:], "damaged"),
        (lambda data: data[:16] + b"\x02" + data[17:], "format version 2"),
    ],
)
def test_a_damaged_file_is_rebuilt_with_a_message_and_left_alone(picker, saved, damage, words):
    damaged = damage(saved.read_bytes())
    saved.write_bytes(damaged)
    report = picker.load_index(saved)
    assert (report.loaded, report.rebuilt) == (0, 3)
    assert words in report.message
    assert saved.read_bytes() == damaged
    assert brute_force.assert_agrees(picker) > 25


def test_a_wrong_tree_with_a_right_checksum_is_rebuilt(picker, saved):
    stored = index_file.decode(saved.read_bytes())
    for layout in stored.values():
        layout.order[0] = 10**6
    files.write_atomically(saved, index_file.encode(stored))
    assert picker.load_index(saved).rebuilt == 3
    assert brute_force.assert_agrees(picker) > 25


def read_as_documented(body):
    """Returns each tree's arrays by fingerprint, as docs/formats.md says. None if malformed."""
    stream = io.BytesIO(body[20:])

    def read(code):
        return struct.unpack(f"<{code}", stream.read(struct.calcsize(f"<{code}")))

    trees = {}
    try:
        for _ in range(*read("I")):
            key, array_count = read("32sI")
            trees[key] = [list(read(f"{read('I')[0]}i")) for _ in range(array_count)]
            if array_count < 2:
                return None
    except struct.error:
        return None
    return trees


def is_valid_tree(arrays, item_count, leaf_size):
    """Returns whether one root reaches every item once, through nodes of the allowed sizes."""
    order, leaves, *levels = arrays
    count = len(order)
    for depth, starts in enumerate([leaves, *reversed(levels)]):
        sizes = {end - start for start, end in pairwise(starts)}
        allowed = set(range(1, (8 if depth else leaf_size) + 1))
        if not sizes or not sizes <= allowed or (starts[0], starts[-1]) != (0, count):
            return False
        count = len(starts) - 1
    return len(levels) > 0 and count == 1 and sorted(order) == list(range(item_count))


def check_reader(offset, noise):
    """Overwrites bytes of a good file, repairs the checksum, and checks what the reader does."""
    body = bytearray(VERSION_1.read_bytes()[:-32])
    body[offset : offset + len(noise)] = noise
    data, expected = bytes(body) + hashlib.sha256(body).digest(), read_as_documented(body)
    if expected is None:
        with pytest.raises(api.TussockError, match="damaged"):
            index_file.decode(data)
        return "refused"
    layouts = index_file.decode(data)
    assert {
        key: [array.tolist() for array in (layout.order, layout.leaves, *layout.levels)]
        for key, layout in layouts.items()
    } == expected
    usable = 0
    for key, layout in layouts.items():
        # The ground, the rock and the top-level tree.
        for size in (512, 4), (4, 4), (27, 1):
            assert layout.fits(*size) == is_valid_tree(expected[key], *size)
            usable += layout.fits(*size)
    return f"{usable} usable"


@given(
    st.integers(20, 100) | st.integers(20, VERSION_1.stat().st_size - 33),
    st.binary(min_size=1, max_size=8),
)
@example(20, b"")
def test_any_bytes_under_a_right_checksum_read_as_the_format_says(offset, noise):
    check_reader(offset, noise)


def test_a_flipped_bit_in_any_field_reads_as_the_format_says():
    body = VERSION_1.read_bytes()[:-32]
    # Every field is a multiple of four bytes long, with its low byte first.
    outcomes = {check_reader(at, bytes([body[at] ^ 1])) for at in range(20, len(body), 4)}
    assert outcomes == {"refused", "2 usable", "3 usable"}


def test_an_empty_scene_saves_and_loads(picker, tmp_path):
    picker.save_index(tmp_path / "empty")
    assert picker.load_index(tmp_path / "empty").message == "Loaded the index from empty."


def test_bad_paths_are_named_and_nothing_is_written(picker, tmp_path):
    (tmp_path / "folder").mkdir()
    for call, path, words in [
        (picker.load_index, tmp_path / "none", "Cannot read .*none"),
        (picker.load_index, tmp_path, "Cannot read"),
        (picker.save_index, tmp_path / "no" / "folder", "Cannot write"),
        (picker.save_index, tmp_path / "folder", "Cannot write"),
        (picker.save_index, tmp_path / "level.blend", "named like a .blend"),
        (picker.save_index, "//index", "Save that file first"),
        (picker.save_index, "", "must name a file"),
        (picker.load_index, None, "must name a file"),
    ]:
        with pytest.raises(api.TussockError, match=words):
            call(path)
    assert os.listdir(tmp_path) == ["folder"]


def test_an_interrupted_write_leaves_the_old_file_intact(tmp_path):
    def chunks():
        yield b"new"
        raise KeyboardInterrupt

    (tmp_path / "index").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        files.write_atomically(tmp_path / "index", chunks())
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("index", b"old")]


def test_preparing_reports_rising_progress_and_survives_an_interruption(picker):
    build_level()

    def interrupt(_share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        picker.prepare(interrupt)
    shares = []
    summary = picker.prepare(shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1], len(shares) > 4) == (0, 1, True)
    assert (summary.objects, summary.instances, summary.meshes, summary.triangles) == (
        3,
        25,
        2,
        516,
    )
