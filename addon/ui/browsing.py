"""Mix-ins for operators that ask for a file."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty


class FileToRead:
    """A subclass gives `suffix`, and a `filter_glob` property."""

    suffix = ""

    filepath: StringProperty(name="File", description="The file's path", subtype="FILE_PATH")

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        beside_the_scene = Path(bpy.data.filepath or "level").with_suffix(self.suffix)
        self.filepath = self.filepath or str(beside_the_scene)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class FileToWrite(FileToRead):
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def check(self, _context: Any) -> bool:
        before = self.filepath
        if Path(before).name and not before.endswith(("/", "\\")):
            self.filepath = bpy.path.ensure_ext(before, self.suffix)
        return bool(self.filepath != before)
