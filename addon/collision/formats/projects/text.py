"""Turns the bytes of a project's settings file into lines."""

from __future__ import annotations

import codecs
import re

from ....core.errors import TussockError

MAX_FILE_BYTES = 16 * 2**20

_LFS = "version https://git-lfs"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def lines(data: bytes, file_name: str, if_binary: str) -> list[str]:
    """`if_binary` is the remedy for a file that is no text."""
    encoding = _encoding(data)
    # Stray bytes matter only inside a name, where the group's own check refuses them.
    text = data.decode(encoding, "surrogateescape" if encoding == "utf-8-sig" else "replace")
    if "\0" in text:
        raise TussockError(f"{file_name} is a binary file. {if_binary}")
    if not text.strip():
        raise TussockError(f"{file_name} is empty. Restore it, or save the project again.")
    if text.startswith(_LFS):
        raise TussockError(f"{file_name} is only a Git LFS pointer. Run `git lfs pull` first.")
    found = re.split(r"\r\n?|\n", text)
    if any(line.startswith("<<<<<<< ") for line in found):
        raise TussockError(f"{file_name} has a merge conflict in it. Resolve that first.")
    return found


def section(all_lines: list[str], title: str) -> list[tuple[int, str, str]] | None:
    """The line number, key and value of each entry under an INI title. None if there is none."""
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
    """The inside of a double-quoted string. Unity writes an emoji as two halves."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) == 1:
            return {"n": "\n", "t": "\t", "r": "\r", "_": "\xa0"}.get(code, code)
        return chr(min(int(code[1:], 16), 0x10FFFF))

    digit = "[0-9A-Fa-f]"
    text = re.sub(rf"\\(x{digit}{{2}}|u{digit}{{4}}|U{digit}{{8}}|.)", character, quoted)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # These files all start in ASCII, which shows UTF-16 that has no mark.
    for encoding, letters, zeros in ("utf-16-le", 0, 1), ("utf-16-be", 1, 0):
        if data[zeros:8:2] == bytes(4) and all(data[letters:8:2]):
            return encoding
    return "utf-8-sig"
