"""Draws the highlighted instances in every viewport."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...blender import lookup
from ...blender.handlers import Handlers
from ...core.arrays import Floats
from ...picking.gpu.context import gpu
from ...picking.query import Query
from ...picking.view import View
from ...scene.index import registry
from .. import drawing, index_timer
from ..preferences import surface_options
from ..tint import Tint
from . import highlight

# Unlike the orange of a selected scatter's outlines, and unlike any plant.
_COLOR = (1.0, 0.1, 0.75, 0.65)
# The tint is drawn nearer than the surface by this share of its depth.
_LIFT = 0.002

# The tints of one highlight and one index revision: by a viewport's options, then by instancer.
_state: tuple[int, int] | None = None
_tints: dict[Any, dict[int, Tint]] = {}
_middle: Floats | None = None


def register() -> None:
    _OVERLAY.add()
    _HANDLERS.add()


def unregister() -> None:
    _OVERLAY.remove()
    _HANDLERS.remove()
    _forget()


def prepare(context: Any) -> None:
    """Builds the tints for the context's viewport. This reads the scene, so `_draw` must not."""
    global _state, _middle
    if bpy.app.background:
        return
    query = Query(options := surface_options(context, View.from_context(context)))
    state = highlight.token(context.scene), query.index.revision
    if state != _state:
        _state = state
        _tints.clear()
    if options not in _tints:
        spans = query.index.placements.spans
        rows = {uid: own + spans[uid].start for uid, own in highlight.get(context).items()}
        _tints[options] = {uid: Tint.of_rows(query, rows[uid]) for uid in rows}
        origins = [query.index.placements.matrices[each, :, 3] for each in rows.values()]
        _middle = np.concatenate(origins).mean(axis=0) if origins else None


def middle(context: Any) -> Floats | None:
    """Returns the middle of the highlighted instances' origins, as last prepared."""
    return _middle if _state and _state[0] == highlight.token(context.scene) else None


def _forget(*_: Any) -> None:
    global _state
    _state = None
    _tints.clear()


def _draw() -> None:
    context: Any = bpy.context
    token, space = highlight.token(context.scene), context.space_data
    if not token or context.mode != "OBJECT" or not space.overlay.show_overlays:
        return
    index = registry.existing(context.view_layer)
    pending = index and index.watch.pending
    options = surface_options(context, View.from_context(context))
    is_ready = index and _state == (token, index.revision) and options in _tints
    if (pending or not is_ready) and not index_timer.is_busy(context.window):
        index_timer.later(context, prepare)
    if not is_ready:
        return
    lens = gpu.matrix.get_projection_matrix()
    lens[2][3] += _LIFT * (
        lens[2][2] * context.region_data.view_distance if lens[3][3] else lens[2][3]
    )
    with gpu.matrix.push_pop_projection(), drawing.blended("LESS_EQUAL"):
        gpu.matrix.load_projection_matrix(lens)
        for uid, tint in _tints[options].items():
            instancer = lookup.objects.one(uid)
            if instancer and instancer.visible_get() and not (pending and uid in pending.objects):
                tint.draw(_COLOR)


_HANDLERS = Handlers(load_pre=_forget)
_OVERLAY = drawing.Overlay(_draw)
