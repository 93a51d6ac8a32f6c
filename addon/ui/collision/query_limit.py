"""Draws the switch that limits selection to query groups, in the Pick and Marquee panels."""

from __future__ import annotations

from typing import Any

from ...collision.settings.group_refs import Directory
from ...collision.settings.properties import FORMAT_VERSION
from .base import group_toggles


def draw(layout: Any, context: Any) -> None:
    settings = context.scene.tussock_collision
    if not settings.groups and not settings.limits_selecting:
        return
    row = layout.row()
    row.use_property_split = False
    row.prop(settings, "limits_selecting")
    if settings.limits_selecting and settings.version <= FORMAT_VERSION:
        directory = Directory(context.scene)
        chosen = directory.names(settings.selecting_groups)
        group_toggles(layout, directory.table.by_name, chosen, "SELECTING_GROUPS")
        if not chosen:
            layout.label(text="Choose a group to select", icon="ERROR")
