"""Finds the targets at a pixel, with the artist's settings.

A target is what one click selects: an object, or a top-level instance of a scatter.
"""

from __future__ import annotations

from typing import Any

from ...editing.targets import is_scatter
from ...picking import picker
from ...picking.hits import Hit
from ...picking.under_pixel import IndexedHit, PickRadius
from ...picking.view import View
from ..preferences import pick_settings, selecting_options

Key = tuple[int, ...]


def find(
    context: Any, x: int, y: int, *, deep: bool, selectable_only: bool = True
) -> list[IndexedHit]:
    """Returns the first hit on each target, nearest first, or only the nearest without `deep`."""
    settings = pick_settings(context)
    view = View.from_context(context, selectable_only=selectable_only)
    options = selecting_options(context, view)
    # Only the 3D cursor ignores locks, and the cursor must land exactly on the surface.
    radii = PickRadius(wires=0)
    if selectable_only:
        scale = context.preferences.system.ui_scale or 1.0
        radius = settings.radius * scale
        radii = PickRadius(max(picker.WIRE_RADIUS * scale, radius), radius, prefer_thin=True)
        options = options._replace(against=settings.against.lower())
    method = settings.method.lower() if options.against == "surface" else "auto"
    targets: dict[Key, IndexedHit] = {}
    for found in picker.find(view, x + 0.5, y + 0.5, method, options, radii, nearest_only=not deep):
        targets.setdefault(key(found.hit), found)
        if not deep:
            break
    return list(targets.values())


def is_scattered(hit: Hit) -> bool:
    return hit.instance is not None and is_scatter(hit.object)


def key(hit: Hit) -> Key:
    if hit.instance and is_scattered(hit):
        return hit.object.session_uid, hit.instance.id, hit.instance.occurrence
    return (hit.object.session_uid,)


def title(hit: Hit) -> str:
    if hit.instance and is_scattered(hit):
        return f"{hit.source.name if hit.source else 'Plant'} in {hit.object.name}"
    return str(hit.object.name)


def number(hit: Hit) -> str:
    if hit.instance is None:
        return ""
    repeat = f" ({hit.instance.occurrence + 1})" if hit.instance.occurrence else ""
    return f"id {hit.instance.id}{repeat}"
