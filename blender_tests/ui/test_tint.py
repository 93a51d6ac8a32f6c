import gpu
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking.gpu import resources
from bl_ext.user_default.tussock.picking.query import Query, QueryOptions
from bl_ext.user_default.tussock.ui import tint
from mathutils import Matrix

from tools import scenery

SIZE = 128


@pytest.mark.parametrize("fits_budget", [True, False])
def test_a_tint_covers_the_leaves_or_else_marks_each_plant(picker, monkeypatch, fits_budget):
    grass = scenery.material("Grass", texture=scenery.grass_image())
    plant = scenery.add("P", scenery.crossed_cards("P", 2, grass), collection=scenery.kit("Kit"))
    scatter = scenery.scatter_at("Scatter", [(-0.6, 0, 0), (0.6, 0, 0)], plant)
    view = api.View.from_camera(scenery.camera((0, -3.5, 1), (0, 0, 0.5)), SIZE, SIZE)
    leaves = picker.id_image(view, "gpu").object >= 0
    if not fits_budget:
        monkeypatch.setattr(tint, "_MAX_MESH", 0)
    query = Query(QueryOptions())
    drawn = tint.Tint.of_rows(query, query.index.placements.rows_of([scatter.session_uid]))
    target = gpu.types.GPUFrameBuffer(
        color_slots=[texture := resources.blank((SIZE, SIZE), "RGBA8")]
    )
    with target.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        target.clear(color=(0, 0, 0, 0))
        gpu.matrix.load_matrix(Matrix(view.projection.to_view.tolist()))
        gpu.matrix.load_projection_matrix(Matrix(view.projection.lens.tolist()))
        drawn.draw((1, 1, 1, 1))
    tinted = resources.array_of(texture.read(), np.uint8).reshape(SIZE, SIZE, 4)[..., 0] > 0
    assert leaves.sum() > 500
    if fits_budget:
        assert (tinted != leaves).sum() < 0.02 * leaves.sum()
    else:
        for x, y in (view.project((side, 0, 0.5)) for side in (-0.6, 0.6)):
            assert tinted[int(y), int(x)]
