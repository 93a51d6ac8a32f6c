"""Turns Show Removed off while saving, or the saved file would seem to have lost its removals."""

from __future__ import annotations

from typing import Any

from ...blender import lookup
from ...blender.handlers import Handlers
from ...editing.nodes.removal import SPEC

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
    modifiers = filter(None, map(SPEC.modifier_of, lookup.objects.many(_shown).values()))
    _while_saving[:] = [each for each in modifiers if not each.show_viewport]
    for modifier in _while_saving:
        modifier.show_viewport = True


def _show_again(*_: Any) -> None:
    while _while_saving:
        _while_saving.pop().show_viewport = False


_HANDLERS = Handlers(save_pre=_hide, save_post=_show_again, save_post_fail=_show_again)
