"""Properties that store nothing, and read and write through functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy

from ...core.errors import TussockError


def live(
    kind: Any, read: Callable[[Any], Any], write: Callable[[Any, Any], object], **more: Any
) -> Any:
    """Returns a property. A setter cannot raise, so an error is shown in a popup."""

    def get(block: Any) -> Any:
        try:
            return read(block)
        except TussockError:
            return 0

    def put(block: Any, value: Any) -> None:
        try:
            write(block, value)
        except TussockError as error:
            _show(str(error))

    return kind(get=get, set=put, options=set(), **more)


def _show(message: str) -> None:
    context: Any = bpy.context
    if bpy.app.background:
        raise TussockError(message)
    context.window_manager.popup_menu(lambda menu, _: menu.layout.label(text=message), icon="ERROR")
