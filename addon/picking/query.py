"""Turns a query's options into the rules that ray casting and selection apply."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol

import bpy
import numpy as np

from ..blender import lookup
from ..core import arguments
from ..core.arrays import Bools, Floats, Ints, distinct, grouped
from ..core.errors import InvalidArgumentError
from ..scene import wire_shapes
from ..scene.alpha import expression, solid
from ..scene.alpha.description import OPAQUE, Description
from ..scene.alpha.evaluate import Points
from ..scene.alpha.expression import Value
from ..scene.index import registry
from ..scene.index.records import Prototype
from ..scene.index.scene_index import Index
from ..scene.index.visibility import Presence
from ..scene.instances.contents import ID, NO_ID
from ..scene.meshes import MeshSource
from ..scene.parts import Display
from ..spatial.intersections import Surface
from ..spatial.wires import Wire
from .view import View
from .viewport import RENDERED_WIRES, ViewportFilter

Include = Callable[[bpy.types.Object], object]

AGAINST = ("surface", "box", "sphere")


class Limit(Protocol):
    """A filter like `include` that can also accept or reject each source of an instancer."""

    def __call__(self, obj: Any) -> bool: ...

    def parts(
        self, obj: Any, parts: list[tuple[int, MeshSource | Wire]]
    ) -> tuple[bool, list[bool]]: ...


class QueryOptions(NamedTuple):
    """The options of every query. `Picker` describes the first four.

    Only the viewport tools set `limit` and `as_solid`. With `as_solid`, alpha comes from what Solid
    shading draws instead of from the material's nodes.
    """

    alpha: float | None = 0.5
    include: Include | None = None
    skip_glass: bool = False
    against: str = "surface"
    limit: Callable[[], Limit] | None = None
    as_solid: bool = False


class SkipRule(NamedTuple):
    """The tests by which a material may skip a surface. A `glass` of None is not tested."""

    threshold: float
    alpha: Value
    glass: Value | None
    culls: bool


class Query:
    """The state of one query. Holds Blender references, so never keep a query between calls."""

    def __init__(
        self, options: QueryOptions, view: View | None = None, index: Index | None = None
    ) -> None:
        alpha, include, skip_glass, against, limit, self._as_solid = options
        # The margin keeps rounding from putting holes in a solid texel at threshold 1.
        self.threshold = (
            0.0 if alpha is None else arguments.number(alpha, "alpha", 0, 1) * (1 - 1e-6)
        )
        if include is not None and not callable(include):
            raise InvalidArgumentError(
                f"include must be a function that tests an object, not {include!r:.80}."
            )
        self.against = arguments.choice(against, "against", AGAINST)
        self._include, self._skip_glass = include, arguments.flag(skip_glass, "skip_glass")
        self._viewport = view.viewport if view else None
        self._viewport_filter = ViewportFilter(self._viewport) if self._viewport else None
        self.culls_all = bool(self._viewport and self._viewport.culls_all)
        self.index = index or registry.current()
        self.objects = lookup.ObjectsByUid()
        # True admits only objects drawn In Front, False only the others, and None admits both.
        self._in_front: bool | None = None
        self._admitted: dict[int, bool] = {view.camera: False} if view else {}
        self._limit = limit() if limit else None
        self._kept_parts: dict[int, tuple[bool, Bools]] = {}
        self._surfaces: dict[int, Surface | None] = {}
        self._solid: dict[int, Description] = {}

    def in_drawing_order(self) -> Iterator[None]:
        """Yields once per pass: first for objects drawn In Front, if any, then for the rest."""
        for turn in (True, False) if self._viewport and self.index.in_front else (None,):
            self._in_front = turn
            yield

    def admits(self, owner: int) -> bool:
        if self._in_front is not None and (owner in self.index.in_front) != self._in_front:
            return False
        admitted = self._admitted.get(owner)
        if admitted is None:
            presence = self.index.members[owner].presence
            if self._viewport_filter:
                admitted = self._viewport_filter.includes(self.objects[owner], presence)
            else:
                admitted = presence is not Presence.HIDDEN
            if admitted and self._include:
                admitted = bool(self._include(self.objects[owner]))
            if admitted and self._limit:
                admitted = self._limit(self.objects[owner])
            self._admitted[owner] = admitted
        return admitted

    @property
    def filters_rows(self) -> bool:
        return self._limit is not None

    def keeps(self, rows: Ints) -> Bools:
        """Returns which rows belong to an admitted owner and pass the `Limit`."""
        placements, kept = self.index.placements, np.zeros(len(rows), bool)
        for owner, indices in grouped(placements.owners.take(rows)):
            record = self.index.records.get(owner)
            if record is None or not self.admits(owner):
                continue
            if self._limit is None or not record.instance_count:
                kept[indices] = True
                continue
            if owner not in self._kept_parts:
                shapes = (each.shape for each in record.prototypes)
                parts = list(zip(record.sources.tolist(), shapes, strict=True))
                itself, placed = self._limit.parts(self.objects[owner], parts)
                self._kept_parts[owner] = itself, np.array(placed, bool)
            itself, flags = self._kept_parts[owner]
            local_rows = rows.take(indices) - placements.spans[owner].start
            is_itself = record.keys[local_rows, ID] == NO_ID
            kept[indices] = np.where(
                is_itself, itself, flags.take(record.prototype_indices.take(local_rows))
            )
        return kept

    def admitted(self, rows: Ints) -> Ints:
        if self.filters_rows:
            return rows[self.keeps(rows)]
        owners = self.index.placements.owners.take(rows)
        return rows[np.isin(owners, list(filter(self.admits, distinct(owners))))]

    def surface(self, prototype: int) -> Surface | None:
        if prototype not in self._surfaces:
            self._surfaces[prototype] = self._surface(self.index.prototypes.by_serial[prototype])
        return self._surfaces[prototype]

    def shows_surface(self, prototype: Prototype) -> bool:
        viewport = self._viewport
        if prototype.surface is None or not self._shows_type(prototype):
            return False
        is_wire = viewport and (viewport.is_wireframe or prototype.display < Display.SOLID)
        return not is_wire or self.against != "surface"

    def shows_wire(self, prototype: Prototype) -> bool:
        if self.shows_surface(prototype) or not self._shows_type(prototype):
            return False
        viewport = self._viewport
        return not viewport or viewport.shows_overlays or prototype.object_type in RENDERED_WIRES

    def _shows_type(self, prototype: Prototype) -> bool:
        return self._viewport_filter is None or self._viewport_filter.shows_type(
            prototype.object_type
        )

    def wire(self, prototype: Prototype) -> Wire | None:
        """Returns the lines of a prototype that shows as a wire, or None if they are hidden."""
        shape, viewport = prototype.shape, self._viewport
        if isinstance(shape, wire_shapes.Gizmo):
            return (
                wire_shapes.ORIGIN if viewport is None else shape if viewport.shows_gizmos else None
            )
        if viewport and isinstance(shape, wire_shapes.Bones) and not viewport.shows_bones:
            return None
        if viewport and prototype.display is Display.BOUNDS:
            return prototype.box_wire
        return shape.wire if isinstance(shape, MeshSource) else shape

    def skip_rules(self, prototype: Prototype) -> dict[int, SkipRule]:
        """Returns the rule of each material slot that may skip a surface."""
        may_cull = bool(self._viewport and self._viewport.culls_by_material)
        if not (self.threshold or self._skip_glass or may_cull):
            return {}
        found = {}
        for slot, uid in enumerate(prototype.materials):
            material = self._description(prototype, uid)
            threshold = self.threshold if material.alpha != 1.0 else 0.0
            glass = material.glass if self._skip_glass and material.glass != 0.0 else None
            culls = may_cull and material.culls_backfaces
            if threshold or glass is not None:
                found[slot] = SkipRule(threshold, material.alpha, glass, culls)
            elif culls:
                found[slot] = SkipRule(0.0, 1.0, None, culls)
        return found

    def _description(self, prototype: Prototype, uid: int) -> Description:
        materials, mesh = self.index.materials, prototype.surface
        if not self._as_solid:
            return materials.description(uid)
        drawn = OPAQUE
        if mesh and prototype.display is Display.SURFACE:
            if uid not in self._solid:
                self._solid[uid] = materials.solid_description(uid)
            if self._solid[uid].alpha != 1.0 and mesh.layer("", solid.UV_MAP):
                drawn = self._solid[uid]
        if not self._skip_glass or (shaded := materials.description(uid)).glass == 0.0:
            return drawn
        share = expression.operate("DIVIDE", shaded.glass, shaded.alpha)
        return Description(drawn.alpha, expression.multiply(drawn.alpha, share))

    def _surface(self, prototype: Prototype) -> Surface | None:
        mesh = prototype.surface
        if mesh is None or not self.shows_surface(prototype):
            return None
        if self.against != "surface":
            return Surface(prototype.box if self.against == "box" else prototype.sphere)
        skip_rules = self.skip_rules(prototype)
        if not skip_rules and not self.culls_all:
            return Surface(mesh.triangle_mesh())
        hit_filter = partial(self._hit_filter, mesh, len(prototype.materials), skip_rules)
        return Surface(mesh.triangle_mesh(), hit_filter)

    def _hit_filter(
        self,
        mesh: MeshSource,
        slot_count: int,
        skip_rules: dict[int, SkipRule],
        triangles: Ints,
        weights: Floats,
        behind: Bools,
    ) -> Bools:
        counted = ~behind if self.culls_all else np.ones(len(triangles), bool)
        slots = mesh.slots_of(triangles, slot_count)
        for slot, (threshold, alpha, glass, culls) in skip_rules.items():
            (chosen,) = (slots == slot).nonzero()
            if not len(chosen):
                continue
            images = self.index.materials.images
            points = Points(mesh, images, triangles[chosen], weights[:, chosen], behind[chosen])
            kept = ~behind[chosen] if culls else True
            if threshold:
                kept &= points.evaluate(alpha) >= threshold
            if glass is not None:
                kept &= points.evaluate(glass) <= points.evaluate(alpha) / 2
            counted[chosen] &= kept
        return counted
