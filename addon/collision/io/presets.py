"""Presets of groups. Two are built in, and the user's own are exports with no shapes."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import bpy

from ...blender import files
from ...core import arguments
from ...core.errors import InvalidArgumentError, TussockError
from ..formats import json_writer
from ..model.groups import GroupMatrix
from ..model.level import Level
from . import import_json

_FOLDER = "presets/tussock_collision"
_MAX_NAME_LENGTH = 60
# Windows takes these names for devices, whatever extension follows.
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *", re.IGNORECASE)
# Ends a file's stem if the plain stem is reserved or taken. A % in a preset's name is escaped.
_NUMBER = re.compile(r"%~\d+$")


def _table(names: Iterable[str], **responses: dict[str, str]) -> GroupMatrix:
    table = GroupMatrix(())
    for name in names:
        table = table.with_group(name)
    for response, rows in responses.items():
        for first, others in rows.items():
            for second in others.split():
                table = table.with_response(first, second, response)
    return table


def _starter() -> GroupMatrix:
    table = _table(
        ["Default", "World", "Player", "Enemy", "Prop", "Debris", "Projectile", "Zone", "Blocker"],
        ignore={
            "Debris": "Player Enemy Debris Projectile",
            "Projectile": "Projectile",
            "Zone": "Default World Prop Debris Projectile Zone",
            "Blocker": "Default World Prop Debris Projectile Zone Blocker",
        },
        notify={"Projectile": "Default World Player Enemy Prop", "Player": "Enemy"},
    )
    # Most of a level is World, so it is the quiet one.
    return table.recolored("World", (0.45, 0.55, 0.6)).recolored("Enemy", (0.95, 0.15, 0.2))


def _submarine() -> GroupMatrix:
    return _table(
        ["Submarine", "MineHead", "MineLink", "Crab", "Heightfield"],
        notify={"Submarine": "MineHead MineLink", "Crab": "Heightfield"},
    )


BUILT_IN = {"Starter": _starter, "Submarine": _submarine}


def saved_names() -> list[str]:
    return sorted(_saved())


def apply(scene: Any, name: Any) -> import_json.Import:
    arguments.choice(name, "The preset", (*BUILT_IN, *saved_names()))
    if name in BUILT_IN:
        return import_json.replace_groups(scene, BUILT_IN[name]())
    return import_json.import_groups(scene, import_json.read(_path(name)))


def save(name: Any, table: GroupMatrix) -> None:
    if not arguments.is_text(name) or not name.strip() or len(name) > _MAX_NAME_LENGTH:
        raise InvalidArgumentError(
            f"A preset's name must be text of 1 to {_MAX_NAME_LENGTH} characters, not {name!r:.80}."
        )
    if name in BUILT_IN:
        raise InvalidArgumentError(f'"{name}" comes with Tussock. Choose another name.')
    _folder(create=True)
    files.write_atomically(_path(name), json_writer.chunks(Level(table), "mask", "Z", "m", []))


def remove(name: Any) -> None:
    arguments.choice(name, "The preset", tuple(saved_names()))
    try:
        _path(name).unlink()
    except OSError as error:
        raise TussockError(f"Cannot delete {_path(name)}: {error.strerror}.") from error


def _folder(create: bool = False) -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS", path=_FOLDER, create=create))


def _saved() -> dict[str, Path]:
    return {unquote(_NUMBER.sub("", path.stem)): path for path in sorted(_folder().glob("*.json"))}


def _path(name: str) -> Path:
    return _saved().get(name) or _new_path(name)


def _new_path(name: str) -> Path:
    """Returns a file name that is valid on every system, since profiles get copied between them."""
    safe = "".join(f"%{ord(c):02X}" if c in '%./\\:*?"<>|' or c < " " else c for c in name)
    taken = {_folded(path.stem) for path in _folder().iterdir()}
    stems = chain([safe], (f"{safe}%~{number}" for number in count(2)))
    stem = next(s for s in stems if not _DEVICE.fullmatch(s) and _folded(s) not in taken)
    return _folder() / f"{stem}.json"


def _folded(stem: str) -> str:
    """Folds a name as file systems do. Windows ignores case, and macOS also accents' encoding."""
    return unicodedata.normalize("NFD", stem.upper().casefold())
