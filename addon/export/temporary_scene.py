"""Builds, from an export plan, a scene of plain objects that no exporter can misread."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import mesh_arrays
from ..blender.nodes import fields as f
from ..blender.nodes.groups import NodeGroupSpec
from ..blender.nodes.tree import Tree
from ..blender.temporary import in_scene, keeping_the_window
from ..core import collector
from ..core.errors import TussockError
from ..scene import render_detail
from . import instances, losses, objects, plain_nodes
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
    """`objects` maps each node to its object. The writer adds the instances in `batches`.

    A glTF writer also adds the nodes in `plain`, from the `models` of their prototypes.
    """

    @collector.paused()
    def __init__(self, plan: ExportPlan) -> None:
        self.plan, self._changes = plan, plan.changes
        self.batches: list[Batch] = []
        self.plain: list[instances.ProxyObject] = []
        self.models: dict[ExportPrototype, ExportNode] = {}
        self._unnamed: list[Any] = []
        # Objects that are cut into chunks. Only the chunks are written, with these materials.
        self._uncut: list[Any] = []
        splits = instances.split_all(plan.instancers)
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
        plain = plain_nodes.choose(plan, splits)
        self.objects = objects.gather(plan, plain.objects.keys())
        self.plain += plain.objects.values()
        for obj, chunks in plan.chunks.items():
            self._add_chunks(self.objects[plan.nodes[obj]], plan.meshes[obj], chunks)
        for obj, split in splits.items():
            top = plan.nodes[obj]
            if obj in plain.instancers:
                self.plain += (each._replace(parent=each.parent or top) for each in split.proxies)
            else:
                self._add_proxies(self.objects[top], split.proxies)
            for batch in split.batches:
                self.add(batch.name, None, self.objects[top], batch.node)
            self.batches += split.batches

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

    def names(self) -> dict[ExportNode, str]:
        """Returns every node of the file, with its name so far."""
        own = {node: obj.name for node, obj in self.objects.items()}
        return own | {each.node: each.name for each in self.plain}

    def materials_of(self, node: ExportNode) -> list[Any]:
        if node in self.objects:
            return [slot.material for slot in self.objects[node].material_slots]
        return list(self._plain_meshes[node].materials)

    @cached_property
    def _plain_meshes(self) -> dict[ExportNode, Any]:
        return {each.node: each.prototype.data for each in self.plain if each.prototype}

    def number_nodes(self) -> None:
        """Also makes the models, which have numbers but are no nodes of the level."""
        numbers = count()
        for node, obj in self.objects.items():
            node.number = next(numbers)
            self._changes.set_key(obj, NUMBER, node.number)
        for _, node, prototype, _, _ in self.plain:
            node.number = next(numbers)
            if prototype and prototype not in self.models:
                self.models[prototype] = model = ExportNode(number=next(numbers))
                self.add("Tussock Model", prototype, None)[NUMBER] = model.number

    def write_properties(self) -> None:
        """Stores the nodes' properties as custom properties.

        Custom properties are signed and flat, so a list or a 32-bit filter word becomes JSON.
        """
        for node, obj in self.objects.items():
            for key, value in node.properties.items():
                self._changes.set_key(obj, PREFIX + key, flat(value))

    @contextmanager
    def as_the_scene(self) -> Iterator[None]:
        real = self.plan.scene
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
        # The glTF exporter leaves the window on the scene that it exported.
        with keeping_the_window(), in_scene(scene) as view_layer:
            for obj in view_layer.objects:
                self._changes.set(obj, "hide_select", False)
            view_layer.update()
            for obj in view_layer.objects:
                obj.select_set(True, view_layer=view_layer)
            yield

    def _add_proxies(self, instancer: Any, proxies: list[instances.ProxyObject]) -> None:
        for each in sorted(proxies, key=lambda each: each.name.lower()):
            self.add(each.name, each.prototype, None, each.node)
        for each in proxies:
            obj = self.objects[each.node]
            obj.parent = instancer if each.parent is None else self.objects[each.parent]
            obj.matrix_parent_inverse = Matrix(each.matrix.tolist())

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


def refuse_past_the_limit(total: int) -> None:
    if total > MAX_OBJECTS:
        raise TussockError(
            f"That would write {total:,} separate objects, and the most is {MAX_OBJECTS:,}. "
            "Export a part of the level. glTF and USD need no object for a scattered plant that "
            "is not a collider."
        )


def flat(value: Any) -> Any:
    return value if isinstance(value, str | bool) else json.dumps(value, ensure_ascii=False)
