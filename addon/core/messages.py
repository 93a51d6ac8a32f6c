"""Formats lists of names for messages, and shortens long lists."""

from __future__ import annotations

from collections.abc import Iterable

_MAX_NAMED = 5


def listed(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MAX_NAMED
    return ", ".join(distinct[:_MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def quoted(names: Iterable[str]) -> str:
    return listed([f'"{name}"' for name in names])
