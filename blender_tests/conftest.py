import bpy
import pytest
from bl_ext.user_default.tussock import api
from hypothesis import HealthCheck, settings

from tools import session
from tools.locations import ROOT

pytest.register_assert_rewrite("blender_tests.brute_force", "blender_tests.methods")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ASSETS = ROOT.parent / "shared" / "assets"


@pytest.fixture
def picker():
    """A picker in an empty scene."""
    session.clear_scene()
    return api.picker()


@pytest.fixture
def world(picker):
    """The collision settings of an empty scene."""
    return api.collision()


@pytest.fixture
def load_asset(picker):
    def load(name):
        path = ASSETS / name
        if not path.exists():
            pytest.skip(f"the test model {name} is not beside this checkout")
        if path.suffix == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False)
        elif path.suffix == ".obj":
            bpy.ops.wm.obj_import(filepath=str(path))
        else:
            bpy.ops.import_scene.gltf(filepath=str(path))
        bpy.context.view_layer.update()

    return load
