"""Paths from users, and writes that never leave half a file."""

from __future__ import annotations

import errno
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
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


def find(folder: Path, place: str) -> Path | None:
    """The file at a relative path, in any case: a project from Windows may not keep it."""
    path = folder
    try:
        for name in place.split("/"):
            alike = (each for each in path.iterdir() if each.name.lower() == name.lower())
            path = path / name if (path / name).exists() else next(alike, path / name)
        return path if path.is_file() else None
    except OSError:
        return None


def read(path: Path, largest: int) -> bytes:
    """`largest` is in bytes."""
    try:
        if path.exists() and not path.is_file():
            raise TussockError(f"{path} is no file. Choose a file.")
        if path.stat().st_size > largest:
            raise TussockError(f"{path} is over {largest // 2**20:,} MiB, which is too large.")
        return path.read_bytes()
    except OSError as error:
        raise TussockError(f"Cannot read {path}: {error.strerror}.") from error


def write_atomically(path: Path, pieces: Iterable[bytes]) -> None:
    """The old file stays whole unless the new one was written whole."""
    write_together({path: pieces})


def write_together(contents: Mapping[Path, Iterable[bytes]]) -> None:
    """No old file is replaced until every new one has been written whole."""
    drafts = {path: _draft_beside(path) for path in contents}
    try:
        for path, draft in drafts.items():
            with refusing_clearly(path), draft.open("xb") as file:
                file.writelines(contents[path])
        _put_in_place(drafts)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


@contextmanager
def drafting(path: Path) -> Iterator[tuple[Path, list[Path]]]:
    """For a writer that takes a path, and may make more files beside it.

    Gives a path of the same name in an empty folder, and a list. If the block ends well, all of
    that folder is moved beside `path`, and the list has where it went.
    """
    folder, moved = _draft_beside(path), list[Path]()
    try:
        with refusing_clearly(path):
            _refuse_a_folder(path)
            folder.mkdir()
            yield folder / path.name, moved
            found = sorted(filter(Path.is_file, folder.rglob("*")))
            drafts = {path.parent / each.relative_to(folder): each for each in found}
            # The main file goes last, so that it never names one that is not there yet.
            drafts[path] = drafts.pop(path)
            for each in drafts:
                each.parent.mkdir(parents=True, exist_ok=True)
        _put_in_place(drafts)
        moved += [path, *list(drafts)[:-1]]
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def refusing_clearly(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Make room first." if is_full else "Choose a file in a folder you can write to."
        raise TussockError(f"Cannot write {path}: {error.strerror}. {remedy}") from error


def _draft_beside(path: Path) -> Path:
    return path.parent / f".tussock-{uuid.uuid4().hex}.tmp"


def _put_in_place(drafts: Mapping[Path, Path]) -> None:
    for path, draft in drafts.items():
        with refusing_clearly(path), draft.open("r+b") as file:
            _refuse_a_folder(path)
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(path, draft)
    for path, draft in drafts.items():
        with refusing_clearly(path):
            draft.replace(path)


def _refuse_a_folder(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
