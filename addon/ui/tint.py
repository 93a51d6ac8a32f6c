"""Tints placed meshes by drawing their faces with alpha, or boxes and dots if too slow."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints, distinct, grouped
from ..core.errors import GpuError
from ..picking.gpu import context, draws
from ..picking.gpu.context import gpu
from ..picking.query import Query
from ..spatial import affine, boxes
from .drawing import Color, OverlayBatch

# By whether there is a graphics card.
_MAX_TRIANGLES = {True: 5_000_000, False: 300_000}
# A larger mesh would take too long to upload for a preview.
_MAX_MESH = 200_000
_MAX_MESHES = 500
_MAX_BOXES = 2000
_MAX_POINTS = 100_000


class Tint:
    """A tint over prototypes at (n, 3, 4) matrices. The constructor reads the scene, `draw` not."""

    def __init__(self, query: Query, serials: Ints, matrices: Floats) -> None:
        self._threshold, is_drawn = query.threshold, _within_budget(query, serials)
        try:
            self._draws = draws.tinted(query, serials[is_drawn], matrices[is_drawn])
        except GpuError:
            self._draws, is_drawn[:] = [], False
        marked = np.flatnonzero(~is_drawn)
        marked = marked[:: len(marked) // _MAX_POINTS + 1]
        local = np.empty((len(marked), 6), np.float32)
        for serial, indices in grouped(serials[marked]):
            local[indices] = query.index.prototypes.by_serial[serial].shape.bounds
        bounds = affine.transform_boxes(matrices[marked], local).T
        boxed = bounds if len(bounds) <= _MAX_BOXES else bounds[:0]
        self._boxes = OverlayBatch(boxes.edges(boxed).reshape(-1, 2, 3))
        self._points = OverlayBatch((bounds[:, None, :3] + bounds[:, None, 3:]) / 2)

    @classmethod
    def of_rows(cls, query: Query, rows: Ints) -> Tint:
        placements = query.index.placements
        return cls(query, placements.prototypes.take(rows), placements.matrices.take(rows, 0))

    def with_dots(self, points: Floats) -> Tint:
        """Marks (n, 3) points, in place of the middles of what is not drawn."""
        self._points = OverlayBatch(points[:, None])
        return self

    def draw(self, color: Color) -> None:
        to_clip: Any = gpu.matrix.get_projection_matrix() @ gpu.matrix.get_model_view_matrix()
        values = np.array([*to_clip, color, (self._threshold, 0, 0, 0)], np.float32)
        settings = gpu.types.GPUUniformBuf(values.tobytes())
        for each in self._draws:
            each.shader.bind()
            each.run(settings)
        self._boxes.draw((*color[:3], 0.8))
        self._points.draw((*color[:3], 0.9), 3)


def _within_budget(query: Query, serials: Ints) -> Any:
    """Returns which can be drawn as faces. The cheapest meshes are chosen first."""
    known = np.array(distinct(serials), np.int32)
    prototype_indices = known.searchsorted(serials)
    surfaces = (query.index.prototypes.by_serial[serial].surface for serial in known.tolist())
    sizes = np.array(
        [each.size if each and each.size <= _MAX_MESH else np.inf for each in surfaces]
    )
    costs = sizes * np.bincount(prototype_indices, minlength=len(known))
    order = costs.argsort()[:_MAX_MESHES]
    fits = np.zeros(len(known), bool)
    fits[order] = costs[order].cumsum() <= _MAX_TRIANGLES[context.is_hardware()]
    return fits.take(prototype_indices)
