"""Trunks, branches and leaves."""

from collections import Counter

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils.bvhtree import BVHTree

from blender_tests import assets, snapshots
from blender_tests.export import gardens
from blender_tests.foliage import readings
from blender_tests.foliage.readings import plants_of, posed, rest
from tools import plants, scenery

# The vertices of `plants.tree`: its trunk, its first branch and that branch's last leaf.
TRUNK, BRANCH, LEAF = slice(0, 45), slice(45, 60), slice(68, 72)


def levels(species):
    """Counts the pairs of a limb's level and its parent's."""
    limbs = species.limbs
    return Counter((level, parent is not None and limbs[parent][0]) for level, parent, _ in limbs)


def shared_tree(load_asset):
    """Returns the wood and the leaves, 8 m tall together."""
    load_asset(assets.TREE)
    next(obj for obj in bpy.data.objects if not obj.parent).scale *= 8 / 2470.5
    bpy.context.view_layer.update()
    return sorted((o for o in bpy.data.objects if o.type == "MESH"), key=lambda o: o.name)[::-1]


def islands_of(points, triangles):
    """Returns each island's triangles, found by a plain flood fill of equal positions."""
    keys = [[tuple(points[each].round(4)) for each in triangle] for triangle in triangles]
    found = []
    for index, corners in enumerate(keys):
        met = [each for each in found if not each[0].isdisjoint(corners)]
        found = [each for each in found if each not in met]
        found.append(
            (set(corners).union(*(e[0] for e in met)), [index, *(i for e in met for i in e[1])])
        )
    return [triangles[indices] for _, indices in found]


def joints(points, triangles):
    """Yields each island's nearest point to other wood, and that wood's triangles."""
    islands = islands_of(points, triangles)
    weights = np.array([(a, b, 30 - a - b) for a in range(31) for b in range(31 - a)]) / 30
    trunk = min(islands, key=lambda each: points[each][..., 2].min())
    wood = np.concatenate([each for each in islands if len(each) > 2])
    for island in (each for each in islands if each is not trunk):
        parents = trunk if len(island) > 2 else wood
        yield island, weights, parents


def gaps(points, found):
    trees = {}
    for island, weights, parents in found:
        if len(parents) not in trees:
            trees[len(parents)] = BVHTree.FromPolygons(points.tolist(), parents.tolist())
        samples = (weights @ points[island]).reshape(-1, 3).tolist()
        yield min(trees[len(parents)].find_nearest(each)[3] for each in samples)


@pytest.mark.parametrize("is_scattered", [False, True])
def test_the_shared_tree_holds_together_in_a_storm(load_asset, is_scattered):
    parts = shared_tree(load_asset)
    triangles = [np.array([each.vertices for each in o.data.loop_triangles]) for o in parts]
    triangles = np.r_[triangles[0], triangles[1] + len(parts[0].data.vertices)]
    if is_scattered:
        kit = scenery.kit("Kit")
        for obj in parts:
            gardens.into(kit, obj)
        foliage = api.add_foliage(scenery.scatter_at("Wood", [(0, 0, 0)], kit))
    else:
        foliage = api.add_foliage_as_one(parts)[0]
    foliage.bending, before = "arch", np.concatenate(list(map(rest, parts)))
    (species,) = foliage.species
    found = levels(species)
    assert (species.preset, set(species.sources)) == ("tree", set(parts))
    assert (found["trunk", False], found["branch", "trunk"], found.total()) == (1, 12, 120)
    assert found["leaf", "branch"] + found["leaf", "trunk"] == 107

    def now():
        return (
            plants_of(foliage.object)[0]
            if is_scattered
            else np.concatenate(list(map(posed, parts)))
        )

    np.testing.assert_allclose(now(), before, atol=1e-4)
    api.set_wind(strength="storm")
    pairs = list(joints(before, triangles))
    at_rest, split = np.array(list(gaps(before, pairs))), len(parts[0].data.vertices)
    for frame in 30, 75:
        bpy.context.scene.frame_set(frame)
        after = now()
        assert (np.array(list(gaps(after, pairs))) - at_rest).max() < 0.0025 * 8
        assert readings.stretch(parts[0].data, before[:split], after[:split]) < 0.02
        assert readings.stretch(parts[1].data, before[split:], after[split:]) < 0.02
        assert np.linalg.norm(after - before, axis=1).max() > 0.1 * 8


def test_leaves_move_faster_than_branches_and_those_faster_than_the_trunk(picker):
    tree = plants.tree()
    api.add_foliage(tree).bending = "arch"
    api.set_wind(strength="wind")
    turns = []
    for frame in range(1, 145, 2):
        bpy.context.scene.frame_set(frame)
        found = []
        for span in slice(20, 30), BRANCH, LEAF:
            before, after = (
                each[span] - each[span].mean(axis=0) for each in (rest(tree), posed(tree))
            )
            left, _, right = np.linalg.svd(after.T @ before)
            found.append(left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right)
        turns.append([found[0], found[0].T @ found[1], found[1].T @ found[2]])
    power = (np.abs(np.fft.rfft(turns - np.mean(turns, axis=0), axis=0)) ** 2).sum(axis=(2, 3))
    trunk, branch, leaf = power.argmax(axis=0)
    assert 0 < 1.4 * trunk < branch < leaf / 1.4


def test_scattered_copies_differ_in_phase_even_if_all_face_one_way(picker):
    tree = gardens.into(scenery.kit("Kit"), plants.tree())
    roots = plants.grid(10, 5)
    foliage = readings.steady(scenery.scatter_at("Wood", roots, tree), bending="arch")
    api.set_wind(strength="gale")
    for foliage.phases in 1, 8:
        tips = np.array(plants_of(foliage.object))[:, BRANCH.stop - 1] - roots
        apart = np.linalg.norm(tips[:, None] - tips, axis=2) > 1e-3
        assert len(np.unique(apart, axis=0)) == foliage.phases


def test_the_artist_corrects_levels_and_pivots(picker):
    tree = gardens.into(scenery.kit("Kit"), plants.tree())
    foliage = api.add_foliage(scenery.scatter_at("Wood", [(0, 0, 0)], tree))
    foliage.bending = "arch"
    (species,) = foliage.species
    found = {("trunk", False): 1, ("branch", "trunk"): 5, ("leaf", "branch"): 15}
    assert levels(species) == found
    api.mark_limbs(tree, [LEAF.start], "branch")
    assert levels(species) == found | {("leaf", "branch"): 14, ("branch", "branch"): 1}
    api.set_limb_pivots(tree, [LEAF.start + 2])
    pivots = np.array([pivot for *_, pivot in species.limbs])
    assert np.linalg.norm(pivots - rest(tree)[LEAF.start + 2], axis=1).min() < 1e-5
    api.mark_limbs(tree, [LEAF.start + 1], "auto")
    assert (levels(species), "tussock_limb" in tree.data.attributes) == (found, False)
    before = snapshots.take()
    for vertices, level in ([], "leaf"), ([999], "leaf"), ([0.5], "leaf"), ([0], "twig"):
        with pytest.raises(api.TussockError, match="must be"):
            api.mark_limbs(tree, vertices, level)
    assert snapshots.take() == before
