import numpy as np
import pytest
from bl_ext.user_default.tussock.spatial.mesh import TriangleMesh
from bl_ext.user_default.tussock.spatial.octree import traverse
from bl_ext.user_default.tussock.spatial.octree.tree import Octree
from bl_ext.user_default.tussock.spatial.projection import Projection
from bl_ext.user_default.tussock.spatial.selection import overlap
from bl_ext.user_default.tussock.spatial.selection.frustum import Frustum
from bl_ext.user_default.tussock.spatial.selection.polygon import BORDER, INSIDE, Polygon
from hypothesis import assume, given
from hypothesis import strategies as st

from blender_tests.outline_truth import Outline, random_outline

WIDTH, HEIGHT = 400, 300
seeds = st.integers(0, 2**32)


def view_of(is_perspective):
    lens = np.diag([1.5, 2.0, 0.0, 0.0] if is_perspective else [0.15, 0.2, 0.0, 1.0])
    lens[3, 2] = -1.0 if is_perspective else 0.0
    return Projection(np.eye(4), lens, WIDTH, HEIGHT, 1.0 if is_perspective else -2.0, 12.0)


def frustum_of(corners, view):
    return Frustum.behind(Polygon(np.array(corners, float).T, WIDTH, HEIGHT), view, None)


@given(seeds, st.booleans(), st.sampled_from([(0, 1, 2), (0, 1, 1), (0, 0, 0)]))
def test_each_triangle_segment_and_point_agrees_with_brute_force(seed, is_perspective, shape):
    random, view = np.random.default_rng(seed), view_of(is_perspective)
    outline = random_outline(random, WIDTH, HEIGHT)
    frustum, truth = frustum_of(outline, view), Outline(view, outline)
    assume(not frustum.polygon.is_empty)
    centres = random.uniform((-4, -3, -14), (4, 3, 3), (120, 1, 3))
    corners = centres + random.normal(size=(120, 3, 3)) * 10 ** random.uniform(-2, 1, (120, 1, 1))
    triangles = np.arange(0, 360, 3)[:, None] + shape
    for enclose, test in (False, truth.touches), (True, truth.encloses):
        found = overlap.judge_each(frustum, corners.reshape(-1, 3).T, triangles, enclose)
        assert found.tolist() == [test(each[: max(shape) + 1]) for each in corners]


@given(seeds)
def test_the_pixels_of_a_polygon_are_those_whose_centres_it_contains(seed):
    outline = random_outline(np.random.default_rng(seed), 40, 30)
    polygon, filled = Polygon(np.array(outline).T, 40, 30), np.zeros((30, 40), bool)
    window, filled[window] = polygon.pixels()
    assume(not polygon.is_empty)
    y, x = np.indices((30, 40)).reshape(2, -1) + 0.5
    assert (filled.ravel() == polygon.contains(x, y)).all()


@pytest.mark.parametrize("enclose", [False, True])
def test_a_large_mesh_is_judged_through_its_tree_as_triangle_by_triangle(enclose):
    x, y = (each.ravel() for each in np.meshgrid(*[np.linspace(-1, 1, 120)] * 2))
    firsts = np.arange(119 * 120).reshape(119, -1)[:, :-1].reshape(-1, 1)
    triangles = (firsts + np.array([0, 1, 121, 0, 121, 120])).reshape(-1, 3).astype(np.int32)
    # A ring, so that an outline can lie within its bounds and touch nothing.
    triangles = triangles[np.hypot(x, y)[triangles].min(axis=1) > 0.4]
    mesh = TriangleMesh(np.array([x, y, np.sin(5 * x) / 9], np.float32), triangles).tidied()
    random, answers = np.random.default_rng(1), []
    for _ in range(100):
        frustum = frustum_of(random_outline(random, WIDTH, HEIGHT), view_of(True))
        if frustum.polygon.is_empty:
            continue
        matrix = np.c_[np.eye(3) * random.choice([0.1, 0.5, 5]), (*random.normal(size=2) / 2, -6)]
        each = overlap.judge_each(frustum.into(matrix), mesh.positions, mesh.triangles, enclose)
        placed = overlap.PlacedMeshes([mesh], np.zeros(1, int), matrix[None])
        answers.append(each.all() if enclose else each.any())
        assert overlap.judge(frustum, placed, enclose)[0] == answers[-1]
    assert mesh.tree is not None
    assert 3 < sum(answers) < len(answers) - 3


@given(seeds, st.booleans(), st.booleans())
def test_many_small_copies_are_judged_as_triangle_by_triangle(seed, is_perspective, enclose):
    random = np.random.default_rng(seed)
    frustum = frustum_of(random_outline(random, WIDTH, HEIGHT), view_of(is_perspective))
    assume(not frustum.polygon.is_empty)
    points, triangles = random.normal(size=(3, 9)).astype(np.float32), np.arange(9).reshape(3, 3)
    linear = random.normal(size=(900, 3, 3)) * 10 ** random.uniform(-2, -0.7, (900, 1, 1))
    matrices = np.dstack([linear, random.uniform((-4, -3, -13), (4, 3, 0), (900, 3))])
    placed = overlap.PlacedMeshes([TriangleMesh(points, triangles)], np.zeros(900, int), matrices)
    corners = np.hstack(matrices[:, :, :3] @ points + matrices[:, :, 3:])
    each = overlap.judge_each(frustum, corners, np.arange(8100).reshape(-1, 3), enclose)
    wanted = (np.all if enclose else np.any)(each.reshape(-1, 3), axis=1)
    assert overlap.judge(frustum, placed, enclose).tolist() == wanted.tolist()


def test_only_the_border_is_visited():
    points = np.random.default_rng(0).uniform((-6, -4, -5), (6, 4, -5), (100_000, 3)).T
    tree = Octree(np.concatenate([points - 0.005, points + 0.005]).astype(np.float32), 1)
    frustum, visited = frustum_of([(20, 20), (380, 40), (200, 280)], view_of(False)), []

    def states_of(boxes):
        visited.append(np.isfinite(boxes[0]).sum())
        return frustum.box_states(boxes)

    firsts, ends, border = traverse.split(tree, states_of)
    states = np.zeros(100_000, int)
    for first, end in zip(firsts, ends, strict=True):
        states[tree.layout.order[first:end]] = INSIDE
    states[tree.layout.order[border]] = BORDER
    inside = frustum.contains(frustum.measure(points))
    assert (inside == (states == INSIDE))[states != BORDER].all()
    assert inside.sum() > 35_000
    assert sum(visited) < 10_000


@pytest.mark.parametrize(
    "corners",
    [
        [],
        [(5, 5)],
        [(5, 5), (90, 70)],
        [(5, 5), (5, 5), (5, 5), (5, 5)],
        [(5, 5), (90, 5), (90, 5), (5, 5)],
        np.linspace((3.1, 7.7), (200.3, 111.9), 17),
        [(5, 5), (90, 70), (200, 10), (90, 70)],
        [(5, 5), (90, 5), (90, 70), (90, 40), (90, 5), (30, 5)],
        [(5, 5), (90, 70), (200, 10)] * 2,
        [(-90, -90), (-5, -90), (-5, 500)],
    ],
)
def test_an_outline_with_no_area_in_view_is_empty(corners):
    assert Polygon(np.array(corners, float).reshape(-1, 2).T, WIDTH, HEIGHT).is_empty


def test_a_retraced_spur_touches_nothing():
    outline = [(10, 10), (50, 10), (50, 50), (300, 250), (50, 50), (10, 50)]
    assert Polygon(np.array(outline, float).T, WIDTH, HEIGHT).is_rectangle
