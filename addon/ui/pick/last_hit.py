"""The last click's hit, as plain values that outlive an undo."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...picking.hits import Hit
from ..instances import highlight
from . import targets

# A click within this many pixels of the last click counts as the same spot.
_SAME_SPOT = 3


@dataclass(frozen=True)
class LastHit:
    key: targets.Key
    pixel: tuple[int, int]
    view: Any
    names: list[tuple[str, str]]
    location: tuple[float, float, float]
    normal: tuple[float, float, float]
    distance: float
    uv: tuple[float, float] | None


_last: LastHit | None = None


def get() -> LastHit | None:
    return _last


def remember(context: Any, hit: Hit, x: int, y: int) -> None:
    global _last
    names = [
        ("Object", hit.object.name),
        ("Source", hit.source.name if hit.source and hit.source != hit.object else ""),
        ("Instance", targets.number(hit)),
        ("Face", str(hit.face) if hit.face >= 0 else ""),
        ("Material", hit.material.name if hit.material else ""),
        ("Bone", hit.bone or ""),
        ("Group", hit.vertex_group if hit.vertex_group != hit.bone else ""),
    ]
    _last = LastHit(
        targets.key(hit),
        (x, y),
        view_of(context),
        [(label, text) for label, text in names if text],
        (hit.location.x, hit.location.y, hit.location.z),
        (hit.normal.x, hit.normal.y, hit.normal.z),
        hit.distance,
        None if hit.uv is None else (hit.uv.x, hit.uv.y),
    )


def key_at(context: Any, x: int, y: int) -> targets.Key | None:
    """Returns the target last picked at this spot, if it is still selected or highlighted."""
    if not (_last and _is_chosen(context, _last.key)):
        return None
    radius = _SAME_SPOT * (context.preferences.system.ui_scale or 1.0)
    is_near = max(abs(x - _last.pixel[0]), abs(y - _last.pixel[1])) <= radius
    return _last.key if is_near and view_of(context) == _last.view else None


def forget() -> None:
    global _last
    _last = None


def view_of(context: Any) -> Any:
    return context.region_data and context.region_data.perspective_matrix.copy()


def _is_chosen(context: Any, key: targets.Key) -> bool:
    owner, *instance = key
    if instance and owner in highlight.instancers(context.scene):
        return True
    active = context.active_object
    return bool(active and active.select_get() and active.session_uid == owner)
