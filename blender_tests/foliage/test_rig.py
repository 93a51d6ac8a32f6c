"""The rig, against a chain of rigid links that is bent one link at a time."""

import numpy as np
from bl_ext.user_default.tussock.foliage.rig import build, presets, shape
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Matrix, Quaternion, Vector


def swing(turns, arms):
    across = np.cross(turns, arms)
    return (across + np.cross(turns, across)) * 2 / (1 + (turns**2).sum(axis=1, keepdims=True))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(4, 20), st.floats(0, 1), st.sampled_from([1e-2, 1, 300]))
def test_a_random_stem_bends_as_a_chain_does(seed, links, angle, size):
    random = np.random.default_rng(seed)
    steps = np.c_[random.normal(0, 0.06, (links, 2)).cumsum(axis=0), np.ones(links)]
    steps *= random.uniform(0.5, 1.5, (links, 1)) * size / links
    spine = np.r_[np.zeros((1, 3)), steps.cumsum(axis=0)]
    points = (spine[:, None] + np.array([(-1, 0, 0), (1, 0, 0)]) * size * 1e-3).reshape(-1, 3)
    quads = 2 * np.arange(links)[:, None] + (0, 1, 3, 2)
    # Neither the order of the vertices nor the way that the plant grows may matter.
    order, turn = (
        random.permutation(len(points)),
        np.array(Quaternion(random.normal(size=3)).to_matrix()),
    )
    quads = order.argsort()[quads]
    zeros = np.zeros(len(points), int)
    mesh = shape.PlantMesh(
        points[order] @ turn.T,
        np.stack([quads, np.roll(quads, 1, axis=1)], axis=2).reshape(-1, 2),
        quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3),
        *(zeros, np.zeros((1, 3)), turn.T[2:], zeros, zeros > 0),
    )
    rig, _ = build.rigged(shape.PlantShape(mesh), "grass")
    pivot = Vector((*random.normal(size=2), 0)).normalized()
    half = rig.share[:, None] * (turn @ pivot) * np.tan(angle / 2)
    found = mesh.points + swing(half, rig.arm - 2 * rig.offset) + swing(2 * half, rig.offset)
    found = (found @ turn)[order.argsort()].reshape(-1, 2, 3).mean(axis=1)

    fine = steps.repeat(8, axis=0) / 8
    lengths = np.linalg.norm(fine, axis=1)
    shares = np.interp(
        lengths.cumsum() - lengths / 2, (0, lengths.sum()), presets.PRESETS["grass"].bow
    )
    angles = 2 * np.arctan(shares * np.tan(angle / 2))
    bent = [Matrix.Rotation(a, 3, pivot) @ Vector(s) for a, s in zip(angles, fine, strict=True)]
    wanted = np.r_[np.zeros((1, 3)), np.cumsum(bent, axis=0)[7::8]]
    assert np.linalg.norm(found - wanted, axis=1).max() < 0.006 * lengths.sum()
