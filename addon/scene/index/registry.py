"""Holds the indexes of the view layers that were most recently picked in."""

from __future__ import annotations

import time
from typing import Any

import bpy

from ...blender import progress
from ...blender.handlers import Handlers
from ...core import collector
from ...core.errors import TussockError, message_of
from . import tracking
from .scene_index import SceneIndex

_MAX_KEPT = 3

# By the address of the view layer's dependency graph, oldest first.
_indexes: dict[int, SceneIndex] = {}
_enabled = False


def current(report: progress.Progress | None = None) -> SceneIndex:
    """Returns the up-to-date index of the context's view layer."""
    graph, index = _of_the_context()
    if index.unfinished:
        with progress.on_cursor() as on_cursor, collector.paused():
            while (share := _step(graph)) is not None:
                (report or on_cursor)(share)
    return index


def advance(seconds: float) -> bool:
    """Works on the context's index for about so long, and returns whether it is ready for rays."""
    end, (graph, index) = time.monotonic() + seconds, _of_the_context()
    while index.unfinished or not index.placements.is_settled:
        if index.unfinished:
            _step(graph)
        else:
            index.settling = index.settling or index.placements.settling()
            if next(index.settling, None) is None:
                index.settling = None
        if time.monotonic() >= end:
            break
    return not index.unfinished and index.placements.is_settled


def _of_the_context() -> tuple[int, SceneIndex]:
    """Returns a graph's address and its index, which has begun on any changes."""
    if not _enabled:
        raise TussockError("Tussock has been disabled. Enable it again to pick.")
    depsgraph: Any = bpy.context.evaluated_depsgraph_get()
    graph = depsgraph.as_pointer()
    tracking.keep_listening()
    index = _indexes.get(graph)
    if index is None or index.scene != depsgraph.scene.session_uid:
        for old in [graph, *list(_indexes)[: 1 - _MAX_KEPT]]:
            _drop(old)
        index = _indexes[graph] = SceneIndex(depsgraph)
    pending = index.watch.take()
    if pending is None and index.refusal:
        raise TussockError(index.refusal)
    if pending is not None:
        pending.everything |= bool(index.refusal)
        # Earlier steps are dropped, as they hold objects that the change may have freed.
        index.refusal, index.unfinished = "", index.refreshing(depsgraph, pending)
    return graph, index


def _step(graph: int) -> float | None:
    """Returns the progress, or None once the index is finished."""
    index = _indexes[graph]
    assert index.unfinished is not None
    try:
        share = next(index.unfinished, None)
    except BaseException as error:
        # A partly updated index cannot be trusted.
        _drop(graph)
        if not isinstance(error, TussockError | MemoryError):
            raise
        depsgraph = bpy.context.evaluated_depsgraph_get()
        raise TussockError(_refuse_until_changed(depsgraph, error)) from error
    if share is None:
        index.unfinished = None
    return share


def _refuse_until_changed(depsgraph: Any, error: TussockError | MemoryError) -> str:
    """Stores and returns the error's message, so that each mouse move does not read again."""
    index = _indexes[depsgraph.as_pointer()] = SceneIndex(depsgraph)
    index.watch.take()
    index.refusal = message_of(error)
    return index.refusal


def existing(view_layer: Any) -> SceneIndex | None:
    """Returns a view layer's index without updating it, so drawing code may call this."""
    index = _indexes.get(view_layer.depsgraph.as_pointer()) if _indexes else None
    return None if index and index.unfinished else index


def invalidate() -> None:
    for index in _indexes.values():
        index.watch.mark().everything = True


def register() -> None:
    global _enabled
    _enabled = True
    _HANDLERS.add()


def unregister() -> None:
    global _enabled
    _enabled = False
    _drop_all()
    _HANDLERS.remove()


def _drop(graph: int) -> None:
    if index := _indexes.pop(graph, None):
        # The steps refer back to the index, which would keep both until a garbage collection.
        index.unfinished = None
        tracking.unwatch(graph)


def _drop_all(*_: Any) -> None:
    for graph in list(_indexes):
        _drop(graph)


_HANDLERS = Handlers(load_pre=_drop_all)
