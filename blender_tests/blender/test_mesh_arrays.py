from types import SimpleNamespace

import numpy as np
import pytest
from bl_ext.user_default.tussock.blender import mesh_arrays

from tools import scenery
from tools.windows_numpy import SlowPathError, c_long, fast_only


class Watched:
    """A real collection, whose every transfer must take the fast path."""

    def __init__(self, items):
        self._items = items

    def __len__(self):
        return len(self._items)

    def foreach_get(self, *given):
        fast_only(self._items.foreach_get, *given)

    def foreach_set(self, *given):
        fast_only(self._items.foreach_set, *given)


@pytest.fixture
def mesh(picker):
    return scenery.cube("Cube").data


def test_blender_takes_the_slow_path_for_an_equal_dtype_with_another_format(mesh):
    items = Watched(mesh.attributes.new("n", "INT", "POINT").data)
    for transfer in items.foreach_get, items.foreach_set:
        transfer("value", np.zeros(8, np.intc))
        with pytest.raises(SlowPathError):
            transfer("value", np.zeros(8, c_long()))


def test_integers_are_read_fast_under_windows_dtypes(mesh):
    starts = mesh_arrays.read(Watched(mesh.polygons), "loop_start", 1, c_long("uint32"))
    ends = mesh_arrays.read(Watched(mesh.edges), "vertices", 2, c_long("uint32"))
    corners = Watched(mesh.attributes[".corner_vert"].data)
    assert starts[:, 0].tolist() == list(range(0, 24, 4))
    assert ends.tolist() == [list(edge.vertices) for edge in mesh.edges]
    assert set(mesh_arrays.read(corners, "value", 1, c_long()).flat) == set(range(8))


@pytest.mark.parametrize("dtype", [c_long(), np.int64])
def test_integers_of_any_dtype_and_stride_are_written_fast(mesh, dtype):
    items = mesh.attributes.new("n", "INT", "POINT").data
    for step in 1, 2:
        values = np.arange(-4, 8 * step - 4).astype(dtype)[::step]
        mesh_arrays.write(Watched(items), "value", values, c_long())
        assert [each.value for each in items] == values.tolist()


@pytest.mark.parametrize("data_type", mesh_arrays.VALUES)
def test_each_type_of_attribute_is_read_fast(mesh, data_type):
    real = mesh.attributes.new("n", data_type, "POINT")
    seen = SimpleNamespace(data_type=data_type, domain="POINT", data=Watched(real.data))
    assert len(mesh_arrays.layer(SimpleNamespace(attributes={"n": seen}), "n").values) == 8
