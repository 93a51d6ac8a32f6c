"""Writes the level's .import file, which has Godot run our script on the level."""

from __future__ import annotations

from pathlib import Path

from ....blender import files
from ....core.errors import TussockError
from . import config_file

_SCRIPT_KEY, _SCRIPT = "import_script/path", b'"res://addons/tussock/import_level.gd"'
_MAX_FILE_BYTES = 2**28

# Without a type and a path, the script cannot load the level's textures on the first import.
_FIRST = b"""\
[remap]

importer="scene"
importer_version=1
type="PackedScene"
path="res://.godot/imported/tussock.scn"
"""
_NEEDED = {
    # An object named Cart_wheel would otherwise become a VehicleWheel3D.
    "nodes/use_name_suffixes": b"false",
    "nodes/use_node_type_suffixes": b"false",
    # A Root Scale must stay on the root, where the bodies and the scatters get it too.
    "nodes/apply_root_scale": b"false",
    # A compressed terrain of 2 km is 3 cm from its collider.
    "meshes/force_disable_compression": b"true",
}


def other_script(level: Path) -> str | None:
    """Returns the import script that the user has given the level, if that is not ours."""
    script = config_file.value(_read(level), "params", _SCRIPT_KEY) or b'""'
    is_other = script not in (b'""', _SCRIPT, *_script_uids(level))
    return script.decode(errors="replace") if is_other else None


def update(level: Path, replace_edited: bool) -> dict[Path, bytes]:
    """Returns the file if it must change. Godot's uid and the user's options stay."""
    path, old = _path(level), _read(level)
    if (script := other_script(level)) and not replace_edited:
        raise TussockError(
            f"{path.name} names another import script, {script}, and the level needs Tussock's. "
            "Choose another name, or turn on Replace Edited Files."
        )
    if config_file.value(old, "params", _SCRIPT_KEY) in (_SCRIPT, *_script_uids(level)):
        return {}
    values = _NEEDED | {_SCRIPT_KEY: _SCRIPT}
    return {path: config_file.with_values(old if old.strip() else _FIRST, "params", values)}


def _path(level: Path) -> Path:
    return level.with_name(f"{level.name}.import")


def _read(level: Path) -> bytes:
    return files.read(_path(level), _MAX_FILE_BYTES) if _path(level).exists() else b""


def _script_uids(level: Path) -> list[bytes]:
    """Godot may name the script by its uid, which is in a file beside the script."""
    paths = (folder / "addons/tussock/import_level.gd.uid" for folder in level.parents)
    return [b'"%s"' % files.read(path, 1024).strip() for path in paths if path.is_file()]
