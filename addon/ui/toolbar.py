"""Asking about a toolbar tool, and removing one safely."""

from __future__ import annotations

from typing import Any

import bpy

_FALLBACK = "builtin.select_box"

SELECT_NONE = ("tussock.clear_highlight", {"type": "A", "value": "PRESS", "alt": True}, None)


def is_active(workspace: Any, tool: Any) -> bool:
    active = workspace.tools.from_space_view3d_mode(tool.bl_context_mode, create=False)
    return bool(active and active.idname == tool.bl_idname)


def remove(tool: Any) -> None:
    # Blender would keep calling the cursor of a tool that is removed while in use.
    context: Any = bpy.context
    for window in context.window_manager.windows:
        area = next((each for each in window.screen.areas if each.type == "VIEW_3D"), None)
        if area and is_active(window.workspace, tool):
            with context.temp_override(window=window, area=area):
                if context.mode == tool.bl_context_mode:
                    bpy.ops.wm.tool_set_by_id(name=_FALLBACK)
    for workspace in getattr(bpy.data, "workspaces", ()):
        if is_active(workspace, tool):
            workspace.tools.from_space_view3d_mode(tool.bl_context_mode).idname = _FALLBACK
    bpy.utils.unregister_tool(tool)
