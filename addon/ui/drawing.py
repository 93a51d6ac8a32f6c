"""Draws flat-coloured points, lines, triangles and labels, and restores the GPU's state."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ..core.arrays import Floats

# The stubs for `gpu` wrongly say that most functions return nothing.
_gpu: Any = gpu

Color = tuple[float, float, float, float]

HOVERED = (0.25, 0.85, 1.0)

# The built-in shader and the primitive type, by the number of corners.
_PRIMITIVES = {
    1: ("POINT_UNIFORM_COLOR", "POINTS"),
    2: ("POLYLINE_UNIFORM_COLOR", "LINES"),
    3: ("UNIFORM_COLOR", "TRIS"),
}


class OverlayBatch:
    """Points (n, 1, 3), lines (k, 2, 3) or triangles (t, 3, 3), uploaded when first drawn."""

    def __init__(self, points: Floats) -> None:
        self._corners: int = points.shape[1]
        self._points = np.ascontiguousarray(points.reshape(-1, 3), np.float32)
        self._batch: Any = None

    def __len__(self) -> int:
        return len(self._points) // self._corners

    def draw(self, color: Color, width: float = 1.0) -> None:
        if not len(self):
            return
        name, primitive = _PRIMITIVES[self._corners]
        try:
            shader = _gpu.shader.from_builtin(name)
        except ValueError:
            # Points have a shader of their own only from 4.5.
            shader = _gpu.shader.from_builtin("UNIFORM_COLOR")
        if self._batch is None:
            self._batch = batch_for_shader(shader, primitive, {"pos": self._points})
        shader.bind()
        shader.uniform_float("color", color)
        if primitive == "LINES":
            shader.uniform_float("viewportSize", _gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", width * _system().pixel_size)
        elif primitive == "POINTS":
            _gpu.state.point_size_set(width * _system().pixel_size)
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


@contextmanager
def over_region(region: Any, to_clip: Matrix | None = None) -> Iterator[None]:
    """Sets up drawing in a region from a cursor callback, which starts in the window's pixels.

    Coordinates are the region's pixels, or world space if `to_clip` is given.
    """
    stack = _gpu.matrix
    to_window = stack.get_projection_matrix() @ stack.get_model_view_matrix()
    to_window @= Matrix.Translation((region.x, region.y, 0))
    if to_clip is not None:
        half = region.width / 2, region.height / 2
        to_window @= Matrix.Translation((*half, 0)) @ Matrix.Diagonal((*half, 1, 1))
        # Keeps the view's own depth, so that what is behind the eye is cut off.
        to_window[2] = (0, 0, 1, 0)
        to_window @= to_clip
    with stack.push_pop(), stack.push_pop_projection(), blended():
        stack.load_identity()
        stack.load_projection_matrix(to_window)
        yield


def label(text: str, x: float, y: float) -> None:
    """Draws white text on a dark plate, below and to the right of a point in pixels."""
    scale, font = _system().ui_scale, cast(Any, blf)
    blf.size(0, 11 * scale)
    left, bottom = x + 16 * scale, y - 34 * scale
    right, top = left + font.dimensions(0, text)[0] + 12 * scale, bottom + 20 * scale
    corners = np.array([(left, bottom, 0), (right, bottom, 0), (right, top, 0), (left, top, 0)])
    with blended():
        OverlayBatch(corners[[(0, 1, 2), (0, 2, 3)],]).draw((0.05, 0.05, 0.05, 0.8))
    blf.color(0, 1, 1, 1, 1)
    blf.position(0, left + 6 * scale, bottom + 6 * scale, 0)
    blf.draw(0, text)


_is_tool_cursor_hidden = False


def hide_tool_cursor(is_hidden: bool) -> None:
    """Has the tools stop drawing under the mouse, while a transform has the mouse."""
    global _is_tool_cursor_hidden
    _is_tool_cursor_hidden = is_hidden


def is_tool_cursor_hidden() -> bool:
    return _is_tool_cursor_hidden


def _system() -> Any:
    return cast(Any, bpy.context.preferences).system


class Overlay:
    """Calls `draw` in every 3D viewport, in world space, between `add` and `remove`."""

    def __init__(self, draw: Callable[[], None]) -> None:
        self._draw = draw
        self._handle: Any = None

    def add(self) -> None:
        self._handle = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_VIEW")

    def remove(self) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._handle, "WINDOW")
