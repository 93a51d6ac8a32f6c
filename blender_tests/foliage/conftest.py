import bpy
import pytest
from bl_ext.user_default.tussock import api

from tools import plants, scenery, session


@pytest.fixture(scope="session")
def built_groups(tmp_path_factory):
    """A file with the node groups that modifiers share."""
    session.clear_scene()
    plants.wind()
    foliage = api.add_foliage(plants.blades("Grass", [(0, 0, 0)]))
    foliage.add_pusher(scenery.add("Ball"))
    own = "foliage", "foliage fields", "foliage sources"
    shared = {group for group in bpy.data.node_groups if group["tussock_role"] not in own}
    path = str(tmp_path_factory.mktemp("foliage") / "groups.blend")
    bpy.data.libraries.write(path, shared)
    return path


@pytest.fixture
def picker(built_groups):
    """An empty scene with the shared groups loaded, as building them takes over a second."""
    session.clear_scene()
    with bpy.data.libraries.load(built_groups) as (stored, wanted):
        wanted.node_groups = stored.node_groups
    return api.picker()
