"""Changes the selection, or the 3D cursor, for a pick."""

from __future__ import annotations

from typing import Any

from ...core.errors import TussockError
from ...picking.marquee import row_groups
from ...picking.marquee.selection import by_owner
from ...scene.index import registry
from ..instances import highlight
from ..preferences import pick_settings
from . import hover, last_hit, targets


def depth_for_click(context: Any, x: int, y: int, mode: str) -> int:
    """Returns how many targets a click skips, which is 0 on a new spot.

    On the same spot, a plain click goes one deeper and wraps around after the last target. Any
    other click acts on the highlighted target, which the previous click picked.
    """
    last = last_hit.key_at(context, x, y)
    keys = [targets.key(f.hit) for f in targets.find(context, x, y, deep=True)] if last else []
    return (keys.index(last) + (mode == "SET")) % len(keys) if last in keys else 0


def pick(context: Any, x: int, y: int, depth: int, mode: str, select_scatter: bool) -> bool:
    """Selects the target at a pixel and depth, and returns whether there was anything to do."""
    found = targets.find(context, x, y, deep=depth > 0)
    if depth >= len(found) and depth:
        raise TussockError(f"Depth {depth} is past the {len(found)} things under the mouse.")
    dropped = context.selected_objects if mode == "SET" else []
    for obj in dropped:
        obj.select_set(False)
    context.area.tag_redraw()
    was_highlighted = mode == "SET" and highlight.put(context, {})
    if not found:
        last_hit.forget()
        return bool(dropped) or was_highlighted

    hit, layer = found[depth].hit, context.view_layer
    # As in Blender, toggling a selected object first makes it active.
    is_current = hit.object.select_get() and hit.object == layer.objects.active
    selects = not (mode == "SUB" or (mode == "TOGGLE" and is_current))
    if targets.is_scattered(hit):
        selects = _highlight(context, found[depth].row, mode)
    if select_scatter or not targets.is_scattered(hit):
        hit.object.select_set(selects)
    elif context.selected_objects:
        # The panels show the active object but act on the selection, so the two must agree.
        selects = False
    if selects:
        layer.objects.active = hit.object
    last_hit.remember(context, hit, x, y)
    hover.show(context, found[depth])
    return True


def _highlight(context: Any, row: int, mode: str) -> bool:
    """Changes the highlight, and returns whether the clicked scatter still has a highlight."""
    index = registry.current()
    instances = row_groups.of(index).instances
    clicked = by_owner(index, instances.rows(instances.of_row[row : row + 1]))
    highlight.change(context, "XOR" if mode == "TOGGLE" else mode, clicked)
    return not clicked.keys().isdisjoint(highlight.get(context))


def place_cursor(context: Any, x: int, y: int) -> bool:
    found = targets.find(context, x, y, deep=False, selectable_only=False)
    if not found:
        return False
    hit, cursor = found[0].hit, context.scene.cursor
    if pick_settings(context).align_cursor:
        cursor.matrix = hit.normal.to_track_quat("Z", "Y").to_matrix().to_4x4()
    cursor.location = hit.location
    last_hit.remember(context, hit, x, y)
    context.area.tag_redraw()
    return True
