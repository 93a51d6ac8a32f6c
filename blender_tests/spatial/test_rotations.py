import numpy as np
from bl_ext.user_default.tussock.spatial import rotations
from hypothesis import given
from hypothesis import strategies as st
from mathutils import Euler, Quaternion

angles = st.tuples(*[st.floats(-4, 4) | st.sampled_from([0, np.pi / 2, np.pi])] * 3)
scales = st.tuples(*[st.sampled_from([-3, -1, 0, 0.01, 1, 50])] * 3)


@given(angles)
def test_a_quaternion_turns_as_its_matrix_does(turn):
    matrix = np.array(Euler(turn).to_matrix())
    ((x, y, z, w),) = rotations.quaternions(matrix[None])
    np.testing.assert_allclose(Quaternion((w, x, y, z)).to_matrix(), matrix, atol=1e-5)


@given(angles, scales)
def test_the_nearest_rotation_leaves_only_a_scale(turn, scale):
    linear = np.array(Euler(turn).to_matrix(), float) * scale
    (rotation,) = rotations.nearest(linear[None])
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-6)
    assert np.linalg.det(rotation) > 0
    np.testing.assert_allclose(np.abs(rotation.T @ linear), np.diag(np.abs(scale)), atol=1e-4)
