"""Turns the bytes of a user's file into text."""

from __future__ import annotations

import codecs
import math
from collections.abc import Iterable
from typing import NamedTuple

from ...core.messages import quoted

# Latin-1 takes the five bytes that Windows-1252 leaves undefined.
_LEGACY = ["cp1252", "latin_1"]
_UNICODE = [
    "ascii",
    "utf_8",
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
    "utf_32_le",
    "utf_32_be",
]


class Decoded(NamedTuple):
    """A file's text, which is None for a binary file, and whether the encoding is a guess."""

    text: str | None
    is_guess: bool


def decode(data: bytes) -> Decoded:
    # Imported late, so that enabling Tussock does not wait for the package.
    from charset_normalizer import from_bytes

    match = from_bytes(
        data.removeprefix(codecs.BOM_UTF8),
        cp_isolation=[*_UNICODE, *_LEGACY],
        # Settings are not prose. Score only the plain start, and refuse nothing for looking odd.
        steps=1,
        chunk_size=64,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        return Decoded(None, False)
    return Decoded(str(match), match.encoding in _LEGACY)


def doubts(file_name: str, is_guess: bool, names: Iterable[str]) -> list[str]:
    """Returns a note on the names that a wrong guess at the encoding would have garbled."""
    doubtful = {name: None for name in names if not name.isascii()} if is_guess else {}
    if not doubtful:
        return []
    return [
        f"{file_name} is not valid UTF-8, so it was read as Windows-1252. If these names are "
        f"wrong, save it as UTF-8 and import it again: {quoted(doubtful)}."
    ]
