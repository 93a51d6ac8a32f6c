"""What operators share: polling for Object Mode, reporting, and the file browser."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..core.errors import TussockError, message_of


class InObjectMode(bpy.types.Operator):
    """An operator that needs Object Mode. A subclass defines `act`."""

    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        """Returns the reason to disable the operator, or None if the operator can run."""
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
    """Calls `action`, reports any named error, and returns the operator's result.

    An action returns False if there was nothing to do.
    """
    try:
        return {"CANCELLED"} if action() is False else {"FINISHED"}
    except (TussockError, MemoryError) as error:
        operator.report({"ERROR"}, message_of(error))
        return {"CANCELLED"}


def redraw(context: Any) -> None:
    """Has every window show a result that is kept outside Blender's data."""
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def tell(operator: Any, summary: str, notes: list[str]) -> None:
    """Reports each note, then the summary.

    The status bar shows only the last report, so the summary repeats the first note.
    """
    for note in notes:
        operator.report({"WARNING"}, note)
    if notes:
        summary += f". {notes[0]}" + (" See the Info editor for more." if notes[1:] else "")
    operator.report({"WARNING"} if notes else {"INFO"}, summary)


def amount(count: int, one: str, many: str = "") -> str:
    """Returns a count with its singular or plural noun, such as "1,200 objects"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


DETAIL_SETTINGS = {
    "name": "Detail",
    "description": "Use the render's or the viewport's density, subdivision and modifiers",
    "items": (
        ("RENDER", "Render", "Everything that a render has"),
        ("VIEWPORT", "Viewport", "Scatters as they are thinned, and proxies, for a quick look"),
    ),
}


class FileToRead:
    """Opens the file browser.

    A subclass defines `suffix` and a `filter_glob` property. The suggested file name is the .blend
    file's name, followed by `ending` and `suffix`.
    """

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
    """Chooses a file, or the folder that the browser shows if the file name is empty."""

    _is_browsing = False

    def invoke(self: Any, context: Any, _event: Any) -> set[Any]:
        self._is_browsing = True
        if not self.properties.is_property_set("filepath"):
            # Blender would otherwise fill in the last used name, or the .blend file's name.
            folder = os.path.dirname(bpy.path.abspath(self.filepath or bpy.data.filepath))
            self.filepath = os.path.join(folder, "")
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def chosen_path(self) -> str:
        path = bpy.path.abspath(self.filepath)
        # A clicked file name stays in the browser after the user moves to another folder.
        is_left_over = self._is_browsing and not os.path.exists(path)
        return str(os.path.dirname(path) if is_left_over else self.filepath)


class FileToWrite(FileToRead):
    """Adds `suffix` to the chosen name, replacing any suffix listed in `other_suffixes`."""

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
