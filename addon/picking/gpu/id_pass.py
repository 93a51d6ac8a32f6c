"""Draws ids offscreen, and peels them layer by layer."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ...spatial.projection import Patch, Projection
from ..id_buffer import IdBuffer
from ..query import Query
from ..view import View
from . import draws as planning
from . import resources
from .context import gpu
from .draws import Draw
from .shaders import TARGETS

# Clipping a huge triangle in float32 can lose pixels at the border, so a margin is drawn too.
_MARGIN = 16
# A longer clip range would scale near depths down to nothing.
_MAX_CLIP_RANGE = 1e20


def layers(query: Query, view: View, patch: Patch, culled: bool) -> Iterator[IdBuffer]:
    """Yields the front surface at each pixel, then each layer behind, until a layer is empty."""
    projection = view.projection
    if culled:
        draws = planning.within(query, projection.planes(*patch.edges, projection.far))
    else:
        draws = planning.everything(query)
    if not draws:
        return
    margin = math.ceil(_MARGIN / patch.step)
    drawn = patch.grown(margin)
    size, inside = (drawn.width, drawn.height), (margin, margin, patch.width, patch.height)
    depths = resources.blank(size, "DEPTH_COMPONENT32F")
    # The first layer peels nothing, but something must be bound.
    targets, peeled = _targets(size), _targets((1, 1))
    row_of_id = np.concatenate([[-1], *(draw.rows for draw in draws)])
    for layer in count():
        settings = gpu.types.GPUUniformBuf(_settings(query, view, drawn, layer > 0).tobytes())
        ids, triangles, levels = _render(draws, settings, targets, depths, peeled, inside)
        if not ids.any():
            return
        # Only the id target was cleared, so the others are undefined where nothing was drawn.
        levels = np.where(ids, levels.view(np.float32), np.inf)
        found_depths = levels / _depth_scale(projection) + projection.near
        yield IdBuffer(row_of_id.take(ids), np.where(ids, triangles, -1), found_depths)
        targets, peeled = peeled if layer else _targets(size), targets


def _targets(size: tuple[int, int]) -> list[Any]:
    return [resources.blank(size, "R32UI") for _ in TARGETS]


def _depth_scale(projection: Projection) -> float:
    """Returns a factor that scales the clip range to 0.5 or less.

    The factor is a power of two, so scaling loses no precision.
    """
    return math.ldexp(0.5, -math.frexp(min(projection.far - projection.near, _MAX_CLIP_RANGE))[1])


def _render(
    draws: list[Draw],
    settings: Any,
    targets: list[Any],
    depths: Any,
    peeled: list[Any],
    inside: tuple[int, int, int, int],
) -> list[Ints]:
    targets[0].clear(format="UINT", value=(0,))
    # A framebuffer belongs to one window's context, so none is kept.
    framebuffer = gpu.types.GPUFrameBuffer(depth_slot=depths, color_slots=targets)
    with framebuffer.bind(), _opaque_with_depth():
        framebuffer.clear(depth=1.0)
        # The scissor state belongs to this framebuffer, and skips the margin's fragments.
        gpu.state.scissor_test_set(True)
        gpu.state.scissor_set(*inside)
        first_id = 1
        for draw in draws:
            draw.shader.bind()
            draw.shader.uniform_int("first_id", first_id)
            for name, texture in zip(TARGETS, peeled, strict=True):
                draw.shader.uniform_sampler(f"peeled_{name}", texture)
            draw.run(settings)
            first_id += len(draw.rows)
        read = [framebuffer.read_color(*inside, 1, s, "UINT") for s in range(len(TARGETS))]
    return [resources.array_of(each, np.int32).reshape(inside[3], inside[2]) for each in read]


def _settings(query: Query, view: View, patch: Patch, is_peeling: bool) -> Floats:
    """Returns the values of the `PassSettings` struct in id_pass_types.glsl."""
    projection = view.projection
    left, bottom, right, top = patch.edges
    low, high = np.array([projection.sideways(left, bottom), projection.sideways(right, top)])
    values = np.zeros((14, 4), np.float32)
    values[:3, :3] = projection.to_view[:3, :3]
    values[3] = projection.to_world[:, 3]
    values[4] = projection.to_world[:, 3] - values[3]
    values[5] = *(low + high) / 2, *2 / (high - low)
    values[6] = projection.near, projection.far, projection.is_perspective, is_peeling
    values[7, :3] = query.threshold, query.culls_all, _depth_scale(projection)
    if view.clip_planes is not None:
        values[8 : 8 + len(view.clip_planes)] = view.clip_planes @ projection.to_world
    return values


@contextmanager
def _opaque_with_depth() -> Iterator[None]:
    state = gpu.state
    blend, test, mask = state.blend_get(), state.depth_test_get(), state.depth_mask_get()
    state.blend_set("NONE")
    state.depth_test_set("LESS")
    state.depth_mask_set(True)
    # Python cannot read these two states, so they are left at Blender's defaults.
    state.face_culling_set("NONE")
    state.color_mask_set(True, True, True, True)
    try:
        yield
    finally:
        gpu.shader.unbind()
        state.blend_set(blend)
        state.depth_test_set(test)
        state.depth_mask_set(mask)
