"""Finds the Godot project round a path, and gives its physics layers the groups' names."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from ....blender import files
from ....collision.formats.projects import godot, text
from ....collision.model.groups import GroupMatrix
from ....core.errors import TussockError
from ....core.messages import listed
from . import config_file

OLDEST_GODOT = 4, 5

_GODOT_4_CONFIG = 5


class GodotProject(NamedTuple):
    """`settings` is the content of project.godot."""

    folder: Path
    settings: bytes

    def notes(self) -> list[str]:
        features = config_file.value(self.settings, "application", "config/features") or b""
        version = re.search(rb'"(\d{1,3})\.(\d{1,3})"', features)
        if version is None or (int(version[1]), int(version[2])) >= OLDEST_GODOT:
            return []
        return [
            f"The project was last opened in Godot {int(version[1])}.{int(version[2])}, and the "
            "level needs {}.{} or later.".format(*OLDEST_GODOT)
        ]

    def with_layer_names(self, table: GroupMatrix) -> tuple[dict[Path, bytes], list[str]]:
        """Returns the changed project.godot, if any layer of a group has no name, and notes."""
        new, added, different = {}, [], []
        for name, bit, _ in sorted(table.groups, key=lambda group: group.bit):
            key = f"3d_physics/layer_{bit + 1}"
            present = config_file.value(self.settings, "layer_names", key) or b""
            found = re.match(rb'&?"((?:[^"\\]|\\.)*)"', present)
            own = text.unescaped(found[1].decode(errors="replace")) if found else ""
            if not own.strip():
                new[key] = config_file.quoted(name)
                added.append(f'{bit + 1} "{name}"')
            elif own != name:
                different.append(f'"{name}" is on layer {bit + 1}, "{own}"')
        notes = []
        if added:
            notes.append(f"Named these physics layers in {godot.FILE}: {', '.join(added)}.")
        if different:
            notes.append(
                f"The project has other names for these layers: {listed(different)}. Use File > "
                "Import > Tussock Groups to take the project's."
            )
        changed = config_file.with_values(self.settings, "layer_names", new)
        return ({self.folder / godot.FILE: changed} if new else {}), notes


def around(path: Path) -> GodotProject:
    """Returns the nearest project that holds `path`. Raises unless Godot 4 would import `path`."""
    folder = next((each for each in path.parents if (each / godot.FILE).is_file()), None)
    if folder is None:
        raise TussockError(
            f"{path.parent} is not in a Godot project: no folder above it has a {godot.FILE}. "
            "Choose a place inside your project."
        )
    settings = files.read(folder / godot.FILE, text.MAX_FILE_BYTES)
    if b"\0" in settings:
        raise TussockError(f"Godot cannot read {folder / godot.FILE}. Save it as UTF-8.")
    if settings.strip():
        # Refuses a merge conflict or a Git LFS pointer.
        text.read(settings, godot.FILE, "Restore it.")
    version = config_file.value(settings, "", "config_version") or b""
    if (number := re.match(rb"\d{1,9}", version)) and int(number[0]) < _GODOT_4_CONFIG:
        raise TussockError(f"{folder} is a Godot 3 project. Convert it to Godot 4 first.")
    for each in path.parents[: path.parents.index(folder)]:
        if each.name.startswith(".") or (each / ".gdignore").exists():
            raise TussockError(f"Godot ignores the folder {each}. Choose another folder.")
    return GodotProject(folder, settings)
