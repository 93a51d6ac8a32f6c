import json

import pytest
from bl_ext.user_default.tussock import api


@pytest.fixture
def exported(tmp_path):
    """Exports the current scene, and gives the parsed file."""

    def export(**options):
        api.collision().export(tmp_path / "level.json", **options)
        return json.loads((tmp_path / "level.json").read_bytes())

    return export
