"""The marquee tools in the toolbar. A tool's keys apply only while the tool is active."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ...picking.marquee import outlines
from .. import drawing, toolbar
from ..instances import species_limit, tool_keys
from ..preferences import marquee_settings
from . import operators
from .drag import draw_border

SHAPES = {
    "box": "Drag a box",
    "lasso": "Draw a lasso",
    "circle": "Paint with a circle",
}
# With no key held, the mode comes from the tool's header.
_DRAGS = ((), None), (("shift",), "ADD"), (("ctrl",), "SUB"), (("shift", "ctrl"), "AND")
_CLICKS = ((), "SET"), (("shift",), "TOGGLE"), (("ctrl",), "SUB")


def idname(shape: str) -> str:
    return f"tussock.{shape}_tool"


def _keymap(shape: str, context_mode: str) -> tuple[Any, ...]:
    def item(operator: str, value: str, keys: tuple[str, ...], mode: str | None, *more: Any) -> Any:
        event = {"type": "LEFTMOUSE", "value": value, **dict.fromkeys(keys, True)}
        return operator, event, {"properties": [("mode", mode), *more] if mode else []}

    value = "PRESS" if shape == "circle" else "CLICK_DRAG"
    items = [item(f"tussock.select_{shape}", value, *each) for each in _DRAGS]
    if shape != "circle" and context_mode == "OBJECT":
        instance_only = "select_scatter", False
        items += [item("tussock.pick", "CLICK", *each, instance_only) for each in _CLICKS]
    return (*items, *(tool_keys.ITEMS if context_mode == "OBJECT" else ()))


def _draw_circle(context: Any, _tool: Any, mouse: tuple[int, int]) -> None:
    region, settings = context.region, marquee_settings(context)
    if not (operators.is_dragging() or drawing.is_tool_cursor_hidden()):
        centre = mouse[0] - region.x, mouse[1] - region.y
        draw_border(region, outlines.stroke(centre, centre, settings.radius), True)


def _tool(shape: str, context_mode: str) -> Any:
    def draw_settings(context: Any, layout: Any, tool: Any) -> None:
        row = layout.row()
        row.use_property_split = False
        properties = tool.operator_properties(f"tussock.select_{shape}")
        row.prop(properties, "mode", text="", expand=True, icon_only=True)
        names = ["rule", "visibility", "targets" if context_mode == "OBJECT" else "skip_back_faces"]
        if shape == "circle":
            names.append("radius")
        for name in names:
            layout.prop(marquee_settings(context), name)
        if context_mode == "OBJECT":
            species_limit.draw(layout)

    members = {
        "bl_space_type": "VIEW_3D",
        "bl_context_mode": context_mode,
        "bl_idname": idname(shape),
        "bl_label": f"Exact {shape.title()}",
        "bl_description": f"{SHAPES[shape]} for an exact selection, visible only or through.\n"
        "Shift extends, Ctrl subtracts, and both intersect",
        "bl_icon": str(Path(__file__).with_name(f"{shape}_icon")),
        "bl_widget": None,
        "bl_keymap": _keymap(shape, context_mode),
        "draw_settings": staticmethod(draw_settings),
        **({"draw_cursor": staticmethod(_draw_circle)} if shape == "circle" else {}),
    }
    return type(f"{shape.title()}Tool", (bpy.types.WorkSpaceTool,), members)


TOOLS = {(shape, mode): _tool(shape, mode) for mode in ("OBJECT", "EDIT_MESH") for shape in SHAPES}


def register() -> None:
    for (shape, mode), tool in TOOLS.items():
        first = "tussock.pick_tool" if mode == "OBJECT" else "builtin.cursor"
        after = {"box": first, "lasso": idname("box"), "circle": idname("lasso")}[shape]
        bpy.utils.register_tool(tool, after={after}, group=shape == "box")


def unregister() -> None:
    for tool in reversed(TOOLS.values()):
        toolbar.remove(tool)
