"""Limits on what Tussock reads from a scene. Each is checked before the memory is allocated."""

from __future__ import annotations

from ..core.errors import TussockError

MAX_INSTANCES = 20_000_000
MAX_TRIANGLES = 50_000_000
MAX_ALPHA_PIXELS = 16_384**2


def check_instances(count: int) -> None:
    if count > MAX_INSTANCES:
        raise TussockError(
            f"The scene has over {MAX_INSTANCES:,} objects and instances, counting nested "
            "instances. Exclude or disable some scatters, or thin them in the viewport."
        )


def check_triangles(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise TussockError(
            f"A mesh has {count:,} triangles, and the limit is {MAX_TRIANGLES:,}. Hide it, split "
            "it, or lower its subdivision in the viewport."
        )
