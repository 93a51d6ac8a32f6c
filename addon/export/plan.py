"""Collects the objects, instances and meshes that an export will write."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender.temporary import TemporaryEdits
from ..collision.gather.followers import Followers
from ..core import collector
from ..core.arrays import Floats, Ints
from ..core.errors import TussockError
from ..core.messages import quoted
from ..scene import render_detail
from ..scene.instances import edited, reading
from ..scene.instances.contents import transposed
from ..scene.instances.sources import InstanceSources
from ..scene.meshes import SURFACE_TYPES, mesh_of
from ..scene.render_visibility import rendered_in
from ..spatial.rotations import Y_UP
from . import instancers
from .feature_data import FeatureData, UsdWriter
from .instancers import ExportNode, Instancer
from .options import ExportOptions
from .prototypes import PrototypeReader
from .side_files import SideFiles

# No float32 holds the square of a larger number.
FARTHEST = 1e18

# The types of object whose surface each exporter writes as a mesh.
_MESH_TYPES = {
    "gltf": SURFACE_TYPES - {"META"},
    "fbx": SURFACE_TYPES,
    "usd": SURFACE_TYPES - {"CURVE", "SURFACE"},
}


class Chunks(NamedTuple):
    """A mesh that is cut into objects: each face's chunk index, and each chunk's node by name."""

    numbers: Ints
    nodes: dict[str, ExportNode]


class ExportPlan:
    """What to export. A plan holds Blender references, so it is valid only within `changes`.

    `path` is the file being drafted, and any file written beside `path` is delivered too.
    """

    def __init__(
        self,
        changes: TemporaryEdits,
        path: Path,
        file_format: str,
        options: ExportOptions,
        side_files: SideFiles,
    ) -> None:
        context: Any = bpy.context
        self.changes, self.path, self.format, self.scene = changes, path, file_format, context.scene
        self.side_files, self.sources = side_files, InstanceSources()
        self.candidates = {o for o in context.view_layer.objects if not edited.is_helper_object(o)}
        if options.objects is not None:
            self.candidates &= set(options.objects)
        self.options, self.mesh_types = options, _MESH_TYPES[file_format]
        # Maps each copied mesh's numbered name to the original name.
        self.mesh_names: dict[str, str] = {}
        # These convert Blender's axes to the file's. FBX rotates root objects, and not meshes.
        self.mesh_axes: Floats = Y_UP if file_format == "gltf" else np.eye(3)
        self.world_axes: Floats = np.eye(3) if file_format == "usd" else Y_UP
        self.rendered = rendered_in(context.view_layer)
        self.nodes = {obj: ExportNode() for obj in self.candidates & self.rendered}
        # Objects that are written, with no geometry, only because of their children.
        self.parents: dict[Any, ExportNode] = {}
        self.instancers: dict[Any, Instancer] = {}
        # Instancers that render their instances, and not their own meshes.
        self.bare_instancers: set[Any] = set()
        # The names of the artist's objects, which their temporary copies cannot always take.
        self.names: dict[ExportNode, str] = {}
        self.properties: dict[str, Any] = {}
        self.notes: list[str] = []
        # By object: the mesh that replaces the object's own, and the chunks it is cut into.
        self.meshes: dict[Any, Any] = {}
        self.chunks: dict[Any, Chunks] = {}
        self.colliders: set[ExportNode] = set()
        self.usd_writers: list[UsdWriter] = []
        # The name of each UDIM image that a glTF file should hold, by the start of its file name.
        self.tiled_images: dict[str, str] = {}
        changes.reveal([obj for obj in bpy.data.objects if not obj.hide_render])
        edited.stop_showing(changes, bpy.data.objects)
        for collection in (each for each in bpy.data.collections if not each.hide_render):
            changes.set(collection, "hide_viewport", False)
        if options.detail == "render":
            render_detail.apply(changes, self.scene, self.involved())

    def keep(self, objects: set[Any]) -> None:
        """Exports objects even if they are hidden from render, in the scene or as instances."""
        self.changes.reveal(objects, with_collections=True)
        self.nodes = {obj: ExportNode() for obj in objects & self.candidates} | self.nodes

    def involved(self) -> set[Any]:
        """Returns this scene's objects, their instance sources, and objects in no scene."""
        others = {o for scene in bpy.data.scenes if scene != self.scene for o in scene.objects}
        instanced = (self.sources.objects(o) for o in self.scene.objects if reading.may_instance(o))
        return (set(bpy.data.objects) - others).union(self.scene.objects, *instanced)

    @collector.paused()
    def read(self, followers: Followers | None) -> None:
        """Reads the objects and instances. Afterwards, no feature may move or add instances."""
        self.changes.open_eyes(filter(reading.may_instance, self.nodes))
        objects = {obj for obj in self.nodes if not reading.is_instanced_on_parent(obj)}
        broken = {o for o in objects if not np.abs(transposed(o.matrix_world)).max() < FARTHEST}
        self.note("Their transforms are broken or enormous, so these are left out", _names(broken))
        if not objects - broken:
            remedy = " ".join(self.notes) if broken else "Choose objects that show in a render."
            raise TussockError(f"There is nothing to export. {remedy}")
        self.nodes = {o: self.nodes[o] for o in sorted(objects - broken, key=lambda o: o.name_full)}
        unwritten = SURFACE_TYPES - self.mesh_types
        to_read = [obj for obj in self.nodes if reading.may_instance(obj) or obj.type in unwritten]
        prototypes = PrototypeReader(self.copy, bpy.context.evaluated_depsgraph_get())
        self.instancers = instancers.read(
            to_read, self.rendered, self.sources, prototypes, self.mesh_types, followers
        )
        if followers:
            plain = (o for o in self.nodes if o not in self.instancers and followers.own(o))
            self.instancers |= {
                obj: instancers.of_parts(obj, prototypes, followers) for obj in plain
            }
        for obj, instancer in self.instancers.items():
            if obj.type not in self.mesh_types:
                continue
            is_instancer = instancer.has_instances or obj.is_instancer or obj.particle_systems
            if is_instancer and not obj.show_instancer_for_render:
                self.bare_instancers.add(obj)
            if obj in self.bare_instancers or self._must_be_frozen(instancer):
                self.freeze(obj, obj)
        instancers.add_missing_attributes(self.changes, self.instancers.values())

    def add(self, data: FeatureData) -> None:
        self.properties |= data.scene_properties
        for node, properties in data.node_properties.items():
            node.properties |= properties
        self.colliders |= data.colliders
        self.usd_writers += data.usd_writers

    def freeze(self, obj: Any, source: Any) -> None:
        """Makes the export write `obj` with a copy of the current evaluated mesh of `source`."""
        with mesh_of(source.evaluated_get(bpy.context.evaluated_depsgraph_get())) as mesh:
            self.meshes[obj] = self.copy(mesh, obj) if mesh else None

    def copy(self, mesh: Any, owner: Any = None) -> Any:
        """Returns an editable copy of a mesh, with the object-linked materials of `owner`."""
        copy = self.changes.own(mesh.copy())
        if copy.shape_keys:
            # An evaluated mesh has its shape keys applied already. Only an object can clear them.
            self.changes.new_object("Tussock Keys", copy).shape_key_clear()
        self.mesh_names[copy.name] = self.mesh_names.get(mesh.name, mesh.name)
        if owner:
            for index, slot in enumerate(owner.material_slots[: len(copy.materials)]):
                if slot.link == "OBJECT":
                    copy.materials[index] = slot.material
        return copy

    def node_or_parent(self, obj: Any) -> ExportNode:
        return self.nodes.get(obj) or self.parents.setdefault(obj, ExportNode())

    def note(self, what: str, names: Iterable[str]) -> None:
        if listed := quoted(names):
            self.notes.append(f"{what}: {listed}.")

    @staticmethod
    def _must_be_frozen(instancer: Instancer) -> bool:
        """Returns whether the object's modifiers could read something that the export changes.

        A skinned mesh with no instances is not frozen, because the exporter needs its armature.
        """
        modifier_types = {each.type for each in instancer.object.modifiers if each.show_viewport}
        particles = {each.settings.render_type for each in instancer.object.particle_systems}
        if instancer.has_instances or particles & {"OBJECT", "COLLECTION"}:
            return True
        return "NODES" in modifier_types and "ARMATURE" not in modifier_types


def _names(objects: Iterable[Any]) -> list[str]:
    return sorted(obj.name for obj in objects)
