"""Mix-ins for operators that ask for a file."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..spatial.errors import TussockError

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
