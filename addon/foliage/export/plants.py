"""Foliage's part in Export Level."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...scene import compat
from ...scene.export.models import Model
from ...scene.export.stage import Stage
from ...spatial import arguments
from ...spatial.errors import TussockError
from .. import probing, stack
from ..frames import frames_of
from ..handle import Foliage
from ..nodes.modifier import RECIPE
from ..nodes.probes import MARK
from ..settings import SETTINGS
from . import bends, chunks, scatters, vertex_data

# A float holds every whole number up to here.
MOST_PLANTS = 2**24

_SETTINGS = ("stiffness", "variation", "max_bend", "flutter")


class PlantExport:
    """Plants are always written at rest. `with_data` adds what a shader needs to bend them."""

    def __init__(self, with_data: Any, with_bends: Any, frames: Any, chunk_size: Any) -> None:
        self._with_data = arguments.flag(with_data, "foliage")
        self._with_bends = arguments.flag(with_bends, "bends")
        self._frames = frames
        self._chunk_size = chunk_size is not None and arguments.number(
            chunk_size, "chunk_size", 1e-3, 1e9
        )
        self._owners: list[Any] = []
        # Linked objects cannot be marked, so copies of them are.
        self._copies: dict[Any, Any] = {}
        self._readers: dict[Any, Any] = {}
        self._plants: dict[Any, range] = {}

    def prepare(self, stage: Stage) -> None:
        frames_of(stage.scene, self._frames)
        every = filter(None, map(RECIPE.modifier_of, bpy.data.objects))
        modifiers = [each for each in every if each.show_render and self._with_data]
        self._owners = [each.id_data for each in modifiers]
        for obj in self._owners:
            stack.readable_modifier(obj)
            if self._with_bends and not obj.library and stage.scene in obj.users_scene:
                Foliage(obj).sync()
        probing.switch_off(stage.changes)
        for number, obj in enumerate(self._owners):
            marked = obj
            if obj.library or obj.override_library:
                marked = self._copies[obj] = stage.changes.link(stage.changes.own(obj.copy()))
            modifier, stacked = RECIPE.modifier_of(marked), marked.modifiers
            marker = probing.add_marker(stage.changes, marked, modifier, number)
            stacked.move(stacked.find(marker.name), stacked.find(modifier.name) + 1)
            if obj in stage.nodes:
                self._readers[obj] = probing.reader_of(stage.changes, marked)

    def describe(self, stage: Stage) -> int:
        tops = {obj: scatters.read(reader, obj) for obj, reader in self._readers.items()}
        self._take_meshes_of_copies(stage)
        for obj, mesh in stage.meshes.items():
            if vertex_data.is_marked(mesh):
                self._describe_own_mesh(stage, obj, mesh)
        self._describe_placed_meshes(stage)
        for obj, found in tops.items():
            if found and obj in stage.placers:
                placer, shared = stage.placers[obj], _shared(obj)
                if any(model and model.properties for model in placer.models):
                    stage.note(
                        "Its plants bend by their own foliage, not by the scatter's", [obj.name]
                    )
                first = self._number(obj, int(found.plants.max()) + 1)
                scatters.describe(stage, placer, found, first, shared)
        self._note_nested_scatters(stage)
        if self._with_bends and self._plants:
            bends.write(stage, self._plants, frames_of(stage.scene, self._frames))
        elif self._with_bends:
            stage.notes.append("No plants with foliage data are exported, so there are no bends.")
        return sum(map(len, self._plants.values()))

    def _take_meshes_of_copies(self, stage: Stage) -> None:
        meshes = {obj: probing.evaluated_mesh(copy) for obj, copy in self._copies.items()}
        meshes = {obj: mesh for obj, mesh in meshes.items() if vertex_data.is_marked(mesh)}
        meshes = {obj: stage.copy(mesh) for obj, mesh in meshes.items()}
        for obj in meshes.keys() & stage.nodes.keys():
            stage.meshes[obj] = stage.copy(meshes[obj])
        for model in {model for each in stage.placers.values() for model in each.models if model}:
            model.data = meshes.get(model.source, model.data)

    def _describe_own_mesh(self, stage: Stage, obj: Any, mesh: Any) -> None:
        if (found := self._from_marks(stage, obj.name, mesh, obj)) is not None:
            stage.nodes[obj].properties |= found[0]
            if self._chunk_size:
                chunks.cut(stage, obj, found[1].root, self._chunk_size, found[0])

    def _describe_placed_meshes(self, stage: Stage) -> None:
        """Those that have foliage themselves, such as a tree that is scattered."""
        done: dict[Model, Model] = {}
        for placer in stage.placers.values():
            for kind, model in enumerate(placer.models):
                is_used = (
                    (placer.kinds == kind).any()
                    if model and vertex_data.is_marked(model.data)
                    else False
                )
                if model and is_used:
                    if model not in done:
                        mesh = stage.copy(model.data)
                        found = self._from_marks(
                            stage, model.name, mesh, model.source or placer.object
                        )
                        done[model] = Model(
                            model.name, model.source, mesh, found[0] if found else {}
                        )
                    placer.models[kind] = done[model]

    def _from_marks(
        self, stage: Stage, name: str, mesh: Any, holder: Any
    ) -> tuple[dict[str, Any], vertex_data.VertexData] | None:
        """Writes the data, and gives it with the node's properties."""
        numbers = probing.column(mesh, MARK + "owner")
        owner = self._owners[numbers[0]] if len(mesh.polygons) else None
        if owner is None or np.ptp(numbers) or (owner != holder and vertex_data.has_moved(mesh)):
            vertex_data.unmark(mesh)
            what = "Nodes join or move plants here, which loses their data. Add foliage to"
            stage.note(what, [holder.name] * bool(owner))
            return None
        data = vertex_data.from_marks(mesh)
        data = data._replace(plant=data.plant + self._number(owner, int(data.plant.max()) + 1))
        properties = _shared(owner) | vertex_data.write(stage, name, mesh, data)
        return properties, data

    def _number(self, obj: Any, count: int) -> int:
        """The index of the object's first plant."""
        first = sum(map(len, self._plants.values()))
        if obj not in self._plants and first + count > MOST_PLANTS:
            raise TussockError(f"A file holds at most {MOST_PLANTS:,} plants. Export fewer.")
        return self._plants.setdefault(obj, range(first, first + count)).start

    def _note_nested_scatters(self, stage: Stage) -> None:
        placed = frozenset().union(*(each.depends_on for each in stage.placers.values()))
        own = {obj.session_uid for obj in stage.nodes}
        stage.note(
            "These scatters are placed by another object, so their plants get no data",
            (
                o.name
                for o in self._owners
                if o.session_uid in placed - own and o not in self._plants
            ),
        )


def _shared(obj: Any) -> dict[str, Any]:
    modifier = RECIPE.modifier_of(obj)
    return {
        "foliage": [round(compat.modifier_input(modifier, SETTINGS[k].name), 6) for k in _SETTINGS]
    }
