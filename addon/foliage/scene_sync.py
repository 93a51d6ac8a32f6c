"""Brings foliage up to date with its scene: the fields, the sources and the bake that it plays."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

import bpy

from ..blender import compat
from . import force_fields, modifier, sources
from .force_texture import playback
from .settings import SETTINGS


def sync(objects: list[Any], scene: Any, fields: list[Any]) -> None:
    """Syncs objects that share a group. `fields` are those of the view layer."""
    group = modifier.checked_modifier(objects[0]).node_group
    if any(map(sources.is_deleted, sources.nodes_of(group))) and not group.library:
        sources.drop_deleted(group)
    used = map(sources.object_of, sources.nodes_of(group))
    copies = {obj: copy for obj in used if (copy := _copy_in(scene, obj, objects[0], _objects))}
    if copies:
        group = modifier.own_group(*objects)
        for node in sources.nodes_of(group):
            if copy := copies.get(sources.object_of(node)):
                sources.point_at(node, copy)
    playback.follow_changed(group)
    for looping in map(modifier.checked_modifier, objects):
        if modifier.setting(looping, "loop_length"):
            set_loop(looping, scene)
    collection = force_fields.collection_of(group)
    force_fields.sync(
        objects, fields, _copy_in(scene, collection, objects[0], _collections) or collection
    )


def set_loop(looping: Any, scene: Any) -> None:
    """Has a modifier repeat over a scene's frames, or with None never."""
    frames = (scene.frame_start, scene.frame_end - scene.frame_start + 1) if scene else (1, 0)
    for key, value in zip(("loop_start", "loop_length"), frames, strict=True):
        if modifier.setting(looping, key) != value:
            compat.set_modifier_input(looping, SETTINGS[key].name, value)


def other_scene_of(block: Any, scene: Any, plants: Any) -> Any:
    """Returns the scene of an object or a collection that shares none with the plants."""
    if block is None or len(bpy.data.scenes) < 2:
        return None
    homes = [each for each in bpy.data.scenes if _has(each, block)]
    is_apart = scene not in homes and not any(_has(each, plants) for each in homes)
    return homes[0] if homes and is_apart else None


def _has(scene: Any, block: Any) -> bool:
    if block.id_type == "COLLECTION":
        return block in _collections(scene)
    return bool(
        scene.objects.get(block.name) == block or (block.library and block in _objects(scene))
    )


def _objects(scene: Any) -> list[Any]:
    return list(scene.objects)


def _collections(scene: Any) -> list[Any]:
    return list(scene.collection.children_recursive)


def _copy_in(scene: Any, block: Any, plants: Any, members: Callable[[Any], list[Any]]) -> Any:
    """Returns the copy of `block` that Full Copy made in `scene`, or None.

    Full Copy repoints a modifier's inputs, but not its nodes. Copies keep their names and order.
    """
    if (home := other_scene_of(block, scene, plants)) is None:
        return None

    def alike(blocks: Iterable[Any]) -> list[Any]:
        return [each for each in blocks if _likeness(each) == _likeness(block)]

    olds, news = alike(members(home)), alike(members(scene))
    olds, news = [o for o in olds if o not in news], [n for n in news if n not in olds]
    return news[olds.index(block)] if len(olds) == len(news) else None


def _likeness(block: Any) -> tuple[str, str]:
    return re.sub(r"\.\d{3,}$", "", block.name), getattr(block, "type", "")
