"""Scatters that the viewport shows in less detail than a render."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender import mesh_arrays
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Floats, Ints
from ..scene import render_detail
from ..scene.index import registry
from ..scene.instances import as_points
from ..scene.instances.ids import codes_of
from .targets import InstanceRows

# A render's finer ground lifts its plants a little, but hardly moves them along it.
_SAME_PLACE = 0.05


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
    thinned = [obj for obj, _ in render_detail.by_object(scene, instancers)]
    if not thinned:
        return RenderOnly({}, set())
    records = registry.current().records
    shown = {obj.session_uid: codes_of(records[obj.session_uid].keys) for obj in thinned}
    with TemporaryEdits() as changes:
        readers = {obj: as_points.reader_of(changes, obj) for obj in thinned}
        before = {obj: _origins(reader) for obj, reader in readers.items()}
        render_detail.apply(changes, scene, thinned)
        renumbered = {o for o, each in readers.items() if _differ(before[o], _origins(each))}
        chosen = choose_again() if choose_again else {}
        records = registry.current().records if chosen else {}
        steady = {obj.session_uid for obj in thinned if obj not in renumbered} & chosen.keys()
        codes = {u: np.setdiff1d(codes_of(records[u].keys[chosen[u]]), shown[u]) for u in steady}
    return RenderOnly(codes, renumbered)


def _origins(reader: Any) -> tuple[Ints, Floats]:
    """Each top-level instance's code and place."""
    mesh = reader.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    codes = as_points.codes_of(mesh) if as_points.has_instances(mesh) else np.empty(0, np.int64)
    return codes, mesh_arrays.positions(mesh).T[: len(codes)]


def _differ(viewport: tuple[Ints, Floats], render: tuple[Ints, Floats]) -> bool:
    """Whether a render has most of the viewport's instances elsewhere, or not at all."""
    if not len(viewport[0]) or not len(render[0]):
        return False
    indices, is_there = as_points.find(render[0], viewport[0])
    gaps = np.linalg.norm(render[1][indices] - viewport[1], axis=1)
    spacing = np.ptp(render[1], axis=0).max() / len(render[0]) ** 0.5
    return bool((is_there & (gaps <= max(spacing / 2, _SAME_PLACE))).mean() < 0.9)
