"""Where the edits belong among a scatter's modifiers: after the scattering, before the foliage."""

from __future__ import annotations

from typing import Any

from ...blender import compat
from ...blender.nodes.groups import ROLE
from ..foliage_marks import is_foliage
from . import edit_list, removal_list


def scattering(obj: Any) -> list[Any]:
    """Returns the artist's node modifiers that may add instances."""
    nodes = (each for each in obj.modifiers if each.type == "NODES" and each.node_group)
    return [m for m in nodes if ROLE not in m.node_group and compat.may_add_geometry(m.node_group)]


def foliage_after(obj: Any) -> Any:
    """Returns the foliage modifier that bends the edited plants, or None.

    Foliage ahead of the last scatter bends something else, such as the stem that leaves grow on.
    """
    foliage, layers, stack = (
        next(filter(is_foliage, obj.modifiers), None),
        scattering(obj),
        obj.modifiers,
    )
    if foliage is None:
        return None
    if layers:
        return foliage if stack.find(foliage.name) > stack.find(layers[-1].name) else None
    bends_own_mesh = obj.type == "MESH" and len(obj.data.polygons) and not _has_edits(obj)
    return None if bends_own_mesh else foliage


def later_scattering(obj: Any) -> list[Any]:
    """Returns the modifiers whose plants miss the edits and areas, because they come later."""
    place = obj.modifiers.find(edit_list.GROUP.modifier_of(obj).name)
    return [each for each in scattering(obj) if obj.modifiers.find(each.name) > place]


def arrange(obj: Any, foliage: Any) -> None:
    """Moves the edits ahead of `foliage`, or last if that is None.

    If nothing of the artist's follows, they are pinned, so that new scatter layers go before them.
    """
    stack = obj.modifiers
    own = list(
        filter(None, (removal_list.GROUP.modifier_of(obj), edit_list.GROUP.modifier_of(obj)))
    )
    others = [each for each in stack if each not in own]
    place = others.index(foliage) if foliage else len(others)
    pinned = [each for each in others if each.use_pin_to_last]
    if all(each.use_pin_to_last or each == foliage for each in others[place:]):
        pinned += own + others[place:]
    wanted = others[:place] + own + others[place:]
    if wanted != stack[:]:
        for modifier in wanted:
            modifier.use_pin_to_last = False
        for index, modifier in enumerate(wanted):
            stack.move(stack.find(modifier.name), index)
    for modifier in wanted[::-1]:
        if modifier.use_pin_to_last != (modifier in pinned):
            modifier.use_pin_to_last = modifier in pinned


def _has_edits(obj: Any) -> bool:
    """Whether edits stand ahead of the foliage, so that placed plants are what it bends."""
    for modifier in obj.modifiers:
        if is_foliage(modifier):
            break
        if modifier.type == "NODES" and edit_list.GROUP.made(modifier.node_group):
            return True
    return False
