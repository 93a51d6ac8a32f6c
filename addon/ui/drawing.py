"""Draws flat-coloured lines, triangles and labels, and leaves the GPU's state as it was."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..spatial.arrays import Floats

# Its stubs say that most functions return nothing.
_gpu: Any = gpu

Color = tuple[float, float, float, float]


class Shape:
    """Lines (k, 2, 3) or triangles (t, 3, 3). The batch is made on first drawing."""

    def __init__(self, points: Floats) -> None:
        self._is_lines = points.shape[1] == 2
        self._points = np.ascontiguousarray(points.reshape(-1, 3), np.float32)
        self._batch: Any = None

    def __len__(self) -> int:
        return len(self._points) // (2 if self._is_lines else 3)

    def draw(self, color: Color, width: float = 1.0) -> None:
        if not len(self):
            return
        name, kind = (
            ("POLYLINE_UNIFORM_COLOR", "LINES") if self._is_lines else ("UNIFORM_COLOR", "TRIS")
        )
        shader = _gpu.shader.from_builtin(name)
        if self._batch is None:
            self._batch = batch_for_shader(shader, kind, {"pos": self._points})
        shader.bind()
        shader.uniform_float("color", color)
        if self._is_lines:
            shader.uniform_float("viewportSize", _gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", width * _system().pixel_size)
        self._batch.draw(shader)


@contextmanager
def blended(depth_test: Any = "NONE") -> Iterator[None]:
    state = _gpu.state
    blend_before, depth_test_before = state.blend_get(), state.depth_test_get()
    state.blend_set("ALPHA")
    state.depth_test_set(depth_test)
    try:
        yield
    finally:
        state.blend_set(blend_before)
        state.depth_test_set(depth_test_before)


def label(text: str, x: float, y: float) -> None:
    """White on a dark plate, below and to the right of a point in pixels."""
    scale, font = _system().ui_scale, cast(Any, blf)
    blf.size(0, 11 * scale)
    left, bottom = x + 16 * scale, y - 34 * scale
    right, top = left + font.dimensions(0, text)[0] + 12 * scale, bottom + 20 * scale
    corners = np.array([(left, bottom, 0), (right, bottom, 0), (right, top, 0), (left, top, 0)])
    with blended():
        Shape(corners[[(0, 1, 2), (0, 2, 3)],]).draw((0.05, 0.05, 0.05, 0.8))
    blf.color(0, 1, 1, 1, 1)
    blf.position(0, left + 6 * scale, bottom + 6 * scale, 0)
    blf.draw(0, text)


def _system() -> Any:
    return cast(Any, bpy.context.preferences).system
