"""Reads and edits Godot's INI files as bytes, so that every other line stays as it was."""

from __future__ import annotations

import re

_HEADING = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[([^\[\]=]*)\]\s*(;.*)?\s*")


def value(content: bytes, section: str, key: str) -> bytes | None:
    """Returns a value as it is written. Keys before the first heading are in the section ""."""
    lines = content.splitlines(keepends=True)
    found = _lines_with(lines, section, key)
    return lines[found[-1]].partition(b"=")[2].strip() if found else None


def with_values(content: bytes, section: str, values: dict[str, bytes]) -> bytes:
    """Replaces the keys that the section has, and adds the others at the section's end."""
    lines = content.splitlines(keepends=True)
    ending = b"\r\n" if b"\r\n" in content else b"\n"
    for key, new in values.items():
        entry = key.encode() + b"=" + new + ending
        if found := _lines_with(lines, section, key):
            lines[found[-1]] = entry
            continue
        inside = [
            n for n, name in enumerate(_sections(lines)) if name == section and lines[n].strip()
        ]
        last = inside[-1] if inside else len(lines) - 1
        if lines and not lines[last].endswith((b"\n", b"\r")):
            lines[last] += ending
        heading = [ending, f"[{section}]".encode() + ending, ending]
        lines[last + 1 : last + 1] = [entry] if inside else [*heading[0 if lines else 1 :], entry]
    return b"".join(lines)


def quoted(text: str) -> bytes:
    escaped = re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", r"\n").replace("\r", r"\r")
    return f'"{escaped}"'.encode()


def _sections(lines: list[bytes]) -> list[str]:
    """Returns each line's section. A heading is in its own section."""
    names, current = [], ""
    for line in lines:
        if heading := _HEADING.fullmatch(line):
            current = heading[1].decode(errors="replace")
        names.append(current)
    return names


def _lines_with(lines: list[bytes], section: str, key: str) -> list[int]:
    start = re.compile(rb'(?:\xef\xbb\xbf)?\s*"?' + re.escape(key.encode()) + rb'"?\s*=')
    return [
        n for n, name in enumerate(_sections(lines)) if name == section and start.match(lines[n])
    ]
