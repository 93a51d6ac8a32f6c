"""What an export is to hold. The features add their data to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...spatial.arrays import Floats, Ints
from ...spatial.errors import TussockError
from ...spatial.naming import quoted
from ...spatial.rotations import Y_UP
from .. import animated
from ..instances import reading, removal_list
from ..instances.contents import ID, NO_ID, OCCURRENCE, Reading
from ..meshes import mesh_of
from ..parts import SURFACE_TYPES
from ..temporary import Changes
from .models import Model, Models
from .options import Options

# The types of object whose surface each exporter writes as a mesh.
_MESH_TYPES = {
    "gltf": SURFACE_TYPES - {"META"},
    "fbx": SURFACE_TYPES,
    "usd": SURFACE_TYPES - {"CURVE", "SURFACE"},
}


@dataclass(eq=False)
class Node:
    """One object in the file. `number` finds it there, once the stage has been assembled."""

    properties: dict[str, Any] = field(default_factory=dict)
    number: int = -1


class Pieces(NamedTuple):
    """A mesh that is cut into objects: each face's piece, and each piece's node by its name."""

    numbers: Ints
    nodes: dict[str, Node]


class Placer:
    """What one object places, a row for each piece. `kinds` index `models`, and -1 is left out.

    `columns` has (n, 4) data for each row by name, which is NaN where a row has none.
    """

    def __init__(
        self, obj: Any, found: Reading, models: list[Model | None], is_written: bool
    ) -> None:
        self.object, self.models, self.depends_on = obj, models, found.depends_on
        _, kinds, self.matrices, self.keys = found.contents
        # The exporters write the object itself, unless it has a mesh that they cannot see.
        is_mesh = np.array([bool(model and model.is_mesh) for model in models], bool)[kinds]
        is_left_out = (self.keys[:, ID] == NO_ID) & (~is_mesh | is_written)
        self.kinds: Ints = np.where(is_left_out, -1, kinds)
        self.columns: dict[str, Floats] = {}
        self.nodes: dict[int, Node] = {}
        self.whole_nodes: dict[int, Node] = {}

    @property
    def places_any(self) -> bool:
        return bool((self.kinds >= 0).any())

    @cached_property
    def wholes(self) -> Ints:
        """For each row, a number that it shares with the other pieces of its instance."""
        if reading.places_a_collection(self.object):
            return np.zeros(len(self.keys), np.int64)
        return self.keys[:, ID].astype(np.int64) << 32 | self.keys[:, OCCURRENCE]

    def node(self, row: int) -> Node:
        """It makes the row an object of its own, even if that is hidden from render."""
        return self.nodes.setdefault(row, Node())

    def whole_node(self, row: int) -> Node:
        """The node that holds all the pieces of a row's instance."""
        whole = int(self.wholes[row])
        if self._sizes[whole] == 1:
            return self.node(row)
        return self.whole_nodes.setdefault(whole, Node())

    @cached_property
    def _sizes(self) -> dict[int, int]:
        wholes, counts = np.unique(self.wholes[self.kinds >= 0], return_counts=True)
        return dict(zip(wholes.tolist(), counts.tolist(), strict=True))


class Stage:
    """Holds Blender references, and lasts as long as its `changes`.

    `path` is the file being drafted, and whatever is written beside it is delivered with it.
    """

    def __init__(self, changes: Changes, path: Path, kind: str, options: Options) -> None:
        context: Any = bpy.context
        self.changes, self.path, self.format, self.scene = changes, path, kind, context.scene
        self._candidates = set(context.view_layer.objects)
        if options.objects is not None:
            self._candidates &= set(options.objects)
        self.options, self.mesh_types = options, _MESH_TYPES[kind]
        # What each copied mesh was called, before Blender gave it a number.
        self.mesh_names: dict[str, str] = {}
        # From Blender's axes to the file's. FBX turns its roots, and leaves each mesh as it is.
        self.mesh_axes: Floats = Y_UP if kind == "gltf" else np.eye(3)
        self.world_axes: Floats = np.eye(3) if kind == "usd" else Y_UP
        self.rendered = rendered_in(context.view_layer)
        self.nodes = {obj: Node() for obj in self._candidates & self.rendered}
        # Objects that are written, with no geometry, only because of their children.
        self.parents: dict[Any, Node] = {}
        self.placers: dict[Any, Placer] = {}
        # The names of the artist's objects, which a double cannot always have.
        self.names: dict[Node, str] = {}
        self.properties: dict[str, Any] = {}
        self.notes: list[str] = []
        # The meshes that stand for some objects' own, and the pieces that some are cut into.
        self.meshes: dict[Any, Any] = {}
        self.pieces: dict[Any, Pieces] = {}
        # Each is called with the USD layer, and the path of each node's prim by its number.
        self.usd_writers: list[Callable[[Any, dict[int, Any]], None]] = []
        changes.keep_unkeyed(animated.blocks())
        changes.reveal([obj for obj in bpy.data.objects if not obj.hide_render])
        removal_list.stop_showing(changes, bpy.data.objects)
        for collection in (each for each in bpy.data.collections if not each.hide_render):
            changes.set(collection, "hide_viewport", False)

    def keep(self, objects: set[Any]) -> None:
        """Even if they are hidden from render, wherever they stand or are placed."""
        self.changes.reveal(objects, with_collections=True)
        self.nodes = {obj: Node() for obj in objects & self._candidates} | self.nodes

    def read(self) -> None:
        """After this, the features must change nothing that moves or adds instances."""
        objects = [obj for obj in self.nodes if not reading.is_instanced_on_parent(obj)]
        if not objects:
            raise TussockError("There is nothing to export. Choose objects that show in a render.")
        self.nodes = {obj: self.nodes[obj] for obj in sorted(objects, key=lambda o: o.name_full)}
        depsgraph = bpy.context.evaluated_depsgraph_get()
        unwritten, models = SURFACE_TYPES - self.mesh_types, Models(self.copy, depsgraph)
        placing = [obj for obj in self.nodes if reading.may_place(obj) or obj.type in unwritten]
        for obj, found in zip(placing, reading.read(depsgraph, placing, models), strict=True):
            is_written = obj.type in self.mesh_types
            self.placers[obj] = Placer(
                obj, found, list(map(models.of, found.contents.parts)), is_written
            )
            if is_written and self._must_be_frozen(self.placers[obj]):
                self.freeze(obj, obj)

    def freeze(self, obj: Any, source: Any) -> None:
        """Has an object written with a copy of the mesh that `source` has now."""
        evaluated = source.evaluated_get(bpy.context.evaluated_depsgraph_get())
        with mesh_of(evaluated) as mesh:
            shows = obj.show_instancer_for_render or not evaluated.is_instancer
            self.meshes[obj] = self.copy(mesh, obj) if mesh and shows else None

    @cached_property
    def hidden_members(self) -> set[Any]:
        """The objects that a placed collection does not render."""
        shown: set[Any] = set()
        hidden = {obj for obj in bpy.data.objects if obj.hide_render}
        for collection in bpy.data.collections:
            (hidden if collection.hide_render else shown).update(collection.objects)
        return {obj for obj in hidden if obj.hide_render or obj not in shown}

    def copy(self, mesh: Any, wearer: Any = None) -> Any:
        """A mesh that may be changed, with any materials that `wearer` puts in place of its own."""
        copy = self.changes.own(mesh.copy())
        self.mesh_names[copy.name] = self.mesh_names.get(mesh.name, mesh.name)
        for place, slot in enumerate(
            wearer.material_slots[: len(copy.materials)] if wearer else ()
        ):
            if slot.link == "OBJECT":
                copy.materials[place] = slot.material
        return copy

    def node_or_parent(self, obj: Any) -> Node:
        return self.nodes.get(obj) or self.parents.setdefault(obj, Node())

    def note(self, what: str, names: Iterable[str]) -> None:
        if listed := quoted(names):
            self.notes.append(f"{what}: {listed}.")

    @staticmethod
    def _must_be_frozen(placer: Placer) -> bool:
        """Its modifiers could read something that the export changes. A skin must stay live."""
        kinds = {each.type for each in placer.object.modifiers if each.show_viewport}
        return placer.places_any or ("NODES" in kinds and "ARMATURE" not in kinds)


def rendered_in(view_layer: Any) -> set[Any]:
    layers, found = [view_layer.layer_collection], set[Any]()
    for layer in layers:
        if not layer.collection.hide_render:
            layers += layer.children
            objects = () if layer.exclude else layer.collection.objects
            found.update(obj for obj in objects if not obj.hide_render)
    return found
