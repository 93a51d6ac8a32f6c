"""Makes a collider's shape template and finds its actor, reporting what has to be left out."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...blender import mesh_arrays
from ...core.arrays import Floats, Ints
from ...scene.instances.contents import transposed
from ...scene.instances.reading import is_collection_instance
from ...scene.meshes import SURFACE_TYPES, MeshSource, mesh_of
from ...spatial import boxes
from ...spatial.wires import Wire
from ..model import fitting
from ..model.level import Actor, Geometry, ShapeTemplate
from ..settings import physics
from ..settings.instance_rules import InstanceRules, PlacedCollider, has_surface
from ..settings.properties import stored
from ..settings.resolve import Assignments, ancestors
from .builder import Builder

# Far past any level, and within what the schema allows.
_MAX_COORDINATE = 1e12


def is_in_reach(matrices: Floats) -> bool:
    return bool(np.abs(matrices).max(initial=0) < _MAX_COORDINATE)


class Bodies:
    """Makes the shapes and actors for one reading of one scene.

    `involved` has every collider that may be asked for, and `instancers` those with instances.
    """

    def __init__(
        self,
        assignments: Assignments,
        rules: InstanceRules,
        builder: Builder,
        depsgraph: Any,
        involved: set[Any],
        instancers: set[Any],
    ) -> None:
        self.assignments, self.rules, self.builder = assignments, rules, builder
        self.depsgraph, self._instancers = depsgraph, instancers
        self._geometries = Geometries()
        self._actors: dict[Any, int] = {}
        children = instancers.union(filter(assignments.own, involved))
        self._parents = {each for child in children if child.parent for each in ancestors(child)}

    def template(
        self,
        obj: Any,
        placed: PlacedCollider,
        instanced: MeshSource | Wire | None,
        leader: Any = None,
    ) -> ShapeTemplate | None:
        """Returns a shape template. `instanced` is an instance's shape, or None for an object.

        `leader` is the object that a part belongs to.
        """
        source, owner, collider = placed
        kind = self._kind(placed)
        if kind == "none" or collider.group not in self.builder.level.table.by_name:
            return None
        if isinstance(instanced, MeshSource):
            geometry = self._geometries.of_instance(instanced, kind)
        elif source.type in SURFACE_TYPES:
            geometry = self._geometries.of_surface(source.evaluated_get(self.depsgraph), kind)
        else:
            geometry = self._geometries.of_empty(source)
        if instanced is None and source in self._instancers and not has_surface(source):
            return None
        if geometry is None:
            message = (
                f'"{source.name_full}" has nothing to fit a {kind} shape to, so it is left out.'
            )
            self.builder.report("warning", "no_geometry", message, obj, source)
            return None
        donors = owner, self.assignments.root(owner)
        material = physics.material_of(source, leader or source, *donors)
        names = obj.name_full, source.name_full, owner.name_full
        return ShapeTemplate(*names, collider, kind, adjusted(geometry, source, kind), material)

    def is_parent(self, obj: Any) -> bool:
        """Returns whether a collider or an instancer is below the object."""
        return obj in self._parents

    def is_finite(self, obj: Any, matrices: Floats) -> bool:
        if is_in_reach(matrices):
            return True
        message = f'"{obj.name_full}" has a broken or enormous transform, so it is left out.'
        self.builder.report("error", "broken_transform", message, obj)
        return False

    def actor(self, obj: Any, matrix: Floats | None = None) -> int:
        """Returns the index of an object's actor. Passing `matrix` saves reading it again."""
        root = self.assignments.root(obj)
        if root not in self._actors:
            if matrix is None or root is not obj:
                matrix = np.nan_to_num(self.matrix(root)[None], posinf=0, neginf=0)
            aggregate = self.builder.aggregate(self.assignments.aggregate(root))
            name, collider = root.name_full, self.assignments.own(root)
            assert collider is not None
            actor = Actor(
                name, name, collider.body, aggregate, *physics.weight_of(collider.body, root)
            )
            (self._actors[root],) = self.builder.add_actors([actor], matrix)
        return self._actors[root]

    def matrix(self, obj: Any) -> Floats:
        return transposed(obj.evaluated_get(self.depsgraph).matrix_world)

    def report_settings(self, involved: set[Any]) -> None:
        assignments, known = self.assignments, self.builder.level.table.by_name
        for obj in sorted(filter(assignments.own, involved), key=lambda obj: obj.name_full):
            collider, root, name = assignments.own(obj), assignments.root(obj), obj.name_full
            assert collider is not None
            if collider.group not in known:
                message = (
                    f'"{name}" is in the group "{collider.group}", which this scene lacks, so it '
                    "is left out. Add that group, or assign another."
                )
                self.builder.report("error", "missing_group", message, obj)
            for group in (each for each in collider.group_names[1:] if each not in known):
                message = f'"{name}" lists the group "{group}", which this scene lacks.'
                self.builder.report("warning", "missing_group", message, obj)
            if root is not obj and collider.body not in ("static", stored(root).body.lower()):
                message = (
                    f'"{name}" is set to {collider.body}, but is part of the body of its parent '
                    f'"{root.name_full}". Clear the parent to give it a body of its own.'
                )
                self.builder.report("warning", "child_body", message, obj)
            self._report_rival_collections(obj)

    def _report_rival_collections(self, obj: Any) -> None:
        group_collections, name = (
            self.assignments.group_collections(obj),
            self.assignments.directory.name,
        )
        if len(group_collections) < 2:
            return
        first, *others = group_collections
        for other in others:
            differs = name(stored(other).group) != name(stored(first).group)
            if differs and first not in other.children_recursive:
                message = (
                    f'"{obj.name_full}" takes its group from the collection "{first.name}", '
                    f'though "{other.name}" offers another. Assign one to the object.'
                )
                self.builder.report("warning", "rival_collections", message, obj)

    def _kind(self, placed: PlacedCollider) -> str:
        source, _, collider = placed
        if self.assignments.children.parts(source):
            return "none"
        if source.type in SURFACE_TYPES:
            return collider.surface_kind
        if source.type != "EMPTY" or is_collection_instance(source):
            return "none"
        if collider.shape != "auto":
            return "box" if collider.shape in ("convex", "mesh") else collider.shape
        if source in self._parents:
            return "none"
        return "sphere" if source.empty_display_type == "SPHERE" else "box"


def adjusted(geometry: Geometry, obj: Any, kind: str) -> Geometry:
    """Applies the radius, height and offset that the artist has given a box, sphere or capsule."""
    own = stored(obj)
    if own.version < 2 or kind in ("convex", "mesh"):
        return geometry
    up = int(
        np.abs(
            obj.matrix_world[2][:3] / np.maximum(np.abs(obj.matrix_world.to_scale()), 1e-9)
        ).argmax()
    )
    bounds = fitting.adjusted(geometry.bounds, kind, own.radius, own.height, up)
    return Geometry(bounds + np.tile(own.offset, 2))


_NO_TRIANGLES = np.empty((0, 3), np.int32)


class Geometries:
    """Caches geometry. Each method returns None if there is nothing to fit the shape to."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, str], Geometry | None] = {}

    def of_surface(self, evaluated: Any, kind: str) -> Geometry | None:
        is_shared = evaluated.type == "MESH" and not evaluated.data.is_editmode
        key = (evaluated.data if is_shared else evaluated).as_pointer(), kind
        if key not in self._known:
            with mesh_of(evaluated) as mesh:
                if mesh is None:
                    return None
                has_triangles = kind == "mesh" and len(mesh.polygons)
                triangles = mesh_arrays.faces(mesh).vertices if has_triangles else _NO_TRIANGLES
                self._known[key] = _geometry(mesh_arrays.positions(mesh), triangles, kind)
        return self._known[key]

    def of_instance(self, mesh: MeshSource, kind: str) -> Geometry | None:
        if (mesh, kind) not in self._known:
            triangles = mesh.faces.vertices if kind == "mesh" and mesh.has_faces else _NO_TRIANGLES
            self._known[mesh, kind] = _geometry(mesh.positions, triangles, kind)
        return self._known[mesh, kind]

    def of_empty(self, obj: Any) -> Geometry | None:
        key = obj.empty_display_size, "empty"
        if key not in self._known:
            self._known[key] = Geometry(np.array([-1, -1, -1, 1, 1, 1]) * obj.empty_display_size)
        return self._known[key]


def _geometry(positions: Floats, triangles: Ints, kind: str) -> Geometry | None:
    if not positions.size or np.isnan(positions).any() or (kind == "mesh" and not len(triangles)):
        return None
    bounds = boxes.around(positions)
    return (
        Geometry(bounds, positions.T, triangles) if kind in ("convex", "mesh") else Geometry(bounds)
    )
