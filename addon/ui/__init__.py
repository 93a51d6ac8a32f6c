"""Operators, tools, panels, overlays and preferences."""

from __future__ import annotations

from . import pick, preferences


def register() -> None:
    preferences.register()
    pick.register()


def unregister() -> None:
    pick.unregister()
    preferences.unregister()
