"""What operators share: polling for Object Mode, reporting, and the file browser."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..core.errors import TussockError, message_of


class InObjectMode(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = (
            "Switch to Object Mode" if context.mode != "OBJECT" else cls.why_unavailable(context)
        )
        if reason:
            cls.poll_message_set(reason.rstrip("."))
        return not reason

    def execute(self, context: Any) -> set[Any]:
        return run(self, lambda: self.act(context))

    def act(self, context: Any) -> object:
        raise NotImplementedError


def run(operator: Any, action: Callable[[], object]) -> set[Any]:
    """The operator's result. An action that returns False had nothing to do."""
    try:
        return {"CANCELLED"} if action() is False else {"FINISHED"}
    except (TussockError, MemoryError) as error:
        operator.report({"ERROR"}, message_of(error))
        return {"CANCELLED"}


def tell(operator: Any, summary: str, notes: list[str]) -> None:
    """The status bar shows only the last report, so that one has the first note too."""
    for note in notes:
        operator.report({"WARNING"}, note)
    if notes:
        summary += f". {notes[0]}" + (" See the Info editor for more." if notes[1:] else "")
    operator.report({"WARNING"} if notes else {"INFO"}, summary)


def amount(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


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
