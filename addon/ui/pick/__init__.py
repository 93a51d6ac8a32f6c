"""The Pick tool and its panels."""

from __future__ import annotations

from typing import Any

from ...blender.handlers import Handlers
from ..registering import UiFeature
from . import (
    click_operators,
    hover,
    index_operators,
    last_hit,
    menu,
    octree_overlay,
    panels,
    tool,
)

_CLASSES = (
    *click_operators.CLASSES,
    *hover.CLASSES,
    *index_operators.CLASSES,
    *panels.CLASSES,
    *menu.CLASSES,
)
_FEATURE = UiFeature(_CLASSES, (tool, menu.ENTRIES, octree_overlay))


def register() -> None:
    _FEATURE.register()
    _HANDLERS.add()


def unregister() -> None:
    _HANDLERS.remove()
    _forget()
    _FEATURE.unregister()


def _forget(*_: Any) -> None:
    for part in hover, last_hit, octree_overlay:
        part.forget()


_HANDLERS = Handlers(load_pre=_forget)
