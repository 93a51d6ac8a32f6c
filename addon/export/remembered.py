"""The last Export Level of a scene, which the .blend file keeps for Export Again."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ..blender import files

FORMAT_VERSION = 1

# The underscore hides the property from the artist's Custom Properties, and from exports.
_KEY = "_tussock_export"


def store(scene: Any, path: Path, settings: dict[str, Any], objects: list[Any] | None) -> None:
    """`settings` are the operator's. `objects` are those that Selected Only chose."""
    if scene.library:
        return
    filepath = str(path)
    # A relative path also works in a teammate's checkout. Another drive has no such path.
    with suppress(ValueError):
        if bpy.data.filepath:
            folder = os.path.dirname(os.path.realpath(bpy.data.filepath))
            filepath = "//" + Path(os.path.relpath(path, folder)).as_posix()
    content = {
        "format_version": FORMAT_VERSION,
        "settings": settings | {"filepath": filepath},
        "full_path": str(path),
        "source": _source(scene),
        "objects": None if objects is None else sorted({obj.name_full for obj in objects}),
    }
    scene[_KEY] = json.dumps(content)


def settings_of(scene: Any) -> dict[str, Any]:
    return dict(_read(scene).get("settings", {}))


def path_of(scene: Any) -> Path:
    """After Save As a relative path may point nowhere, and the full path finds the level."""
    content = _read(scene)
    relative, full = content["settings"]["filepath"], Path(content["full_path"])
    if not bpy.data.filepath:
        return full
    path = files.resolve(relative)
    return full if not path.exists() and full.is_absolute() and full.exists() else path


def is_own(scene: Any) -> bool:
    """Returns False in a copy of the scene or of the .blend file, which may be another level."""
    file_name, scene_name = _read(scene)["source"]
    is_named_alike = scene_name == scene.name and file_name in ("", _source(scene)[0])
    filepath = settings_of(scene)["filepath"]
    return is_named_alike and (not bpy.data.filepath or files.resolve(filepath) == path_of(scene))


def _source(scene: Any) -> list[str]:
    return [os.path.basename(bpy.data.filepath), scene.name]


def object_names_of(scene: Any) -> list[str] | None:
    names: list[str] | None = _read(scene).get("objects")
    return names


def _read(scene: Any) -> dict[str, Any]:
    """Returns nothing for a newer version, after which the artist only has to choose again."""
    with suppress(ValueError, TypeError, LookupError):
        if (content := json.loads(scene[_KEY]))["format_version"] <= FORMAT_VERSION:
            return dict(content)
    return {}
