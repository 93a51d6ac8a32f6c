"""Adds collision to a file that Blender's own glTF dialog writes, if Tussock's checkbox is on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...collision.gather.level import read_level
from ...collision.io import export_json
from ...collision.model.level import Level
from ...collision.settings.properties import stored
from ...core.messages import quoted
from ...scene.render_visibility import rendered_in
from ...spatial.rotations import Y_UP
from ..level import FORMAT_VERSION
from ..temporary_scene import PREFIX
from .properties import Properties

_VISIBILITY_FILTERS = ("gltf_visible", "gltf_renderable")


class GltfHook:
    """The glTF exporter makes one of these for each export, and calls the hooks by name."""

    def __init__(self) -> None:
        context: Any = bpy.context
        self._scene = context.scene
        self._level: Level | None = None
        self._failure: Exception | None = None
        # Each collider's node, shape index (None for a bare body) and actor index.
        self._found: list[tuple[Any, int | None, int]] = []
        if self._scene.tussock_collision.in_gltf:
            # Reading evaluates the scene again, which the exporter's tree would not survive.
            with self._guarded():
                # Blender's own exporter writes what the viewport has.
                self._level = read_level(self._scene, detail="viewport")

    def gather_tree_filter_tag_hook(self, tree: Any, settings: dict[str, Any]) -> None:
        if self._level and bpy.context.scene == self._scene:
            with self._guarded():
                self._found = list(_matched(self._level, tree))
                _keep_hidden(tree, settings, {node.uuid for node, _, _ in self._found})

    def gather_scene_hook(self, written: Any, scene: Any, settings: dict[str, Any]) -> None:
        if scene != self._scene:
            return
        if self._level and not self._failure:
            with self._guarded():
                for note in self._write(self._level, written, settings):
                    settings["log"].warning(f"Tussock: {note}", popup=True)
        if self._failure:
            settings["log"].error(f"Tussock left collision out: {self._failure}", popup=True)

    def _write(self, level: Level, scene: Any, settings: dict[str, Any]) -> list[str]:
        properties = Properties(level, "mask", Y_UP if settings["gltf_yup"] else np.eye(3))
        context: Any = bpy.context
        unrendered = set(context.view_layer.objects) - rendered_in(context.view_layer)
        for node, shape, actor in self._found:
            values = properties.of_actor(actor) if shape is None else properties.of_shape(shape)
            is_own = shape is not None and level.shape_rows[shape] < 0
            if node.blender_object.hide_render or (is_own and node.blender_object in unrendered):
                values["hidden"] = True
            if node.node:
                _add(node.node, values)
        _add(scene, {"format_version": FORMAT_VERSION} | properties.of_level())
        met = {shape for _, shape, _ in self._found}
        lost = quoted(
            level.templates[s.template].object for n, s in enumerate(level.shapes) if n not in met
        )
        notes = []
        if lost:
            notes.append(f"Only Export Level carries the colliders that these scatter: {lost}.")
        if settings["gltf_gpu_instances"]:
            notes.append("GPU Instances drops the extras of the colliders that it merges.")
        return notes + export_json.losses(level, "mask")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Keeps an exception to report later. The exporter would log it and report success."""
        try:
            yield
        except Exception as error:
            self._failure = error


def _matched(level: Level, tree: Any) -> Iterator[tuple[Any, int | None, int]]:
    shapes: dict[tuple[str, str], list[int]] = {}
    for index, shape in enumerate(level.shapes):
        template = level.templates[shape.template]
        if level.shape_rows[index] < 0 or template.source != template.object:
            shapes.setdefault((template.object, template.source), []).append(index)
    actors = {actor.id: index for index, actor in enumerate(level.actors)}
    for node in tree.nodes.values():
        if isinstance(node.blender_object, bpy.types.Object) and node.blender_bone is None:
            name, instancer = node.blender_object.name_full, _instancer_of(tree, node)
            own = node.blender_object
            owner = own.parent.name_full if stored(own).is_part and own.parent else name
            if indices := shapes.get((instancer or owner, name)):
                gaps = level.shape_matrices[indices, :, 3] - node.matrix_world.translation[:]
                index = indices[np.abs(gaps).sum(axis=1).argmin()]
                yield node, index, level.shapes[index].actor
            elif (actor := actors.get(f"{instancer}/{name}" if instancer else name)) is not None:
                yield node, None, actor


def _instancer_of(tree: Any, node: Any) -> str | None:
    """Returns the name of a node's outermost instancer, or None if the node is not an instance."""
    instancer, member = None, node.blender_object
    while node.parent_uuid:
        node = tree.nodes[node.parent_uuid]
        above = node.blender_object
        if isinstance(above, bpy.types.Object) and above != member:
            is_placed = above.instance_type in ("VERTS", "FACES") or member.parent != above
            instancer, member = above.name_full if is_placed else instancer, above
    return instancer


def _keep_hidden(tree: Any, settings: dict[str, Any], colliders: set[str]) -> None:
    """Lets colliders pass the exporter's visibility filters. The other filters still apply."""
    tags = {key: node.keep_tag for key, node in tree.nodes.items() if key not in colliders}
    filters = {name: settings[name] for name in _VISIBILITY_FILTERS}
    settings |= dict.fromkeys(filters, False)
    try:
        tree.filter_tag()
    finally:
        settings |= filters
        for key, tag in tags.items():
            tree.nodes[key].keep_tag = tag


def _add(written: Any, properties: dict[str, Any]) -> None:
    written.extras = (written.extras or {}) | {PREFIX + k: v for k, v in properties.items()}
    written.extras.pop("tussock_collision", None)
