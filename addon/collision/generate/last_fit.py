"""Remembers how well an object's parts fitted, and finds those that its mesh has since left."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import bpy
import numpy as np

from ...blender import units
from ...core.errors import TussockError
from ..model import fitting
from ..model.level import Level, Problem
from ..settings.children import ColliderChildren
from ..settings.group_refs import packed
from ..settings.properties import stored
from . import model_mesh, parts
from .gaps import Gaps, Ruler
from .model_mesh import ModelMesh

# A gap that has grown by this share of the tolerance is worth a warning.
_GROWTH = 0.5
# For parts that were not fitted, the tolerance is this share of the mesh's size.
_TOLERANCE_SHARE = 0.04


def digest(mesh: ModelMesh) -> str:
    found = hashlib.blake2b((mesh.points.round(4) + 0.0).tobytes(), digest_size=16)
    found.update(np.ascontiguousarray(mesh.triangles, np.int32).tobytes())
    return found.hexdigest()


def record(owner: Any, members: Sequence[Any], mesh: ModelMesh, kind: str, gaps: Gaps) -> Any:
    own = stored(owner).last_fit
    own.kind, own.digest, own.gaps = kind, digest(mesh), gaps
    is_several = owner.type != "EMPTY" and len(members) > 1
    own.members = packed([each.name for each in members if each != owner]) if is_several else ""
    return own


def ruler_of(owner: Any, children: ColliderChildren) -> tuple[ModelMesh, Ruler | None]:
    """Returns an object's mesh, and a ruler for its parts as they now are. It must be `at_rest`."""
    frame, stretch = model_mesh.frame_of(owner)
    mesh = model_mesh.read(children.members(owner), frame)
    thinnest = fitting.THINNEST_METRES / units.metres_per_unit(bpy.context.scene)
    matrices = {each: stretch @ children.offset(owner, each) for each in children.parts(owner)}
    found = list(
        filter(None, (parts.solid_of(each, matrices[each], thinnest) for each in matrices))
    )
    is_trunk = stored(owner).last_fit.kind == "trunk"
    return mesh, Ruler(mesh, found, is_clipped=is_trunk) if found else None


def measure(owner: Any, kind: str, children: ColliderChildren) -> Any:
    """Records the gaps between an object's whole mesh and all its parts. It must be `at_rest`."""
    stored(owner).last_fit.kind = kind
    mesh, ruler = ruler_of(owner, children)
    own = record(
        owner, children.members(owner), mesh, kind, ruler.largest() if ruler else Gaps(0, 0)
    )
    own.size = ruler.shell.size if ruler else 0
    own.tolerance = own.tolerance or _TOLERANCE_SHARE * mesh.size
    return own


def problems(level: Level) -> Iterator[Problem]:
    """Yields a warning for each fitted object in the level whose mesh no longer matches."""
    children, used = ColliderChildren(), {each.source for each in level.templates}
    fitted = (obj for obj in bpy.data.objects if stored(obj).last_fit.kind)
    owners = [obj for obj in fitted if any(each.name_full in used for each in children.parts(obj))]
    if not owners:
        return
    found, known = [], dict[Any, float]()
    with model_mesh.at_rest([obj for each in owners for obj in (each, *children.members(each))]):
        for owner in owners:
            # Copies with the same mesh and parts have the same answer.
            is_plain = (
                owner.type == "MESH" and not owner.modifiers and not stored(owner).last_fit.members
            )
            key = (owner.data, *children.parts(owner)) if is_plain else owner
            if key not in known:
                known[key] = _gap_if_grown(owner, children)
            found += [(owner, known[key])] if known[key] else []
    for owner, gap in found:
        message = (
            f'"{owner.name_full}" has changed since its collider was fitted, and they are now '
            f"{100 * gap * level.metres_per_unit:,.1f} cm apart. Fit it again."
        )
        yield Problem("warning", "stale_collider", message, (owner.name_full,))


def _gap_if_grown(owner: Any, children: ColliderChildren) -> float:
    own = stored(owner).last_fit
    try:
        mesh, ruler = ruler_of(owner, children)
    except TussockError:
        return 0
    if ruler is None or digest(mesh) == own.digest:
        return 0
    # The gaps grow with the object's scale, and that is no change.
    factor = ruler.shell.size / own.size if own.size else 1
    now = np.array(ruler.largest()) * (not own.is_partial, 1)
    has_grown = now > (np.array(own.gaps) * 1.1 + _GROWTH * own.tolerance) * max(factor, 1)
    return float(now[has_grown].max(initial=0))
