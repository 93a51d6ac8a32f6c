"""In Tussock's tools, Blender's keys for objects act on the highlighted plants."""

from typing import Any

import bpy

from ..instances import highlight, tool_keys


class TUSSOCK_OT_plant_key(bpy.types.Operator):
    """Do to the highlighted plants what this key does to objects"""

    bl_idname = "tussock.plant_key"
    bl_label = "Edit Plants"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT" and highlight.count(context.scene))

    def invoke(self, context: Any, event: Any) -> set[Any]:
        name = tool_keys.counterpart(context, event)
        if name is None:
            return {"PASS_THROUGH"}
        operators: Any = bpy.ops
        operator = getattr(operators.tussock, name)
        try:
            operator("INVOKE_DEFAULT", True)
        except RuntimeError as error:
            # Blender words a failed poll or an error report as "Operator ... poll() reason".
            self.report({"ERROR"}, str(error).split("poll() ")[-1].removeprefix("Error: ").strip())
        return {"FINISHED"}


CLASSES = (TUSSOCK_OT_plant_key,)
