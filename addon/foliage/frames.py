"""The frames that a bake or an export covers."""

from __future__ import annotations

from typing import Any

from ..core import arguments
from ..core.errors import InvalidArgumentError

_LAST = 2**20 - 2


def frames_of(scene: Any, given: Any) -> range:
    """Returns the frames from `given`, a first and a last frame, or else the scene's frames."""
    given = (scene.frame_start, scene.frame_end) if given is None else given
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise InvalidArgumentError(f"frames must be a first and a last frame, not {given!r:.80}.")
    first = arguments.integer(given[0], "The first frame", -_LAST, _LAST)
    return range(first, arguments.integer(given[1], "The last frame", first, _LAST) + 1)
