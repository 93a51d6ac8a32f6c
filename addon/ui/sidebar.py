"""What the panels of the sidebar's Tussock tab share."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import Any

import bpy

MAX_SHOWN = 12


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Tussock"
    bl_order = 1
    # The part of the tab that shows a top-level panel. With none, every part does.
    job = ""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return cls.job in ("", context.window_manager.tussock_job)

    def form(self) -> Any:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        return layout


def table(layout: Any, rows: Iterable[tuple[str, str]]) -> None:
    column = layout.column(align=True)
    for label, text in rows:
        split = column.split(factor=0.33)
        left = split.row()
        left.alignment, left.active = "RIGHT", False
        left.label(text=label)
        split.label(text=text, translate=False)


def paragraph(layout: Any, context: Any, text: str, indent: int = 0) -> None:
    """Draws wrapped text. `indent` is the room to leave for buttons, in characters."""
    width = context.region.width / context.preferences.system.ui_scale
    letters = max(12, int(width / 7.5) - indent)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, letters):
        column.label(text=line, translate=False)


def notes(layout: Any, context: Any, sentences: list[str]) -> None:
    for sentence in sentences[:MAX_SHOWN]:
        paragraph(layout.box(), context, sentence)
    more(layout, sentences)


def more(layout: Any, items: list[Any]) -> None:
    """Draws how many items were left out beyond `MAX_SHOWN`, if any."""
    if len(items) > MAX_SHOWN:
        layout.label(text=f"and {len(items) - MAX_SHOWN:,} more")
