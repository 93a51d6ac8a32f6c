"""Metal refuses the id pass before Blender 4.5. Here the real compiler gets a broken source."""

import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking.gpu import context, resources, shaders

from tools import scenery, session


@pytest.fixture
def compiled(picker, monkeypatch):
    """The files of each fragment shader that is handed to the compiler."""
    context.require()
    resources.kept.clear()
    monkeypatch.setattr(shaders, "_refusals", {}, raising=False)
    names, read = [], shaders._read

    def broken(*files):
        if files[-1] != "id_pass.frag":
            return read(*files)
        names.append(files)
        return read(*files).replace("gl_FragDepth", "undeclared_depth")

    monkeypatch.setattr(shaders, "_read", broken)
    return names


def test_auto_falls_back_once_and_then_leaves_the_gpu_alone(picker, compiled):
    for _ in range(2):
        session.clear_scene()
        picker, uploads = api.picker(), resources.kept.uploads
        view = api.View.from_camera(scenery.example(), 64, 64)
        truth = picker.id_image(view, "octree").face
        for _ in range(2):
            assert (picker.id_image(view).face == truth).all()
        assert (len(compiled), resources.kept.uploads) == (1, uploads)


def test_naming_the_gpu_gives_the_reason_each_time_but_compiles_once(picker, compiled):
    scenery.cube("Cube")
    view = api.View.from_camera(scenery.camera((0, 0, 9)), 64, 64)
    for method in "gpu", "hybrid", "gpu":
        with pytest.raises(api.TussockError, match=r"refused a shader.*octree"):
            picker.pick(view, 32, 32, method)
    assert len(compiled) == 1
    assert picker.rays([(0, 0, 9)], [(0, 0, -1)], method="gpu").distance[0] == 8
