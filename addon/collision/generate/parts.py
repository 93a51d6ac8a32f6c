"""Makes, reads and removes the child objects that hold an object's shapes."""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...blender import mesh_arrays
from ...core.arrays import Floats
from ...scene.meshes import mesh_of
from ...spatial import affine, boxes
from ..gather.shapes import adjusted
from ..model import fitting
from ..model.collider import KINDS
from ..model.level import Geometry
from ..settings.children import relative_matrix
from ..settings.properties import is_editable, stored
from . import hulls, solids
from .solids import Solid

# A scatter that picks from its source's collection would scatter any part in there too.
_HOME, _HOMES = "tussock_colliders", {True: "Colliders", False: "Kit Colliders"}


def make(owner: Any, solid: Solid, name: str, stretch: Floats, home: Any) -> Any:
    """`stretch` is the owner's scale, which the solid's frame does not have."""
    if solid.kind == "convex":
        # An origin in its own middle suits editing, and Godot's inertia.
        middle = solid.points.mean(axis=0)
        matrix = solid.matrix @ solids.placed(np.eye(3), middle)
        solid = Solid(solid.kind, solid.points - middle, solid.faces, matrix)
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(solid.points.tolist(), [], solid.faces)
    part = bpy.data.objects.new(name, mesh)
    part.parent, part.matrix_basis = owner, Matrix(solid.matrix.tolist())
    part.matrix_parent_inverse = Matrix(np.linalg.inv(stretch).tolist())
    mark(part, solid.kind)
    home.objects.link(part)
    stored(part).as_fitted, stored(part).fitted_places = _digest(part), _places(part).ravel()
    return part


def mark(obj: Any, kind: str) -> None:
    obj.display_type, obj.hide_render = "WIRE", True
    own, scene = stored(obj), stored(bpy.context.scene)
    scene.key = scene.key or secrets.token_hex(8)
    own.is_part, own.shape, own.made_in = True, kind.upper(), scene.key


def home_for(is_in_level: bool) -> Any:
    """Returns the scene's collection for parts. Those of a kit are excluded, as the kit is."""
    context: Any = bpy.context
    root = context.scene.collection
    found = (each for each in root.children_recursive if each.get(_HOME) == is_in_level)
    if home := next((each for each in found if is_editable(each)), None):
        return home
    home = bpy.data.collections.new(_HOMES[is_in_level])
    home[_HOME] = is_in_level
    root.children.link(home)
    for layer in context.scene.view_layers:
        layer.layer_collection.children[home.name].exclude = not is_in_level
    return home


def is_as_fitted(part: Any) -> bool:
    own = stored(part)
    is_in_place = np.isclose(_places(part), np.reshape(own.fitted_places, (2, 12)), 1e-4, 1e-4)
    return bool(
        is_editable(part) and own.as_fitted == _digest(part) and is_in_place.all(axis=1).any()
    )


def _places(part: Any) -> Floats:
    """Returns a part's transform, and where some of its parent's vertices lie in its own space.

    Apply Transform and Set Origin change only the first, and editing the parent only the second.
    """
    own, parent = np.array(part.matrix_basis)[:3].ravel(), part.parent
    if parent.type != "MESH" or not len(vertices := parent.data.vertices):
        return np.array([own, own])
    some = np.array([vertices[i].co[:] for i in np.linspace(0, len(vertices) - 1, 4, dtype=int)])
    inside = affine.transform_points(np.linalg.pinv(relative_matrix(part)), some)
    return np.array([own, inside.ravel()])


def _digest(part: Any) -> str:
    own = stored(part)
    sizes = own.radius, own.height, own.offset[:]
    settings = own.shape, sizes, len(part.modifiers), bool(own.material), own.group
    digest = hashlib.blake2b(repr(settings).encode(), digest_size=16)
    digest.update(mesh_arrays.positions(part.data).tobytes())
    return digest.hexdigest()


def replace(owner: Any, parts: Sequence[Any], old: Sequence[Any]) -> None:
    """Lists `parts` on the owner and on the copies that shared its `old` ones, which go."""
    listed = [each.object for each in stored(owner).parts if each.object]
    earlier = {each for each in (*old, *listed) if each.parent == owner and not each.library}
    # A collection and the owner's list make two users, and each copy's list one more.
    others: Any = bpy.data.objects if any(each.users > 2 for each in earlier) else []
    copies = [
        o for o in others if is_editable(o) and any(e.object in earlier for e in stored(o).parts)
    ]
    for obj in dict.fromkeys([owner, *copies]):
        own = stored(obj)
        own.version = max(own.version, 2)
        own.parts.clear()
        for part in parts:
            own.parts.add().object = part
    if gone := earlier.difference(parts):
        meshes = {each.data for each in gone if each.data.users == 1}
        bpy.data.batch_remove([*gone, *meshes])


def solid_of(part: Any, matrix: Floats, thinnest: float) -> Solid | None:
    """Returns a part as an export has it, at a (4, 4) matrix. Gives None for no shape."""
    with mesh_of(part.evaluated_get(bpy.context.evaluated_depsgraph_get())) as mesh:
        positions = mesh_arrays.positions(mesh).astype(np.float64)
        triangles = mesh_arrays.faces(mesh).vertices.tolist() if len(mesh.polygons) else []
    kind = stored(part).shape.lower()
    if not positions.size or not np.isfinite(positions).all() or kind == "none":
        return None
    points = affine.transform_points(matrix, positions.T)
    if kind in ("auto", "mesh") and triangles:
        return Solid("mesh", points, triangles)
    if kind not in ("box", "sphere", "capsule"):
        return hulls.of(points, thinnest)
    bounds = adjusted(Geometry(boxes.around(positions)), part, kind).bounds
    fit = fitting.fit(np.array([KINDS.index(kind)]), bounds[None], matrix[None, :3], thinnest)
    axes, middle, sizes = fit.rotations[0].T, fit.positions[0], fit.sizes[0]
    if kind == "box":
        return solids.box(sizes, solids.placed(axes, middle))
    half_length = sizes[1] if kind == "capsule" else 0
    return solids.capsule(sizes[0], half_length, solids.placed(np.roll(axes, -1, axis=0), middle))


def reshape(part: Any, solid: Solid) -> None:
    """Gives a part a mesh of its own for a solid, in the part's own space."""
    if part.data.users > 1 or part.data.library:
        part.data = bpy.data.meshes.new(part.name)
    part.data.clear_geometry()
    part.data.from_pydata(solid.mesh.points.tolist(), [], solid.faces)
