"""Holds the indexes of the view layers that were most recently picked in."""

from __future__ import annotations

from typing import Any

import bpy

from ...blender import progress
from ...blender.handlers import Handlers
from ...core.errors import TussockError, message_of
from . import tracking
from .scene_index import SceneIndex

_MAX_KEPT = 3

# By the address of the view layer's dependency graph, oldest first.
_indexes: dict[int, SceneIndex] = {}
_enabled = False


def current(report: progress.Progress | None = None) -> SceneIndex:
    """Returns the up-to-date index of the context's view layer."""
    if not _enabled:
        raise TussockError("Tussock has been disabled. Enable it again to pick.")
    depsgraph: Any = bpy.context.evaluated_depsgraph_get()
    graph = depsgraph.as_pointer()
    index = _indexes.get(graph)
    if index is None or index.scene != depsgraph.scene.session_uid:
        for old in [graph, *list(_indexes)[: 1 - _MAX_KEPT]]:
            _drop(old)
        index = _indexes[graph] = SceneIndex(depsgraph)
    tracking.keep_listening()
    pending = index.watch.take()
    if pending is None and index.refusal:
        raise TussockError(index.refusal)
    if pending is not None:
        pending.everything |= bool(index.refusal)
        index.refusal = ""
        try:
            with progress.on_cursor() as on_cursor:
                index.refresh(depsgraph, pending, report or on_cursor)
        except BaseException as error:
            # A partly updated index cannot be trusted.
            _drop(graph)
            if not isinstance(error, TussockError | MemoryError):
                raise
            raise TussockError(_refuse_until_changed(depsgraph, error)) from error
    return index


def _refuse_until_changed(depsgraph: Any, error: TussockError | MemoryError) -> str:
    """Stores and returns the error's message, so that each mouse move does not read again."""
    index = _indexes[depsgraph.as_pointer()] = SceneIndex(depsgraph)
    index.watch.take()
    index.refusal = message_of(error)
    return index.refusal


def existing(view_layer: Any) -> SceneIndex | None:
    """Returns a view layer's index without updating it, so drawing code may call this."""
    return _indexes.get(view_layer.depsgraph.as_pointer()) if _indexes else None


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
    if _indexes.pop(graph, None):
        tracking.unwatch(graph)


def _drop_all(*_: Any) -> None:
    for graph in list(_indexes):
        _drop(graph)


_HANDLERS = Handlers(load_pre=_drop_all)
