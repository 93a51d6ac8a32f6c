"""Resolves users' paths, and writes files so that a failure never leaves a partial result."""

from __future__ import annotations

import errno
import filecmp
import os
import shutil
import stat
import uuid
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import bpy

from ..core.errors import InvalidArgumentError, TussockError

_CHUNKS_A_STEP = 500


def resolve(path: Any) -> Path:
    """Returns an absolute path. `//` means the .blend file's folder, as in Blender."""
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise InvalidArgumentError(f"path must name a file, not {path!r}.")
    if text.startswith("//") and not bpy.data.filepath:
        raise TussockError(f"{text} is relative to the .blend file. Save that file first.")
    return Path(os.path.realpath(os.path.expanduser(bpy.path.abspath(text))))


def find(folder: Path, relative_path: str) -> Path | None:
    """Returns the file at a relative path, or None.

    Case is ignored, since a project made on Windows may not spell its paths consistently.
    """
    path = folder
    try:
        for name in relative_path.split("/"):
            alike = (each for each in path.iterdir() if each.name.lower() == name.lower())
            path = path / name if (path / name).exists() else next(alike, path / name)
        return path if path.is_file() else None
    except OSError:
        return None


def read(path: Path, max_bytes: int) -> bytes:
    """Returns a file's contents. Refuses a file larger than `max_bytes`."""
    try:
        if path.exists() and not path.is_file():
            raise TussockError(f"{path} is no file. Choose a file.")
        if path.stat().st_size > max_bytes:
            raise TussockError(f"{path} is over {max_bytes // 2**20:,} MiB, which is too large.")
        return path.read_bytes()
    except OSError as error:
        raise TussockError(f"Cannot read {path}: {error.strerror}.") from error


def numbered(name: str) -> Iterator[str]:
    """Yields the name, then the name with _2, _3 and so on, for finding an unused name."""
    yield name
    yield from (f"{name}_{number}" for number in count(2))


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    """Writes a file. The old file stays intact unless the new file was written completely."""
    write_together({path: chunks})


def write_together(contents: Mapping[Path, Iterable[bytes]]) -> None:
    """Writes several files. No old file is replaced until every new file is complete."""
    for _ in writing_together(contents):
        pass


def writing_together(contents: Mapping[Path, Iterable[bytes]]) -> Generator[int, None, None]:
    """Does that in steps, and yields the number of chunks written. Closing it changes no file."""
    drafts, written = {path: _draft_beside(path) for path in contents}, 0
    try:
        for path, draft in drafts.items():
            with refusing_clearly(path), draft.open("xb") as file:
                for chunk in contents[path]:
                    file.write(chunk)
                    if (written := written + 1) % _CHUNKS_A_STEP == 0:
                        yield written
        _put_in_place(drafts)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


@contextmanager
def drafting(
    path: Path, inside: Path | None = None, others: Mapping[Path, bytes] | None = None
) -> Iterator[tuple[Path, list[Path]]]:
    """Gives a temporary path to a writer that takes a path and may create more files beside it.

    Yields a path with the same file name in an empty folder, and an empty list. If the block
    succeeds, the folder's contents are moved beside `path`, and the list receives their final
    paths. The empty folder is made `inside` another, by default beside `path`. `others` are more
    files to write in the same step, and the block may add to them.
    """
    folder, moved = _draft_beside(inside / path.name if inside else path), list[Path]()
    try:
        with refusing_clearly(path):
            _check_writable(path)
            folder.mkdir()
            yield folder / path.name, moved
            found = sorted(filter(Path.is_file, folder.rglob("*")))
            drafts = {path.parent / each.relative_to(folder): each for each in found}
            for other, content in (others or {}).items():
                drafts[other] = _draft_beside(folder / path.name)
                drafts[other].write_bytes(content)
            # The main file is moved last, so that it never refers to a file that is still missing.
            drafts[path] = drafts.pop(path)
        _put_in_place(drafts)
        moved += [path, *list(drafts)[:-1]]
    finally:
        for each in filter(Path.is_file, folder.rglob("*")):
            # Windows cannot delete the copy of a read-only image.
            with suppress(OSError):
                _make_writable(each)
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def refusing_clearly(path: Path) -> Iterator[None]:
    """Turns an OSError in the block into a TussockError that names the path and the remedy."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Make room first." if is_full else "Choose a file in a folder you can write to."
        raise TussockError(f"Cannot write {path}: {error.strerror}. {remedy}") from error


def _draft_beside(path: Path) -> Path:
    return path.parent / f".tussock-{uuid.uuid4().hex}.tmp"


def _put_in_place(drafts: Mapping[Path, Path]) -> None:
    """Moves every draft to its path, or none.

    A locked file whose contents would not change is left as it is.
    """
    changed = {}
    for path, draft in drafts.items():
        with refusing_clearly(path):
            is_same = path.is_file() and filecmp.cmp(path, draft, shallow=False)
            # An unchanged but writable file is still replaced, since build systems check dates.
            if is_same and not _is_writable(path):
                continue
            _check_writable(path)
            _make_writable(draft)
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(path, draft)
        changed[path] = draft
    set_aside, last = [], next(reversed(changed), None)
    with ExitStack() as undo:
        for path, draft in changed.items():
            with refusing_clearly(path):
                for folder in (each for each in reversed(path.parents) if not each.is_dir()):
                    folder.mkdir()
                    undo.callback(folder.rmdir)
                # The last file needs no backup, so a single file is replaced in one step.
                if path != last and os.path.lexists(path):
                    set_aside.append(path.replace(_draft_beside(path)))
                    undo.callback(set_aside[-1].replace, path)
                draft.replace(path)
                if path != last:
                    undo.callback(path.unlink)
        undo.pop_all()
    for old in set_aside:
        with suppress(OSError):
            old.unlink()


def _check_writable(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    if path.is_file() and not _is_writable(path):
        raise TussockError(
            f"{path} is read-only or in use, so no file was replaced. Check it out of version "
            "control, or close the program that has it open."
        )


def _is_writable(path: Path) -> bool:
    try:
        # An administrator can open a read-only file, so the mode is checked as well. Windows
        # reports a lock only when the file is opened.
        with path.open("r+b"):
            return bool(path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
    except PermissionError:
        return False


def _make_writable(path: Path) -> None:
    if not (mode := path.stat().st_mode) & stat.S_IWUSR:
        path.chmod(mode | stat.S_IWUSR)
