"""Mix-ins for operators that ask for a file."""

import os
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..core.errors import TussockError

DETAIL_SETTINGS = {
    "name": "Detail",
    "description": "Whose density, subdivision and modifiers to write",
    "items": (
        ("RENDER", "Render", "Everything that a render has"),
        ("VIEWPORT", "Viewport", "Scatters as they are thinned, and proxies, for a quick look"),
    ),
}


class FileToRead:
    """A subclass gives `suffix` and a `filter_glob` property. `ending` ends the offered name."""

    suffix = ending = ""

    filepath: StringProperty(name="File", description="The file's path", subtype="FILE_PATH")

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        scene = Path(bpy.data.filepath or "level")
        self.filepath = self.filepath or str(
            scene.with_name(scene.stem + self.ending + self.suffix)
        )
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class FolderOrFileToRead(FileToRead):
    """With no name in the dialog, the folder that it shows is chosen."""

    _is_browsing = False

    def invoke(self: Any, context: Any, _event: Any) -> set[Any]:
        self._is_browsing = True
        if not self.properties.is_property_set("filepath"):
            # Blender would fill in the name from the last use, or else that of the .blend.
            folder = os.path.dirname(bpy.path.abspath(self.filepath or bpy.data.filepath))
            self.filepath = os.path.join(folder, "")
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def chosen_path(self) -> str:
        path = bpy.path.abspath(self.filepath)
        # A name that was clicked stays in the dialog on the way to another folder.
        is_left_over = self._is_browsing and not os.path.exists(path)
        return str(os.path.dirname(path) if is_left_over else self.filepath)


class FileToWrite(FileToRead):
    """`other_suffixes` give way to `suffix`, which is added to any other name."""

    other_suffixes = tuple[str, ...]()

    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def check(self, _context: Any) -> bool:
        before = self.filepath
        if self._has_a_name():
            suffix = Path(before).suffix
            stem = before.removesuffix(suffix) if suffix.lower() in self.other_suffixes else before
            self.filepath = bpy.path.ensure_ext(stem, self.suffix)
        return bool(self.filepath != before)

    def chosen_path(self) -> str:
        if not self._has_a_name():
            raise TussockError("Choose a file to write.")
        return str(self.filepath)

    def _has_a_name(self) -> bool:
        return bool(Path(self.filepath).name and not self.filepath.endswith(("/", "\\")))
