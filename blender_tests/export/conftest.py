import pytest
from bl_ext.user_default.tussock import api

from blender_tests import snapshots


@pytest.fixture
def export(world, tmp_path):
    """Exports, and checks that the scene is as it was and that only the named files were left."""

    def run(name="level.glb", **options):
        before, old = snapshots.take(), set(tmp_path.rglob("*"))
        result = api.export_level(tmp_path / name, **options)
        assert snapshots.take() == before
        assert {path for path in tmp_path.rglob("*") if path.is_file()} - old <= set(result.paths)
        assert not list(tmp_path.glob(".tussock*"))
        return result

    return run
