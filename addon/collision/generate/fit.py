"""Fit Collider. Everything is worked out before the scene is changed."""

from __future__ import annotations

import hashlib
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from ...blender import progress, units
from ...core import arguments
from ...core.arrays import Floats, Ints
from ...core.errors import InvalidArgumentError, TussockError
from ...core.messages import quoted
from ...scene.instances.reading import is_collection_instance
from ...scene.meshes import SURFACE_TYPES
from ..model import fitting
from ..settings import assign
from ..settings.children import ColliderChildren
from ..settings.properties import editable, stored
from ..settings.resolve import Assignments, can_collide
from . import last_fit, model_mesh, parts
from .choosing import FITS, Choice, Chooser, FitLimits
from .model_mesh import ModelMesh

MAX_PARTS, MIN_POINTS = 256, 8
# Unless it is given, the tolerance is this many metres, or this share of a small prop's size.
_TOLERANCE, _TOLERANCE_SHARE = 0.1, 0.04
_NOUNS = {"convex": "Hull", "decomposed": "Hull", "mesh": "Collision Mesh"}


@dataclass(frozen=True, kw_only=True)
class ColliderFit:
    """The result of fitting one object.

    `shape` is what was fitted, which is never "auto". `objects` are the new children of `owner`,
    and `points` counts the points of their hulls and meshes. `sticking_out` is how far the mesh
    leaves them at most, and `standing_off` how far they leave the mesh.
    """

    owner: bpy.types.Object
    shape: str
    objects: list[bpy.types.Object]
    points: int
    sticking_out: float
    standing_off: float
    notes: list[str]


class FitOptions(NamedTuple):
    """`group` is for an object that has none, and None means the scene's first."""

    shape: str = "auto"
    max_parts: int = 16
    max_points: int = 32
    tolerance: float | None = None
    group: str | None = None

    def checked(self) -> FitOptions:
        tolerance = self.tolerance
        return FitOptions(
            arguments.choice(self.shape, "shape", FITS),
            arguments.integer(self.max_parts, "max_parts", 1, MAX_PARTS),
            arguments.integer(self.max_points, "max_points", MIN_POINTS, fitting.MAX_HULL_POINTS),
            None if tolerance is None else arguments.number(tolerance, "tolerance", 1e-6, 1e9),
            self.group,
        )


class FitTarget(NamedTuple):
    """The `members`' meshes are fitted together, and the `owner` gets the parts.

    `faces` are some of the owner's. `up` is in the owner's own space, if not as it stands.
    """

    owner: Any
    members: list[Any]
    faces: Ints | None = None
    up: Floats | None = None


def target_of(obj: Any, children: ColliderChildren, faces: Any = None) -> FitTarget:
    """A part stands for its parent, and an empty for the model under it or in its collection."""
    if faces is not None:
        return FitTarget(obj, [obj], _checked_faces(obj, faces))
    obj = obj.parent if stored(obj).is_part and obj.parent else obj
    if is_collection_instance(obj):
        return target_of_several(obj.instance_collection.all_objects[:], obj.name)
    if obj.type in SURFACE_TYPES:
        return FitTarget(obj, [obj])
    if not (members := children.members(obj)) or not can_collide(obj):
        raise TussockError(
            f'"{obj.name}" has no mesh under it to fit, or only those with parts of their own. '
            "Select a mesh."
        )
    return FitTarget(obj, members)


def target_of_several(objects: Sequence[Any], name: str) -> FitTarget:
    """The objects make one thing, such as a trunk with its leaves.

    The one that was fitted before gets the parts, or else the lowest.
    """
    children, ordered = ColliderChildren(), sorted(objects, key=lambda obj: obj.name_full)
    fitted = next(filter(children.parts, ordered), None)
    if fitted and fitted.type not in SURFACE_TYPES:
        return target_of(fitted, children)
    meshes = [obj for obj in ordered if obj.type in SURFACE_TYPES and not stored(obj).is_part]
    members = [fitted, *children.joinable(meshes)] if fitted else children.joinable(meshes)
    if not (members := meshes if len(meshes) == 1 else members):
        raise TussockError(f'"{name}" shows no mesh object to fit. Fit the objects that it places.')

    def depth(obj: Any) -> float:
        return float(min((obj.matrix_world @ Vector(corner)).z for corner in obj.bound_box))

    with model_mesh.at_rest(members):
        return FitTarget(fitted or min(members, key=depth), members)


def _checked_faces(obj: Any, faces: Any) -> Ints:
    if obj.type != "MESH" or stored(obj).is_part:
        raise TussockError(f'"{obj.name}" is a part or no mesh. Choose the faces of a model.')
    if obj.mode == "EDIT":
        obj.update_from_editmode()
    try:
        given = np.unique(np.array(list(faces)))
    except (TypeError, ValueError):
        given = np.empty(0)
    count = len(obj.data.polygons)
    if given.dtype.kind not in "iu" or not 0 <= given.min() <= given.max() < count:
        raise InvalidArgumentError(
            f'faces must be some of the {count:,} face numbers of "{obj.name}".'
        )
    return given.astype(np.int64)


class _Planned(NamedTuple):
    target: FitTarget
    mesh: ModelMesh
    stretch: Floats
    limits: FitLimits


def steps(
    scene: Any, targets: Sequence[FitTarget], options: FitOptions
) -> Generator[float, None, list[ColliderFit]]:
    """Yields the progress. If it fails or is closed early, nothing has changed."""
    options, assignments = options.checked(), Assignments(scene)
    names = assignments.directory.table.by_name
    group = (
        next(iter(names))
        if options.group is None
        else assignments.directory.table.group(options.group).name
    )
    targets = list({each.owner: each for each in targets}.values())
    for owner in (each.owner for each in targets):
        if owner.library or owner.override_library:
            raise TussockError(
                f'"{owner.name}" is linked from another file. Fit its collider there.'
            )
        if not can_collide(owner):
            raise TussockError(f'"{owner.name}" cannot be a collider. Select a mesh.')
    with model_mesh.at_rest([obj for each in targets for obj in (each.owner, *each.members)]):
        plans = [_plan(each, options, assignments) for each in targets]
    choices, known = [], dict[Any, Choice]()
    for number, (target, mesh, _, limits) in enumerate(plans):
        # Linked duplicates need fitting only once.
        key = last_fit.digest(mesh), limits.allows_mesh, limits.up.round(3).tobytes()
        if key not in known:
            fitting_steps = Chooser(target.owner.name, mesh, limits).fit(options.shape)
            known[key] = yield from progress.within(fitting_steps, number, len(plans))
        choices.append(known[key])
        yield (number + 1) / len(plans)
    assignments = Assignments(scene)
    context: Any = bpy.context
    in_level = set(context.view_layer.objects)
    old = [assignments.children.own_parts(each.owner) for each in targets]
    for target in (each for each in targets if not assignments.own(each.owner)):
        theirs = (own.group for own in map(assignments.own, target.members) if own)
        wanted = next((each for each in theirs if each in names), group)
        assign.assign(assignments.directory, [target.owner], {"group": wanted})
    return [
        _store(plan, choice, options, own, plan.target.owner in in_level)
        for plan, choice, own in zip(plans, choices, old, strict=True)
    ]


def _plan(target: FitTarget, options: FitOptions, assignments: Assignments) -> _Planned:
    frame, stretch = model_mesh.frame_of(target.owner)
    mesh = model_mesh.read(target.members, frame, target.faces)
    metre, collider = 1 / units.metres_per_unit(bpy.context.scene), assignments.of(target.owner)
    thinnest = fitting.THINNEST_METRES * metre
    tolerance = options.tolerance or min(
        _TOLERANCE * metre, max(_TOLERANCE_SHARE * mesh.size, 4 * thinnest)
    )
    up = frame[2, :3] if target.up is None else stretch[:3, :3] @ target.up
    own = stored(target.owner)
    moves = collider.body == "dynamic" if collider else own.body == "DYNAMIC"
    limits = FitLimits(
        tolerance,
        thinnest,
        options.max_parts,
        options.max_points,
        up / np.linalg.norm(up),
        not (moves or own.trigger),
    )
    return _Planned(target, mesh, stretch, limits)


def _store(
    plan: _Planned,
    choice: Choice,
    options: FitOptions,
    old: list[Any],
    is_in_level: bool,
) -> ColliderFit:
    owner, faces, notes = plan.target.owner, plan.target.faces, []
    chosen = "" if faces is None else hashlib.blake2b(faces.tobytes(), digest_size=8).hexdigest()
    replaceable = [each for each in old if not chosen or stored(each).fitted_faces == chosen]
    edited = [each for each in replaceable if not parts.is_as_fitted(each)]
    kept = [each for each in old if each in edited or each not in replaceable]
    if edited:
        notes.append(f"Kept, as they were edited by hand: {quoted(each.name for each in edited)}.")
    if not chosen and (pieces := [e for e in old if e not in kept and stored(e).fitted_faces]):
        notes.append(f"Replaced, though fitted to faces: {quoted(e.name for e in pieces)}.")
    if (
        options.shape == "auto"
        and choice.shape != "trunk"
        and max(choice.gaps) > plan.limits.tolerance
    ):
        notes.append(
            f'Nothing fits "{owner.name}" within the tolerance. Try other limits, or a shape.'
        )
    home, noun = parts.home_for(is_in_level), _NOUNS.get(choice.shape, choice.shape.title())
    made = [parts.make(owner, each, "Tussock Part", plan.stretch, home) for each in choice.solids]
    parts.replace(owner, [*kept, *made], old)
    for number, part in enumerate(made, 1):
        ending = f" {noun} {number}" if len(made) > 1 else f" {noun}"
        part.name = part.data.name = (
            owner.name.encode()[: 59 - len(ending)].decode(errors="ignore") + ending
        )
        stored(part).fitted_faces = chosen
    own = last_fit.record(owner, plan.target.members, plan.mesh, choice.shape, choice.gaps)
    own.tolerance, own.is_automatic = plan.limits.tolerance, options.shape == "auto"
    own.size = model_mesh.joined([each.mesh for each in choice.solids]).size
    own.is_partial = faces is not None or choice.shape == "trunk"
    if own.is_partial and (faces is not None or kept):
        # Check compares all the parts with all the mesh.
        with model_mesh.at_rest([owner, *plan.target.members]):
            last_fit.measure(owner, choice.shape, ColliderChildren()).gaps[0] = choice.gaps[0]
    return ColliderFit(
        owner=owner,
        shape=choice.shape,
        objects=made,
        points=sum(each.point_count for each in choice.solids),
        sticking_out=choice.gaps.sticking_out,
        standing_off=choice.gaps.standing_off,
        notes=notes,
    )


def remove(objects: Sequence[Any]) -> int:
    """Takes the objects' parts away, so that their own shapes count. Returns how many had any."""
    children = ColliderChildren()
    placed = (o.instance_collection.all_objects for o in objects if is_collection_instance(o))
    every = [*objects, *(obj for each in placed for obj in each)]
    owners = dict.fromkeys(o.parent if stored(o).is_part and o.parent else o for o in every)
    found = {obj: children.own_parts(obj) for obj in owners if children.parts(obj)}
    for obj in found:
        editable(obj)
    for obj, own in found.items():
        parts.replace(obj, [], own)
        stored(obj).property_unset("last_fit")
    return len(found)
