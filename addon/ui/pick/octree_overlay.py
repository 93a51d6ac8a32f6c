"""Draws the index's boxes in the viewport."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...picking import highlight_geometry
from ...scene.index import registry
from .. import drawing, index_timer
from ..preferences import pick_settings

_COLOR = (1.0, 0.3, 0.9, 0.8)

_drawn: tuple[Any, drawing.OverlayBatch] | None = None


def register() -> None:
    _OVERLAY.add()


def unregister() -> None:
    _OVERLAY.remove()


def forget() -> None:
    global _drawn
    _drawn = None


def _draw() -> None:
    context: Any = bpy.context
    if not (pick_settings(context).show_octree and context.space_data.overlay.show_overlays):
        return
    if context.screen.is_animation_playing or context.mode != "OBJECT":
        return
    index = registry.existing(context.view_layer)
    is_stale = not _drawn or not index or index.watch.pending or _drawn[0] != _subject(context)
    # Reading a scatter again at each step of a drag would make the drag stutter.
    if is_stale and not any(
        "TRANSFORM" in each.bl_idname for each in context.window.modal_operators
    ):
        index_timer.later(context, _gather)
    if _drawn is not None:
        with drawing.blended("LESS_EQUAL"):
            _drawn[1].draw(_COLOR)


def _subject(context: Any) -> tuple[Any, ...]:
    settings, index = pick_settings(context), registry.existing(context.view_layer)
    owner = context.active_object.session_uid if context.active_object else 0
    is_scene = settings.octree_level == "SCENE"
    return index and index.revision, settings.octree_depth, None if is_scene else owner


def _gather(context: Any) -> None:
    global _drawn
    index, subject = registry.current(), _subject(context)
    if _drawn and _drawn[0] == subject:
        return
    _, depth, owner = subject
    if owner is None:
        lines = highlight_geometry.of_scene_tree(index, depth)
    elif owner in index.placements.spans:
        lines = highlight_geometry.of_mesh_tree(index, index.placements.spans[owner].start, depth)
    else:
        lines = np.empty((0, 2, 3))
    _drawn = subject, drawing.OverlayBatch(lines)


_OVERLAY = drawing.Overlay(_draw)
