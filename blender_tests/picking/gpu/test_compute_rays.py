import numpy as np
import pytest
from bl_ext.user_default.tussock.picking.gpu import compute_rays, tree_texels
from bl_ext.user_default.tussock.picking.query import Query, QueryOptions
from bl_ext.user_default.tussock.spatial.rays import checked_rays

from blender_tests import brute_force
from blender_tests.assets import ALL
from tools import scenery


def assert_same_as_octree(picker, origins, directions, *max_distance, **options):
    truth = picker.rays(origins, directions, *max_distance, method="octree", **options)
    hits = picker.rays(origins, directions, *max_distance, method="gpu", **options)
    np.testing.assert_allclose(hits.distance, truth.distance, rtol=1e-5)
    same = (hits.face == truth.face) & (hits.distance == truth.distance)
    assert same.mean() > 0.9
    return truth


def proposals(origins, directions):
    """Returns the shader's rows, before the CPU checks them."""
    rays = checked_rays(origins, directions, None)
    return compute_rays._dispatch(rays, *compute_rays._tables(Query(QueryOptions())))[0]


@pytest.mark.parametrize("name", ALL)
def test_real_models(picker, load_asset, name):
    load_asset(name)
    origins, directions = brute_force.Scene().rays(300, seed=1)
    assert_same_as_octree(picker, origins, directions)
    truth = assert_same_as_octree(picker, origins, directions, alpha=None)
    rows = proposals(origins, directions)
    assert ((rows >= 0) == (truth.object >= 0)).mean() > 0.98


@pytest.mark.parametrize("offset", [0, 1e4])
def test_a_scatter_through_edits_and_filters(picker, offset):
    level = scenery.example().users_scene[0]
    for obj in level.collection.objects:
        obj.location.x += offset
    random = np.random.default_rng(0)
    origins = random.uniform((offset - 9, -9, 2), (offset + 9, 9, 5), (5000, 3))
    directions = random.normal(size=(5000, 3))
    directions[:600] = np.r_[np.eye(3), -np.eye(3)].repeat(100, axis=0)
    assert (assert_same_as_octree(picker, origins, directions).instance >= 0).sum() > 300
    assert_same_as_octree(picker, origins, directions, 3.0, alpha=None)
    assert_same_as_octree(picker, origins, directions, include=lambda obj: obj.name != "Meadow")
    level.objects["Rock"].scale = (-3, 2, 1)
    scenery.cube("Added", (offset + 4, 4, 3))
    scenery.cube("Flattened", (offset - 4, 4, 3)).scale = (2, 2, 0)
    level.objects["Leaf Card"].hide_set(True)
    truth = assert_same_as_octree(picker, origins, directions)
    assert {"Added", "Flattened", "Rock"} < {obj.name for obj in truth.objects}


def test_no_ray_slips_through_a_vertex_or_an_edge(picker):
    ball = scenery.ball("Ball", (300, 0, 0), detail=5)
    points = np.array([vertex.co[:] for vertex in ball.data.vertices])
    edges = np.array([edge.vertices[:] for edge in ball.data.edges])
    targets = np.r_[points, points[edges].mean(axis=1)]
    hits = picker.rays(targets * 50 + (300, 0, 0), -targets, method="gpu")
    np.testing.assert_allclose(hits.distance, 49 * np.linalg.norm(targets, axis=1), rtol=1e-6)


def test_a_ray_too_long_for_the_shader_is_settled_by_the_cpu(picker):
    wedge = scenery.add("Wedge", scenery.mesh("", [(0, 0, 0), (0, 1, 0), (0, 0, 1)], [(0, 1, 2)]))
    scenery.scatter_at("Row", [(x / 100, 0, 0) for x in range(20_000)], wedge)
    wall = scenery.cube("Wall", (300, 0, 0))
    ray = [(-1, 0.9, 0.9)], [(1, 0, 0)]
    hits = picker.rays(*ray, method="gpu")
    assert (hits.objects, hits.distance.tolist()) == ([wall], [300])
    assert proposals(*ray).tolist() == [tree_texels.UNSETTLED]


def test_no_rays_no_meshes_and_more_rays_than_one_dispatch(picker):
    assert picker.rays([(0, 0, 9)], [(0, 0, -1)], method="gpu").distance.tolist() == [np.inf]
    scenery.quad("Quad")
    assert len(picker.rays(np.empty((0, 3)), np.empty((0, 3)), method="gpu")) == 0
    origins = np.random.default_rng(0).uniform(-2, 2, (70_000, 3))
    assert_same_as_octree(picker, origins, np.tile((0.1, 0, -1), (70_000, 1)))
