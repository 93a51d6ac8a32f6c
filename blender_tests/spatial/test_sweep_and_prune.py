import numpy as np
import pytest
from bl_ext.user_default.tussock.spatial import sweep_and_prune
from hypothesis import given
from hypothesis import strategies as st


def found(boxes):
    batches = sweep_and_prune.overlapping(boxes)
    return sorted((min(pair), max(pair)) for a, b in batches for pair in zip(a, b, strict=True))


def brute_force(boxes):
    reaches = (boxes[:3, :, None] <= boxes[3:, None]).all(axis=0)
    return list(map(tuple, np.argwhere(np.triu(reaches & reaches.T, 1))))


@given(st.lists(st.tuples(*[st.integers(-4, 4)] * 3, *[st.integers(0, 3)] * 3), max_size=40))
def test_boxes_that_touch_coincide_or_are_flat_pair_once(rows):
    boxes = np.array(rows, float).reshape(-1, 6).T
    boxes[3:] += boxes[:3]
    assert found(boxes) == brute_force(boxes)


@pytest.mark.parametrize("spread", [(60, 60, 2), (1, 300, 1), (9, 9, 9), (0, 0, 200)])
def test_a_level_with_floors_and_a_far_outlier_in_several_batches(monkeypatch, spread):
    monkeypatch.setattr(sweep_and_prune, "_CANDIDATES_AT_ONCE", 500)
    chance = np.random.default_rng(1)
    low = chance.uniform(-1, 1, (900, 3)) * spread
    boxes = np.hstack([low, low + chance.lognormal(0, 0.7, (900, 3))]).T
    boxes[:, :3] = np.array([(-400, -400, -1, 400, 400, 0)]).T
    boxes[:, 3] += 1e9
    assert found(boxes) == brute_force(boxes) != []
