"""Adopt: Unreal's and Godot's naming conventions, and Blender's rigid bodies, become colliders."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...blender import mesh_arrays, units
from ...core.errors import TussockError
from ...core.messages import quoted
from ..model import fitting
from ..settings import assign, physics
from ..settings.children import ColliderChildren
from ..settings.properties import ADDED_BY_PREVIEW, stored
from ..settings.resolve import Assignments, can_collide
from . import hulls, last_fit, model_mesh, parts
from .model_mesh import ModelMesh
from .primitives import Primitives
from .solids import Solid

_UNREAL = re.compile(r"(UCX|UBX|USP|UCP)_(.+?)(\.\d+)?")
_UNREAL_KINDS = {"UCX": "convex", "UBX": "box", "USP": "sphere", "UCP": "capsule"}
_GODOT = re.compile(r".*(?:[-_$])(convcolonly|colonly|convcol|col|rigid)[\d._ ]*", re.IGNORECASE)
_RIGID_SHAPES = {
    "BOX": "box",
    "SPHERE": "sphere",
    "CAPSULE": "capsule",
    "MESH": "auto",
    "COMPOUND": "none",
}
_BLENDERS_SURFACE = 0.5, 0.0


@dataclass(frozen=True, kw_only=True)
class Adoption:
    """The result of adopting: the `objects` that now collide, and `notes` on what was left."""

    objects: list[bpy.types.Object]
    notes: list[str]


def adopt(scene: Any, objects: Sequence[Any], group: str | None) -> Adoption:
    assignments, left = Assignments(scene), dict[str, list[str]]()
    table = assignments.directory.table
    group = next(iter(table.by_name)) if group is None else table.group(group).name
    owners, settings = {}, {}
    chosen = set(objects)
    named = (obj for obj in scene.objects if is_unreals(obj) and _unreal_owner(obj) in chosen)
    for obj in filter(can_collide, dict.fromkeys([*objects, *named])):
        owner = _unreal_owner(obj) if is_unreals(obj) else obj
        values = {} if is_unreals(obj) else _of_rigid_body(obj) or _of_godot(obj)
        if stored(obj).is_part or stored(obj).is_adopted or not (values or is_unreals(obj)):
            continue
        if owner is None:
            left.setdefault("No object has the name that follows the prefix of", []).append(
                obj.name
            )
        elif any(each.library or each.override_library for each in (obj, owner)):
            left.setdefault("Linked from another file, so adopt them there", []).append(obj.name)
        elif is_unreals(obj):
            owners[obj] = owner
        else:
            settings[obj] = values
    with model_mesh.at_rest([*owners, *owners.values()]):
        matrices = {obj: obj.matrix_world.copy() for obj in (*owners, *owners.values())}
    changed = list(dict.fromkeys([*owners.values(), *settings]))
    ungrouped = [obj for obj in changed if not assignments.own(obj)]
    assign.assign(assignments.directory, ungrouped, {"group": group})
    for obj, values in settings.items():
        _apply(assignments, obj, values)
    thinnest = fitting.THINNEST_METRES / units.metres_per_unit(scene)
    made = [part for obj in owners for part in _as_parts(obj, owners[obj], matrices, thinnest)]
    _record(list(dict.fromkeys(owners.values())))
    notes = [f"{what}: {quoted(names)}." for what, names in left.items()]
    return Adoption(objects=[*made, *settings], notes=notes)


def is_unreals(obj: Any) -> bool:
    return bool(obj.type == "MESH" and _UNREAL.fullmatch(obj.name))


def _unreal_owner(obj: Any) -> Any:
    """UCX_Rock_01 may belong to "Rock_01" or to "Rock", and its copy .001 to "Rock.001"."""
    found = _UNREAL.fullmatch(obj.name)
    assert found is not None
    stems = found[2], re.sub(r"_\d+$", "", found[2])
    names = [stem + ending for ending in (found[3] or "", "") for stem in stems]
    known = (bpy.data.objects.get((name, None)) or bpy.data.objects.get(name) for name in names)
    is_parents = obj.parent and re.sub(r"\.\d+$", "", obj.parent.name) in stems
    owner: Any = obj.parent if is_parents else next(filter(None, known), None)
    is_possible = owner and can_collide(owner) and owner not in obj.children_recursive
    return owner if is_possible and not _UNREAL.fullmatch(owner.name) else None


def _of_godot(obj: Any) -> dict[str, Any]:
    found = _GODOT.fullmatch(obj.name)
    suffix = found[1].lower() if found else ""
    if not suffix or (obj.type == "EMPTY" and not suffix.endswith("only")):
        return {}
    shape = "auto" if suffix in ("col", "colonly") or obj.type == "EMPTY" else "convex"
    body = "dynamic" if suffix == "rigid" else "static"
    return {"shape": shape, "body": body, "is_hidden": suffix.endswith("only")}


def _of_rigid_body(obj: Any) -> dict[str, Any]:
    body = obj.rigid_body
    if body is None or stored(obj).before_preview == ADDED_BY_PREVIEW:
        return {}
    kind = "kinematic" if body.kinematic else "dynamic" if body.type == "ACTIVE" else "static"
    is_compound_part = (
        obj.parent and getattr(obj.parent.rigid_body, "collision_shape", "") == "COMPOUND"
    )
    values = {"shape": _RIGID_SHAPES.get(body.collision_shape, "convex")}
    values["body"] = "static" if is_compound_part else kind
    surface = round(body.friction, 3), min(round(body.restitution, 3), 1)
    weight = {"mass": min(body.mass, physics.MOST_WEIGHT)} if values["body"] == "dynamic" else {}
    return values | weight | ({} if surface == _BLENDERS_SURFACE else {"surface": surface})


def _apply(assignments: Assignments, obj: Any, values: dict[str, Any]) -> None:
    if values.pop("is_hidden", False):
        obj.display_type, obj.hide_render = "WIRE", True
    if surface := values.pop("surface", None):
        friction, bounce = min(surface[0], physics.MAX_FRICTION), surface[1]
        values["material"] = f"Friction {friction:g}, Bounce {bounce:g}"
        physics.set_material(values["material"], friction, bounce)
    assign.assign(assignments.directory, [obj], values)
    stored(obj).is_adopted = True


def _as_parts(obj: Any, owner: Any, matrices: dict[Any, Any], thinnest: float) -> list[Any]:
    """Makes a part of a mesh, which stays where it is. As in Unreal, each piece is a hull."""
    kind, data = _UNREAL_KINDS[obj.name[:3]], obj.data
    obj.parent, obj.parent_type = owner, "OBJECT"
    obj.matrix_parent_inverse, obj.matrix_basis = matrices[owner].inverted_safe(), matrices[obj]
    parts.mark(obj, kind)
    points = mesh_arrays.positions(data).T.astype(np.float64)
    if obj.modifiers or not len(data.polygons) or not np.isfinite(points).all():
        return [obj]
    if kind == "convex":
        pieces = ModelMesh(points, mesh_arrays.faces(data).vertices).welded.islands()
        made = [obj]
        for _ in pieces[1:]:
            made.append(obj.copy())
            for collection in obj.users_collection:
                collection.objects.link(made[-1])
        if len(pieces) > 1:
            for part, piece in zip(made, pieces, strict=True):
                parts.reshape(part, hulls.of(piece.points, thinnest))
        return made
    # A shape is fitted along its object's axes, and this mesh may lie at an angle to them.
    stretch = np.array(matrices[obj].to_3x3())
    world = Primitives(points @ stretch.T, thinnest)
    solid = getattr(world, kind)()
    if (
        kind != "sphere"
        and np.ptp(points, axis=0).prod() * abs(np.linalg.det(stretch)) > 1.02 * world.box().volume
    ):
        obj.matrix_basis = Matrix.Translation(matrices[obj].translation) @ Matrix(
            solid.matrix.tolist()
        )
        parts.reshape(obj, Solid(solid.kind, solid.points, solid.faces))
    return [obj]


def _record(owners: list[Any]) -> None:
    """The adopted parts replace any that were fitted and not edited since."""
    children = ColliderChildren()
    for owner, own in [(each, children.own_parts(each)) for each in owners]:
        parts.replace(owner, [each for each in own if not parts.is_as_fitted(each)], own)
    children = ColliderChildren()
    with model_mesh.at_rest(owners):
        for owner in owners:
            with suppress(TussockError):
                own = last_fit.measure(owner, "adopted", children)
                own.is_partial = own.is_automatic = False
