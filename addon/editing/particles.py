"""Convert to Scatter: placed plants in the place of particles, or of children on a parent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np

from ..blender import limits, progress
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Floats, Ints
from ..core.errors import TussockError
from ..scene import render_detail
from ..scene.instances.sources import InstanceSources
from . import changes, new_scatter, stack

_ON_ELEMENTS = ("VERTS", "FACES")


def why_unavailable(emitter: Any) -> str | None:
    if emitter.library or emitter.override_library:
        return f'"{emitter.name}" is linked from another file. Convert it there, or append it.'
    if emitter.instance_type not in _ON_ELEMENTS and not stack.scattering_particles(emitter):
        return f'"{emitter.name}" places no objects by particles, or on its vertices or faces.'
    return None


def convert(emitters: Sequence[Any]) -> list[bpy.types.Object]:
    """Returns a new scatter for each emitter, with the plants of a render. The emitters stop."""
    if reason := next(filter(None, map(why_unavailable, emitters)), None):
        raise TussockError(reason)
    plants, additions = list(map(_read, emitters)), []
    with ExitStack() as undo:
        turned_off = undo.enter_context(TemporaryEdits())
        for emitter, own in zip(emitters, plants, strict=True):
            scatter = undo.enter_context(new_scatter.beside(emitter, f"{emitter.name} Plants"))
            additions.append(changes.Addition(scatter, *own))
            _stop_placing(turned_off, emitter)
        changes.add(additions)
        turned_off.pop_all()
    return [each.scatter for each in additions]


def _read(emitter: Any) -> tuple[list[Any], Ints, Floats]:
    """Returns the emitter's sources, and each plant's choice of them and world matrix."""
    sources: dict[Any, int] = {}
    choices, matrices = [], []
    with TemporaryEdits() as edits, progress.on_cursor() as report:
        edits.reveal([emitter], with_collections=True)
        edits.open_eyes([emitter])
        render_detail.apply(edits, bpy.context.scene, [emitter])
        # Each source is placed with its own instances, so those must not be listed as well.
        for obj in InstanceSources().objects(emitter):
            for modifier in (each for each in obj.modifiers if each.type == "NODES"):
                edits.set(modifier, "show_viewport", False)
        for count, (source, matrix) in enumerate(_listed(emitter)):
            if not count % 4096:
                limits.check_instances(count)
                report(count / (count + 100_000))
            choices.append(sources.setdefault(source, len(sources)))
            matrices.append(matrix)
    if not matrices:
        raise TussockError(f'"{emitter.name}" places no plants at this frame.')
    return list(sources), np.array(choices), np.array(matrices)


def _stop_placing(edits: TemporaryEdits, emitter: Any) -> None:
    for modifier in stack.scattering_particles(emitter):
        edits.set(modifier, "show_viewport", False)
        edits.set(modifier, "show_render", False)
    if emitter.instance_type in _ON_ELEMENTS:
        # Without the instancing, the children and a hidden parent would render as they are.
        for child in emitter.children:
            edits.set(child, "hide_render", True)
        edits.set(
            emitter, "hide_render", emitter.hide_render or not emitter.show_instancer_for_render
        )
        edits.set(emitter, "instance_type", "NONE")


def _listed(emitter: Any) -> Iterator[tuple[Any, list[tuple[float, ...]]]]:
    depsgraph: Any = bpy.context.evaluated_depsgraph_get()
    evaluated = emitter.evaluated_get(depsgraph)
    for entry in depsgraph.object_instances:
        if entry.parent == evaluated and (
            entry.particle_system or emitter.instance_type in _ON_ELEMENTS
        ):
            source = entry.instance_object.original
            # A curve is listed twice, and an empty's collection is listed member by member.
            is_own = entry.object.data == entry.instance_object.data
            if source != emitter and is_own and source.instance_type == "NONE":
                yield source, [row[:] for row in entry.matrix_world]
