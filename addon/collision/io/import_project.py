"""Imports a scene's groups from a Unity, Godot or Unreal project, without changing the project."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...blender import files
from ...core.errors import TussockError
from ...core.messages import listed, quoted
from ..formats.json_writer import FORMAT
from ..formats.projects import godot, text, unity, unreal
from ..model import layers
from ..model.layers import Layers
from ..settings import edit_groups
from ..settings.group_refs import Directory
from ..settings.properties import editable
from .import_json import Import

SUFFIXES = (".asset", ".godot", ".ini", ".uproject")

# Each engine's file, relative to the project's folder or to the file's own folder.
_LOCATIONS = (
    f"ProjectSettings/{unity.NAMES_FILE}",
    f"ProjectSettings/{unity.MATRIX_FILE}",
    unity.NAMES_FILE,
    unity.MATRIX_FILE,
    godot.FILE,
    f"Config/{unreal.FILE}",
    unreal.FILE,
)


def is_project(path: Path) -> bool:
    """Returns whether a path is a game's project. Tussock's own export is not, under any name."""
    try:
        if path.is_dir() or path.suffix.lower() not in SUFFIXES:
            return path.is_dir()
        with path.open("rb") as file:
            # Without its zeros, ASCII is the same in every encoding.
            return f'"{FORMAT}"'.encode() not in file.read(400).replace(b"\0", b"")
    except OSError:
        return True


def read(path: Path) -> Layers:
    if path.suffix.lower() == ".uproject" and path.is_file():
        path = path.parent
    if path.is_dir():
        path = _file_in(path)
    data = files.read(path, text.MAX_FILE_BYTES)
    if path.suffix.lower() == ".asset":
        return _read_unity(path, unity.read(data, path.name))
    parse = godot.parse if path.suffix.lower() == ".godot" else unreal.parse
    return parse(data, path.name)


def import_groups(scene: Any, found: Layers) -> Import:
    settings, old = editable(scene), Directory(scene).table
    earlier = {entry.title for entry in settings.groups if entry.engine == found.engine}
    table, renamed = layers.merged(old, found, earlier, edit_groups.names_in_use(scene))
    for name, new_name in renamed.items():
        edit_groups.rename(scene, name, new_name)
    edit_groups.store(scene, table)
    for entry in settings.groups:
        entry.engine = found.engine if entry.title in found.bits else entry.engine

    gone = [name for name in old.by_name if name in earlier - found.bits.keys() - renamed.keys()]
    staying = [name for name in old.by_name if name in table.by_name]
    changes = {
        "Renamed": listed([f'"{name}" to "{new_name}"' for name, new_name in renamed.items()]),
        "Now on another bit": quoted(n for n in staying if old.group(n).bit != table.group(n).bit),
        f"Gone from {found.engine}, but kept as they are in use": quoted(
            name for name in gone if name in staying
        ),
        f"Gone from {found.engine}, and removed": quoted(n for n in gone if n not in staying),
    }
    notes = [f"{what}: {names}." for what, names in changes.items() if names]
    return Import(len(found.bits), 0, 0, notes + found.notes)


def _file_in(folder: Path) -> Path:
    for location in _LOCATIONS:
        if path := files.find(folder, location):
            return path
    raise TussockError(
        f"{folder} is no Unity, Godot or Unreal project: it has no {_LOCATIONS[0]}, {godot.FILE} "
        f"or Config/{unreal.FILE}. Choose the project's own folder."
    )


def _read_unity(path: Path, given: text.Source) -> Layers:
    def beside(name: str) -> text.Source | None:
        other = files.find(path.parent, name)
        return unity.read(files.read(other, text.MAX_FILE_BYTES), name) if other else None

    if unity.holds_names(given):
        return unity.parse(given, beside(unity.MATRIX_FILE))
    if not unity.holds_matrix(given):
        raise TussockError(
            f"{path.name} holds neither Unity's layers nor its 3D matrix. Choose "
            f"ProjectSettings/{unity.MATRIX_FILE}, or the project's folder."
        )
    names = beside(unity.NAMES_FILE)
    if names is None:
        raise TussockError(
            f"The layers' names are in {unity.NAMES_FILE}, which is missing from {path.parent}. "
            "Copy it there too."
        )
    return unity.parse(names, given)
