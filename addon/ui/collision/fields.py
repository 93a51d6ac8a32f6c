"""Properties that exist for the panels, and store nothing themselves."""

from __future__ import annotations

import re
from typing import Any, cast

import bpy
from bpy.props import BoolProperty, StringProperty

from ...collision.settings import assign, edit_groups
from ...collision.settings.properties import TussockCollider, TussockCollisionGroup
from ...collision.settings.resolve import Assignments
from ...core.errors import TussockError


def _refuse(message: str) -> None:
    """Shows an error in a popup, since a property's setter has no `report`."""
    if bpy.app.background:
        print(message)
    else:
        manager: Any = bpy.context.window_manager
        manager.popup_menu(
            lambda menu, _: menu.layout.label(text=message, translate=False), icon="ERROR"
        )


def _rename(entry: Any, name: str) -> None:
    try:
        edit_groups.rename(entry.id_data, entry.title, name)
    except TussockError as error:
        _refuse(str(error))


def _set_user_word(settings: Any, text: str) -> None:
    digits = re.fullmatch(r"(?:0[xX])?([0-9a-fA-F]{1,8})", text.strip())
    if digits:
        settings.user_word = assign.signed(int(digits[1], 16))
    else:
        _refuse(f'"{text}" is not a valid word. Type up to eight hexadecimal digits.')


def _use_query_groups(settings: Any, is_used: bool) -> None:
    assignments = Assignments(bpy.context.scene)
    collider, directory = assignments.own(settings.id_data), assignments.directory
    if is_used != bool(settings.query_groups):
        names = [name for name in directory.table.by_name if collider and name == collider.group]
        settings.query_groups = directory.packed(names) if is_used else ""


def register() -> None:
    group, collider = cast(Any, TussockCollisionGroup), cast(Any, TussockCollider)
    text, flag = cast(Any, StringProperty), cast(Any, BoolProperty)
    group.label = text(
        name="Name", description="Double-click to rename", get=lambda e: e.title, set=_rename
    )
    collider.user_word_hex = text(
        name="User Word",
        description="Your own 32 bits, in hexadecimal. The mask layout exports them as word3",
        get=lambda settings: f"0x{settings.user_word % 2**32:08X}",
        set=_set_user_word,
        override={"LIBRARY_OVERRIDABLE"},
    )
    collider.uses_query_groups = flag(
        name="Own Query Groups",
        description="Choose the groups whose rays hit this collider, instead of its own group",
        get=lambda settings: bool(settings.query_groups),
        set=_use_query_groups,
        options=set(),
        override={"LIBRARY_OVERRIDABLE"},
    )


def unregister() -> None:
    group, collider = cast(Any, TussockCollisionGroup), cast(Any, TussockCollider)
    del group.label, collider.user_word_hex, collider.uses_query_groups
