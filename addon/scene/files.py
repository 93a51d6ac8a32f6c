"""Paths from users, and writes that never leave half a file."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ..spatial.errors import InvalidArgumentError, TussockError


def resolve(path: Any) -> Path:
    """An absolute path. `//` stands for the .blend file's folder, as it does in Blender."""
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise InvalidArgumentError(f"path must name a file, not {path!r}.")
    if text.startswith("//") and not bpy.data.filepath:
        raise TussockError(f"{text} is relative to the .blend file. Save that file first.")
    return Path(os.path.realpath(os.path.expanduser(bpy.path.abspath(text))))


def write_atomically(path: Path, pieces: Iterable[bytes]) -> None:
    """The old file stays whole unless the new one was written whole."""
    draft = path.parent / f".tussock-{uuid.uuid4().hex}.tmp"
    try:
        with draft.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise TussockError(
            f"Cannot write {path}: {error.strerror}. Choose a file in a folder you can write to."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
