"""Makes a stage into a scene of objects that no exporter can misread."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...spatial import rotations
from ...spatial.arrays import Floats
from ...spatial.errors import TussockError
from ..nodes import fields as f
from ..nodes.groups import Recipe
from ..nodes.tree import Tree
from ..temporary import in_scene
from . import stand_ins
from .models import Model
from .stage import Node, Pieces, Stage
from .stand_ins import Batch

# Starts the name of each property in the file.
PREFIX = "tussock_"
# The property that holds a node's number, until the file has been finished.
NUMBER = f"{PREFIX}node"
MOST_OBJECTS = 100_000

_PIECE = "tussock_piece"
_PRIVATE_KEYS = ("_tussock", "tussock_collision", "cycles")


def _build_swap(tree: Tree) -> None:
    tree.input("Geometry", "Geometry")
    whole = tree.node("ObjectInfo", {"Object": tree.input("Object", "Object")})["Geometry"]
    piece = tree.input("Piece", "Int", default_value=-1)
    inputs = {0: whole, "Selection": f.named(tree, _PIECE, "INT").equals(piece)}
    cut = f.without(tree.node("SeparateGeometry", inputs, domain="FACE")[0], _PIECE)
    tree.output("Geometry", "Geometry", f.switch(piece >= 0.0, cut, whole, "GEOMETRY"))


_SWAP = Recipe("export swap", 1, ".Tussock Swap", _build_swap)


class Assembly:
    """`objects` has each node's object. `batches` still need their copies, from the format."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self._changes = stage, stage.changes
        self.objects: dict[Node, Any] = {}
        self.batches: list[Batch] = []
        self._unnamed: list[Any] = []
        plans = {o: stand_ins.plan(each, stage) for o, each in stage.placers.items()}
        self.refuse_past_the_limit(sum(len(plan.stand_ins) for plan in plans.values()))
        self._report(plans)
        self.instances = sum(
            sum(bool(each.model) for each in plan.stand_ins)
            + sum(len(each.matrices) for each in plan.batches)
            for plan in plans.values()
        )
        for obj, node in stage.nodes.items():
            node.properties |= {} if obj in stage.rendered else {"hidden": True}
        self._add_the_artists_objects()
        for obj, mesh in stage.meshes.items():
            self._swap_geometry(self.objects[stage.nodes[obj]], mesh, stage.pieces.get(obj))
        for obj, plan in plans.items():
            self._add_stand_ins(self.objects[stage.nodes[obj]], plan)

    def add(self, name: str, model: Model | None, parent: Any, node: Node | None = None) -> Any:
        obj = self._changes.new_unseen_object(name, model and model.data)
        obj.parent = parent
        if node:
            self.objects[node] = obj
        else:
            self._unnamed.append(obj)
        for key, value in model.source.items() if model and model.source else ():
            if not key.startswith(_PRIVATE_KEYS):
                obj[key] = value
        return obj

    def refuse_past_the_limit(self, more: int) -> None:
        if (count := len(self.objects) + more) > MOST_OBJECTS:
            raise TussockError(
                f"That would write {count:,} separate objects, and the most is {MOST_OBJECTS:,}. "
                "Export a part of the level. glTF and USD need no object for a scattered plant "
                "that is no collider."
            )

    def number_nodes(self) -> None:
        for number, (node, obj) in enumerate(self.objects.items()):
            node.number = number
            self._changes.set_key(obj, NUMBER, number)

    def write_properties(self) -> None:
        """As custom properties. Those are signed and flat, so a list or a word becomes JSON."""
        for node, obj in self.objects.items():
            for key, value in node.properties.items():
                self._changes.set_key(obj, PREFIX + key, flat(value))

    @contextmanager
    def as_the_scene(self) -> Iterator[None]:
        context: Any = bpy.context
        real, window = self.stage.scene, context.window
        scene = self._changes.own(bpy.data.scenes.new("Tussock Export"))
        for name in "frame_start", "frame_end", "frame_current", "camera":
            setattr(scene, name, getattr(real, name))
        scene.render.fps, scene.render.fps_base = real.render.fps, real.render.fps_base
        scene.unit_settings.system = real.unit_settings.system
        scene.unit_settings.scale_length = real.unit_settings.scale_length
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

    def _add_the_artists_objects(self) -> None:
        stage, changes, nodes = self.stage, self._changes, dict(self.stage.nodes)
        for obj in stage.nodes:
            while (obj := obj.parent) and obj not in nodes:
                nodes[obj] = stage.node_or_parent(obj)
        # A linked object cannot use anything that is made here, so a local copy stands for it.
        used = {obj: changes.own(obj.copy()) if obj.library else obj for obj in nodes}
        for original, obj in used.items():
            self.objects[nodes[original]] = obj
            self._follow_copies(obj, used)
            for key in [key for key in obj.keys() if key.startswith("_tussock")]:  # noqa: SIM118
                changes.set_key(obj, key, None)
            changes.set(obj, "hide_viewport", False)
            changes.set(obj, "instance_type", "NONE")
            if obj.type in stage.mesh_types:
                is_emptied = original not in stage.nodes and obj.type != "META"
            else:
                is_emptied = any(each.type == "NODES" for each in obj.modifiers)
                is_emptied &= original not in stage.placers or stage.placers[original].places_any
            if is_emptied:
                self._swap_geometry(obj, None, None)

    def _follow_copies(self, obj: Any, used: dict[Any, Any]) -> None:
        if obj.parent and obj.parent.library:
            # Setting a parent resets this.
            inverse = obj.matrix_parent_inverse.copy()
            self._changes.callback(setattr, obj, "matrix_parent_inverse", inverse)
            self._changes.set(obj, "parent", used[obj.parent])
            obj.matrix_parent_inverse = inverse
        for modifier in (each for each in obj.modifiers if each.type == "ARMATURE"):
            self._changes.set(modifier, "object", used.get(modifier.object, modifier.object))

    def _add_stand_ins(self, placer: Any, plan: stand_ins.Plan) -> None:
        if placer.type == "CURVE" and (plan.stand_ins or plan.batches):
            placer = self._off_the_path(placer)
        for each in sorted(plan.stand_ins, key=lambda each: each.name.lower()):
            self.add(each.name, each.model, None, each.node)
        for each in plan.stand_ins:
            obj = self.objects[each.node]
            obj.parent = placer if each.parent is None else self.objects[each.parent]
            obj.matrix_parent_inverse = Matrix(each.matrix.tolist())
        for batch in plan.batches:
            self.add(batch.name, None, placer, batch.node)
        self.batches += plan.batches

    def _off_the_path(self, curve: Any) -> Any:
        """A parent for a curve's stand-ins, as its children follow its path."""
        if curve.data.users == 1 and not curve.children:
            self._changes.set(curve.data, "use_path", False)
        if not curve.data.use_path:
            return curve
        holder = self.add(f"{curve.name}_Pieces", None, None)
        holder.matrix_world = curve.matrix_world
        return holder

    def _swap_geometry(self, obj: Any, mesh: Any, cut: Pieces | None) -> None:
        holder = mesh and self._changes.new_object("Tussock Mesh", mesh)
        for modifier in obj.modifiers:
            self._changes.set(modifier, "show_viewport", False)
        numbers, pieces = cut or (None, {})
        group = self._changes.group(_SWAP)
        self._changes.add_modifier(obj, group, {"Object": None if pieces else holder})
        if numbers is not None:
            mesh.attributes.new(_PIECE, "INT", "FACE").data.foreach_set("value", numbers)
        for number, (name, node) in enumerate(pieces.items()):
            empty = Model(name, None, self._changes.own(bpy.data.meshes.new(name)))
            inputs = {"Object": holder, "Piece": number}
            self._changes.add_modifier(self.add(name, empty, obj, node), group, inputs)

    def _report(self, plans: dict[Any, stand_ins.Plan]) -> None:
        def is_sheared(matrices: Floats) -> bool:
            return bool(rotations.decomposed(matrices[:, :3, :3])[2].any())

        self.stage.note(
            "Points, hair, loose edges or broken transforms among their instances are left out",
            (obj.name for obj, plan in plans.items() if plan.has_lost),
        )
        self.stage.note(
            "The file holds no shear, so some instances of these lose theirs",
            (
                obj.name
                for obj, plan in plans.items()
                if is_sheared(np.array([each.matrix for each in plan.stand_ins]).reshape(-1, 4, 4))
                or any(is_sheared(batch.matrices) for batch in plan.batches)
            ),
        )


def flat(value: Any) -> Any:
    return value if isinstance(value, str | bool) else json.dumps(value, ensure_ascii=False)
