"""One query's options, turned into the rules that the index asks about as it goes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..scene import lookup, markers, registry
from ..scene.alpha.description import Description
from ..scene.alpha.evaluate import Points
from ..scene.membership import Presence
from ..scene.meshes import MeshSource
from ..scene.parts import Display
from ..scene.records import Prototype
from ..spatial import arguments
from ..spatial.arrays import Bools, Floats, Ints
from ..spatial.crossings import Surface
from ..spatial.errors import InvalidArgumentError
from ..spatial.wires import Wire
from .view import View
from .viewport import Offer

Include = Callable[[Any], object]

AGAINST = ("surface", "box", "sphere")


class Query:
    """Holds Blender references, so it must not outlive the call that made it."""

    def __init__(
        self,
        alpha: float | None,
        include: Include | None,
        skip_glass: bool,
        against: str,
        view: View | None = None,
    ) -> None:
        self._alpha = None if alpha is None else arguments.number(alpha, "alpha", 0.0, 1.0)
        if include is not None and not callable(include):
            raise InvalidArgumentError(
                f"include must be a function that tests an object, not {include!r:.80}."
            )
        self.against = arguments.choice(against, "against", AGAINST)
        self._include, self._skip_glass = include, skip_glass
        self._viewport = view.viewport if view else None
        self._offer = Offer(self._viewport) if self._viewport else None
        self.index = registry.current()
        self.objects = lookup.Found()
        # None for every object, or else whether to take those drawn In Front or the rest.
        self.in_front: bool | None = None
        self._admitted: dict[int, bool] = {view.camera: False} if view else {}
        self._surfaces: dict[int, Surface | None] = {}

    def admits(self, owner: int) -> bool:
        if self.in_front is not None and (owner in self.index.in_front) != self.in_front:
            return False
        admitted = self._admitted.get(owner)
        if admitted is None:
            presence = self.index.members[owner].presence
            if self._offer:
                admitted = self._offer.includes(self.objects[owner], presence)
            else:
                admitted = presence is not Presence.HIDDEN
            if admitted and self._include:
                admitted = bool(self._include(self.objects[owner]))
            self._admitted[owner] = admitted
        return admitted

    def surface(self, prototype: int) -> Surface | None:
        if prototype not in self._surfaces:
            self._surfaces[prototype] = self._surface(self.index.prototypes.by_serial[prototype])
        return self._surfaces[prototype]

    def shows_as_wire(self, prototype: Prototype) -> bool:
        if prototype.surface is None:
            return True
        viewport = self._viewport
        return bool(viewport and (viewport.is_wireframe or prototype.display < Display.SURFACE))

    def wire(self, prototype: Prototype) -> Wire | None:
        """The lines that stand for a prototype which shows as a wire, if they are drawn."""
        shape, viewport = prototype.shape, self._viewport
        if isinstance(shape, markers.Gizmo):
            return markers.ORIGIN if viewport is None else shape if viewport.shows_gizmos else None
        if viewport and isinstance(shape, markers.Bones) and not viewport.shows_bones:
            return None
        if viewport and prototype.display is Display.BOUNDS:
            return prototype.box_wire
        return shape.wire if isinstance(shape, MeshSource) else shape

    def _surface(self, prototype: Prototype) -> Surface | None:
        mesh = prototype.surface
        if mesh is None:
            return None
        if self.against != "surface":
            return Surface(prototype.box if self.against == "box" else prototype.sphere)
        if self.shows_as_wire(prototype):
            return None
        viewport = self._viewport
        culls_all = bool(viewport and viewport.culls_all)
        slots: dict[int, Description] = {}
        if self._alpha or self._skip_glass or (viewport and viewport.culls_by_material):
            described = map(self.index.materials.description, prototype.materials)
            slots = {slot: each for slot, each in enumerate(described) if self._may_skip(each)}
        if not slots and not culls_all:
            return Surface(mesh.triangle_mesh())
        sieve = partial(self._sieve, mesh, len(prototype.materials), slots, culls_all)
        return Surface(mesh.triangle_mesh(), sieve)

    def _may_skip(self, material: Description) -> bool:
        return bool(
            (self._alpha and material.alpha != 1.0)
            or (self._skip_glass and material.glass != 0.0)
            or self._culls(material)
        )

    def _culls(self, material: Description) -> bool:
        return bool(
            self._viewport and self._viewport.culls_by_material and material.culls_backfaces
        )

    def _sieve(
        self,
        mesh: MeshSource,
        slot_count: int,
        materials: dict[int, Description],
        culls_all: bool,
        triangles: Ints,
        weights: Floats,
        behind: Bools,
    ) -> Bools:
        counted = ~behind if culls_all else np.ones(len(triangles), bool)
        slots = mesh.slots_of(triangles, slot_count)
        for slot, material in materials.items():
            (chosen,) = (slots == slot).nonzero()
            if not len(chosen):
                continue
            images = self.index.materials.images
            points = Points(mesh, images, triangles[chosen], weights[:, chosen], behind[chosen])
            kept = ~behind[chosen] if self._culls(material) else True
            if self._alpha:
                # The margin keeps rounding from putting holes in a solid texel at threshold 1.
                kept &= points.evaluate(material.alpha) >= self._alpha - 1e-6
            if self._skip_glass:
                kept &= points.evaluate(material.glass) <= points.evaluate(material.alpha) / 2
            counted[chosen] &= kept
        return counted
