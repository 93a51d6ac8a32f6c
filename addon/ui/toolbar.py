"""Queries, activates and safely unregisters toolbar tools."""

from __future__ import annotations

from typing import Any

import bpy

_FALLBACK = "builtin.select_box"


def active(workspace: Any, mode: str = "OBJECT") -> str:
    tool = workspace.tools.from_space_view3d_mode(mode, create=False)
    return str(tool.idname) if tool else _FALLBACK


def is_active(workspace: Any, tool: Any) -> bool:
    return bool(active(workspace, tool.bl_context_mode) == tool.bl_idname)


def choose(workspace: Any, idname: str, mode: str = "OBJECT") -> None:
    context: Any = bpy.context
    for window in context.window_manager.windows:
        area = next((each for each in window.screen.areas if each.type == "VIEW_3D"), None)
        if area and window.workspace == workspace:
            with context.temp_override(window=window, area=area):
                if context.mode == mode:
                    bpy.ops.wm.tool_set_by_id(name=idname)
    # If no window shows the workspace, Blender sets the tool up later from this name.
    if active(workspace, mode) != idname:
        workspace.tools.from_space_view3d_mode(mode, create=True).idname = idname


def remove(tool: Any) -> None:
    # Blender would keep drawing the cursor of a tool that is removed while in use.
    for workspace in getattr(bpy.data, "workspaces", ()):
        if is_active(workspace, tool):
            choose(workspace, _FALLBACK, tool.bl_context_mode)
    bpy.utils.unregister_tool(tool)
