"""The Pick tool in the toolbar. Its keys apply only while the tool is active."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from .. import toolbar
from ..instances import tool_keys
from ..preferences import pick_settings
from . import hover

IDNAME = "tussock.pick_tool"

# For each click: the keys held, the description, the operator and its mode.
CLICKS = (
    ((), "Select, then go deeper", "tussock.pick", "SET"),
    (("shift",), "Toggle", "tussock.pick", "TOGGLE"),
    (("shift", "ctrl"), "Extend", "tussock.pick", "ADD"),
    (("ctrl",), "Subtract", "tussock.pick", "SUB"),
    (("alt",), "Choose from a list", "tussock.pick_list", "SET"),
    (("shift", "alt"), "Toggle from a list", "tussock.pick_list", "TOGGLE"),
    (("ctrl", "alt"), "Place the 3D cursor", "tussock.place_cursor", None),
)


def click(shift: bool, ctrl: bool, alt: bool) -> None:
    """Does what a click at the mouse does in the Pick tool, with these keys held."""
    operators: Any = bpy.ops
    held = {key for key, is_held in (("shift", shift), ("ctrl", ctrl), ("alt", alt)) if is_held}
    for _, _, name, mode in (each for each in CLICKS if set(each[0]) == held):
        values = {"mode": mode, "select_scatter": False} if mode else {}
        getattr(operators.tussock, name.partition(".")[2])("INVOKE_DEFAULT", True, **values)


def _value_for(operator: str) -> str:
    # A list that opened on the press would take the release as a choice.
    return "CLICK" if operator == "tussock.pick_list" else "PRESS"


class PickTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = IDNAME
    bl_label = "Pick"
    bl_description = (
        "Select what you see, through leaf cards and down to one scattered plant.\n"
        "Click again to go deeper, or Alt-click for a list"
    )
    bl_icon = str(Path(__file__).with_name("tool_icon"))
    bl_widget = None
    bl_keymap = (
        *(
            (
                operator,
                {"type": "LEFTMOUSE", "value": _value_for(operator), **dict.fromkeys(keys, True)},
                {"properties": [("mode", mode), ("select_scatter", False)] if mode else []},
            )
            for keys, _, operator, mode in CLICKS
        ),
        ("tussock.hover", {"type": "MOUSEMOVE", "value": "ANY", "any": True}, None),
        *tool_keys.ITEMS,
    )

    draw_cursor = staticmethod(hover.draw)

    @staticmethod
    def draw_settings(context: Any, layout: Any, _tool: Any) -> None:
        settings = pick_settings(context)
        for name in "method", "radius", "alpha_mode", "against", "highlight":
            layout.prop(settings, name)


def register() -> None:
    bpy.utils.register_tool(PickTool, after={"builtin.cursor"})


def unregister() -> None:
    toolbar.remove(PickTool)
