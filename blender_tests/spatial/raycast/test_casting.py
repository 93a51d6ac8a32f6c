import numpy as np
import pytest
from bl_ext.user_default.tussock.spatial import boxes, rays
from bl_ext.user_default.tussock.spatial.intersections import Surface
from bl_ext.user_default.tussock.spatial.mesh import TriangleMesh
from bl_ext.user_default.tussock.spatial.octree import traverse
from bl_ext.user_default.tussock.spatial.octree.tree import Octree
from bl_ext.user_default.tussock.spatial.raycast.batch import nearest_intersections
from bl_ext.user_default.tussock.spatial.raycast.single import intersections_along
from bl_ext.user_default.tussock.spatial.top_level import Block, Placements
from hypothesis import given
from hypothesis import strategies as st

from blender_tests.brute_force import intersect

seeds = st.integers(0, 9999)


class World:
    """One mesh, placed by any number of owners."""

    def __init__(self, points, triangles, matrices=None):
        self.mesh = TriangleMesh(np.float32(points).T.copy(), np.int32(triangles))
        self.placements, self.matrices = Placements(), {}
        self.set({0: np.eye(4)[None, :3] if matrices is None else matrices})

    def set(self, changes):
        blocks = {}
        for owner, matrices in changes.items():
            self.matrices[owner] = np.float32(matrices).reshape(-1, 3, 4)
            count = len(self.matrices[owner])
            local = np.tile(boxes.around(self.mesh.positions), (count, 1))
            blocks[owner] = Block(self.matrices[owner], np.zeros(count, np.int32), local)
        self.placements.update(blocks)

    filters_rows = False

    def admits(self, owner):
        return True

    def surface(self, prototype):
        return Surface(self.mesh)

    def corners(self):
        matrices = np.concatenate(list(self.matrices.values())).astype(float)
        local = self.mesh.positions.T[self.mesh.triangles]
        placed = np.einsum("nij,tcj->ntci", matrices[:, :, :3], local)
        return (placed + matrices[:, None, None, :, 3]).reshape(-1, 3, 3)

    def cast(self, origins, directions):
        """Returns each ray's hit distances, after checking that the batch finds the nearest."""
        lists = [
            [
                c.distance
                for c in intersections_along(self.placements, rays.checked_ray(*ray, None), self)
            ]
            for ray in zip(origins, directions, strict=True)
        ]
        batch = nearest_intersections(
            self.placements, rays.checked_rays(origins, directions, None), self
        )
        np.testing.assert_allclose(batch.distances, [min(d, default=np.inf) for d in lists], 1e-7)
        return lists

    def assert_matches_brute_force(self, random, count=12):
        corners = self.corners()
        aims = random.dirichlet([1, 1, 1], count)[:, :, None] * random.choice(corners, count)
        directions = random.normal(size=(count, 3))
        directions[:3] = np.eye(3) * random.choice([-1, 1])
        origins = aims.sum(axis=1) - directions * 20
        for found, *ray in zip(self.cast(origins, directions), origins, directions, strict=True):
            truth, _ = intersect(corners, *ray)
            np.testing.assert_allclose(found, np.sort(truth[truth < np.inf]), 1e-6)


def soup(random, count):
    points = random.normal(size=(count, 1, 3)) + random.normal(size=(count, 3, 3)) * 0.3
    return points.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3)


def transforms(random, count, spread=3):
    return np.dstack([random.normal(size=(count, 3, 3)), random.normal(size=(count, 3)) * spread])


def doughnut(rings, sides):
    """Returns a closed torus with shared vertices, and the core point nearest each vertex."""
    u, v = np.meshgrid(np.arange(rings), np.arange(sides), indexing="ij")
    a, b = u * 2 * np.pi / rings, v * 2 * np.pi / sides
    points = np.dstack([(3 + np.cos(b)) * np.cos(a), (3 + np.cos(b)) * np.sin(a), np.sin(b)])
    quads = np.dstack([(u + i) % rings * sides + (v + j) % sides for i, j in np.ndindex(2, 2)])
    core = np.dstack([3 * np.cos(a), 3 * np.sin(a), 0 * a]).reshape(-1, 3)
    return points.reshape(-1, 3), quads[:, :, [0, 2, 3, 0, 3, 1]].reshape(-1, 3), core


@given(seeds, st.sampled_from([1, 20, 600]), st.sampled_from([0, 1e4]))
def test_sheared_and_mirrored_copies_match_brute_force(seed, size, distance):
    random = np.random.default_rng(seed)
    matrices = transforms(random, 12)
    matrices[:, :, 3] += distance
    World(*soup(random, size), matrices).assert_matches_brute_force(random)


@given(seeds, st.integers(0, 2), st.sampled_from([0, 1e-30, 1e-12, 1e-5]))
def test_flattened_copies_match_brute_force(seed, axis, thickness):
    random = np.random.default_rng(seed)
    matrices = transforms(random, 3)
    matrices[:, :, axis] *= thickness
    World(*soup(random, 600), matrices).assert_matches_brute_force(random)


@pytest.mark.parametrize("scale", [(0, 0, 0), (1, 0, 0)])
def test_a_copy_with_no_area_is_never_hit(scale):
    random = np.random.default_rng(0)
    world = World(*soup(random, 600), np.c_[np.diag(scale), np.zeros(3)])
    directions = np.r_[np.eye(3), random.normal(size=(9, 3))]
    assert world.cast(-directions, directions) == [[]] * 12


@pytest.mark.parametrize("scale", [1e-8, 1e-4, 1, 1e4, 1e8])
@pytest.mark.parametrize("rings", [6, 40])
def test_a_ray_through_a_vertex_or_an_edge_hits_once(scale, rings):
    random = np.random.default_rng(rings)
    points, triangles, core = doughnut(rings, 12)
    world = World(points * scale, triangles)
    chosen = triangles[random.integers(len(triangles), size=300)]
    ends = world.mesh.positions.T.astype(float)[chosen]
    shares = random.choice([0, 0.5, 1 / 3], (300, 1))
    targets = ends[:, 0] + shares * (ends[:, 1] - ends[:, 0])
    origins = (core[chosen[:, 0]] + shares * (core[chosen[:, 1]] - core[chosen[:, 0]])) * scale
    lengths = np.linalg.norm(targets - origins, axis=1)
    for found, length in zip(world.cast(origins, targets - origins), lengths, strict=True):
        assert np.isclose(found, length, rtol=1e-6, atol=0).sum() == 1


@pytest.mark.parametrize("distance", [0, 1e4])
def test_no_ray_slips_between_two_objects_that_share_an_edge(distance):
    random = np.random.default_rng(0)
    tiles = np.float32([np.c_[np.eye(3), (x + distance, 0, 0)] for x in range(6)])
    tiles[1::2, 0] += (-2, 0, 0, 1)
    world = World([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [(0, 1, 2), (0, 2, 3)], tiles)
    seams = np.c_[random.integers(1, 6, 2000) + distance, random.random(2000), np.zeros(2000)]
    origins = seams + random.normal(size=(2000, 3)) * 10
    assert all(world.cast(origins, seams - origins))


def test_degenerate_and_broken_triangles_are_skipped():
    points, triangles = soup(np.random.default_rng(0), 400)
    good = [(-9, -9, -50), (9, -9, -50), (0, 9, -50)]
    points[:, 1:] = 0
    points[:30] = np.nan
    world = World(np.r_[points, good], np.r_[triangles, [(1200, 1201, 1202), (40, 40, 40)]])
    origins = np.c_[np.linspace(-1, 1, 20), np.zeros(20), np.full(20, 5)]
    assert world.cast(origins, [(0, 0, -1)] * 20) == [[55.0]] * 20


@given(seeds)
def test_any_run_of_moves_additions_and_removals_matches_brute_force(seed):
    random = np.random.default_rng(seed)
    world = World(*soup(random, 2), transforms(random, 150, 10))
    for _ in range(8):
        owner = int(random.integers(1, 4))
        same = len(world.matrices.get(owner, []))
        world.set({owner: transforms(random, random.choice([0, 1, 5, 90, same, same]), 10)})
        world.assert_matches_brute_force(random, 4)


def test_small_changes_keep_the_tree_and_a_reshuffle_replaces_it():
    random = np.random.default_rng(0)
    meadow = transforms(random, 5000, 100)
    world = World(*soup(random, 2), meadow)
    world.set({1: transforms(random, 1)})
    tree = world.placements.branches()[0].tree
    meadow[:, :, 3] += 0.01
    for change in {1: transforms(random, 1, 1e5)}, {2: meadow[:9]}, {1: []}, {0: meadow}:
        world.set(change)
        assert world.placements.branches()[0].tree is tree
    world.set({0: transforms(random, 5000, 100)})
    assert world.placements.branches()[0].tree is not tree
    world.assert_matches_brute_force(random)


@pytest.mark.parametrize("seed", range(3))
def test_a_batch_through_many_layers_opens_few_leaves_and_finds_the_nearest(seed, monkeypatch):
    random = np.random.default_rng(seed)
    world = World(*soup(random, 6000), transforms(random, 1, 0))
    origins = random.normal(size=(600, 3)) * random.choice([1, 20], (600, 1))
    directions = random.normal(size=(600, 3)) * 0.3 - origins
    opened, items_in = [], Octree.items_in

    def counting(tree, leaves):
        opened[-1] += len(leaves)
        return items_in(tree, leaves)

    monkeypatch.setattr(Octree, "items_in", counting)
    for crowded in np.inf, traverse._CROWDED:
        opened.append(0)
        monkeypatch.setattr(traverse, "_CROWDED", crowded)
        nearest_intersections(world.placements, rays.checked_rays(origins, directions, None), world)
    assert opened[1] < opened[0] / 2
    assert np.median(list(map(len, world.cast(origins, directions)))) > 10
