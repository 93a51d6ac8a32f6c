"""Splits a project's settings file into lines, INI entries and quoted strings."""

from __future__ import annotations

import re
from typing import NamedTuple

from ....core.errors import TussockError
from .. import decoding

MAX_FILE_BYTES = 16 * 2**20

_LFS = "version https://git-lfs"


class Source(NamedTuple):
    """A file's lines. `is_guess` is true if the file is not Unicode."""

    lines: list[str]
    is_guess: bool


def read(data: bytes, file_name: str, if_binary: str) -> Source:
    """Splits a file into lines. `if_binary` is the remedy to offer if the file is not text."""
    text, is_guess = decoding.decode(data)
    if text is None:
        raise TussockError(f"{file_name} is a binary file. {if_binary}")
    if not text.strip():
        raise TussockError(f"{file_name} is empty. Restore it, or save the project again.")
    if text.startswith(_LFS):
        raise TussockError(f"{file_name} is only a Git LFS pointer. Run `git lfs pull` first.")
    lines = re.split(r"\r\n?|\n", text)
    if any(line.startswith("<<<<<<< ") for line in lines):
        raise TussockError(f"{file_name} has a merge conflict in it. Resolve that first.")
    return Source(lines, is_guess)


def section(all_lines: list[str], title: str) -> list[tuple[int, str, str]] | None:
    """Returns (line number, key, value) for each entry of an INI section, or None if absent."""
    found, current, is_present = [], "", False
    for number, line in enumerate(map(str.strip, all_lines), 1):
        if heading := re.fullmatch(r"\[([^\[\]=]*)\]\s*(;.*)?", line):
            current = heading[1].casefold()
            is_present |= current == title.casefold()
        elif current == title.casefold() and line and line[0] not in ";#":
            key, _, value = line.partition("=")
            found.append((number, key.strip(), value.strip()))
    return found if is_present else None


def unescaped(quoted: str) -> str:
    """Resolves the escapes in a quoted string. Unity writes an emoji as a surrogate pair."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) == 1:
            return {"n": "\n", "t": "\t", "r": "\r", "_": "\xa0"}.get(code, code)
        return chr(min(int(code[1:], 16), 0x10FFFF))

    digit = "[0-9A-Fa-f]"
    text = re.sub(rf"\\(x{digit}{{2}}|u{digit}{{4}}|U{digit}{{8}}|.)", character, quoted)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
