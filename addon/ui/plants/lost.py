"""Looks for lost edits whenever a scatter has changed, marks them, and keeps or discards them."""

from contextlib import suppress
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender import lookup, units
from ...blender.handlers import Handlers, is_scene_locked
from ...core.errors import TussockError
from ...editing import lost
from ...editing.ground import UP
from ...scene import lost_edits
from ...scene.instances import edit_list
from ...scene.instances.edit_list import GROUP
from .. import drawing, index_timer
from ..instances.operators import OnScatters
from ..operator_base import amount

# In seconds. Dragging a slider must not wait for a second evaluation at every step.
_QUIET = 0.4
_MAX_MARKS = 20_000
_COLORS = {"removed": (1.0, 0.25, 0.2, 0.9), "changed": (1.0, 0.6, 0.05, 1.0)}


class Lost(NamedTuple):
    """How many removals and other edits of a scatter are lost, and their marks."""

    removed: int
    changed: int
    marks: list[tuple[drawing.OverlayBatch, drawing.Color, float]]


_found: dict[int, Lost] = {}
_waiting: set[int] = set()
_is_looking = False


def of(scatter: Any) -> Lost | None:
    return _found.get(scatter.session_uid)


def look_at(scatter: Any) -> None:
    _found.pop(scatter.session_uid, None)
    modifier = GROUP.modifier_of(scatter)
    if not (modifier and modifier.show_viewport):
        return
    report = lost_edits.report(scatter)
    if not report.is_lost.any():
        return
    roots = (np.array(scatter.matrix_world) @ report.matrices[report.is_lost])[:, :3, 3]
    is_removed = edit_list.read(scatter, "is_removed")["is_removed"][report.is_lost]
    removed, changed = (
        each[:: len(each) // _MAX_MARKS + 1, None]
        for each in (roots[is_removed], roots[~is_removed])
    )
    tops = changed + UP / units.metres_per_unit(bpy.context.scene)
    marks = [
        (drawing.OverlayBatch(removed), _COLORS["removed"], 5.0),
        (drawing.OverlayBatch(np.hstack([changed, tops])), _COLORS["changed"], 2.0),
        (drawing.OverlayBatch(tops), _COLORS["changed"], 10.0),
    ]
    _found[scatter.session_uid] = Lost(int(is_removed.sum()), int((~is_removed).sum()), marks)


class TUSSOCK_OT_keep_lost_edits(OnScatters):
    """Put the moved and swapped plants back where they stood, as placed plants"""

    bl_idname = "tussock.keep_lost_edits"
    bl_label = "Keep Lost Edits as Placed"

    def act(self, context: Any) -> object:
        scatters = self.scatters(context)
        count = lost.keep_as_placed(scatters)
        for scatter in scatters:
            look_at(scatter)
        left = sum(found.changed for found in filter(None, map(of, scatters)))
        more = (
            f". {left:,} cannot be kept, as the scatter no longer has their species" if left else ""
        )
        self.report({"WARNING" if left else "INFO"}, f"Kept {amount(count, 'plant')}{more}")
        return True


class TUSSOCK_OT_discard_lost_edits(OnScatters):
    """Forget the edits whose plants are gone. Until then, they hold again if the plants return"""

    bl_idname = "tussock.discard_lost_edits"
    bl_label = "Discard Lost Edits"

    def act(self, context: Any) -> object:
        scatters = self.scatters(context)
        count = lost.discard(scatters)
        for scatter in scatters:
            look_at(scatter)
        self.report({"INFO"}, f"Discarded {amount(count, 'edit')}")
        return True


def _on_update(_scene: Any, depsgraph: Any) -> None:
    if _is_looking or depsgraph.mode != "VIEWPORT" or not depsgraph.id_type_updated("OBJECT"):
        return
    blocks = (each.id for each in depsgraph.updates if each.is_updated_geometry)
    objects = (block.original for block in blocks if block.id_type == "OBJECT")
    _wait_for([obj for obj in objects if GROUP.modifier_of(obj) or obj.session_uid in _found])


def _on_load(*_: Any) -> None:
    _found.clear()
    _waiting.clear()
    _WHILE_EDITED.remove()
    watch()


def watch() -> None:
    """Starts to follow the scatters' changes. A file with no edits pays nothing for that."""
    is_new = _on_update not in bpy.app.handlers.depsgraph_update_post
    if is_new and not bpy.app.background and any(map(GROUP.made, bpy.data.node_groups)):
        _WHILE_EDITED.add()
        _wait_for([obj for obj in bpy.data.objects if GROUP.modifier_of(obj)])


def _wait_for(scatters: list[Any]) -> None:
    if scatters:
        _waiting.update(obj.session_uid for obj in scatters)
        _stop()
        bpy.app.timers.register(_look, first_interval=_QUIET)


def _look() -> float | None:
    global _is_looking
    context: Any = bpy.context
    windows = context.window_manager.windows
    is_busy = any(map(index_timer.is_busy, windows))
    if is_busy or is_scene_locked() or context.mode != "OBJECT":
        return _QUIET
    _is_looking, had_any = True, bool(_found)
    try:
        for scatter in lookup.objects.many(_waiting).values():
            with suppress(TussockError):
                look_at(scatter)
    finally:
        _is_looking = False
        _waiting.clear()
    for area in (area for window in windows for area in window.screen.areas):
        if area.type == "VIEW_3D" and (had_any or _found):
            area.tag_redraw()
    return None


def _stop() -> None:
    if bpy.app.timers.is_registered(_look):
        bpy.app.timers.unregister(_look)


def _draw() -> None:
    context: Any = bpy.context
    # An edit may come from a script or be appended, but a redraw always follows.
    watch()
    if not _found or not context.space_data.overlay.show_overlays:
        return
    with drawing.blended():
        for uid, scatter in lookup.objects.many(_found).items():
            if scatter.visible_get():
                for batch, color, width in _found[uid].marks:
                    batch.draw(color, width)


def register() -> None:
    _HANDLERS.add()
    _OVERLAY.add()
    if not bpy.app.background:
        # While an extension is enabled, the file cannot be read yet.
        bpy.app.timers.register(_on_load, first_interval=_QUIET)


def unregister() -> None:
    _stop()
    if bpy.app.timers.is_registered(_on_load):
        bpy.app.timers.unregister(_on_load)
    _OVERLAY.remove()
    _HANDLERS.remove()
    _WHILE_EDITED.remove()
    _found.clear()


_HANDLERS = Handlers(load_post=_on_load)
_WHILE_EDITED = Handlers(depsgraph_update_post=_on_update)
_OVERLAY = drawing.Overlay(_draw)
CLASSES = (TUSSOCK_OT_keep_lost_edits, TUSSOCK_OT_discard_lost_edits)
