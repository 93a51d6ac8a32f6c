"""Turns group names into C++ identifiers and string literals."""

from __future__ import annotations

import re
from collections import Counter

from ..model.groups import GroupMatrix


def of_groups(table: GroupMatrix) -> dict[int, str]:
    """Returns each group's identifier, by bit.

    As in PhysX, an identifier starts with "e" and then no small letter, so none is a keyword.
    """
    stems = {group.bit: _stem(group.name) for group in table.groups}
    counts = Counter(stems.values())
    # No stem has an underscore, so a suffix cannot make two identifiers equal.
    return {
        bit: f"e{stem}" if stem and counts[stem] == 1 else f"e{stem or 'Group'}_{bit}"
        for bit, stem in stems.items()
    }


def literal(text: str) -> str:
    """Returns a UTF-8 string literal. Escapes are octal, whose fixed length cannot run on."""
    characters = (chr(byte) for byte in text.encode())
    return '"{}"'.format(
        "".join(c if re.fullmatch(r"[A-Za-z0-9 _.-]", c) else f"\\{ord(c):03o}" for c in characters)
    )


def _stem(name: str) -> str:
    spelled = "".join(f" U{ord(c):04X} " if c.isalnum() and not c.isascii() else c for c in name)
    return "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", spelled))
