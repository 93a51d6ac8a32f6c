"""Finds the scatters whose ids name other instances in a render than in the viewport.

A ground that is subdivided more in a render is the usual cause: Distribute Points numbers its
points by triangle.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ..blender import mesh_arrays
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Floats, Ints
from . import render_detail
from .instances import as_points, edited
from .instances.sources import InstanceSources

# A render's finer ground lifts its plants a little, but hardly moves them along the ground.
_SAME_POSITION = 0.05


def with_less_detail(scene: Any, scatters: Iterable[Any]) -> dict[Any, set[Any]]:
    """Maps each scatter that differs in a render to the causes: itself, or objects it reads."""
    sources = InstanceSources()
    inputs = {obj: {obj, *sources.objects(obj)} for obj in scatters}
    differing = dict(render_detail.by_object(scene, set().union(*inputs.values())))
    causes = {obj: own & differing.keys() for obj, own in inputs.items()}
    return {obj: own for obj, own in causes.items() if own}


def at_render_detail(changes: TemporaryEdits, scene: Any, causes: dict[Any, set[Any]]) -> set[Any]:
    """Applies render detail until `changes` ends, and returns the scatters that it renumbers."""
    edited.stop_showing(changes, causes)
    readers = {obj: as_points.reader_of(changes, obj) for obj in causes}
    before = {obj: _origins(reader) for obj, reader in readers.items()}
    render_detail.apply(changes, scene, set().union(*causes.values()))
    return {obj for obj, reader in readers.items() if _differ(before[obj], _origins(reader))}


def in_renders(scene: Any, scatters: Iterable[Any]) -> set[Any]:
    """Returns the scatters that a render renumbers."""
    if not (causes := with_less_detail(scene, scatters)):
        return set()
    with TemporaryEdits() as changes:
        found = at_render_detail(changes, scene, causes)
    # Until then, the view layer lists None for each reader that has gone.
    context: Any = bpy.context
    context.view_layer.update()
    return found


def _origins(reader: Any) -> tuple[Ints, Floats]:
    """Returns each top-level instance's code and position."""
    mesh = reader.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    codes = as_points.codes_of(mesh) if as_points.has_instances(mesh) else np.empty(0, np.int64)
    return codes, mesh_arrays.positions(mesh).T[: len(codes)]


def _differ(viewport: tuple[Ints, Floats], render: tuple[Ints, Floats]) -> bool:
    """Whether a tenth of the viewport's instances stand elsewhere in a render, or are missing."""
    if not len(viewport[0]) or not len(render[0]):
        return False
    indices, is_there = as_points.find(render[0], viewport[0])
    gaps = np.linalg.norm(render[1][indices] - viewport[1], axis=1)
    spacing = np.ptp(render[1], axis=0).max() / len(render[0]) ** 0.5
    return bool((is_there & (gaps <= max(spacing / 2, _SAME_POSITION))).mean() < 0.9)
