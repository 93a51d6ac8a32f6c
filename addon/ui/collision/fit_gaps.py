"""Colours the places where a fit is bad: red on the mesh, and blue on the collider."""

from contextlib import suppress
from typing import Any, NamedTuple

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ...blender import lookup
from ...blender.handlers import Handlers
from ...collision.generate import last_fit, model_mesh
from ...collision.generate.model_mesh import ModelMesh
from ...collision.settings.children import ColliderChildren
from ...collision.settings.properties import stored
from ...core.arrays import Floats
from ...core.errors import TussockError
from ...editing import species
from ...scene.index import registry
from .. import drawing, last_results
from ..instances import highlight
from .base import OnWorld

_MAX_TRIANGLES, _ACROSS = 12_000, 50
_STICKING_OUT, _STANDING_OFF = (1.0, 0.1, 0.05), (0.1, 0.4, 1.0)
# From each share of the widest gap, the surface gets another coat.
_COATS = (0.25, 0.5, 0.75)


class _Colours(NamedTuple):
    owner: int
    to_world: Any
    batches: list[tuple[drawing.OverlayBatch, drawing.Color]]


_shown: _Colours | None = None


def is_about_plants(context: Any) -> bool:
    """Picking a plant deselects all, so any object that is selected was chosen since."""
    scatters = highlight.instancers(context.scene)
    others = (obj for obj in context.view_layer.objects.selected if obj.session_uid not in scatters)
    return bool(context.mode == "OBJECT" and highlight.count(context.scene) and not any(others))


def subject(context: Any, is_part_allowed: bool = False) -> Any:
    """Returns the object that the Collider panel is about: after a fit to a plant, its source."""
    last = last_results.of(context.scene)
    is_same_highlight = last.fitted_highlight == highlight.token(context.scene)
    if (
        is_same_highlight
        and is_about_plants(context)
        and (fitted := lookup.objects.one(last.fitted))
    ):
        return fitted
    obj = context.object
    return obj.parent if obj and obj.parent and stored(obj).is_part and not is_part_allowed else obj


def is_shown(obj: Any) -> bool:
    return bool(_shown and _shown.owner == obj.session_uid)


def refresh(context: Any) -> None:
    if _shown:
        _forget()
        with suppress(TussockError):
            _show(context)


def _show(context: Any) -> None:
    global _shown
    owner, children = subject(context), ColliderChildren()
    if owner is None or not children.parts(owner):
        raise TussockError("The active object has no fitted parts. Use Fit Collider first.")
    with model_mesh.at_rest([owner, *children.members(owner)]):
        mesh, ruler = last_fit.ruler_of(owner, children)
        stretch = model_mesh.frame_of(owner)[1]
    batches: list[Any] = []
    if ruler:
        sides: list[Any] = [(ruler.shell, ruler.standing_off, _STANDING_OFF)]
        if not stored(owner).last_fit.is_partial:
            sides.append((mesh, ruler.sticking_out, _STICKING_OUT))
        fine = [_subdivided(surface) for surface, _, _ in sides]
        gaps = [
            gaps_at(each.mean(axis=1)) for each, (_, gaps_at, _) in zip(fine, sides, strict=True)
        ]
        widest = max(mesh.size / 100, *(each.max(initial=0) for each in gaps))
        for triangles, own, (_, _, color) in zip(fine, gaps, sides, strict=True):
            local = triangles @ np.linalg.inv(stretch[:3, :3]).T
            batches += [
                (drawing.OverlayBatch(local[own > widest * c]), (*color, 0.3)) for c in _COATS
            ]
    _shown = _Colours(owner.session_uid, _on_a_plant(context, owner), batches)
    _HANDLERS.add()


def _on_a_plant(context: Any, owner: Any) -> Any:
    """Returns where a highlighted plant shows the object, or None to use its own place."""
    rows = highlight.get(context)
    for uid, scatter in lookup.objects.many(rows).items():
        for _, row, objects in species.objects_shown(scatter, rows[uid]):
            if objects == [owner]:
                placements = registry.current().placements
                return Matrix(
                    [*placements.matrices[row + placements.spans[uid].start].tolist(), (0, 0, 0, 1)]
                )
    return None


def _subdivided(mesh: ModelMesh) -> Floats:
    """Returns (t, 3, 3) triangles, the large ones halved along their longest edges."""
    triangles = mesh.points[mesh.triangles[:: len(mesh.triangles) // (10 * _MAX_TRIANGLES) + 1]]
    while len(triangles) < _MAX_TRIANGLES:
        lengths = np.linalg.norm(triangles - np.roll(triangles, -1, axis=1), axis=2)
        if not (is_long := lengths.max(axis=1) > mesh.size / _ACROSS).any():
            break
        order = (lengths[is_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[is_long], order[:, :, None], 1).transpose(1, 0, 2)
        halves = np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)
        triangles = np.concatenate([triangles[~is_long], *halves])
    return triangles


class TUSSOCK_OT_show_fit_gaps(OnWorld):
    """Colour the mesh red where it sticks out, and the collider blue where it stands off"""

    bl_idname = "tussock.show_fit_gaps"
    bl_label = "Show Fit Gaps"
    bl_options: set[Any] = set()

    def act_on(self, context: Any, _world: Any) -> None:
        was_shown = (obj := subject(context)) and is_shown(obj)
        _forget()
        if not was_shown:
            _show(context)


def _draw() -> None:
    context: Any = bpy.context
    owner = _shown and lookup.objects.one(_shown.owner)
    if _shown and owner and context.space_data.overlay.show_overlays:
        stack: Any = gpu.matrix
        with drawing.blended(), stack.push_pop():
            stack.multiply_matrix(_shown.to_world or owner.matrix_world)
            for batch, color in _shown.batches:
                batch.draw(color)


def _forget(*_: Any) -> None:
    global _shown
    _shown = None


def register() -> None:
    _OVERLAY.add()


def unregister() -> None:
    _OVERLAY.remove()
    _HANDLERS.remove()
    _forget()


_HANDLERS = Handlers(load_pre=_forget, undo_post=_forget, redo_post=_forget)
_OVERLAY = drawing.Overlay(_draw)
CLASSES = (TUSSOCK_OT_show_fit_gaps,)
