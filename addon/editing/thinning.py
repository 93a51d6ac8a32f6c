"""Extends a removal to the instances that only a render has, where the viewport is thinned."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender.temporary import TemporaryEdits
from ..core.arrays import Ints
from ..scene import renumbering
from ..scene.index import registry
from ..scene.instances.ids import codes_of
from .targets import InstanceRows


class RenderOnly(NamedTuple):
    """`codes` are the chosen instances that only a render has, by the uid of their scatter.

    `renumbered` has the scatters whose ids belong to other instances in a render.
    """

    codes: dict[int, Ints]
    renumbered: set[Any]


def compare(
    instancers: Collection[Any], choose_again: Callable[[], InstanceRows] | None
) -> RenderOnly:
    """`choose_again` repeats the marquees that made the choice. It is called at render detail."""
    scene = bpy.context.scene
    thinned = renumbering.with_less_detail(scene, instancers)
    if not thinned:
        return RenderOnly({}, set())
    records = registry.current().records
    shown = {obj.session_uid: codes_of(records[obj.session_uid].keys) for obj in thinned}
    with TemporaryEdits() as changes:
        renumbered = renumbering.at_render_detail(changes, scene, thinned)
        chosen = choose_again() if choose_again else {}
        records = registry.current().records if chosen else {}
        steady = {obj.session_uid for obj in thinned if obj not in renumbered} & chosen.keys()
        codes = {u: np.setdiff1d(codes_of(records[u].keys[chosen[u]]), shown[u]) for u in steady}
    return RenderOnly(codes, renumbered)
