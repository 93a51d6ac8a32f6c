"""Copies our scripts and shaders into a project's addons/tussock, and spares the user's edits."""

from __future__ import annotations

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from ....blender import files
from ....core.errors import TussockError
from ....core.messages import quoted

FOLDER = "addons/tussock"
# Raise this with each release that changes a file, so that an older Tussock keeps the newer files.
VERSION = 2

# Lists the digest of each file as Tussock wrote it.
_RECORD = "installed.json"
_MAX_FILE_BYTES = 2**24


def edited(project: Path) -> list[str]:
    """Returns the names of the files that are neither this version's nor as Tussock wrote them."""
    written = _read_record(project)["files"]
    return [
        name
        for name, content in _shipped().items()
        if _digest_at(project, name) not in (None, _digest(content), written.get(name))
    ]


def updates(project: Path, replace_edited: bool) -> tuple[dict[Path, bytes], list[str]]:
    """Returns the files that must be written, and a note on those that the user has edited."""
    if (record := _read_record(project))["version"] > VERSION:
        return {}, []
    kept = [] if replace_edited else edited(project)
    ours = {name: _digest(content) for name, content in _shipped().items() if name not in kept}
    changed = {name: _shipped()[name] for name in ours if _digest_at(project, name) != ours[name]}
    if (new_record := {"version": VERSION, "files": record["files"] | ours}) != record:
        changed[_RECORD] = json.dumps(new_record, indent=1).encode() + b"\n"
    note = (
        f"These files in {FOLDER} are not as Tussock wrote them, so they are kept: {quoted(kept)}. "
        "Turn on Replace Edited Files to get this version's."
    )
    return {project / FOLDER / name: changed[name] for name in changed}, [note] if kept else []


def digest() -> str:
    return _digest(b"".join(_shipped().values()))


@cache
def _shipped() -> dict[str, bytes]:
    source, engines = Path(__file__).with_name("addon"), Path(__file__).parents[1]
    paths = {p.relative_to(source).as_posix(): p for p in source.rglob("*.gd*")}
    paths["tussock_bend.gdshaderinc"] = engines / "shaders" / "tussock_bend.glsl"
    paths["LICENSE"] = engines / "LICENSE"
    return {name: paths[name].read_bytes() for name in sorted(paths)}


def _read_record(project: Path) -> dict[str, Any]:
    if not (path := project / FOLDER / _RECORD).exists():
        return {"version": 0, "files": {}}
    try:
        record = json.loads(files.read(path, _MAX_FILE_BYTES))
        return {"version": int(record["version"]), "files": dict(record["files"])}
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise TussockError(f"{path} is damaged. Restore it, or delete it.") from None


def _digest_at(project: Path, name: str) -> str | None:
    path = project / FOLDER / name
    return _digest(files.read(path, _MAX_FILE_BYTES)) if path.exists() else None


def _digest(content: bytes) -> str:
    """Git may change line endings, which is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]
