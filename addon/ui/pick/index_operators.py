"""The operators that build, save and load the index."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ...picking.picker import Picker
from ..operator_base import FileToRead, FileToWrite, run

_SUFFIX = ".tussock-index"


class TUSSOCK_OT_prepare_index(bpy.types.Operator):
    """Index every mesh and check every material now, instead of during the first pick"""

    bl_idname = "tussock.prepare_index"
    bl_label = "Index Everything"

    def execute(self, context: Any) -> set[Any]:
        def prepare() -> None:
            summary = Picker().prepare()
            self.report({"INFO"}, f"Indexed {summary.triangles:,} distinct triangles")

        return run(self, prepare)


class _WithIndex(bpy.types.Operator):
    suffix = _SUFFIX

    filter_glob: StringProperty(default=f"*{_SUFFIX}", options={"HIDDEN"})


class TUSSOCK_OT_save_index(_WithIndex, FileToWrite):
    """Write the scene's index to a file"""

    bl_idname = "tussock.save_index"
    bl_label = "Save Index"

    def execute(self, _context: Any) -> set[Any]:
        def save() -> None:
            Picker().save_index(self.filepath)
            self.report({"INFO"}, f"Saved {Path(self.filepath).name}")

        return run(self, save)


class TUSSOCK_OT_load_index(_WithIndex, FileToRead):
    """Read the scene's index from a file. Whatever no longer fits the scene is rebuilt"""

    bl_idname = "tussock.load_index"
    bl_label = "Load Index"

    def execute(self, _context: Any) -> set[Any]:
        def load() -> None:
            report = Picker().load_index(self.filepath)
            self.report({"WARNING"} if report.rebuilt else {"INFO"}, report.message)

        return run(self, load)


CLASSES = (TUSSOCK_OT_prepare_index, TUSSOCK_OT_save_index, TUSSOCK_OT_load_index)
