"""Names the files that go beside a level, so that none replaces a file of the artist's.

A level lists its side files with their digests. The next export to the same path replaces only
the files whose digests still match.
"""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import bpy

from ..blender import files


class SideFiles:
    """`earlier` has Tussock's properties from the old file at `target`, and is not trusted."""

    def __init__(self, target: Path, draft_folder: Path, earlier: dict[str, Any]) -> None:
        self._target, self._draft_folder = target, draft_folder
        self.notes: list[str] = []
        # An image that the scene reads is the artist's, even if an export made the file.
        self._sources = {
            Path(bpy.path.abspath(image.filepath_raw, library=image.library)).resolve()
            for image in bpy.data.images
        }
        listed = earlier.get("files")
        if not isinstance(listed, dict):
            listed = {name: _digest(target.parent / name) for name in _unlisted(target, earlier)}
        # By path, relative to the level. Files that this export does not write stay listed.
        self.digests: dict[str, str] = {
            name: digest
            for name, digest in listed.items()
            if digest and _digest(target.parent / name) == digest
        }

    def place(self, drafted: Path, ending: str) -> str:
        """Renames a file or folder to the level's name and `ending`, and returns the new name.

        The name gets a number if the usual name would replace the artist's work.
        """
        inside = sorted(filter(Path.is_file, drafted.rglob("*"))) if drafted.is_dir() else [drafted]
        digests = {each.relative_to(drafted): _digest(each) for each in inside}

        def under(name: str) -> dict[str, str]:
            return {(name / path).as_posix(): digest for path, digest in digests.items()}

        def is_free(name: str) -> bool:
            is_blocked = drafted.is_dir() and self._target.with_name(name).is_file()
            return not is_blocked and all(self._may_write(*each) for each in under(name).items())

        usual = self._target.stem + ending
        name = next(filter(is_free, (each + ending for each in files.numbered(self._target.stem))))
        if name != usual and self.digests.keys().isdisjoint(under(name)):
            self.notes.append(
                f"{usual} holds work that this level's export did not write, so it is kept, and "
                f"the level uses {name}."
            )
        self.digests |= under(name)
        drafted.rename(self._draft_folder / name)
        return name

    def place_images(self, drafted: Path) -> str:
        """Names the image folder by level and format, so that two formats never share a folder."""
        return self.place(drafted, f"_{self._target.suffix[1:].lower()}_textures")

    def properties(self) -> dict[str, Any]:
        return {"files": dict(sorted(self.digests.items()))} if self.digests else {}

    def _may_write(self, name: str, digest: str) -> bool:
        path = self._target.parent / name
        is_ours = name in self.digests and path.resolve() not in self._sources
        return is_ours or not path.exists() or _digest(path) == digest


def _unlisted(target: Path, earlier: dict[str, Any]) -> list[str]:
    """Returns the side files of a level from 0.1.0, which does not list them."""
    names = [f"{target.stem}.bends.bin"] if "bends" in earlier else []
    is_separate = "format_version" in earlier and target.suffix.lower() == ".gltf"
    return [*names, f"{target.stem}.bin"] if is_separate else names


def _digest(path: Path) -> str:
    """Returns the start of a file's SHA-256, or an empty string if the file cannot be read."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except (OSError, ValueError):
        return ""
