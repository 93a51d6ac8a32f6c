"""The matrix as a triangle of buttons. Each name ends its own row and heads its own column."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from ...collision.model.groups import GroupMatrix
from ...collision.settings import edit_groups
from ...collision.settings.group_refs import Directory
from ...collision.world import CollisionWorld
from .base import OnGroups, chosen_group, group_property

_ICONS = {"ignore": "BLANK1", "collide": "CHECKMARK", "notify": "INFO"}
_NEXT = {"collide": "ignore", "ignore": "notify", "notify": "collide"}
_WORDS = {"ignore": "ignore each other", "collide": "collide", "notify": "collide and notify"}

# In Blender's interface units, which are 20 pixels at a scale of 1.
_UNIT = 20
_NAME_UNITS = 5
_BLOCK, _GAP = 4, 0.25


def fits(table: GroupMatrix, context: Any) -> bool:
    """Returns whether the triangle fits in the width of the sidebar."""
    width = context.region.width / context.preferences.system.ui_scale / _UNIT
    return bool(_width(len(table.groups)) + 1 <= width)


def draw_triangle(layout: Any, context: Any) -> None:
    table = Directory(context.scene).table
    entries = {entry.title: entry for entry in context.scene.tussock_collision.groups}
    column = layout.column(align=True)
    for row_index, first in enumerate(table.by_name):
        if row_index and not row_index % _BLOCK:
            column.separator(factor=0.8)
        row = column.row(align=True)
        row.alignment = "LEFT"
        for column_index, second in enumerate(list(table.by_name)[: row_index + 1]):
            if column_index and not column_index % _BLOCK:
                row.separator(factor=0.8)
            response = table.response(first, second)
            cell = row.row(align=True)
            cell.alert = response == "notify"
            _button(cell, first, second, response, response == "collide")
        if first in entries:
            swatch = row.row()
            swatch.ui_units_x = 0.4
            swatch.prop(entries[first], "color", text="")
        row.label(text=f" {first}", translate=False)


def draw_row(layout: Any, context: Any) -> None:
    """Draws the active group against each group, for a sidebar too narrow for the triangle."""
    table, first = Directory(context.scene).table, chosen_group(context)
    layout.label(text=f"{first} with:", translate=False)
    column = layout.column(align=True)
    for second in table.by_name:
        row = column.row(align=True)
        row.label(text=second, translate=False)
        for response in _ICONS:
            cell, is_set = row.row(align=True), response == table.response(first, second)
            cell.alert = is_set and response == "notify"
            icon = "X" if response == "ignore" else _ICONS[response]
            _button(cell, first, second, response, is_set, icon).response = response.upper()
    draw_key(layout, "X")


def draw_key(layout: Any, ignore_icon: str = "CHECKBOX_DEHLT") -> None:
    row = layout.row(align=True)
    row.alignment = "LEFT"
    for response, icon in (_ICONS | {"ignore": ignore_icon}).items():
        row.label(text=response.title(), icon=icon)


def _button(
    layout: Any, first: str, second: str, response: str, is_set: bool, icon: str = ""
) -> Any:
    button = layout.operator(
        "tussock.set_response", text="", icon=icon or _ICONS[response], depress=is_set
    )
    button.first, button.second = first, second
    return button


def _width(count: int) -> float:
    return count + count // _BLOCK * _GAP + _NAME_UNITS


class TUSSOCK_OT_set_response(OnGroups):
    """Set how two groups respond to each other"""

    bl_idname = "tussock.set_response"
    bl_label = "Set Response"
    bl_options = {"UNDO", "INTERNAL"}

    first: group_property("First")
    second: group_property("Second")
    response: EnumProperty(
        name="Response",
        description="What happens when the two groups touch",
        items=(
            ("NEXT", "Next", "Collide, then ignore, then notify"),
            *((name.upper(), name.title(), f"They {words}") for name, words in _WORDS.items()),
        ),
        options={"SKIP_SAVE"},
    )
    whole_row: BoolProperty(
        name="Whole Row",
        description="Set the first group's response to every group",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Any, given: Any) -> str:
        table = Directory(context.scene).table
        if not {given.first, given.second} <= table.by_name.keys():
            return ""
        now = table.response(given.first, given.second)
        new = _NEXT[now] if given.response == "NEXT" else given.response.lower()
        return (
            f"{given.first} and {given.second} {_WORDS[now]}.\nClick: {_WORDS[new]}.\n"
            f"Shift-click: the same for {given.first} and every group"
        )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.whole_row |= event.shift
        return self.execute(context)

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        first, second = chosen_group(context, self.first), chosen_group(context, self.second)
        table = Directory(context.scene).table
        now = table.response(first, second)
        response = _NEXT[now] if self.response == "NEXT" else self.response.lower()
        others = list(table.by_name) if self.whole_row else [second]
        for other in others:
            table = table.with_response(first, other, response)
        edit_groups.store(context.scene, table)


class TUSSOCK_OT_open_matrix(bpy.types.Operator):
    """Show the whole collision matrix"""

    bl_idname = "tussock.open_matrix"
    bl_label = "Open Collision Matrix"

    def invoke(self, context: Any, _event: Any) -> Any:
        units = max(_width(len(context.scene.tussock_collision.groups)) + 4, 14)
        return context.window_manager.invoke_popup(self, width=int(units * _UNIT))

    def draw(self, context: Any) -> None:
        draw_key(self.layout)
        draw_triangle(self.layout, context)

    def execute(self, _context: Any) -> set[Any]:
        return {"FINISHED"}


CLASSES = (TUSSOCK_OT_set_response, TUSSOCK_OT_open_matrix)
