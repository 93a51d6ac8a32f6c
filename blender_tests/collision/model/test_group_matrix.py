import re
from itertools import product

import numpy as np
import pytest
from bl_ext.user_default.tussock.collision.formats import identifiers
from bl_ext.user_default.tussock.collision.model import fitting, shared_bits
from bl_ext.user_default.tussock.collision.model.groups import RESPONSES, GroupMatrix
from hypothesis import given
from hypothesis import strategies as st

from blender_tests.collision.levels import AWKWARD_NAMES

edits = st.tuples(
    st.sampled_from(["add", "add", "remove", "rename", "move", *RESPONSES]),
    st.integers(0, 31),
    st.integers(0, 31),
)
names = st.text(st.characters(min_codepoint=1, codec="utf-8"), min_size=1, max_size=5)


@given(st.lists(edits, min_size=20, max_size=60))
def test_bits_and_responses_outlast_any_edits(steps):
    table, bits, truth = GroupMatrix(), {"Default": 0}, {}
    for number, (edit, i, j) in enumerate(steps):
        a, b = (list(bits)[each % len(bits)] for each in (i, j))
        new = f"G{number}"
        if edit == "add" and len(bits) < 32:
            table, bits[new] = table.with_group(new), min(set(range(32)) - {*bits.values()})
        elif edit == "remove" and len(bits) > 1:
            table, gone = table.without(a), bits.pop(a)
            truth = {pair: response for pair, response in truth.items() if gone not in pair}
        elif edit == "rename":
            table, bits[new] = table.renamed(a, new), bits.pop(a)
        elif edit == "move":
            table = table.moved(a, j % len(bits))
        elif edit in RESPONSES:
            table = table.with_response(a, b, edit)
            truth[frozenset((bits[a], bits[b]))] = edit
    assert {group.name: group.bit for group in table.groups} == bits
    for name, bit in bits.items():
        row = {b: truth.get(frozenset((bit, b)), "collide") for b in bits.values()}
        assert [table.response(name, other) for other in bits] == list(row.values())
        assert table.collide_masks[bit] == sum(1 << b for b in row if row[b] != "ignore")
        assert table.notify_masks[bit] == sum(1 << b for b in row if row[b] == "notify")


@given(st.lists(names | st.sampled_from(AWKWARD_NAMES), min_size=1, max_size=32, unique=True))
def test_any_names_give_distinct_identifiers_that_are_not_reserved(titles):
    table = GroupMatrix(())
    for title in filter(str.strip, titles):
        table = table.with_group(title)
    given_names = list(identifiers.of_groups(table).values())
    assert len(set(given_names)) == len(table.groups)
    assert all(re.fullmatch(r"e[A-Z0-9][A-Za-z0-9]*(_\d+)?", each) for each in given_names)


@given(st.integers(0, 999), st.integers(1, 6))
def test_a_small_matrix_fits_blenders_bits_exactly(seed, count):
    upper = np.triu(np.random.default_rng(seed).random((count, count)) < 0.6, 1)
    wanted = upper | upper.T
    masks = shared_bits.assign(wanted, ~wanted, 20)
    for a, b in product(range(count), repeat=2):
        assert a == b or bool(masks[a] & masks[b]) == wanted[a, b]


@given(st.integers(0, 999), st.sampled_from([1, 4, 3000]), st.tuples(*[st.integers(0, 9)] * 3))
def test_any_points_give_a_hull_that_physx_can_cook(seed, count, sides):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    points *= sides / np.linalg.norm(points, axis=1, keepdims=True)
    hull = fitting.hull_points(points, 0.001)
    assert 4 <= len(hull) <= 128
    assert np.linalg.matrix_rank(hull - hull[0], tol=1e-4) == 3
    # A flat hull gains up to four half-thicknesses, each 1 mm or 0.03% of its three sides.
    grown = np.ptp(hull, axis=0) - np.ptp(points, axis=0)
    is_flat = count < 5 or 0 in sides
    allowed = max(0.004, 0.0012 * np.ptp(points, axis=0).sum()) if is_flat else 1e-9
    assert -1e-9 <= grown.min() <= grown.max() <= allowed


@pytest.mark.parametrize(("count", "roughness", "allowed"), [(200, 0.3, 0.01), (5000, 0, 0.035)])
def test_a_thinned_hull_stays_close_to_a_rock_and_to_a_ball(count, roughness, allowed):
    chance = np.random.default_rng(0)
    directions = chance.normal(size=(count + 2000, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    points = directions[:count] * chance.uniform(1 - roughness, 1, (count, 1))
    full, kept = (
        (each @ directions[count:].T).max(axis=0)
        for each in (points, fitting.hull_points(points, 0.001))
    )
    assert (full - kept).max() < allowed
