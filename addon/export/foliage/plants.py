"""Foliage's part in Export Level."""

from __future__ import annotations

from typing import Any

import bpy

from ...core import arguments
from ...core.errors import TussockError
from ...foliage import modifier as foliage_modifier
from ...foliage import readback, stack_order
from ...foliage.frames import frames_of
from ...foliage.handle import Foliage
from ...foliage.nodes.modifier import SPEC
from ...scene.instances import as_points, reading
from ..feature_data import FeatureData
from ..instancers import ExportNode
from ..plan import ExportPlan
from ..prototypes import ExportPrototype
from . import bends, chunks, nested_scatters, scatters, vertex_data
from .engine_layouts import VertexData
from .settings import ShaderSettings
from .shared_meshes import PlantCopies

# A float holds every integer up to this.
MAX_PLANTS = 2**24


class PlantExport:
    """Writes plants at rest. `with_data` adds what a shader needs to bend them."""

    def __init__(self, with_data: Any, with_bends: Any, frames: Any) -> None:
        self._with_data = arguments.flag(with_data, "foliage")
        self._with_bends = arguments.flag(with_bends, "bends")
        self._frames = frames
        self.owners: list[Any] = []
        self._numbers: dict[Any, int] = {}
        # For each object with foliage: the object that has its marker, which is itself or a copy.
        self._marked: dict[Any, Any] = {}
        self._readers: dict[Any, Any] = {}
        self._plants: dict[Any, range] = {}
        self._writers: dict[Any, scatters.ScatterWriter] = {}
        # The objects with foliage that stand inside collection instances.
        self._placed: set[Any] = set()

    def put_at_rest(self, plan: ExportPlan) -> None:
        frames_of(plan.scene, self._frames)
        if self._with_bends and plan.options.engine != "generic":
            raise TussockError("Only a generic export has a bend array. Bake a force texture.")
        every = filter(None, map(SPEC.modifier_of, bpy.data.objects))
        modifiers = [each for each in every if each.show_render and self._with_data]
        self.owners = [each.id_data for each in modifiers]
        for obj in self.owners:
            foliage_modifier.readable_modifier(obj)
            if obj in plan.nodes:
                _note_later_instancing(plan, obj)
            if self._with_bends and not obj.library and plan.scene in obj.users_scene:
                Foliage(obj).sync()
        readback.switch_off(plan.changes)

    def mark_plants(self, plan: ExportPlan) -> None:
        """Stores the plants' data on their meshes, for the plan to read."""
        sown = {each.instance_object for each in bpy.data.particles}
        for collection in filter(None, (each.instance_collection for each in bpy.data.particles)):
            sown.update(collection.all_objects)
        self._numbers = {obj: number for number, obj in enumerate(self.owners, 1)}
        placers = {
            o.instance_collection: o for o in plan.nodes if reading.is_collection_instance(o)
        }
        inside = set().union(*map(plan.sources, placers.values()))
        self._placed = inside.intersection(self.owners)
        for obj, number in self._numbers.items():
            # Blender may skip the modifiers of an object that only particles place.
            needs_a_copy = obj.library or obj.override_library or obj in sown
            marked = plan.changes.link(plan.changes.own(obj.copy())) if needs_a_copy else obj
            self._marked[obj] = marked
            readback.mark_after_foliage(plan.changes, marked, number)
            if obj in plan.nodes or obj in self._placed:
                self._readers[obj] = as_points.reader_of(plan.changes, marked)

    def data_for(self, plan: ExportPlan, colliders: set[ExportNode]) -> FeatureData:
        """Returns the properties, and writes vertex data to the meshes. Colliders get no chunks."""
        data = FeatureData()
        top_level = {obj: scatters.read(reader, obj) for obj, reader in self._readers.items()}
        self._take_marked_meshes(plan)
        copies = PlantCopies(plan)
        copies.freeze_unmarked(plan)
        for obj, mesh in plan.meshes.items():
            if vertex_data.is_marked(mesh):
                node = plan.nodes[obj]
                data.node_properties[node] = self._describe_own_mesh(
                    plan, obj, mesh, node in colliders, copies
                )
        self._describe_placed_meshes(plan)
        nested = {obj: own for obj in self._placed if (own := top_level[obj])}
        for obj, instancer in plan.instancers.items():
            if found := top_level.get(obj):
                if any(prototype and prototype.properties for prototype in instancer.prototypes):
                    plan.note(
                        "Its plants bend by their own foliage, not by the scatter's", [obj.name]
                    )
                rows, is_found = as_points.find(found.codes, instancer.top_level_codes)
                is_plant = is_found & ~instancer.is_follower
                self._writer(plan, obj, found).write(instancer, found, rows, is_plant)
            if nested and reading.is_collection_instance(obj):
                for inner, placed, owners, has_owner in nested_scatters.plants_in(
                    instancer, nested, plan.sources
                ):
                    is_plant = has_owner & ~instancer.is_follower
                    self._writer(plan, inner, placed).write(instancer, placed, owners, is_plant)
        self._note_nested_scatters(plan)
        if self._with_bends and self._plants:
            frames = frames_of(plan.scene, self._frames)
            data.scene_properties["bends"] = bends.write(plan, self._plants, frames)
        elif self._with_bends:
            plan.notes.append("No plants with foliage data are exported, so there are no bends.")
        data.count = sum(
            self._writers[obj].written if obj in self._writers else len(each)
            for obj, each in self._plants.items()
        )
        return data

    def _writer(
        self, plan: ExportPlan, obj: Any, plants: scatters.TopLevelPlants
    ) -> scatters.ScatterWriter:
        if obj not in self._writers:
            first = self._number(obj, int(plants.plants.max()) + 1)
            self._writers[obj] = scatters.ScatterWriter(plan, first, self._settings(plan, obj))
        return self._writers[obj]

    def _settings(self, plan: ExportPlan, obj: Any) -> ShaderSettings:
        return ShaderSettings(obj, self._numbers[obj] - 1, plan.options.engine == "godot")

    def _take_marked_meshes(self, plan: ExportPlan) -> None:
        """Copies in the marked meshes of linked, skinned and particle objects.

        Reading the level gives no marked mesh for those objects.
        """
        prototypes = {
            prototype
            for each in plan.instancers.values()
            for prototype in each.prototypes
            if prototype
        }
        for obj, marked in self._marked.items():
            if vertex_data.is_marked(mesh := readback.evaluated_mesh(marked)):
                for prototype in prototypes:
                    if prototype.source == obj and not vertex_data.is_marked(prototype.data):
                        prototype.data = plan.copy(mesh, obj)
                if obj in plan.nodes and not vertex_data.is_marked(plan.meshes.get(obj)):
                    plan.freeze(obj, marked)

    def _describe_own_mesh(
        self, plan: ExportPlan, obj: Any, mesh: Any, is_collider: bool, copies: PlantCopies
    ) -> dict[str, Any]:
        """Writes the vertex data, and returns the node's properties unless chunks carry them."""
        if (found := self._read_marks(plan, mesh, obj)) is None:
            return {}
        properties, vertices = found
        if shared := copies.share(obj, vertices):
            vertices, properties["plant"] = shared
        properties |= vertex_data.write(plan, obj.name, mesh, vertices)
        if shared or not plan.options.chunk_size:
            return properties
        if is_collider:
            plan.note("A collider needs its whole mesh, so these have no chunks", [obj.name])
            return properties
        chunks.cut(plan, obj, vertices.root, plan.options.chunk_size, properties)
        return {}

    def _describe_placed_meshes(self, plan: ExportPlan) -> None:
        """Writes the data of instanced meshes with their own foliage, such as a scattered tree."""
        done: dict[ExportPrototype, ExportPrototype] = {}
        for instancer in plan.instancers.values():
            for index, prototype in enumerate(instancer.prototypes):
                is_marked = prototype and vertex_data.is_marked(prototype.data)
                if prototype and is_marked and (instancer.prototype_indices == index).any():
                    if prototype not in done:
                        done[prototype] = self._with_plant_data(plan, prototype, instancer.object)
                    instancer.prototypes[index] = done[prototype]

    def _with_plant_data(
        self, plan: ExportPlan, prototype: ExportPrototype, instancer: Any
    ) -> ExportPrototype:
        mesh, properties = plan.copy(prototype.data), dict[str, Any]()
        if found := self._read_marks(plan, mesh, prototype.source or instancer):
            properties = found[0] | vertex_data.write(plan, prototype.name, mesh, found[1])
        return ExportPrototype(prototype.name, prototype.source, mesh, properties)

    def _read_marks(
        self, plan: ExportPlan, mesh: Any, obj: Any
    ) -> tuple[dict[str, Any], VertexData] | None:
        """Returns the foliage's settings as properties, and the vertex data of the mesh of `obj`.

        Returns None, and takes the marks off, if they do not describe the mesh.
        """
        number, has_moved = vertex_data.owner_of(mesh), vertex_data.has_moved(mesh)
        owner = number and self.owners[number - 1]
        if not len(mesh.polygons) or not owner or (has_moved and owner != obj):
            vertex_data.unmark(mesh)
            if len(mesh.polygons):
                what = "Nodes join or move plants here, which loses their data. Add foliage to"
                plan.note(what, [obj.name])
            return None
        if has_moved:
            what = (
                "The shader cannot follow the modifiers after the foliage. Move the foliage last on"
            )
            plan.note(what, [obj.name])
        settings = self._settings(plan, owner)
        data = vertex_data.from_marks(mesh, settings.sway(1))
        if settings.table and data.arch is None:
            plan.note(
                "These realize plants after the foliage, so they only tilt in a game", [obj.name]
            )
        first = self._number(owner, int(data.plant.max()) + 1)
        return settings.properties(0 if data.arch is None else 1), data._replace(
            plant=data.plant + first
        )

    def _number(self, obj: Any, count: int) -> int:
        """Returns the index of the object's first plant, and reserves `count` indices if needed."""
        first = sum(map(len, self._plants.values()))
        if obj not in self._plants and first + count > MAX_PLANTS:
            raise TussockError(f"A file holds at most {MAX_PLANTS:,} plants. Export fewer.")
        return self._plants.setdefault(obj, range(first, first + count)).start

    def _note_nested_scatters(self, plan: ExportPlan) -> None:
        placed = frozenset().union(*(each.depends_on for each in plan.instancers.values()))
        own = {obj.session_uid for obj in plan.nodes}
        plan.note(
            "Nodes or particles place these, so the plants that they scatter get no data",
            (
                o.name
                for o in self.owners
                if o.session_uid in placed - own and o not in self._plants
            ),
        )


def _note_later_instancing(plan: ExportPlan, obj: Any) -> None:
    later = stack_order.later_instancing(obj)
    what = f'These come after the foliage of "{obj.name}", so their plants get no data'
    if later and stack_order.bends_own_mesh(obj):
        what = (
            f'The shader cannot carry instances along as "{obj.name}" bends. Realize them before '
            "the foliage, or move the foliage last if they are plants on a ground. They come from"
        )
    plan.note(what, (each.name for each in later))
