"""Turns Show Removed off while saving, or the saved file would seem to have lost its removals."""

from __future__ import annotations

from typing import Any

from ...blender import lookup
from ...blender.handlers import Handlers
from ...scene.instances import edited

_shown: set[int] = set()
_while_saving: list[Any] = []


def note(scatter: Any) -> None:
    """Records that Show Removed was used on a scatter."""
    _shown.add(scatter.session_uid)


def register() -> None:
    _HANDLERS.add()


def unregister() -> None:
    _HANDLERS.remove()


def _hide(*_: Any) -> None:
    _while_saving[:] = filter(edited.shows_removed, lookup.objects.many(_shown).values())
    for scatter in _while_saving:
        edited.show_removed(scatter, False)


def _show_again(*_: Any) -> None:
    while _while_saving:
        edited.show_removed(_while_saving.pop(), True)


_HANDLERS = Handlers(save_pre=_hide, save_post=_show_again, save_post_fail=_show_again)
