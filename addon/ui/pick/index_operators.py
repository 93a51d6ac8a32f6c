"""The operators that build, save and load the index."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ...picking.picker import Picker
from ..reporting import run

_SUFFIX = ".tussock-index"


class TUSSOCK_OT_prepare_index(bpy.types.Operator):
    """Index every mesh and check every material now, instead of when a pick first needs them"""

    bl_idname = "tussock.prepare_index"
    bl_label = "Index Everything"

    def execute(self, context: Any) -> set[Any]:
        def prepare() -> None:
            summary = Picker().prepare()
            self.report({"INFO"}, f"Indexed {summary.triangles:,} distinct triangles")

        return run(self, prepare)


class _WithFile(bpy.types.Operator):
    filepath: StringProperty(name="File", description="The index file", subtype="FILE_PATH")
    filter_glob: StringProperty(default=f"*{_SUFFIX}", options={"HIDDEN"})

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        self.filepath = self.filepath or str(
            Path(bpy.data.filepath or "level").with_suffix(_SUFFIX)
        )
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class TUSSOCK_OT_save_index(_WithFile):
    """Write the scene's index to a file"""

    bl_idname = "tussock.save_index"
    bl_label = "Save Index"

    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def check(self, _context: Any) -> bool:
        before = self.filepath
        if Path(before).name and not before.endswith(("/", "\\")):
            self.filepath = bpy.path.ensure_ext(before, _SUFFIX)
        return bool(self.filepath != before)

    def execute(self, _context: Any) -> set[Any]:
        def save() -> None:
            Picker().save_index(self.filepath)
            self.report({"INFO"}, f"Saved {Path(self.filepath).name}")

        return run(self, save)


class TUSSOCK_OT_load_index(_WithFile):
    """Read the scene's index from a file. Whatever no longer fits the scene is rebuilt"""

    bl_idname = "tussock.load_index"
    bl_label = "Load Index"

    def execute(self, _context: Any) -> set[Any]:
        def load() -> None:
            report = Picker().load_index(self.filepath)
            self.report({"WARNING"} if report.rebuilt else {"INFO"}, report.message)

        return run(self, load)


CLASSES = (TUSSOCK_OT_prepare_index, TUSSOCK_OT_save_index, TUSSOCK_OT_load_index)
