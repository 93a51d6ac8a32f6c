"""Records the changes that Blender reports. No handler is installed until `watch` is called."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.app.handlers import persistent


@dataclass
class DirtySet:
    """The changes that an index has not read yet. The sets hold `session_uid`s.

    `objects` changed in some way that may matter, and `reshaped` has the objects whose geometry
    changed. `containers` are the collections, lights and cameras that changed. `membership` says
    that objects may have been added, removed or hidden.
    """

    everything: bool = False
    membership: bool = False
    undone: bool = False
    objects: set[int] = field(default_factory=set)
    reshaped: set[int] = field(default_factory=set)
    containers: set[int] = field(default_factory=set)
    materials: set[int] = field(default_factory=set)
    reloaded: set[int] = field(default_factory=set)
    images: set[int] = field(default_factory=set)


class Watch:
    """Collects the changes to one dependency graph since the last call of `take`."""

    def __init__(self) -> None:
        self.pending: DirtySet | None = DirtySet(everything=True)

    def mark(self) -> DirtySet:
        if self.pending is None:
            self.pending = DirtySet()
        return self.pending

    def take(self) -> DirtySet | None:
        changes, self.pending = self.pending, None
        return changes


# By the address of the dependency graph. A new graph at an old address reports all its contents.
_watches: dict[int, Watch] = {}


def watch(graph: int) -> Watch:
    _watches[graph] = Watch()
    keep_listening()
    return _watches[graph]


def unwatch(graph: int) -> None:
    _watches.pop(graph, None)
    if not _watches:
        for handlers, handler in _HANDLERS:
            if handler in handlers:
                handlers.remove(handler)


def keep_listening() -> None:
    """Reinstalls any handler that a script removed.

    Changes may have been missed, so everything is then marked as dirty.
    """
    for handlers, handler in _HANDLERS:
        if handler not in handlers:
            # At the front, so that another handler that picks sees this update.
            handlers.insert(0, handler)
            for each in _watches.values():
                each.mark().everything = True


@persistent
def _on_update(_scene: Any, depsgraph: Any) -> None:
    # A render's graph, which calls from another thread, is never watched.
    watched = _watches.get(depsgraph.as_pointer())
    if watched is None or (changes := watched.mark()).everything:
        return
    for update in depsgraph.updates:
        block = update.id
        uid = block.original.session_uid
        if isinstance(block, bpy.types.Object):
            if update.is_updated_geometry:
                changes.reshaped.add(uid)
                changes.objects.add(uid)
            # Adding or removing one object flags nearly all the others for shading.
            elif update.is_updated_transform or not update.is_updated_shading:
                changes.objects.add(uid)
        elif isinstance(block, bpy.types.Material):
            changes.materials.add(uid)
            # Reloading an image reports only the materials that use it, and with no flag.
            if not update.is_updated_shading:
                changes.reloaded.add(uid)
        elif isinstance(block, bpy.types.Image):
            changes.images.add(uid)
        elif isinstance(block, bpy.types.Collection | bpy.types.Light | bpy.types.Camera):
            changes.containers.add(uid)
        elif isinstance(block, bpy.types.Scene):
            changes.membership = True


@persistent
def _on_frame(scene: Any, depsgraph: Any) -> None:
    _on_update(scene, depsgraph)
    others = _watches.keys() - {depsgraph.as_pointer()}
    if others and depsgraph.mode == "VIEWPORT":
        # Switching scenes tags every graph, and the graphs that are not shown are then evaluated
        # without calling a handler.
        context: Any = bpy.context
        shown = context.view_layer and context.view_layer.depsgraph
        for graph in others - {shown and shown.as_pointer()}:
            _watches[graph].mark().everything = True


@persistent
def _on_undo(*_: Any) -> None:
    for each in _watches.values():
        changes = each.mark()
        changes.membership = changes.undone = True


_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (bpy.app.handlers.depsgraph_update_post, _on_update),
    # An edit followed by `frame_set` reaches only this handler.
    (bpy.app.handlers.frame_change_post, _on_frame),
    (bpy.app.handlers.undo_post, _on_undo),
    (bpy.app.handlers.redo_post, _on_undo),
)
