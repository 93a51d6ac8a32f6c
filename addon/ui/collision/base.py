"""What the collision operators and panels share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import StringProperty

from ...collision.settings.group_refs import Directory
from ...collision.settings.properties import is_editable
from ...collision.world import CollisionWorld
from ...core.errors import TussockError
from ..operator_base import redraw, run
from ..sidebar import Sidebar, paragraph
from . import overlay


class OnWorld(bpy.types.Operator):
    """An operator on the collision world. `act_on` returns False if there was nothing to do."""

    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: Any) -> set[Any]:
        result = run(self, lambda: self.act_on(context, CollisionWorld(context.scene)))
        if self.bl_options & {"UNDO"}:
            overlay.mark_stale()
        redraw(context)
        return result

    def act_on(self, context: Any, world: CollisionWorld) -> bool | None:
        raise NotImplementedError


class OnGroups(OnWorld):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("The scene is linked from another file")
        return is_editable(context.scene)


class CollisionPanel(Sidebar):
    """A panel that draws with `fill`, or shows an error such as data from a newer Tussock."""

    def draw(self, context: Any) -> None:
        try:
            self.fill(self.form(), context)
        except TussockError as error:
            paragraph(self.form().box(), context, str(error))

    def fill(self, layout: Any, context: Any) -> None:
        raise NotImplementedError


def group_property(name: str = "Group") -> Any:
    return StringProperty(
        name=name,
        description="The group's name. If empty, the active group in the list is used",
        options={"SKIP_SAVE"},
        search=lambda _self, context, _text: list(Directory(context.scene).table.by_name),
    )


def chosen_group(context: Any, name: str = "") -> str:
    """Returns `name`, or the name of the active group in the list if `name` is empty."""
    groups = Directory(context.scene).table.groups
    index = context.scene.tussock_collision.active_index
    return name or groups[max(0, min(index, len(groups) - 1))].name


def group_toggles(layout: Any, names: Iterable[str], chosen: Iterable[str], field: str) -> None:
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    for name in dict.fromkeys([*names, *chosen]):
        button = grid.operator(
            "tussock.toggle_listed_group", text=name, translate=False, depress=name in chosen
        )
        button.group, button.field = name, field
