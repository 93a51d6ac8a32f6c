import sys

from bl_ext.user_default.tussock.blender import compat


def test_temporary_data_counts_everything_that_holds_it():
    with compat.temp_data() as data:
        alone = object()
        # Both context managers hold a reference too. One count too few causes a use after free.
        assert sys.getrefcount(data) == sys.getrefcount(alone) + 2
