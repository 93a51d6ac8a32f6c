"""A base for operators that need Object Mode, and say why they are disabled."""

from __future__ import annotations

from typing import Any

import bpy

from .reporting import run


class InObjectMode(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = "Switch to Object Mode" if context.mode != "OBJECT" else cls.obstacle(context)
        if reason:
            cls.poll_message_set(reason.rstrip("."))
        return not reason

    def execute(self, context: Any) -> set[Any]:
        return run(self, lambda: self.act(context))

    def act(self, context: Any) -> object:
        raise NotImplementedError
