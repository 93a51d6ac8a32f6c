"""The surfaces that plants stand on, and the footings by which edits follow them."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import lookup, units
from ..core.arrays import Bools, Floats, Ints, distinct, grouped
from ..scene.index import registry
from ..scene.index.scene_index import Index
from ..scene.index.visibility import Presence
from ..scene.instances.contents import ID, NO_ID
from ..scene.instances.edit_list import FOOTING, Rows
from ..scene.instances.sources import InstanceSources
from ..scene.parts import Display
from ..spatial import affine
from ..spatial.intersections import Rules, Surface
from ..spatial.raycast import batch
from ..spatial.rays import Rays
from ..spatial.top_level import Block, Placements
from .nodes import MAX_POINTS
from .stack import Edits
from .targets import is_scatter

UP: Floats = np.array([0.0, 0.0, 1.0])
# In meters. A plant follows a surface that is this near, and stands on one that is much nearer.
_NEAR, _TOUCHING = 2.0, 0.01
# On a steeper surface, a plant follows along the normal.
_STEEP = 0.4


class GroundHits(NamedTuple):
    """One hit for each ray. A miss has the distance inf, and the row -1 of the index.

    `points`, `normals` and `weights` are (n, 3). The normals are unit vectors, and point outwards.
    """

    distances: Floats
    rows: Ints
    triangles: Ints
    points: Floats
    normals: Floats
    weights: Floats

    @property
    def is_hit(self) -> Bools:
        return np.asarray(self.rows >= 0)

    def improve(self, indices: Ints, other: GroundHits, by: float = 0.0) -> None:
        """Takes those of the other hits, for the rays at `indices`, that are nearer `by` this."""
        is_nearer = other.distances + by < self.distances[indices]
        for own, new in zip(self, other, strict=True):
            own[indices[is_nearer]] = new[is_nearer]


class _Among(NamedTuple):
    """The rules of a cast at some owners' rows. `rules` may add those of a viewport."""

    scene_index: Index
    owners: Ints
    wanted: Collection[int] | None
    rules: Rules | None

    def admits(self, _owner: int) -> bool:
        return True

    @property
    def filters_rows(self) -> bool:
        return True

    def keeps(self, rows: Ints) -> Bools:
        owners = self.owners.take(rows)
        return np.isin(owners, list(filter(self._admits, distinct(owners))))

    def surface(self, prototype: int) -> Surface | None:
        if self.rules:
            return self.rules.surface(prototype)
        found = self.scene_index.prototypes.by_serial[prototype]
        is_solid = found.display >= Display.SOLID
        return Surface(found.surface.triangle_mesh()) if found.surface and is_solid else None

    def _admits(self, owner: int) -> bool:
        if self.wanted is not None and owner not in self.wanted:
            return False
        if self.rules:
            return self.rules.admits(owner)
        return self.scene_index.members[owner].presence is not Presence.HIDDEN


class Ground:
    """The scene's surfaces, without the scattered instances unless `with_instances`.

    It sees the scene as the index last read it. `rules` are those of a viewport, if any.
    """

    def __init__(self, with_instances: bool = False, rules: Rules | None = None) -> None:
        self._index, self._rules = registry.current(), rules
        self._with_instances, self._revision = with_instances, -1
        self._standing: dict[int, tuple[Floats, GroundHits]] = {}
        self.meter = 1 / units.metres_per_unit(bpy.context.scene)

    def _take_rows(self) -> None:
        """During a drag, playback or a timer may bring the index up to date."""
        every, self._revision = self._index.placements, self._index.revision
        self._rows: Ints | None
        self._placements, self._rows = (
            (every, None) if self._with_instances else _still(self._index)
        )
        self._owners = every.owners if self._rows is None else every.owners[self._rows]

    def cast(
        self,
        origins: Floats,
        directions: Floats,
        length: float = np.inf,
        owners: Collection[int] | None = None,
    ) -> GroundHits:
        """Casts from (n, 3) origins along unit directions, at all objects or only at `owners`."""
        if self._revision != self._index.revision:
            self._take_rows()
        ways = np.broadcast_to(directions, origins.shape)
        starts, steps = (np.array(each.T, np.float64, order="C") for each in (origins, ways))
        rays = Rays(starts, steps, np.full(len(origins), length))
        rules = _Among(self._index, self._owners, owners, self._rules)
        found = batch.nearest_intersections(self._placements, rays, rules)
        rows, is_hit = found.rows.copy(), found.rows >= 0
        if self._rows is not None:
            rows[is_hit] = self._rows.take(rows[is_hit])
        points = origins + ways * np.where(is_hit, found.distances, 0)[:, None]
        normals = np.where(is_hit[:, None], found.normals.T, UP)
        return GroundHits(
            found.distances, rows, found.triangles, points, unit(normals), found.weights.T
        )

    def nearest(
        self, points: Floats, axes: Floats = UP, owners: Collection[int] | None = None
    ) -> GroundHits:
        """Returns the nearest surface along each axis, in either direction."""
        ways, lift = np.broadcast_to(axes, points.shape), _TOUCHING * self.meter
        found = self.cast(points + ways * lift, -ways, owners=owners)
        found.distances[:] = np.abs(found.distances - lift)
        apart = np.flatnonzero(found.distances > lift)
        found.improve(apart, self.cast(points[apart], ways[apart], owners=owners))
        return found

    def under(self, scatter: Any, points: Floats) -> GroundHits:
        """Returns the scatter's own ground, unless a point is at another surface or past it."""
        found = self.nearest(points, owners=own_grounds(scatter))
        apart = np.flatnonzero(found.distances > _TOUCHING * self.meter)
        other = self.nearest(points[apart])
        is_far = found.is_hit[apart] & (other.distances > _NEAR * self.meter / 4)
        other.distances[is_far] = np.inf
        found.improve(apart, other, _TOUCHING * self.meter)
        return found

    def standing(self, scatter: Any, points: Floats) -> GroundHits:
        """Remembers `under` for the points that a drag starts from, and asks for at each event."""
        known = self._standing.get(scatter.session_uid)
        if known is None or not np.array_equal(known[0], points):
            known = self._standing[scatter.session_uid] = points.copy(), self.under(scatter, points)
        return known[1]

    def owner(self, row: int) -> Any:
        return lookup.objects.one(self._index.placements.owners.item(row))

    def footings(self, edits: Edits, matrices: Floats, is_anywhere: bool) -> Rows:
        """Binds plants, by their (n, 4, 4) world matrices, to the surfaces that they stand on.

        Those are the scatter's own grounds, or with `is_anywhere` any mesh.
        """
        points, own = matrices[:, :3, 3], own_grounds(edits.scatter)
        found = self.nearest(points, owners=own)
        for owners in (own, None) if is_anywhere else (own,):
            for axes in UP, unit(matrices[:, :3, 2]):
                apart = np.flatnonzero(found.distances > _TOUCHING * self.meter)
                if len(apart) and (owners is None or axes is not UP):
                    ways = np.broadcast_to(axes, points.shape)[apart]
                    other = self.nearest(points[apart], ways, owners)
                    found.improve(apart, other, _TOUCHING * self.meter)
        to_local = np.linalg.pinv(np.array(edits.scatter.matrix_world))
        is_near = found.distances <= _NEAR * self.meter
        is_steep = is_near & (np.abs(found.normals[:, 2]) < _STEEP)
        footings = np.zeros(len(points), FOOTING)
        footings["axis"] = unit(np.where(is_steep[:, None], found.normals, UP) @ to_local[:3, :3].T)
        near = np.flatnonzero(is_near)
        for row, indices in grouped(found.rows[near]):
            obj, mesh, chosen = (
                self.owner(row),
                self._index.prototype_at(row).surface,
                near[indices],
            )
            first = self._index.placements.spans[obj.session_uid].start
            if not mesh or self._index.records[obj.session_uid].keys[row - first, ID] != NO_ID:
                continue
            footings["ground"][chosen] = edits.ground_number(obj)
            if len(mesh.faces.corners) * 3 < MAX_POINTS > mesh.positions.shape[1]:
                footings["vertex_count"][chosen] = mesh.positions.shape[1]
            footings["corners"][chosen] = mesh.faces.corners[found.triangles[chosen]]
            footings["vertices"][chosen] = mesh.faces.vertices[found.triangles[chosen]]
            footings["weights"][chosen] = found.weights[chosen]
            footings["point"][chosen] = affine.transform_points(to_local, found.points[chosen])
            to_scatter = to_local @ np.array(obj.matrix_world)
            to_ground = np.linalg.pinv(to_scatter)
            footings["anchor"][chosen] = affine.transform_points(
                to_ground, footings["point"][chosen]
            )
            footings["anchor_axis"][chosen] = footings["axis"][chosen] @ to_ground[:3, :3].T
            footings["rotation"][chosen] = Matrix(to_scatter.tolist()).decompose()[1].to_euler()
        return footings


def own_grounds(scatter: Any) -> set[int]:
    """Returns the uids of the scatter and of the objects that its own nodes read."""
    return {obj.session_uid for obj in (scatter, *InstanceSources().objects(scatter))}


def unit(vectors: Floats) -> Floats:
    """Normalizes (n, 3) vectors. A zero vector becomes Z."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.maximum(lengths, 1e-30), UP)


_cached: WeakKeyDictionary[Index, tuple[int, Placements, Ints]] = WeakKeyDictionary()


def _still(index: Index) -> tuple[Placements, Ints]:
    """Returns a table without the scattered instances, and its rows' numbers in the index."""
    if index not in _cached or _cached[index][0] != index.revision:
        every = index.placements
        scatters = {uid for uid in every.spans if index.records[uid].instance_count}
        scatters = {uid for uid, obj in lookup.objects.many(scatters).items() if is_scatter(obj)}
        parts = [every.rows_of([uid for uid in every.spans if uid not in scatters])]
        for uid in scatters:
            own = np.flatnonzero(index.records[uid].keys[:, ID] == NO_ID)
            parts.append(own + every.spans[uid].start)
        rows, table = np.concatenate(parts), Placements()
        serials, indices = np.unique(every.prototypes.take(rows), return_inverse=True)
        bounds = [index.prototypes.by_serial[serial].shape.bounds for serial in serials.tolist()]
        boxes = np.array(bounds, np.float32).reshape(-1, 6)[indices]
        table.update({0: Block(every.matrices.take(rows, 0), every.prototypes.take(rows), boxes)})
        _cached[index] = index.revision, table, rows
    return _cached[index][1:]
