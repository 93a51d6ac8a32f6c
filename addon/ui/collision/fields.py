"""Properties that exist for the panels, and store nothing themselves."""

from __future__ import annotations

import re
from typing import Any, cast

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty, StringProperty

from ...collision.gather.shapes import adjusted
from ...collision.generate import parts, solids
from ...collision.model.level import Geometry
from ...collision.settings import assign, edit_groups
from ...collision.settings.properties import TussockCollider, TussockCollisionGroup
from ...collision.settings.resolve import Assignments
from ...core.errors import TussockError
from ...spatial import boxes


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


def _size_of(settings: Any) -> tuple[float, float]:
    """Returns the radius and the height of a sphere or a capsule, in its object's own space."""
    obj = settings.id_data
    corners = np.array(obj.bound_box).T
    if obj.type == "EMPTY":
        corners = np.outer((1, 1, 1), (-1, 1)) * obj.empty_display_size
    bounds = adjusted(Geometry(boxes.around(corners)), obj, settings.shape.lower()).bounds
    _, width, length = np.sort(bounds[3:] - bounds[:3]).tolist()
    return (width if settings.shape == "CAPSULE" else length) / 2, length


def _resize(settings: Any, name: str, value: float) -> None:
    """A part's mesh shows its shape, so that changes. Any other object keeps the number."""
    obj = settings.id_data
    if not settings.is_part or not value:
        setattr(settings, name, value)
        return
    radius, height = _size_of(settings)
    radius, height = (value, height) if name == "radius" else (radius, value)
    half_length = max(height / 2 - radius, radius / 500) if settings.shape == "CAPSULE" else 0
    corners = np.array(obj.bound_box)
    axes = np.roll(
        np.eye(3), 2 - int((np.ptp(corners, axis=0) * (1, 1.001, 1.002)).argmax()), axis=0
    )
    parts.reshape(
        obj, solids.capsule(radius, half_length, solids.placed(axes, corners.mean(axis=0)))
    )


def _size_field(index: int, name: str) -> Any:
    return cast(Any, FloatProperty)(
        name=name.title(),
        description=f"The shape's {name}, before the object's scale. Type 0 to fit it again",
        get=lambda settings: _size_of(settings)[index],
        set=lambda settings, value: _resize(settings, name, value),
        min=0,
        subtype="DISTANCE",
        options=set(),
        override={"LIBRARY_OVERRIDABLE"},
    )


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
    collider.shown_radius, collider.shown_height = (
        _size_field(0, "radius"),
        _size_field(1, "height"),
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
    del collider.shown_radius, collider.shown_height
