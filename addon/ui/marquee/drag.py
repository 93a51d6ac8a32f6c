"""One drag of a marquee: its outline, its preview and its hints.

The preview is drawn as a cursor, over the finished picture. So a drag never makes Blender draw the
level again, and the selection is untouched until the button is released.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.arrays import Floats
from .. import drawing
from ..preferences import marquee_settings
from .gestures import Gesture
from .pending_selection import PendingSelection

_DASH = 5.0
_MODE_COLORS = {"SUB": (1.0, 0.25, 0.2, 0.35)}
_TAKEN = (*drawing.HOVERED, 0.35)


def rule_for(setting: str, gesture: Gesture) -> str:
    if setting == "DIRECTION":
        return "enclose" if gesture.goes_right() else "touch"
    return setting.lower()


def sweep(pending: PendingSelection, gesture: Gesture, setting: str) -> None:
    """Adds the gesture's new outlines to the pending selection."""
    for outline in gesture.take_outlines():
        pending.take(outline, rule_for(setting, gesture), gesture.paints)


class Drag:
    def __init__(
        self, context: Any, gesture: Gesture, pending: PendingSelection, rule: str, mode: str
    ) -> None:
        self.gesture, self.pending, self._rule, self._mode = gesture, pending, rule, mode
        self._region, self._to_clip = context.region, context.region_data.perspective_matrix.copy()
        self._area, self._manager = context.area, context.window_manager
        self._window = context.window
        self._preview: Callable[[drawing.Color], None] | None = None
        self._shows_preview = marquee_settings(context).show_preview
        self._is_stale, self._free_at = True, 0.0
        self._cursor = self._manager.draw_cursor_add(self._draw, (), "VIEW_3D", "WINDOW")
        self._timer = self._manager.event_timer_add(0.05, window=context.window)

    def moved(self) -> None:
        self._is_stale = True

    def refresh(self) -> None:
        """Updates the preview and the header.

        After an update, waits as long as the update took, so that the outline keeps up with the
        mouse.
        """
        start = time.perf_counter()
        if not self._is_stale or start < self._free_at:
            return
        self._is_stale = False
        depth = "visible only" if self.pending.is_visible_only else "through"
        text = f"{rule_for(self._rule, self.gesture).title()}, {depth}"
        if self._shows_preview:
            sweep(self.pending, self.gesture, self._rule)
            self._preview = self.pending.preview()
            text += f": {self.pending.summary()}"
        # This also makes Blender draw the cursor again when the mouse is still.
        self._area.header_text_set(text)
        self._free_at = 2 * time.perf_counter() - start

    def end(self) -> None:
        self._manager.draw_cursor_remove(self._cursor)
        self._manager.event_timer_remove(self._timer)
        self._area.header_text_set(None)
        self._window.workspace.status_text_set(None)

    def _draw(self, *_: Any) -> None:
        if self._preview:
            with drawing.over_region(self._region, self._to_clip):
                self._preview(_MODE_COLORS.get(self._mode, _TAKEN))
        is_dashed = rule_for(self._rule, self.gesture) != "enclose"
        draw_border(self._region, self.gesture.border(), is_dashed)


def draw_border(region: Any, corners: Floats, is_dashed: bool) -> None:
    """Draws an outline in white on black, which shows on any background."""
    loop = np.c_[np.concatenate([corners, corners[:1]]), np.zeros(len(corners) + 1)]
    solid = light = np.stack([loop[:-1], loop[1:]], axis=1)
    if is_dashed:
        along = np.append(0, np.linalg.norm(np.diff(loop, axis=0), axis=1).cumsum())
        stops = np.arange(along[-1] // (2 * _DASH) * 2) * _DASH
        light = np.stack([np.interp(stops, along, axis) for axis in loop.T], 1).reshape(-1, 2, 3)
    with drawing.over_region(region):
        drawing.OverlayBatch(solid).draw((0, 0, 0, 0.6), 3)
        drawing.OverlayBatch(light).draw((1, 1, 1, 1), 1.5)
