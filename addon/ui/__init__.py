"""Operators, tools, panels, overlays and preferences."""

from __future__ import annotations

from . import (
    collision,
    example,
    export,
    foliage,
    index_timer,
    instances,
    jobs,
    last_results,
    marquee,
    other_windows,
    pick,
    plants,
    preferences,
)

_PARTS = (
    preferences,
    last_results,
    index_timer,
    other_windows,
    jobs,
    example,
    pick,
    marquee,
    instances,
    plants,
    foliage,
    collision,
    export,
)


def register() -> None:
    for part in _PARTS:
        part.register()


def unregister() -> None:
    for part in reversed(_PARTS):
        part.unregister()
