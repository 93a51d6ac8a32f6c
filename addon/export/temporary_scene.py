"""Builds, from an export plan, a scene of plain objects that no exporter can misread."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import mesh_arrays
from ..blender.nodes import fields as f
from ..blender.nodes.groups import NodeGroupSpec
from ..blender.nodes.tree import Tree
from ..blender.temporary import in_scene
from ..core.errors import TussockError
from ..scene import render_detail
from . import instances, losses, objects
from .instancers import ExportNode
from .instances import Batch
from .materials import copies
from .plan import Chunks, ExportPlan
from .prototypes import ExportPrototype

# Starts the name of each property in the file.
PREFIX = "tussock_"
# The property that holds a node's number, until the file has been finished.
NUMBER = f"{PREFIX}node"
MAX_OBJECTS = 100_000

_CHUNK = "tussock_piece"


def _build_cut(tree: Tree) -> None:
    tree.input("Geometry", "Geometry")
    uncut = tree.node("ObjectInfo", {"Object": tree.input("Object", "Object")})["Geometry"]
    inputs = {
        0: uncut,
        "Selection": f.named(tree, _CHUNK, "INT").equals(tree.input("Piece", "Int")),
    }
    cut = tree.node("SeparateGeometry", inputs, domain="FACE")[0]
    tree.output("Geometry", "Geometry", f.without(cut, _CHUNK))


_CUT = NodeGroupSpec("export cut", 1, ".Tussock Cut", _build_cut)


class TemporaryScene:
    """`objects` maps each node to its object. The writer adds the instances in `batches`."""

    def __init__(self, plan: ExportPlan) -> None:
        self.plan, self._changes = plan, plan.changes
        self.batches: list[Batch] = []
        self._unnamed: list[Any] = []
        # Objects that are cut into chunks. Only the chunks are written, with these materials.
        self._uncut: list[Any] = []
        splits = {o: instances.split(each) for o, each in plan.instancers.items()}
        refuse_past_the_limit(len(plan.nodes) + sum(len(each.proxies) for each in splits.values()))
        losses.of_instances(plan, splits)
        self.instances = sum(
            sum(bool(each.prototype) for each in split.proxies)
            + sum(len(each.matrices) for each in split.batches)
            for split in splits.values()
        )
        for obj, node in plan.nodes.items():
            if obj not in plan.rendered:
                node.properties["hidden"] = True
        for obj in plan.bare_instancers:
            if plan.nodes[obj] in plan.colliders:
                plan.nodes[obj].properties["hidden"] = True
            else:
                plan.meshes[obj] = None
                plan.chunks.pop(obj, None)
        self.objects = objects.gather(plan)
        for obj, chunks in plan.chunks.items():
            self._add_chunks(self.objects[plan.nodes[obj]], plan.meshes[obj], chunks)
        for obj, split in splits.items():
            self._add_proxies(self.objects[plan.nodes[obj]], split)

    def add(
        self,
        name: str,
        prototype: ExportPrototype | None,
        parent: Any,
        node: ExportNode | None = None,
        data: Any = None,
    ) -> Any:
        obj = self._changes.new_unseen_object(name, prototype.data if prototype else data)
        obj.parent = parent
        if node:
            self.objects[node] = obj
        else:
            self._unnamed.append(obj)
        inherited = (
            objects.own_properties(prototype.source) if prototype and prototype.source else {}
        )
        for key, value in (inherited | (node.attributes if node else {})).items():
            obj[key] = value
        return obj

    def number_nodes(self) -> None:
        for number, (node, obj) in enumerate(self.objects.items()):
            node.number = number
            self._changes.set_key(obj, NUMBER, number)

    def write_properties(self) -> None:
        """Stores the nodes' properties as custom properties.

        Custom properties are signed and flat, so a list or a 32-bit filter word becomes JSON.
        """
        for node, obj in self.objects.items():
            for key, value in node.properties.items():
                self._changes.set_key(obj, PREFIX + key, flat(value))

    @contextmanager
    def as_the_scene(self) -> Iterator[None]:
        context: Any = bpy.context
        real, window = self.plan.scene, context.window
        copies.prepare(self.plan, [*self.objects.values(), *self._unnamed, *self._uncut])
        scene = self._changes.own(bpy.data.scenes.new("Tussock Export"))
        for name in "frame_start", "frame_end", "frame_current", "camera":
            setattr(scene, name, getattr(real, name))
        for name in "fps", "fps_base", "use_simplify", *render_detail.SIMPLIFY:
            setattr(scene.render, name, getattr(real.render, name))
        scene.unit_settings.system = real.unit_settings.system
        scene.unit_settings.scale_length = real.unit_settings.scale_length
        for key, value in objects.own_properties(real).items():
            scene[key] = value
        for obj in *self.objects.values(), *self._unnamed:
            scene.collection.objects.link(obj)
        if window:
            # The glTF exporter leaves the window on the scene that it exported.
            shown, layer = window.scene, window.view_layer
            self._changes.callback(setattr, window, "view_layer", layer)
            self._changes.callback(setattr, window, "scene", shown)
        with in_scene(scene) as view_layer:
            for obj in view_layer.objects:
                self._changes.set(obj, "hide_select", False)
            view_layer.update()
            for obj in view_layer.objects:
                obj.select_set(True, view_layer=view_layer)
            yield

    def _add_proxies(self, instancer: Any, split: instances.InstanceSplit) -> None:
        for each in sorted(split.proxies, key=lambda each: each.name.lower()):
            self.add(each.name, each.prototype, None, each.node)
        for each in split.proxies:
            obj = self.objects[each.node]
            obj.parent = instancer if each.parent is None else self.objects[each.parent]
            obj.matrix_parent_inverse = Matrix(each.matrix.tolist())
        for batch in split.batches:
            self.add(batch.name, None, instancer, batch.node)
        self.batches += split.batches

    def _add_chunks(self, parent: Any, mesh: Any, chunks: Chunks) -> None:
        changes = self._changes
        uncut, group = changes.new_object("Tussock Uncut", mesh), changes.group(_CUT)
        self._uncut.append(uncut)
        numbers = mesh.attributes.new(_CHUNK, "INT", "FACE").data
        mesh_arrays.write(numbers, "value", chunks.numbers, np.int32)
        for number, (name, node) in enumerate(chunks.nodes.items()):
            chunk = self.objects[node] = changes.new_object(
                name, changes.own(bpy.data.meshes.new(name))
            )
            chunk.parent = parent
            changes.add_modifier(chunk, group, {"Object": uncut, "Piece": number})
            if mesh.has_custom_normals and "custom_normal" not in mesh.attributes:
                # Nodes drop custom normals in versions where those are not an attribute.
                transfer = chunk.modifiers.new("Normals", "DATA_TRANSFER")
                transfer.object, transfer.use_object_transform = uncut, False
                transfer.use_loop_data, transfer.data_types_loops = True, {"CUSTOM_NORMAL"}
                transfer.loop_mapping = "NEAREST_POLY"


def refuse_past_the_limit(count: int) -> None:
    if count > MAX_OBJECTS:
        raise TussockError(
            f"That would write {count:,} separate objects, and the most is {MAX_OBJECTS:,}. "
            "Export a part of the level. glTF and USD need no object for a scattered plant that "
            "is not a collider."
        )


def flat(value: Any) -> Any:
    return value if isinstance(value, str | bool) else json.dumps(value, ensure_ascii=False)
