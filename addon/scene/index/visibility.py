"""Which objects a view layer shows."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from enum import Enum, auto
from typing import Any, NamedTuple

import bpy

from ...blender.lookup import uid_of


class Presence(Enum):
    SHOWN = auto()
    # In a collection that is hidden, but which one viewport's Local Collections may show.
    HIDDEN = auto()
    # From a background scene: seen, but not selectable.
    BACKDROP = auto()


class Member(NamedTuple):
    """An object's presence, and the settings whose change Blender may report as shading only."""

    presence: Presence
    in_front: bool
    marker: tuple[str, float]


def member(obj: Any, presence: Presence) -> Member:
    return Member(presence, obj.show_in_front, (obj.empty_display_type, obj.empty_display_size))


def members(depsgraph: Any) -> dict[int, Member]:
    found = _shown(depsgraph.view_layer, Presence.SHOWN)
    backdrop = depsgraph.scene.background_set
    while backdrop:
        found = _shown(backdrop.view_layers[0], Presence.BACKDROP) | found
        backdrop = backdrop.background_set
    if _hides_a_collection(depsgraph.view_layer.layer_collection):
        for evaluated in depsgraph.objects:
            if uid_of(evaluated) not in found:
                found[uid_of(evaluated)] = member(evaluated.original, Presence.HIDDEN)
    return found


def visible(objects: Iterable[Any], view_layer: Any) -> list[Any]:
    """Returns the objects that the view layer shows, ignoring what a single viewport hides."""
    context: Any = bpy.context
    # `visible_get` always applies the rules of the context's viewport, if any.
    with context.temp_override(area=None, region=None) if context.area else nullcontext():
        return [
            obj for obj in objects if obj is not None and obj.visible_get(view_layer=view_layer)
        ]


def _shown(view_layer: Any, presence: Presence) -> dict[int, Member]:
    return {
        obj.session_uid: member(obj, presence) for obj in visible(view_layer.objects, view_layer)
    }


def _hides_a_collection(layer: Any) -> bool:
    return not layer.exclude and (
        layer.hide_viewport or any(map(_hides_a_collection, layer.children))
    )
