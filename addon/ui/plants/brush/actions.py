"""The brush's three kinds of stroke: what each previews, and what it stores at the end."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any, Protocol

import numpy as np

from ....blender import lookup
from ....core.errors import TussockError
from ....editing import areas, changes, moves, new_scatter, plants, remove, stack
from ....editing.strokes import Dabs, Painting, Reaching
from ....editing.targets import InstanceRows
from ....scene.index.records import Prototype
from ....scene.instances.contents import ID, OCCURRENCE
from ....scene.instances.ids import encoded
from ....scene.parts import Display, generated_part
from ....spatial import affine
from ...instances import species_limit
from ...operator_base import amount
from ...tint import Tint
from ..area_operators import EVERY_SPECIES, is_editable_scatter
from . import settings
from .cursor import Surfaces

_MAX_PREVIEWED, _MAX_PREVIEWED_FACES = 3000, 50_000
_NEW_SCATTER = "Painted Plants"


class Action(Protocol):
    def add(self, dabs: Dabs) -> None: ...

    def preview(self) -> tuple[Tint, int]:
        """Returns a tint of some of the plants, and how many there are in all."""

    def store(self, context: Any) -> str | None:
        """Returns a report, or None if the stroke did nothing."""


class Paint:
    """A stroke that never leaves its first dab places one plant."""

    def __init__(self, context: Any, surfaces: Surfaces, seed: int) -> None:
        self._brush, self._surfaces, self._seed = settings.of(context.scene), surfaces, seed
        self._planting, self._layer = settings.planting(self._brush), context.view_layer
        self.sources = self._planting.sources
        self._first: Dabs | None = None
        self._painting: Painting
        self._is_drag = False
        self._shapes = [self._shapes_of(source) for source in self._planting.sources]

    def add(self, dabs: Dabs) -> None:
        if self._first is None:
            self._begin(first := Dabs(*(each[:1] for each in dabs)))
            self._painting.place_one(first)
            dabs = Dabs(*(each[1:] for each in dabs))
        if len(dabs.points) and not self._is_drag:
            self._is_drag, self._painting = True, self._new_painting()
            assert self._first is not None
            self._painting.paint(self._first)
        if len(dabs.points):
            self._painting.paint(dabs)

    def preview(self) -> tuple[Tint, int]:
        stride = len(self._painting.choices) // _MAX_PREVIEWED + 1
        choices, matrices = self._painting.choices[::stride], self._painting.matrices[::stride]
        serials, placed = [np.empty(0, np.int32)], [matrices[:0]]
        for choice, shapes in enumerate(self._shapes):
            own = matrices[choices == choice]
            for prototype, offset in shapes:
                serials.append(np.full(len(own), prototype.serial, np.int32))
                placed.append(own @ offset)
        tint = Tint(self._surfaces.query, np.concatenate(serials), np.concatenate(placed)[:, :3])
        return tint.with_dots(matrices[:, :3, 3]), len(self._painting.choices)

    def store(self, context: Any) -> str | None:
        if self._first is None or not len(self._painting.choices):
            return None
        with ExitStack() as undo:
            scatter = self._scatter or undo.enter_context(
                new_scatter.beside(self._surface, _NEW_SCATTER)
            )
            painted = self._planting.sources, self._painting.choices, self._painting.matrices
            changes.add([changes.Addition(scatter, *painted)])
        if self._brush.is_new_scatter:
            self._brush.scatter, self._brush.is_new_scatter = scatter, False
        return f'Painted {amount(len(self._painting.choices), "plant")} into "{scatter.name}"'

    def _begin(self, first: Dabs) -> None:
        ground, brush = self._surfaces.ground, self._brush
        row = ground.nearest(first.points, first.normals).rows[0]
        if row < 0:
            raise TussockError("The stroke does not start on a surface.")
        self._first, self._surface, self._scatter = first, ground.owner(row), None
        if not brush.is_new_scatter:
            shown = [o for o in self._layer.objects if o and o.name.startswith(_NEW_SCATTER)]
            given = brush.scatter if brush.scatter and brush.scatter.visible_get() else None
            stack.check(filter(None, [given]))
            others = (
                o for o in (self._surface, *shown) if o.visible_get() and is_editable_scatter(o)
            )
            self._scatter = given or next(others, None)
        self._painting = self._new_painting()

    def _new_painting(self) -> Painting:
        return Painting(self._surfaces.ground, self._scatter, self._planting, self._seed)

    def _shapes_of(self, source: Any) -> list[tuple[Prototype, Any]]:
        """Returns the source's plain meshes, with where each stands in a plant."""
        members = [(source, np.eye(4))]
        if source.id_type == "COLLECTION":
            origin = moves.moved(np.eye(4)[None], -np.array(source.instance_offset))[0]
            members = [(o, origin @ moves.world_matrix(o)) for o in source.all_objects[:8]]
        prototypes, found = self._surfaces.query.index.prototypes, []
        for obj, offset in members:
            if obj.type == "MESH" and 0 < len(obj.data.polygons) < _MAX_PREVIEWED_FACES:
                part = generated_part(obj.data, obj)
                found += [(prototypes.of(part, Display.SURFACE), offset)] if part else []
        return found


class _OnReached:
    def __init__(self, context: Any, surfaces: Surfaces) -> None:
        self._brush, self._query = settings.of(context.scene), surfaces.query
        records = self._query.index.records
        shown = lookup.objects.many([uid for uid in records if records[uid].instance_count])
        self._scatters = [o for o in shown.values() if o.visible_get() and is_editable_scatter(o)]
        self._scatters = [obj for obj in self._scatters if not obj.hide_select]
        if not self._scatters:
            reasons = filter(None, map(stack.why_unavailable, shown.values()))
            raise TussockError(next(reasons, "No scatter here shows any plants."))
        self._reaching = self._new_reaching()

    def _new_reaching(self) -> Reaching:
        return Reaching(self._scatters, species_limit.names, self._brush.radius)

    def preview(self) -> tuple[Tint, int]:
        placements, rows = self._query.index.placements, self._reaching.rows()
        shown = [np.empty(0, int), *(rows[uid] + placements.spans[uid].start for uid in rows)]
        stride = sum(map(len, shown)) // _MAX_PREVIEWED + 1
        factors = np.concatenate([[], *map(self._reaching.factors, rows)])[::stride, None, None]
        chosen = np.concatenate(shown)[::stride]
        matrices = moves.about(
            affine.square(placements.matrices[chosen]), factors * np.eye(3), None
        )
        tint = Tint(self._query, placements.prototypes[chosen], matrices[:, :3])
        return tint, self._reaching.count()


class Erase(_OnReached):
    def __init__(self, context: Any, surfaces: Surfaces) -> None:
        super().__init__(context, surfaces)
        self._dabs: list[Dabs] = []
        if self._brush.keeps_clear and species_limit.names:
            raise TussockError(f"{EVERY_SPECIES}.")

    def add(self, dabs: Dabs) -> None:
        self._dabs.append(dabs)
        self._reaching.erase(dabs)

    def store(self, context: Any) -> str | None:
        rows = self._reaching.rows()
        if self._brush.keeps_clear and self._dabs:
            points, _, pressures = map(np.concatenate, zip(*self._dabs, strict=True))
            scatters = areas.scatters_within(self._scatters, points, self._brush.radius)
            if not scatters:
                return None
            areas.add(scatters, [areas.stroke(points, self._brush.radius * pressures)])
            return f"Keeping the stroke clear in {amount(len(scatters), 'scatter')}"
        if not rows:
            return None
        result, _ = remove.remove(rows, self._again, is_final=True)
        return f"Erased {amount(result.removed, 'plant')}"

    def _again(self) -> InstanceRows:
        reaching = self._new_reaching()
        for dabs in self._dabs:
            reaching.erase(dabs)
        return reaching.rows()


class Scale(_OnReached):
    def __init__(self, context: Any, surfaces: Surfaces, shrinks: bool) -> None:
        super().__init__(context, surfaces)
        self._sign = -1 if shrinks else 1

    def add(self, dabs: Dabs) -> None:
        self._reaching.grow(dabs, self._sign)

    def store(self, context: Any) -> str | None:
        rows, wanted = self._reaching.rows(), []
        keys = {uid: self._query.index.records[uid].keys[rows[uid]] for uid in rows}
        for each in plants.at_rows(rows):
            codes = encoded(keys[each.uid][:, ID], keys[each.uid][:, OCCURRENCE])
            factors = self._reaching.factors(each.uid)[np.unique(codes, return_index=True)[1]]
            linear = factors[:, None, None] * np.eye(3)
            wanted.append(changes.PlantChange(each, moves.about(each.matrices, linear, None)))
        changes.change(wanted)
        return f"Scaled {amount(self._reaching.count(), 'plant')}" if wanted else None
