import numpy as np
import pytest
from bl_ext.user_default.tussock.spatial.octree import one_ray, traverse
from bl_ext.user_default.tussock.spatial.octree.topology import Layout
from bl_ext.user_default.tussock.spatial.octree.tree import Octree
from hypothesis import given
from hypothesis import strategies as st

SPREADS = {
    "even": lambda r, n: r.uniform(-50, 50, (3, n)),
    "flat": lambda r, n: r.uniform(-50, 50, (3, n)) * [[1], [1], [0]],
    "one point": lambda r, n: np.full((3, n), 7.0),
    "few points": lambda r, n: r.integers(0, 2, (3, n)) * 1.0,
    "every scale": lambda r, n: r.normal(size=(3, n)) * 10.0 ** r.uniform(-8, 8, n),
    "clumps": lambda r, n: r.integers(0, 3, (3, n)) * 1e3 + r.normal(size=(3, n)) * 1e-2,
    "far away": lambda r, n: r.uniform(-5, 5, (3, n)) + 1e4,
}
cases = st.tuples(st.sampled_from(list(SPREADS)), st.integers(1, 4000), st.integers(0, 999))


def make_boxes(spread, count, seed):
    random = np.random.default_rng(seed)
    centres = SPREADS[spread](random, count)
    return np.concatenate([centres - 0.001, centres + 0.5]).astype(np.float32), random


def assert_tight(tree, boxes):
    """Asserts that each node's box bounds its items to within a few float32 steps."""
    ordered, firsts = boxes[:, tree.layout.order], tree.layout.leaves
    for bounds, starts in zip(tree.bounds[::-1], tree.layout.levels[::-1], strict=True):
        stored = bounds[:, np.arange(8) < np.diff(starts)[:, None]]
        low = np.minimum.reduceat(ordered[:3], firsts[:-1], axis=1)
        high = np.maximum.reduceat(ordered[3:], firsts[:-1], axis=1)
        spare = np.concatenate([low - stored[:3], stored[3:] - high])
        assert (spare > 0).all()
        assert (spare <= 1e-6 * np.abs(stored).max(axis=0)).all()
        firsts = firsts[starts]


def slab_hits(boxes, origin, direction):
    with np.errstate(divide="ignore", invalid="ignore"):
        spans = (boxes.astype(float).reshape(2, 3, -1) - origin[:, None]) / direction[:, None]
    near, far = np.nanmax(spans.min(axis=0), axis=0), np.nanmin(spans.max(axis=0), axis=0)
    return set(np.flatnonzero(np.maximum(near, 0) <= far).tolist())


@given(cases, st.sampled_from([1, 4, 8]))
def test_each_item_is_stored_once_under_tight_nodes_that_are_never_empty(case, leaf_size):
    boxes, _ = make_boxes(*case)
    tree = Octree(boxes, leaf_size)
    assert sorted(tree.layout.order.tolist()) == list(range(boxes.shape[1]))
    assert set(np.diff(tree.layout.leaves)) <= set(range(1, leaf_size + 1))
    assert all(set(np.diff(starts)) <= set(range(1, 9)) for starts in tree.layout.levels)
    assert tree.layout.fits(boxes.shape[1], leaf_size)
    assert_tight(tree, boxes)


@given(cases)
def test_both_traversals_find_every_box_that_a_ray_meets(case):
    boxes, random = make_boxes(*case)
    tree = Octree(boxes, 1)
    directions = random.normal(size=(12, 3))
    directions[:6] = np.concatenate([np.eye(3), -np.eye(3)])
    # Aimed at corners, so the axis-parallel rays run along edges.
    corners = boxes[:3, random.integers(boxes.shape[1], size=12)].T.astype(float)
    origins = corners - directions * 30
    in_bulk = [set() for _ in origins]
    for rays, leaves, _ in traverse.along_rays(tree, origins.T, directions.T, np.full(12, np.inf)):
        for ray, item in zip(rays, tree.layout.order[leaves].tolist(), strict=True):
            in_bulk[ray].add(item)
    for origin, direction, bulk in zip(origins, directions, in_bulk, strict=True):
        leaves, _ = one_ray.along_ray(tree, origin.tolist(), direction.tolist(), 0.0, np.inf)
        truth = slab_hits(boxes, origin, direction)
        assert truth <= set(tree.layout.order[leaves].tolist())
        assert truth <= bulk


@given(cases)
def test_planes_keep_the_boxes_that_reach_them(case):
    boxes, random = make_boxes(*case)
    normals = random.normal(size=(3, 3))
    planes = np.c_[normals, -normals @ (boxes[:3, 0] + 0.1)]
    corners = np.array([boxes[[x, y, z]] for x in (0, 3) for y in (1, 4) for z in (2, 5)])
    heights = (normals @ corners + planes[:, 3:]).max(axis=0).min(axis=0)
    tree = Octree(boxes, 1)
    found = set(tree.layout.order[traverse.within_planes(tree, planes)].tolist())
    assert set(np.flatnonzero(heights >= 0).tolist()) <= found
    assert found <= set(np.flatnonzero(heights >= -1e-5 * np.abs(boxes).max(axis=0)).tolist())


@given(cases)
def test_refitting_is_as_tight_as_building(case):
    boxes, random = make_boxes(*case)
    tree = Octree(boxes, 1)
    moved = np.unique(random.integers(boxes.shape[1], size=20))
    boxes[:, moved] += np.tile(random.normal(size=(3, len(moved))) * 40, (2, 1))
    tree.refit(moved, boxes[:, moved])
    assert_tight(tree, boxes)


@pytest.mark.parametrize("outlier", [1e4, 1e8, 1e30])
def test_a_dense_prop_splits_as_well_beside_something_far_away(outlier):
    centres = np.random.default_rng(1).uniform(0, 1, (3, 50_000))
    centres[:, 0] = outlier
    tree = Octree(np.concatenate([centres, centres + 1e-3]).astype(np.float32), 4)
    leaves, _ = one_ray.along_ray(tree, (0.5, 0.5, 9.0), (0.01, 0.02, -1.0), 0.0, np.inf)
    assert len(leaves) < 40
    assert len(tree.bounds) <= 9


def test_boxes_that_are_not_numbers_hide_nothing_else():
    boxes, _ = make_boxes("flat", 500, 0)
    boxes[:, ::2] = np.nan
    tree = Octree(boxes, 1)
    found = tree.layout.order[traverse.within_planes(tree, np.array([[0.0, 0, 1, 1]]))]
    assert sorted(found.tolist()) == list(range(1, 500, 2))


@pytest.mark.parametrize(
    ("order", "leaves", "levels"),
    [
        ([0, 0, 2], [0, 3], [[0, 1]]),
        ([0, 1, 7], [0, 3], [[0, 1]]),
        ([0, 1, 2], [0, 2], [[0, 1]]),
        ([0, 1, 2], [0, 0, 3], [[0, 2]]),
        ([0, 1, 2], [0, 1, 3], [[0, 1]]),
        ([0, 1, 2], [0, 1, 3], [[0, 1, 2]]),
        ([0, 1, 2], [], [[0, 1]]),
        ([0, 1, 2], [0, 3], []),
    ],
)
def test_a_layout_that_loses_or_repeats_items_does_not_fit(order, leaves, levels):
    assert not Layout(np.array(order), np.array(leaves), tuple(map(np.array, levels))).fits(3, 4)
