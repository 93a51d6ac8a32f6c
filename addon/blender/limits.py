"""The most that Tussock reads from a scene. Each is checked before the memory is asked for."""

from __future__ import annotations

from ..core.errors import TussockError

MOST_INSTANCES = 20_000_000
MOST_TRIANGLES = 50_000_000
MOST_ALPHA_PIXELS = 16_384**2


def check_instances(count: int) -> None:
    if count > MOST_INSTANCES:
        raise TussockError(
            f"The scene has over {MOST_INSTANCES:,} objects and instances, counting each piece of "
            "a nested one. Exclude or disable some scatters, or thin them in the viewport."
        )


def check_triangles(count: int) -> None:
    if count > MOST_TRIANGLES:
        raise TussockError(
            f"A mesh has {count:,} triangles, and the most is {MOST_TRIANGLES:,}. Hide it, split "
            "it, or lower its subdivision in the viewport."
        )
